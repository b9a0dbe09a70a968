// The chat's layout. Where it is narrow, the list of conversations is a drawer.
import { button, iconButton, logo } from "./controls.js";
import { html } from "./dom.js";

export class Frame {
    title = html("span", { class: "title", dir: "auto" });
    banner = html("p", { class: "banner", role: "status" });

    constructor({ t, startNew, sessions, settings, scroller, composer }) {
        this.opener = iconButton(t("sessions"), "menu", () => this.setDrawer(true));
        const close = () => {
            this.setDrawer(false);
            this.opener.focus();
        };
        this.closer = iconButton(t("close"), "close", close);
        const nav = html(
            "nav",
            { "aria-label": t("sessions"), onkeydown: (event) => event.key === "Escape" && close() },
            html("header", { class: "row" }, logo(28), html("h1", {}, "Flowhand"), this.closer),
            button(t("new"), "plus", startNew),
            sessions,
            settings,
        );
        const bar = html("header", {}, this.opener, this.title, iconButton(t("new"), "plus", startNew));
        const main = html("main", {}, bar, this.banner, scroller, composer);
        const shade = html("div", { class: "shade", onclick: close });
        this.element = html("div", { class: "flowhand chat", lang: t.tag }, nav, shade, main);
        this.setDrawer(false);
    }

    setDrawer(open) {
        this.element.classList.toggle("drawer-open", open);
        this.opener.setAttribute("aria-expanded", String(open));
        if (open) this.closer.focus();
    }
}

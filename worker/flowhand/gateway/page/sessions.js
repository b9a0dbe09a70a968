// The list of past conversations.
import { button, iconButton } from "./controls.js";
import { fill, html } from "./dom.js";

function when(timestamp, tag) {
    const date = new Date(timestamp);
    if (Number.isNaN(date.getTime())) return "";
    const today = date.toDateString() === new Date().toDateString();
    return date.toLocaleString(tag, today ? { timeStyle: "short" } : { dateStyle: "medium" });
}

export class Sessions {
    element = html("ul", { class: "sessions" });
    #shown;

    constructor({ t, open, forget }) {
        Object.assign(this, { t, open, forget });
    }

    show(sessions, current) {
        // Drawing the same again would take the keyboard's focus away.
        const state = JSON.stringify([sessions, current]);
        if (state === this.#shown) return;
        this.#shown = state;
        const rows = sessions.map((session) => this.#row(html("li"), session, session.sessionId === current));
        fill(this.element, rows.length ? rows : html("li", { class: "none muted" }, this.t("sessions.none")));
    }

    #row(row, session, isCurrent) {
        const { t } = this;
        const { sessionId, title, lastActive } = session;
        const keep = () => this.#row(row, session, isCurrent).firstChild.focus();
        const confirm = () => {
            const choices = [
                button(t("delete"), null, () => this.forget(sessionId), "error"),
                button(t("keep"), null, keep),
            ];
            fill(row, html("div", { class: "confirm" }, html("span", {}, title || sessionId), choices));
            choices[1].focus();
        };
        const link = html(
            "button",
            {
                type: "button",
                class: "session",
                "aria-current": isCurrent && "true",
                onclick: () => this.open(sessionId),
            },
            html("span", { dir: "auto" }, title || sessionId),
            html("time", { class: "muted" }, when(lastActive, t.tag)),
        );
        return fill(row, link, iconButton(t("delete"), "trash", confirm));
    }
}

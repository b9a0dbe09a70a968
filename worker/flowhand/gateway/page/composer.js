// Where the user types, picks a scenario, sends and stops.
import { iconButton, offer, picker } from "./controls.js";
import { html } from "./dom.js";
import { forTab } from "./storage.js";

export class Composer {
    /** `above` is shown over the field. What is typed is kept under `draftKey` until it is sent. */
    constructor({ t, above, draftKey, send, stop, onScenario }) {
        Object.assign(this, { t, draftKey, send });
        this.field = html("textarea", {
            rows: 1,
            dir: "auto",
            placeholder: t("placeholder"),
            "aria-label": t("message"),
            oninput: () => this.#changed(),
            onkeydown: (event) => this.#key(event),
        });
        this.field.value = forTab.get(draftKey);
        this.scenarios = picker(t("scenario"), [["", t("scenario.auto")]], "", onScenario);
        this.sendButton = iconButton(t("send"), "send", () => this.#submit(), "primary");
        const stopAndType = () => {
            stop();
            this.focus();
        };
        this.stopButton = iconButton(t("stop"), "stop", stopAndType, "primary");
        const row = html("div", { class: "row" }, this.scenarios, this.sendButton, this.stopButton);
        this.element = html(
            "div",
            { class: "composer" },
            above,
            html("div", { class: "box" }, this.field, row),
        );
        this.busy = false;
        requestAnimationFrame(() => this.#changed());
    }

    set busy(busy) {
        this.sendButton.hidden = busy;
        this.stopButton.hidden = !busy;
    }

    get scenario() {
        return this.scenarios.value;
    }

    offer(scenarios) {
        const named = Object.entries(scenarios).map(([key, { name }]) => [key, name || key]);
        offer(this.scenarios, [["", this.t("scenario.auto")], ...named], this.scenario);
    }

    /** Not on a touch screen, where the keyboard would cover the answer. */
    focus() {
        if (!matchMedia("(pointer: coarse)").matches) this.field.focus();
    }

    #key(event) {
        // Enter also picks a candidate in a Chinese, Japanese or Korean input method. Safari says so by 229.
        if (event.key !== "Enter" || event.shiftKey || event.isComposing || event.keyCode === 229) return;
        event.preventDefault();
        this.#submit();
    }

    #submit() {
        const message = this.field.value.trim();
        if (!message || this.sendButton.hidden) return;
        this.field.value = "";
        this.#changed();
        this.send(message);
    }

    #changed() {
        const { field } = this;
        forTab.set(this.draftKey, field.value);
        this.sendButton.disabled = !field.value.trim();
        field.style.height = "";
        if (field.value && field.scrollHeight) field.style.height = `${field.scrollHeight}px`;
    }
}

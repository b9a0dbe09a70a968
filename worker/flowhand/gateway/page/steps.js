// A turn's reasoning and tool calls, folded away.
import { icon } from "./controls.js";
import { fill, html } from "./dom.js";

function readable(text) {
    try {
        return JSON.stringify(JSON.parse(text), null, 2);
    } catch {
        return text;
    }
}

export class Steps {
    element = html("div", { class: "steps" });
    #calls = new Map();
    #reasoning;

    constructor(t) {
        this.t = t;
    }

    clear() {
        fill(this.element);
        this.#calls.clear();
        this.#reasoning = undefined;
    }

    reason({ content }) {
        if (!this.#reasoning) {
            this.#reasoning = html("pre", { tabindex: 0 });
            this.element.append(
                html("details", {}, html("summary", {}, this.t("reasoning")), this.#reasoning),
            );
        }
        this.#reasoning.append(content);
    }

    call({ tool, params, callId }) {
        const given = JSON.stringify(params ?? {}, null, 2);
        const details = html(
            "details",
            {},
            html("summary", {}, this.t("tool"), html("code", {}, tool)),
            given !== "{}" && html("pre", { tabindex: 0 }, given),
        );
        this.#calls.set(callId, details);
        this.element.append(details);
    }

    result({ callId, result, ok }) {
        const details = this.#calls.get(callId);
        details?.firstChild.append(
            ok ? icon("check") : html("span", { class: "error" }, this.t("status.failed")),
        );
        details?.append(html("pre", { tabindex: 0 }, readable(result)));
    }
}

// Shows a text that grows. Blocks that are as they were keep their elements, and with them a selection.
import { readBlocks } from "./blocks.js";
import { copyButton } from "./clipboard.js";
import { html } from "./dom.js";
import { inline } from "./inline.js";

const DRAW = {
    paragraph: ({ text }) => html("p", {}, inline(text)),
    // The page has the first two levels.
    heading: ({ level, text }) => html(`h${Math.min(level + 2, 6)}`, {}, inline(text)),
    rule: () => html("hr"),
    quote: ({ blocks }, t) => html("blockquote", {}, drawAll(blocks, t)),
    list({ start, items }, t) {
        const entries = items.map((blocks) => html("li", {}, drawAll(blocks, t)));
        return html(start === null ? "ul" : "ol", { start }, entries);
    },
    code({ language, text }, t) {
        const bar = html(
            "div",
            { class: "bar row muted" },
            html("span", {}, language),
            copyButton(t("copy"), () => text, t),
        );
        return html("div", { class: "code" }, bar, html("pre", { tabindex: 0 }, html("code", {}, text)));
    },
    table({ head, aligns, rows }) {
        const row = (tag, cells) =>
            html(
                "tr",
                {},
                cells.map((cell, at) => html(tag, { class: aligns[at] }, inline(cell))),
            );
        const body = html(
            "tbody",
            {},
            rows.map((cells) => row("td", cells)),
        );
        return html("div", { class: "table" }, html("table", {}, html("thead", {}, row("th", head)), body));
    },
};

function drawAll(blocks, t) {
    return blocks.map((block) => DRAW[block.kind](block, t));
}

export class Markdown {
    element = html("div", { class: "markdown" });
    #shown = [];

    constructor(t) {
        this.t = t;
    }

    show(text) {
        const blocks = readBlocks(text);
        const now = blocks.map((block) => JSON.stringify(block));
        const differs = now.findIndex((block, at) => block !== this.#shown[at]);
        const kept = differs < 0 ? now.length : differs;
        for (let count = this.#shown.length; count > kept; count -= 1) this.element.lastChild.remove();
        for (const element of drawAll(blocks.slice(kept), this.t)) this.element.append(element);
        this.#shown = now;
    }
}

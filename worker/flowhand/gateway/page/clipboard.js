import { button, icon } from "./controls.js";
import { fill, html } from "./dom.js";

const CONFIRM_MS = 1500;

async function copy(text, beside) {
    try {
        await navigator.clipboard.writeText(text);
        return true;
    } catch {
        // A page on plain HTTP, as on a LAN, has no `navigator.clipboard`.
        const field = html("textarea", { class: "unseen", readonly: true }, text);
        beside.after(field);
        field.select();
        const copied = document.execCommand("copy");
        field.remove();
        beside.focus();
        return copied;
    }
}

export function copyButton(label, text, t) {
    const show = (name, words) => fill(element, icon(name), html("span", {}, words));
    const press = async () => {
        if (await copy(text(), element)) show("check", t("copied"));
        else show("close", t("copy.failed"));
        setTimeout(show, CONFIRM_MS, "copy", label);
    };
    const element = button(label, "copy", press, "quiet");
    return element;
}

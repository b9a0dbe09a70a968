// Asks for the token.
import { logo } from "./controls.js";
import { html } from "./dom.js";

/** Also reads what people paste: the whole address, `user=token`, a header's value, or any of them in quotes. */
export function tokenIn(text) {
    const pasted = text.trim().replace(/^(["'`])(.*)\1$/, "$2");
    const inAddress = /#token=([^&\s]*)/.exec(pasted)?.[1];
    if (inAddress === undefined) return pasted.replace(/^(Bearer\s+|[^=\s]+=(?=[^=]))/i, "");
    try {
        return decodeURIComponent(inAddress);
    } catch {
        return inAddress;
    }
}

export function signIn(t, problem, submit) {
    const field = html("input", { type: "password", required: true, autocomplete: "current-password" });
    const onsubmit = (event) => {
        event.preventDefault();
        submit(tokenIn(field.value));
    };
    const form = html(
        "form",
        { onsubmit },
        logo(48),
        html("h1", {}, "Flowhand"),
        html("p", { class: "muted" }, t("token.help")),
        html("label", {}, t("token"), field),
        problem && html("p", { class: "error", role: "alert" }, problem),
        html("button", { class: "button primary" }, t("sign_in")),
    );
    return html("main", { class: "flowhand signin" }, form);
}

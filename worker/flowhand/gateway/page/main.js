// Starts the page: the token, the language and the theme, and then the chat.
import { Chat } from "./chat.js";
import { iconButton, picker } from "./controls.js";
import { fill, html } from "./dom.js";
import { explain, Gateway } from "./gateway.js";
import { signIn, tokenIn } from "./signin.js";
import { forBrowser } from "./storage.js";
import { LANGUAGES, loadTexts, nearestLanguage } from "./texts.js";

const RETRY_MS = 3000;
let chat;
let starts = 0;

function show(element) {
    chat?.close();
    chat = undefined;
    fill(document.body, element);
}

function remember(key, value) {
    forBrowser.set(key, value);
    start();
}

function askForToken(t, problem) {
    show(signIn(t, problem, (token) => remember("token", token)));
    document.querySelector("input").focus();
}

function setTheme(theme) {
    forBrowser.set("theme", theme);
    document.documentElement.style.colorScheme = theme;
}

function settings(t, user) {
    const languages = [["", t("language.auto")], ...Object.entries(LANGUAGES)];
    const themes = [
        ["", t("theme.auto")],
        ["light", t("theme.light")],
        ["dark", t("theme.dark")],
    ];
    return html(
        "footer",
        {},
        picker(t("language"), languages, forBrowser.get("language"), (tag) => remember("language", tag)),
        picker(t("theme"), themes, forBrowser.get("theme"), setTheme),
        html(
            "div",
            { class: "row" },
            html("span", {}, user),
            iconButton(t("sign_out"), "leave", () => remember("token", "")),
        ),
    );
}

async function start() {
    const mine = ++starts;
    if (location.hash.startsWith("#token=")) {
        forBrowser.set("token", tokenIn(location.hash));
        history.replaceState(null, "", location.pathname + location.search);
    }
    const [token, language] = [forBrowser.get("token"), forBrowser.get("language") || undefined];
    const t = await loadTexts(nearestLanguage(language ? [language] : navigator.languages));
    document.documentElement.lang = t.tag;
    if (!token) return askForToken(t);
    const onSignedOut = () => {
        if (mine !== starts) return;
        starts += 1;
        forBrowser.set("token", "");
        askForToken(t, t("token.wrong"));
    };
    // Anything else cannot be sent in a header.
    if (!/^[ -~]+$/.test(token)) return onSignedOut();
    const headers = () => ({ Authorization: `Bearer ${token}` });
    const gateway = new Gateway({ base: "ai-sidebar", lang: t.tag, headers, onSignedOut });
    while (mine === starts) {
        try {
            const status = await gateway.get("status");
            if (mine !== starts) return;
            const host = { settings: settings(t, status.user), requestFields: () => ({ language }) };
            const next = new Chat({ gateway, t, status, host });
            show(next.element);
            chat = next;
            return chat.composer.focus();
        } catch (error) {
            if (mine !== starts) return;
            if (!error.passing) return askForToken(t, explain(error, t));
            const notice = html("p", { class: "muted", role: "status" }, explain(error, t));
            show(html("main", { class: "flowhand signin" }, notice));
            await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
        }
    }
}

setTheme(forBrowser.get("theme"));
window.addEventListener("hashchange", start);
start();

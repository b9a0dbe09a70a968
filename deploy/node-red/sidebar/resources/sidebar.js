// Puts the gateway's chat into the sidebar. Until the gateway answers, only this package's files can load.
import { canImport, importProposal } from "./importing.js";
import { requestFields, subjectLine } from "./subject.js";

const RETRY_MS = 3000;
const PROBLEMS = ["not_set_up", "wrong_token", "other_site"];

function headers() {
    const token = RED.settings.get("auth-tokens")?.access_token;
    return token ? { Authorization: `Bearer ${token}` } : {};
}

function stylesheet(shadow, href) {
    const link = Object.assign(document.createElement("link"), { rel: "stylesheet", href });
    shadow.append(link);
    return new Promise((resolve) => (link.onload = link.onerror = resolve));
}

/** The editor's language has the same tags as Flowhand. */
async function ownTexts() {
    for (const tag of [RED.i18n.lang(), "en-US"]) {
        const response = await fetch(new URL(`texts/${tag}.json`, import.meta.url));
        if (response.ok) return { tag, texts: await response.json() };
    }
    throw new Error("Flowhand's sidebar has no texts.");
}

/** Gives `{status, user}`, or `{problem}`, or `{message}` in the gateway's own words. */
async function connect(root, lang) {
    const get = (path) => fetch(new URL(`flowhand/${path}`, root), { headers: headers() });
    try {
        const response = await get(`api/status?lang=${lang}`);
        if (response.status === 401) return { problem: "signed_out" };
        const status = await response.json();
        if (!response.ok) {
            return {
                problem: PROBLEMS.includes(status.code) ? status.code : "unreachable",
                message: status.error,
            };
        }
        const user = await (await get("user")).json();
        // With one user's token, everybody at the editor would be that user.
        return status.user === user.name ? { status, user } : { problem: "wrong_token" };
    } catch {
        return { problem: "unreachable" };
    }
}

async function connected(shadow, root, { tag, texts }) {
    const notice = Object.assign(document.createElement("p"), { className: "notice", role: "status" });
    shadow.append(notice);
    for (;;) {
        const found = await connect(root, tag);
        if (found.status) {
            notice.remove();
            return found;
        }
        const words = found.message ?? texts[`gateway.${found.problem}`];
        if (notice.textContent !== words) notice.textContent = words;
        await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
    }
}

export async function mount(content, root) {
    // A shadow root keeps the editor's styles and the chat's apart.
    const shadow = content.attachShadow({ mode: "open" });
    // The editor cannot see that a field in there has the focus, and would take typing for shortcuts.
    content.addEventListener("keydown", (event) => event.ctrlKey || event.metaKey || event.stopPropagation());
    const [own] = await Promise.all([
        ownTexts(),
        stylesheet(shadow, new URL("sidebar.css", import.meta.url)),
    ]);
    const { status, user } = await connected(shadow, root, own);

    const fromPage = (name) => new URL(`flowhand/page/${name}`, root);
    const modules = ["chat", "controls", "dom", "gateway", "scene", "texts"].map(
        (name) => import(fromPage(`${name}.js`)),
    );
    const page = Object.assign({}, ...(await Promise.all(modules)));
    const [t] = await Promise.all([
        page.loadTexts(own.tag, own.texts),
        stylesheet(shadow, fromPage("styles/chat.css")),
    ]);
    const importButton = (proposal, say) =>
        page.button(t("import"), "import", () => say(...importProposal(proposal, page, t)));
    const host = {
        readOnly: !user.mayWrite,
        aboveComposer: subjectLine(page, t),
        requestFields: () => ({ language: t.tag, ...requestFields() }),
        proposalButtons: (proposal, say) =>
            user.mayWrite && canImport(proposal) && importButton(proposal, say),
        afterDecision: ({ status, flowId }) => flowId && ["applied", "undone"].includes(status) && t("merge"),
    };
    const gateway = new page.Gateway({ base: new URL("flowhand/api", root), lang: t.tag, headers });
    shadow.append(new page.Chat({ gateway, t, status, host }).element);
}

// The whole chat, as the page and the editor's sidebar both show it.
import { Composer } from "./composer.js";
import { Conversation } from "./conversation.js";
import { fill, html } from "./dom.js";
import { Frame } from "./frame.js";
import { explain, newId } from "./gateway.js";
import { Scroller } from "./scroller.js";
import { Sessions } from "./sessions.js";
import { forTab } from "./storage.js";
import { welcome } from "./welcome.js";

const RETRY_MS = 3000;

export class Chat {
    #content = html("div", { class: "content" });
    #welcome = html("div", { class: "welcome" });
    #closing = new AbortController();
    #scenarios;
    #sessions = [];
    // The gateway lists a conversation only when its first answer is whole, which can take minutes.
    #begun = new Map();
    #conversation;
    #retry;

    /**
     * `status` is the answer of GET /status. `host` is what the surrounding page adds, all of it optional:
     *   settings, aboveComposer           elements
     *   readOnly                          true hides Reject
     *   requestFields()                   more fields for a chat request
     *   proposalButtons(proposal, say)    more buttons for an open proposal
     *   afterDecision(decision)           a line to add to its message
     */
    constructor({ gateway, t, status, host }) {
        Object.assign(this, { gateway, t, status, host });
        this.scroller = new Scroller(this.#content);
        this.list = new Sessions({ t, open: (id) => this.#switchTo(id), forget: (id) => this.#forget(id) });
        this.composer = new Composer({
            t,
            above: host.aboveComposer,
            draftKey: `draft.${status.user}`,
            send: (message) => this.#ask(message),
            stop: () => this.#reporting(() => this.#conversation.stop()),
            onScenario: () => this.#greet(),
        });
        this.frame = new Frame({
            t,
            startNew: () => this.#switchTo(newId()),
            sessions: this.list.element,
            settings: host.settings,
            scroller: this.scroller.element,
            composer: this.composer.element,
        });
        this.element = this.frame.element;
        this.#greet();
        this.#open(forTab.get(`session.${status.user}`) || newId());
        // Another tab or device may have gone on with the conversation.
        const catchUp = () => document.hidden || this.#catchUp();
        window.addEventListener("focus", catchUp, { signal: this.#closing.signal });
        document.addEventListener("visibilitychange", catchUp, { signal: this.#closing.signal });
    }

    close() {
        this.#closing.abort();
        this.#conversation.leave();
    }

    #switchTo(sessionId) {
        this.frame.setDrawer(false);
        if (sessionId !== this.#conversation.sessionId) this.#open(sessionId);
        this.composer.focus();
    }

    #open(sessionId) {
        const { gateway, t, host } = this;
        const approver = () => this.status.approver;
        this.#conversation?.leave();
        this.#conversation = new Conversation(sessionId, { gateway, t, host, approver }, () =>
            this.#changed(),
        );
        forTab.set(`session.${this.status.user}`, sessionId);
        fill(this.#content, this.#welcome, this.#conversation.element);
        this.scroller.toEnd();
        this.#draw();
        this.#catchUp();
    }

    #ask(message) {
        const scenario = this.composer.scenario || undefined;
        const { sessionId, empty } = this.#conversation;
        if (empty) this.#begun.set(sessionId, { sessionId, title: message, lastActive: Date.now() });
        this.#conversation.ask({ message, scenario, ...this.host.requestFields?.() });
        this.scroller.toEnd();
        this.composer.focus();
    }

    #forget(sessionId) {
        return this.#reporting(async () => {
            await this.gateway.post("forget", { sessionId, scope: "conversation" });
            this.#begun.delete(sessionId);
            if (sessionId === this.#conversation.sessionId) this.#open(newId());
            else await this.#listSessions();
        });
    }

    #greet() {
        fill(
            this.#welcome,
            welcome(this.#scenarios ?? {}, this.composer.scenario, this.t, (text) => this.#ask(text)),
        );
    }

    #changed() {
        this.#draw();
        // A turn that finds no worker would wait with no word of why.
        this.#reporting(async () => (await this.#isReady()) && this.#listSessions());
    }

    #draw() {
        const { sessionId, empty, busy } = this.#conversation;
        this.#welcome.hidden = !empty;
        this.composer.busy = busy;
        for (const listed of this.#sessions) this.#begun.delete(listed.sessionId);
        const sessions = [...[...this.#begun.values()].reverse(), ...this.#sessions];
        this.list.show(sessions, sessionId);
        this.frame.title.textContent =
            sessions.find((one) => one.sessionId === sessionId)?.title || this.t("new");
    }

    #catchUp() {
        return this.#reporting(async () => {
            const ready = await this.#isReady();
            const lists = ready ? [this.#listSessions(), this.#listScenarios()] : [];
            await Promise.all([this.#conversation.catchUp(ready), ...lists]);
        });
    }

    async #isReady() {
        this.status = await this.gateway.get("status");
        if (this.status.ready) this.frame.banner.textContent = "";
        else this.#warn(this.t("no_worker"), true);
        return this.status.ready;
    }

    async #listSessions() {
        ({ sessions: this.#sessions } = await this.gateway.get("sessions"));
        this.#draw();
    }

    async #listScenarios() {
        if (this.#scenarios) return;
        ({ scenarios: this.#scenarios } = await this.gateway.get("scenarios"));
        this.composer.offer(this.#scenarios);
        this.#greet();
    }

    async #reporting(work) {
        try {
            if (!this.#closing.signal.aborted) await work();
        } catch (error) {
            this.#warn(explain(error, this.t), error.passing);
        }
    }

    #warn(message, passing) {
        if (this.frame.banner.textContent !== message) this.frame.banner.textContent = message;
        if (!passing) return;
        clearTimeout(this.#retry);
        this.#retry = setTimeout(() => this.#catchUp(), RETRY_MS);
    }
}

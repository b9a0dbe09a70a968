// The turns of one conversation: those in its history, those still running, and new ones.
import { html } from "./dom.js";
import { explain, newId } from "./gateway.js";
import { follow } from "./stream.js";
import { Turn } from "./turn.js";

const HISTORY_MESSAGES = 200;

/** Pairs the messages. An imported one has no request id, and an id may be used again after a day. */
function exchangesOf(history) {
    const exchanges = new Map();
    let last;
    for (const { role, content, requestId, timestamp, proposalIds, status, error } of history) {
        if (role === "user" || !last || last.text !== undefined) {
            const id = String(requestId ?? timestamp);
            last = { question: "", proposalIds: [] };
            exchanges.set(exchanges.has(id) ? `${id} ${timestamp}` : id, last);
        }
        Object.assign(last, role === "user" ? { question: content } : { text: content, status, error });
        last.proposalIds.push(...(proposalIds ?? []));
    }
    return exchanges;
}

export class Conversation {
    #turns = new Map();
    #leaving = new AbortController();
    // A browser has few connections to one host, so turns are followed one after another, as they run.
    #following = Promise.resolve();
    #reading;

    /** `onChange()` is called when a turn is added or has ended. */
    constructor(sessionId, chat, onChange) {
        Object.assign(this, { sessionId, onChange });
        this.place = { ...chat, sessionId, signal: this.#leaving.signal };
        this.element = html("div", { class: "turns", role: "log", "aria-label": chat.t("conversation") });
    }

    get empty() {
        return this.#turns.size === 0;
    }

    get busy() {
        return Boolean(this.#running());
    }

    /** Its turns go on without the page. */
    leave() {
        this.#leaving.abort();
    }

    ask(request) {
        if (this.busy) return;
        const retry = () => this.ask(request);
        this.#follow(newId(), new Turn(request.message, this.place, retry), request);
    }

    async stop() {
        const [target, turn] = this.#running() ?? [];
        if (!turn) return;
        try {
            await this.place.gateway.post("cancel", { sessionId: this.sessionId, target });
        } catch (error) {
            if (turn.taken || !turn.retry) throw error;
            // It must not be sent when the gateway is back: it may be an /approve.
            this.#reading.abort();
            turn.fail(explain(error, this.place.t));
        }
    }

    /** Adds what the page lacks. Pending turns are read first, so one that ends meanwhile is in the history. */
    async catchUp(hasWorker) {
        const { gateway } = this.place;
        const session = encodeURIComponent(this.sessionId);
        const { pending } = await gateway.get(`pending/${session}`);
        try {
            if (!hasWorker) return;
            this.#refreshCards();
            const { history } = await gateway.get(`history/${session}`, { limit: HISTORY_MESSAGES });
            await this.#restore(exchangesOf(history));
        } finally {
            for (const { requestId, message } of pending) {
                const id = String(requestId);
                if (!this.#turns.has(id)) this.#follow(id, new Turn(message, this.place));
            }
        }
    }

    #running() {
        return [...this.#turns].find(([, turn]) => turn.running);
    }

    #refreshCards() {
        for (const turn of this.#turns.values()) for (const card of turn.cards.values()) card.refresh();
    }

    async #restore(exchanges) {
        const lookUp = async (proposalId) =>
            (await this.place.gateway.get("proposals", { proposalId })).proposals[0];
        const missing = [...exchanges].filter(([id]) => !this.#turns.has(id));
        for (const [, exchange] of missing)
            exchange.proposals = await Promise.all(exchange.proposalIds.map(lookUp));
        let next = this.#running()?.[1].element ?? null;
        for (const [id, { question, text, status, error, proposals }] of [...exchanges].reverse()) {
            if (!this.#turns.has(id)) {
                const turn = new Turn(question, this.place);
                turn.end({ status: status ?? "ok", text, error, proposals: proposals.filter(Boolean) });
                if (proposals.includes(undefined)) turn.missProposal();
                this.#turns.set(id, turn);
                this.element.insertBefore(turn.element, next);
            }
            next = this.#turns.get(id).element;
        }
        if (missing.length) this.onChange();
    }

    #follow(requestId, turn, request) {
        const { gateway, sessionId, signal, t } = this.place;
        this.#turns.set(requestId, turn);
        this.element.append(turn.element);
        turn.begin();
        this.onChange();
        const read = async () => {
            this.#reading = new AbortController();
            const until = AbortSignal.any([signal, this.#reading.signal]);
            try {
                for await (const event of follow(gateway, { sessionId, requestId, request }, until)) {
                    turn.take(event);
                    // A replayed proposal may have been decided since. A command or an amendment decides one.
                    const replayed = event.type === "done" && !request;
                    const amends = [event, ...(event.proposals ?? [])].some((each) => each.replaces);
                    if (replayed || event.decision || amends) this.#refreshCards();
                }
            } catch (error) {
                turn.fail(explain(error, t));
            } finally {
                if (!signal.aborted) this.onChange();
            }
        };
        this.#following = this.#following.then(read, read);
    }
}

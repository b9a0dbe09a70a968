// One question and its answer.
import { button } from "./controls.js";
import { fill, html } from "./dom.js";
import { Markdown } from "./markdown.js";
import { ProposalCard } from "./proposal.js";
import { Steps } from "./steps.js";

export class Turn {
    cards = new Map();
    running = false;
    // Whether the gateway is known to have the request.
    taken = false;
    #text = "";
    #attempt = 0;
    #frame;
    #proposals = html("div", { class: "proposals" });
    #note = html("div", { class: "note" });

    /** `retry` asks the same again. Only a turn that was asked on this page has it. */
    constructor(question, place, retry) {
        Object.assign(this, { place, retry, steps: new Steps(place.t), answer: new Markdown(place.t) });
        this.element = html(
            "article",
            { class: "turn" },
            question && html("p", { class: "question", dir: "auto" }, question),
            html(
                "div",
                { class: "answer" },
                this.steps.element,
                this.answer.element,
                this.#proposals,
                this.#note,
            ),
        );
    }

    begin() {
        this.#setRunning(true);
        this.#wait("waiting");
    }

    take(event) {
        this.taken ||= !event.lost;
        if (event.attempt > this.#attempt) {
            this.#attempt = event.attempt;
            this.steps.clear();
            this.write("");
        }
        switch (event.type) {
            case "connection":
                return this.#wait(event.lost ? "reconnecting" : this.#attempt ? "working" : "waiting");
            case "start":
                return this.#wait("working");
            case "token":
                this.#text += event.content;
                this.#frame ??= requestAnimationFrame(() => this.write(this.#text));
                return;
            case "reasoning":
                return this.steps.reason(event);
            case "tool_call":
                return this.steps.call(event);
            case "tool_result":
                return this.steps.result(event);
            case "proposal":
                return this.propose(event);
            case "done":
                return this.end(event);
        }
    }

    write(text) {
        cancelAnimationFrame(this.#frame);
        [this.#text, this.#frame] = [text, undefined];
        // Without native tool calls, the answer is the summary itself, which its card shows better.
        const summaries = [...this.cards.values()].map((card) => card.proposal.summary);
        this.answer.show(summaries.reduce((rest, summary) => rest.replace(summary, ""), text));
    }

    propose(proposal) {
        if (this.cards.has(proposal.proposalId)) return;
        const card = new ProposalCard(proposal, this.place);
        this.cards.set(proposal.proposalId, card);
        this.#proposals.append(card.element);
        this.write(this.#text);
    }

    missProposal() {
        this.#proposals.append(html("div", { class: "note" }, this.place.t("proposal.gone")));
    }

    fail(message) {
        this.#setRunning(false);
        const again = this.retry && button(this.place.t("retry"), "undo", this.retry);
        fill(this.#note, html("p", { class: "error", role: "alert" }, message), again);
    }

    /** Takes a `done` event, or as much of one as the history has kept. */
    end({ status, text, proposals = [], error }) {
        this.#setRunning(false);
        for (const proposal of proposals) this.propose(proposal);
        this.write(text ?? "");
        if (error) this.fail(error.message);
        else if (status === "ok") fill(this.#note);
        else fill(this.#note, this.place.t(status === "cancelled" ? "cancelled" : "truncated"));
    }

    #wait(key) {
        fill(this.#note, html("span", { class: "pulse" }), this.place.t(key));
    }

    #setRunning(running) {
        this.running = running;
        this.element.setAttribute("aria-busy", String(running));
    }
}

// A proposal's card: what would change, how it stands, and the buttons that decide.
import { copyButton } from "./clipboard.js";
import { button } from "./controls.js";
import { fill, html } from "./dom.js";
import { explain, newId } from "./gateway.js";
import { picture } from "./picture.js";

const UNDER_WAY = { approve: "applying", undo: "undoing" };
const MOVING = ["applying", "undoing", "rolling_back"];
const FINAL = ["rejected", "superseded", "undone", "rolled_back", "failed", "expired"];
const LINE_MARKS = { "+": "added", "~": "changed", "-": "removed" };
const POLL_MS = 2000;
const LONGEST_WAIT_MS = 300_000;

/** A summary is a title, the consequences, the diff, and a last line on how to approve. */
function partsOf(summary) {
    const [title, ...lines] = summary.split("\n");
    const advice = lines.pop();
    const isDiff = (line) => /^([-+~=] | )/.test(line);
    return { title, advice, diff: lines.filter(isDiff), notes: lines.filter((line) => !isDiff(line)) };
}

function diffLine(line) {
    const [, indent, mark] = /^( *)(?:([-+~|=]) )?/.exec(line);
    // Each row wraps inside its own margin, so that its rest cannot pass for another row.
    const depth = ["head", "setting", "value"][(indent.length > 0) + (indent.length > 4)];
    return html("div", { class: [depth, LINE_MARKS[mark]].join(" ").trim() }, line.slice(indent.length));
}

function noteLine(line) {
    return html("li", { class: line.startsWith("! ") && "warning" }, line.replace(/^! /, ""));
}

function told({ does, changes, notes }) {
    const said = (lines, look) => lines.map((line) => html("p", { class: look }, line));
    return html("div", { class: "words" }, said(does, "does"), said(changes, "change"), said(notes, "note"));
}

function rehearsed(summary) {
    const [title, ...lines] = summary.split("\n");
    const row = (line) =>
        line.startsWith("• ") ? html("li", { class: "moment" }, line.slice(2)) : noteLine(line);
    const notes = html("ul", { class: "notes" }, lines.map(row));
    return html("div", { class: "rehearsal" }, html("h3", {}, title), notes);
}

export class ProposalCard {
    #badge = html("span", { class: "state" });
    #outcome = html("p", { class: "outcome", role: "status" });
    #buttons = html("div", { class: "buttons" });
    #status;
    #advice;
    #timer;
    #deciding = false;
    // Rises with each question to the gateway, so that a late answer cannot replace a newer one.
    #asked = 0;

    /** `place` is the conversation's: `{gateway, t, host, sessionId, signal, approver()}`. */
    constructor(proposal, place) {
        Object.assign(this, { proposal, place });
        const tried = proposal.rehearsal?.summary;
        const rest = [proposal.words?.text, tried]
            .filter(Boolean)
            .reduce((left, part) => left.replace(`\n${part}\n`, "\n"), proposal.summary);
        const { title, advice, diff, notes } = partsOf(rest);
        this.#advice = advice;
        this.element = html(
            "section",
            { class: "proposal", tabindex: -1, "aria-label": title },
            html("header", { class: "row" }, html("h2", {}, title), this.#badge),
            proposal.words && told(proposal.words),
            tried && rehearsed(tried),
            notes.length > 0 && html("ul", { class: "notes" }, notes.map(noteLine)),
            picture(proposal, place.t),
            diff.length > 0 && html("div", { class: "diff" }, diff.map(diffLine)),
            html("footer", {}, this.#outcome, this.#buttons),
        );
        this.#show(proposal.status ?? "open");
    }

    /** Somebody else may have decided. */
    async refresh() {
        const { gateway, signal } = this.place;
        if (this.#deciding || signal.aborted || FINAL.includes(this.#status)) return;
        const asked = ++this.#asked;
        const found = await gateway
            .get("proposals", { proposalId: this.proposal.proposalId })
            .catch(() => null);
        if (asked !== this.#asked) return;
        this.#show(found ? (found.proposals[0]?.status ?? "expired") : this.#status);
    }

    #say(message, look = "") {
        this.#outcome.className = `outcome ${look}`;
        this.#outcome.textContent = message;
    }

    #show(status) {
        if (status !== this.#status) {
            if (!this.#outcome.classList.contains("error")) {
                this.#say(status === "open" && !this.place.approver() ? this.#advice : "");
            }
            this.#status = this.element.dataset.status = status;
            this.#badge.textContent = this.place.t(`status.${status}`);
            fill(this.#buttons, this.#offered());
        }
        clearTimeout(this.#timer);
        // The gateway says when it has expired, since this computer's clock may be wrong.
        const left = status === "open" ? Date.parse(this.proposal.expiresAt) - Date.now() : 0;
        if (status === "open" || MOVING.includes(status)) {
            const wait =
                left > 0 ? Math.min(left, LONGEST_WAIT_MS) : status === "open" ? 10 * POLL_MS : POLL_MS;
            this.#timer = setTimeout(() => this.refresh(), wait);
        }
    }

    #offered() {
        const { proposal, place } = this;
        const { t, host } = place;
        const open = this.#status === "open";
        const undoable = proposal.reversible && ["applied", "unknown"].includes(this.#status);
        const decide = (verb, icon, look) =>
            button(t(verb), icon, (event) => this.#decide(verb, event), look);
        return [
            open && place.approver() && decide("approve", "check", "primary"),
            open && !host.readOnly && decide("reject", "close"),
            undoable && place.approver() && decide("undo", "undo"),
            open && host.proposalButtons?.(proposal, (message, look) => this.#say(message, look)),
            proposal.flow && copyButton(t("copy.json"), () => JSON.stringify(proposal.flow, null, 4), t),
        ];
    }

    async #decide(verb, click) {
        // Undo appears where Approve was, so the second half of a double click must do nothing.
        if (this.#deciding || click.detail > 1) return;
        const { gateway, t, host, sessionId } = this.place;
        const before = this.#status;
        this.#deciding = true;
        this.#asked += 1;
        this.element.focus({ preventScroll: true });
        this.#say("");
        this.#show(UNDER_WAY[verb] ?? before);
        try {
            const { proposalId } = this.proposal;
            const decision = await gateway.post(verb, { proposalId, sessionId, requestId: newId() });
            this.#show(decision.status);
            const asAsked = ["applied", "undone", "rejected"].includes(decision.status);
            const lines = [decision.message, host.afterDecision?.(decision)].filter(Boolean);
            this.#say(lines.join("\n"), asAsked ? "" : "error");
        } catch (error) {
            // With no answer it may be under way all the same. Only the gateway knows.
            if (!error.passing) this.#show(before);
            this.#say(explain(error, t), error.passing ? "warning" : "error");
        } finally {
            this.#deciding = false;
        }
        await this.refresh();
    }
}

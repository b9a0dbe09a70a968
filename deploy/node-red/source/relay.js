// Outputs: 1 to the broker, 2 to one browser.
// A browser's random session id is all that gives access to its conversation, so no other browser is sent it.
const SESSION = /^web-[0-9a-f]{32}$/;
const REQUEST_ID = /^[\w-]{1,64}$/;
// Everyone here is one user, so a call that lists or erases across conversations must not pass.
const WITH_PROPOSAL = ["proposals", "approve", "reject", "undo"];
const TURN_SECONDS = 3600;
const MOST = 1000;
const TABS = 8;

// Each socket's session, the latest to speak last. Every reload brings a new socket, so old ones are dropped.
const viewers = (globalThis.viewers ??= new Map());

// A dashboard sends a ui-template's input to every browser, and a ui-control's to the one that it names.
function tell(session, flowhand) {
    for (const [socketId, viewed] of viewers) {
        if (viewed === session) node.send([null, { payload: {}, flowhand, _client: { socketId } }]);
    }
}

function report({ session, request, accepted, text, tool }, done) {
    tell(session, { turn: { id: request.requestId, question: request.message, accepted, text, tool, ...done } });
}

function giveUp(turn, status) {
    end(`${turn.session}/${turn.request.requestId}`);
    report(turn, { status });
}

function fromBrowser({ session, op, requestId, message, lang, proposalId, target }, socketId) {
    const isText = (value, pattern) => typeof value === "string" && pattern.test(value);
    if (!isText(session, SESSION) || !isText(requestId, REQUEST_ID) || typeof socketId !== "string") return;
    viewers.delete(socketId);
    viewers.set(socketId, session);
    const own = [...viewers.keys()].filter((id) => viewers.get(id) === session);
    if (own.length > TABS) viewers.delete(own[0]);
    if (viewers.size > MOST) viewers.delete(viewers.keys().next().value);

    const key = `${session}/${requestId}`;
    if (op === "ask" && typeof message === "string" && turns.size < MOST) {
        const request = { message, requestId, lang };
        report(turns.get(key) ?? begin(key, session, request, TURN_SECONDS, (turn) => giveUp(turn, "cancelled")));
    } else if (op === "history") {
        for (const turn of turns.values()) if (turn.session === session) report(turn);
        publish(session, "call", { op, requestId, lang });
    } else if (op === "cancel" && isText(target, REQUEST_ID)) {
        publish(session, "call", { op, requestId, lang, target });
        const turn = turns.get(`${session}/${target}`);
        if (turn && !turn.accepted) giveUp(turn, "cancelled"); // No worker is there to say so.
    } else if (WITH_PROPOSAL.includes(op) && isText(proposalId, REQUEST_ID)) {
        publish(session, "call", { op, requestId, lang, proposalId });
    }
}

function fromBroker(topic, reply) {
    const [session, ending] = topic.split("/").slice(-2);
    if (ending === "result") return tell(session, { result: reply });
    const key = `${session}/${reply?.requestId}`;
    const turn = turns.get(key);
    if (!turn) return;
    if (reply.type === "done") {
        end(key);
        const { status, text, error, proposals, decision } = reply;
        return report(turn, { status, text, error, proposals, decision });
    }
    if (follow(turn, reply) && reply.type === "reasoning") return;
    turn.tool = reply.type === "tool_call" ? reply.tool : undefined;
    report(turn);
}

if (msg._fromFlowhand) fromBroker(msg.topic, msg.payload);
else if (msg.payload?.session) fromBrowser(msg.payload, msg._client?.socketId);

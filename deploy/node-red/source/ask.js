// Outputs: 1 to the broker, 2 chunks, 3 the answer, 4 errors. A question ends in exactly one of the last two.
// A broker drops the whole connection for a bad topic.
const TOPIC_LEVEL = /^[^/+#\p{Cc}\p{Cs}\p{Noncharacter_Code_Point}]{1,128}$/u;

const show = (fill, text) => node.status({ fill, shape: "dot", text });

// A waiting question is also in the context, to be taken up after a restart. A store on disk may be slow.
const keep = (requestId, question) => flow.set(`waiting.${requestId}`, question, (error) => error && node.warn(error));

function finish(requestId) {
    end(requestId);
    keep(requestId, undefined);
}

function fail(asking, error, more) {
    show("red", error.code);
    node.send([null, null, null, { ...asking, payload: error.message, error, ...more }]);
}

function ask() {
    const refuse = (message) => fail(msg, { code: "invalid_request", message });
    const given = Buffer.isBuffer(msg.payload) ? msg.payload.toString() : (msg.payload ?? "");
    const message = typeof given === "string" ? given : JSON.stringify(given);
    const session = String(msg.sessionId ?? env.get("SESSION"));
    const options = msg.flowhand ?? {};
    if (!message.trim()) return refuse("msg.payload is empty");
    if (!TOPIC_LEVEL.test(session)) return refuse("The session needs 1 to 128 characters, without / + or #");
    if (typeof options !== "object" || Array.isArray(options)) return refuse("msg.flowhand must be an object");

    const requestId = `nr-${RED.util.generateId()}`;
    const seconds = Math.min(Number(env.get("TIMEOUT")) || 900, 86400);
    // The payload may come from a device, so it is data unless the flow's author says otherwise.
    const responseSchema = env.get("SCHEMA") || undefined;
    const request = { literal: !env.get("COMMANDS"), responseSchema, ...options, message, requestId };
    const question = { msg, session, request, seconds, asked: Date.now() };
    // An HTTP request ends with Node-RED, and its headers do not belong on a disk.
    if (!msg.res) keep(requestId, question);
    wait(question);
}

function resume() {
    flow.get("waiting", (error, waiting) => {
        if (error) node.warn(error);
        for (const [requestId, question] of Object.entries(waiting ?? {})) {
            if (question && !turns.has(requestId)) wait(question);
        }
    });
}

function wait({ msg, session, request, seconds, asked }) {
    const { requestId } = request;
    const left = seconds - Math.max(0, Date.now() - asked) / 1000;
    if (left <= 0) {
        keep(requestId, undefined);
        return fail(msg, { code: "timeout", message: `No answer within ${seconds} seconds.` }, { requestId });
    }
    const turn = begin(requestId, session, request, left, ({ accepted }) => {
        finish(requestId);
        publish(session, "call", { op: "cancel", target: requestId });
        const cause = accepted ? "" : " No worker took the question: run `flowhand doctor`.";
        fail(msg, { code: "timeout", message: `No answer within ${seconds} seconds.${cause}` }, { requestId });
    });
    turn.msg = msg;
    show("grey", "asked");
}

function hear(event) {
    const turn = turns.get(event?.requestId);
    if (!turn) return; // Someone else's question, or one that has ended.
    const { requestId } = event;
    if (event.type === "done") {
        finish(requestId);
        if (event.status === "error") return fail(turn.msg, event.error, { requestId, done: event });
        const typed = "data" in event; // It may be null, false or 0.
        if (!typed && String(turn.request.responseSchema ?? "").trim()) {
            // A switch node must never get words where it expects data.
            const cause = event.status === "ok" ? "The worker is too old for schemas" : `The turn was ${event.status}`;
            return fail(turn.msg, { code: "invalid_answer", message: cause }, { requestId, done: event });
        }
        show(event.status === "ok" ? "green" : "yellow", event.status);
        node.send([null, null, { ...turn.msg, payload: typed ? event.data : event.text, requestId, done: event }]);
    } else if (follow(turn, event)) {
        if (event.type === "start") show("blue", "answering");
        if (event.type !== "token") return;
        node.send([null, { ...turn.msg, payload: event.content, text: turn.text, attempt: turn.attempt, requestId }]);
    }
}

if (msg._fromFlowhand) hear(msg.payload);
else if (msg._flowhandStarted) resume();
else ask();

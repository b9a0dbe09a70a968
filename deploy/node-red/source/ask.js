// Outputs: 1 to the broker, 2 chunks, 3 the answer, 4 errors. A question ends in exactly one of the last two.
// A broker drops the whole connection for a bad topic.
const TOPIC_LEVEL = /^[^/+#\p{Cc}\p{Cs}\p{Noncharacter_Code_Point}]{1,128}$/u;

const show = (fill, text) => node.status({ fill, shape: "dot", text });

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
    const turn = begin(requestId, session, request, seconds, ({ accepted }) => {
        end(requestId);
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
        end(requestId);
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
else ask();

// A request is sent again after this much silence. Under the same id it runs only once.
const RESEND_MS = 10000;

// Function nodes keep their globals between messages. A context store could not hold msg.res or a timer.
const turns = (globalThis.turns ??= new Map());

// Takes an event into its turn. False for one that was seen already, or that an earlier attempt sent.
function follow(turn, event) {
    turn.accepted = true;
    turn.resend.refresh();
    if (!event.attempt || event.attempt < turn.attempt) return false;
    if (event.attempt > turn.attempt) Object.assign(turn, { attempt: event.attempt, seq: -1, text: "" });
    if (event.seq <= turn.seq) return false;
    turn.seq = event.seq;
    if (event.type === "token") turn.text += event.content;
    return true;
}

// A new message each time, so that a stray msg.retain or msg.action never reaches mqtt out.
function publish(session, ending, payload) {
    node.send({ topic: `${env.get("FLOWHAND_TOPIC")}/${session}/${ending}`, payload });
}

// mqtt out drops what it is given while the broker is away, and the answer can be lost in the same way.
function begin(key, session, request, seconds, giveUp) {
    const send = () => publish(session, "request", request);
    const turn = { session, request, accepted: false, attempt: 0, seq: -1, text: "" };
    turn.resend = setInterval(send, RESEND_MS);
    turn.deadline = setTimeout(() => giveUp(turn), seconds * 1000);
    turns.set(key, turn);
    send();
    return turn;
}

function end(key) {
    clearInterval(turns.get(key).resend);
    clearTimeout(turns.get(key).deadline);
    turns.delete(key);
}

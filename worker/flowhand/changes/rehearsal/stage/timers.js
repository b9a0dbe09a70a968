// Delay and trigger nodes on the flow's own clock. The stock ones use the process's timers, and merely
// shortening those would change which of two waits ends first.
// Each takes the node's settings and `{send, drop, stores}`, and gives what handles a message.

const UNIT_MS = { milliseconds: 1, minute: 6e4, minutes: 6e4, hour: 36e5, hours: 36e5, day: 864e5, days: 864e5 };
const inMs = (amount, unit) => amount * (UNIT_MS[unit] ?? 1000);
const rateMs = (node) => (inMs(1, node.rateUnits) / node.rate) * (node.nbRateUnits > 0 ? node.nbRateUnits : 1);
const flushed = (waiting, msg) => waiting.splice(0, typeof msg.flush === "number" ? msg.flush : waiting.length);
const isOnlyFlush = (msg) => "flush" in msg && Object.keys(msg).length === 2;

function holding(node, { send }) {
    let held = [];
    const wait = (msg) => {
        if (node.pauseType === "random") return inMs((+node.randomFirst + +node.randomLast) / 2, node.randomUnits);
        const own = node.pauseType === "delayv" ? parseFloat(msg.delay) : NaN;
        return Number.isNaN(own) ? inMs(node.timeout, node.timeoutUnits) : own;
    };
    return (msg) => {
        if (!isOnlyFlush(msg)) held.push(clock.after(wait(msg), () => send(msg)));
        if (!("reset" in msg || "flush" in msg)) return;
        held = held.filter(clock.waitsFor);
        for (const event of "reset" in msg ? held : flushed(held, msg)) {
            clock.cancel(event);
            if (!("reset" in msg)) event.fire();
        }
    };
}

function dropping(node, { send, drop }) {
    const burst = node.pauseType === "burst";
    const [most, span] = burst ? [node.rate, inMs(node.nbRateUnits, node.rateUnits)] : [1, rateMs(node)];
    let times = [];
    return (msg) => {
        times = times.filter((time) => !("reset" in msg) && clock.ms - time < span);
        if ("reset" in msg) return;
        if (times.length >= most) return node.outputs === 2 ? send([null, msg]) : drop();
        times.push(clock.ms);
        send(msg);
    };
}

function queueing(node, { send }) {
    const waiting = [];
    const byTopic = node.pauseType !== "rate";
    let rate = rateMs(node);
    let next;
    const release = () => {
        const going = waiting.splice(0, node.pauseType === "timed" ? waiting.length : 1);
        if (going.length) next = clock.after(rate, release);
        going.forEach((msg) => send(msg));
    };
    return (msg) => {
        if (node.allowrate && parseFloat(msg.rate) > 0) rate = parseFloat(msg.rate);
        if (byTopic) msg.topic ??= "_none_";
        const same = byTopic ? waiting.findIndex((other) => other.topic === msg.topic) : -1;
        if (same >= 0 && node.outputs === 2) send([null, waiting[same]]);
        if (same >= 0) waiting[same] = msg;
        else if (!isOnlyFlush(msg)) waiting[msg.toFront === true ? "unshift" : "push"](msg);
        if ("flush" in msg) flushed(waiting, msg).forEach((each) => send(each));
        if ("reset" in msg) {
            waiting.length = 0;
            clock.cancel(next);
        } else if (!clock.waitsFor(next)) {
            if (byTopic) next = clock.after(rate, release);
            else release();
        }
    };
}

function triggering(node, { send, stores }) {
    const topics = new Map();
    const written = parseFloat(node.duration);
    const duration = (Number.isNaN(written) ? 250 : written) * ({ s: 1e3, min: 6e4, hr: 36e5 }[node.units] ?? 1);
    const output = (name, fallback, msg) => {
        const [value, type] = [node[name] || fallback, node[`${name}type`] || "str"];
        if (type === "pay") return copy(msg);
        let payload;
        if (type === "date") payload = clock.now();
        else if (type in stores) payload = stores[type].get(value);
        else if (type === "val" && /^(true|false|null)$/.test(value)) payload = JSON.parse(value);
        else if (type === "val" || type === "str") payload = rendered(String(value), msg);
        else payload = RED.util.evaluateNodeProperty(value, type);
        return Object.assign(copy(msg), { payload });
    };
    return (msg) => {
        const topic = node.bytopic === "topic" ? property(msg, node.topic || "topic") : "";
        const known = topics.get(topic);
        const running = known && (!known.event || clock.waitsFor(known.event));
        if ("reset" in msg || (node.reset && String(msg.payload) === String(node.reset))) {
            clock.cancel(known?.event);
            return void topics.delete(topic);
        }
        const own = node.overrideDelay ? parseFloat(msg.delay) : NaN;
        const wait = Number.isNaN(own) ? Math.abs(duration) : own;
        const fresh = !running || duration < 0;
        const state = Object.assign(fresh ? { first: msg } : known, { latest: msg });
        if (!fresh && !(String(node.extend) === "true" && wait > 0)) return;
        const opening = fresh && node.op1type !== "nul" && output("op1", "1", msg);
        const close = () => {
            if (node.op2type === "nul") return;
            const latest = node.op2type === "payl";
            const payload = latest ? state.latest.payload : output("op2", "0", state.first).payload;
            const closing = { ...(latest ? state.latest : msg), payload };
            send(Number(node.outputs) === 2 ? [null, closing] : closing);
        };
        clock.cancel(known?.event);
        if (duration < 0) state.event = opening && clock.every(wait, () => send(copy(opening)));
        else if (wait) state.event = clock.after(wait, close);
        topics.set(topic, state);
        if (opening) send(copy(opening));
    };
}

function timerFor(node, ends) {
    if (node.type === "trigger") return triggering(node, ends);
    if (["delay", "delayv", "random"].includes(node.pauseType)) return holding(node, ends);
    const drops = node.pauseType === "burst" || (node.pauseType === "rate" && node.drop);
    return (drops ? dropping : queueing)(node, ends);
}

// Runs on the scratch Node-RED as the "On Start" code of one function node, after `const plan = …`.
// It feeds the examples one by one. Probes and guarded functions reach it through the global context.

const TICK_MS = 5;
// Ticks, not milliseconds: a starved process must not take a flow that is at work for a quiet one.
const QUIET_TICKS = 6;
const MOST_IDLE_TICKS = 200;
const BUSY_MS = 1000;
const MOST_REPEATS = 3;
const MOST_SHOWN = 8;
const SHOWN_CHARS = 2000;
// Node-RED cuts a warning at 1,000 characters.
const PIECE_CHARS = 900;

const inlets = new Map();
// By node: the flow's own time in seconds when its last message came, and the tick.
const arrivals = new Map();
const retired = new Set();
const waiting = new Set();
let ticks = 0;
let moves = 0;
let latest = 0;
let busy = { tick: -1 };
let endless = null;
let take = newTake();

function newTake(source) {
    const record = { sent: [], count: 0, reached: [], flaws: {} };
    return { record, source, counts: new Map(), ids: new Set(), patience: 0, busiest: ["", 0] };
}

function count(what) {
    take.counts.set(what, (take.counts.get(what) || 0) + 1);
    return take.counts.get(what);
}

function arrive(id, seconds, wait) {
    moves += 1;
    latest = seconds;
    arrivals.set(id, { seconds, wait, tick: ticks });
    if (count(`reached ${id}`) === 1) take.record.reached.push(id);
}

function timeAt(id) {
    const arrival = arrivals.get(id);
    if (!arrival) return latest;
    const held = arrival.wait && (plan.timers[id].always || ticks - arrival.tick > 2);
    return arrival.seconds + (held ? arrival.wait : 0);
}

function shortMs(seconds) {
    return plan.shortestMs + plan.msPerDoubling * Math.log2(1 + seconds);
}

function shown(value) {
    if (value === undefined) return "undefined";
    if (Buffer.isBuffer(value)) return `Buffer(${value.length})`;
    try {
        const written = JSON.stringify(value, (_, part) =>
            typeof part === "number" && !Number.isFinite(part) ? String(part) : part);
        return written.length > SHOWN_CHARS ? `${written.slice(0, SHOWN_CHARS)}…` : JSON.parse(written);
    } catch {
        return util.inspect(value, { depth: 1, breakLength: Infinity }).slice(0, SHOWN_CHARS);
    }
}

function matches(filter, topic) {
    const wanted = filter.split("/");
    const levels = topic.split("/");
    const open = wanted.at(-1) === "#" && wanted.pop();
    const fits = open ? levels.length >= wanted.length : levels.length === wanted.length;
    return fits && wanted.every((level, at) => level === "+" || level === levels[at]);
}

function feed(id, msg, seconds) {
    arrive(id, seconds);
    for (const inlet of inlets.get(id) || []) inlet.send(msg);
}

// As `mqtt in` decodes it.
function hear(id, topic, text, seconds, _msgid) {
    const { datatype } = plan.subscribers[id];
    const msg = { topic, payload: text, qos: 0, retain: false, _msgid };
    if (datatype === "buffer") msg.payload = Buffer.from(text);
    if (datatype === "base64") msg.payload = Buffer.from(text).toString("base64");
    try {
        if (datatype === "json" || datatype === "auto-detect") msg.payload = JSON.parse(text);
    } catch {
        if (datatype === "json") {
            arrive(id, seconds);
            return inlets.get(id)?.[0].error("Failed to parse JSON string", msg);
        }
    }
    feed(id, msg, seconds);
}

function hearers(broker, topic) {
    return Object.entries(plan.subscribers)
        .filter(([, each]) => each.broker === broker && matches(each.filter, topic))
        .map(([id]) => id);
}

function property(msg, path) {
    try {
        return path ? RED.util.getMessageProperty(msg, path) : { ...msg, _msgid: undefined };
    } catch {
        return undefined;
    }
}

function sameAsBroker(payload) {
    if (payload === undefined || payload === null) return "";
    return typeof payload === "object" && !Buffer.isBuffer(payload) ? JSON.stringify(payload) : String(payload);
}

const stage = {
    inlet(id, inlet) {
        inlets.set(id, [...(inlets.get(id) || []), inlet]);
    },

    // A tap on the wire from one node to another.
    pass(from, to, msg) {
        if (endless || retired.has(msg._msgid)) return null;
        const passed = count(`wire ${from} ${to}`);
        if (passed > plan.mostMessages) {
            take.record.flooded ??= take.busiest;
            return null;
        }
        if (passed > take.busiest[1]) take.busiest = [to, passed];
        if (from === take.source) take.record.given ??= { topic: shown(msg.topic ?? ""), payload: shown(msg.payload) };
        take.ids.add(msg._msgid);
        const timer = plan.timers[to];
        arrive(to, timeAt(from), timer?.fromMessage && msg.delay > 0 ? msg.delay / 1000 : timer?.seconds);
        take.patience = Math.max(take.patience, timer?.ms ?? 0);
        return msg;
    },

    // A probe in place of a node that would have reached the world. What it returns goes on.
    probe(id, msg, env) {
        const probe = plan.probes[id];
        const setting = (value) => value?.replace(/^\$\{(.+)\}$/, (whole, name) => env.get(name) ?? whole);
        const to = setting(probe.to) || (probe.toFrom && msg[probe.toFrom]) || "";
        const value = property(msg, probe.shows);
        const sent = { nodeId: id, to: String(to).slice(0, SHOWN_CHARS), afterSeconds: timeAt(id) };
        if (probe.shows !== null) sent.payload = shown(value);
        const publishes = probe.broker !== undefined && !msg.action;
        const hasTopic = typeof to === "string" && /^[^+#]+$/.test(to);
        const garbage = /\bNaN\b|\[object Object\]|\bundefined\b/.exec(
            JSON.stringify([sent.to, value === undefined && !publishes ? "" : sent.payload]));
        if (publishes && !hasTopic) take.record.flaws[id] = "";
        else if (garbage) take.record.flaws[id] = garbage[0];
        if (publishes && !(hasTopic && "payload" in msg)) return null;
        if (publishes && String(probe.retain || msg.retain) === "true") sent.retain = true;
        if (++take.record.count <= MOST_SHOWN) take.record.sent.push(sent);
        for (const hearer of publishes ? hearers(probe.broker, to) : []) {
            if (!plan.subscribers[hearer].noLocal) hear(hearer, to, sameAsBroker(value), sent.afterSeconds, msg._msgid);
        }
        if (probe.forwards) return msg;
        // An answer that never changes would keep a flow that asks for the next page going for ever.
        if (!probe.reply || count(`reply ${id}`) > MOST_REPEATS) return null;
        return [...Array(probe.port).fill(null), Object.assign(msg, RED.util.cloneMessage(probe.reply))];
    },

    // Gives a function node short timers, and what its guarded code calls.
    enter(id, sandbox) {
        const { setTimeout: later, clearTimeout: cancel } = sandbox;
        const start = (times) => (callback, ms, ...rest) => {
            const seconds = Math.max(Number(ms) || 0, 0) / 1000;
            const timer = { cancel: () => waiting.delete(timer) && cancel(timer.real), unref: () => timer };
            const again = (left, due) => {
                waiting.add(timer);
                timer.real = later(() => {
                    waiting.delete(timer);
                    if (left > 1) again(left - 1, due + seconds);
                    arrive(id, due);
                    callback(...rest);
                }, seconds ? shortMs(seconds) : 0);
            };
            again(times, (arrivals.get(id)?.seconds ?? 0) + seconds);
            return timer;
        };
        sandbox.setTimeout = start(1);
        sandbox.setTimeout[util.promisify.custom] = (ms, value) =>
            new Promise((resolve) => start(1)(resolve, ms, value));
        sandbox.setInterval = start(MOST_REPEATS);
        sandbox.clearTimeout = sandbox.clearInterval = (timer) => void timer?.cancel?.();
        const over = () => {
            if (busy.tick !== ticks) busy = { tick: ticks, since: Date.now(), calls: 0 };
            if (++busy.calls % 256 === 0 && Date.now() - busy.since > BUSY_MS) endless ??= id;
            return endless !== null;
        };
        // The code keeps the result in a local: a sandbox's globals are too slow for an inner loop.
        sandbox.__tame = (own) => {
            // A flood of these would hold the report up on its way out.
            own.warn = own.log = () => {};
            for (const [name, most] of [["send", plan.mostMessages + 1], ["error", 20], ["status", 20]]) {
                const real = own[name];
                own[name] = (...given) => void (count(`${name} ${id}`) <= most && real(...given));
            }
            return over;
        };
    },

    async run() {
        const deadline = Date.now() + plan.seconds * 1000;
        const records = [await settled(deadline)];
        for (const example of plan.examples) {
            if (endless || Date.now() > deadline) break;
            node.warn(`case ${records.length}`);
            take = newTake(example.message === null && example.source);
            arrivals.clear();
            if (example.text === undefined) {
                feed(example.source, RED.util.cloneMessage(example.message ?? {}), 0);
            } else {
                const others = hearers(plan.subscribers[example.source].broker, example.topic);
                for (const id of new Set([example.source, ...others])) hear(id, example.topic, example.text, 0);
            }
            records.push(await settled(deadline));
        }
        const report = JSON.stringify({ records, endless }).replace(
            /[^ -~]/g, (letter) => `\\u${letter.charCodeAt(0).toString(16).padStart(4, "0")}`);
        for (let at = 0; at < report.length; at += PIECE_CHARS) node.warn(`piece ${report.slice(at, at + PIECE_CHARS)}`);
        node.warn("end");
    },
};

async function settled(deadline) {
    let quiet = 0;
    let idle = 0;
    while (!endless && (waiting.size || quiet < QUIET_TICKS + take.patience / TICK_MS)) {
        if (idle > MOST_IDLE_TICKS || Date.now() > deadline) {
            // What it still sends must not be taken for an answer to the next example.
            take.record.unfinished = true;
            // On a slow machine the time runs out before the count does.
            if (take.busiest[1] > 20 * (idle + 1)) take.record.flooded ??= take.busiest;
            take.ids.forEach((id) => retired.add(id));
            waiting.forEach((timer) => timer.cancel());
            break;
        }
        const before = moves;
        await new Promise((resolve) => setTimeout(resolve, TICK_MS));
        quiet = moves === before ? quiet + 1 : 0;
        idle += moves === before;
    }
    return take.record;
}

setInterval(() => (ticks += 1), TICK_MS);
// The global context outlives every deploy.
for (const key of global.keys()) global.set(JSON.stringify(key), undefined);
global.set(plan.key, stage);

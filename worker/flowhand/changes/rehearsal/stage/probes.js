// What stands in for the world: inlets that send the examples, probes that note what they get, and a broker.

const MOST_SHOWN = plan.timeline ? 200 : 8;
const MOST_REPLIES = 3;
// The function nodes that send for each source. A subflow has one in each instance.
const inlets = new Map();

function feed(id, msg) {
    reach(id);
    const all = inlets.get(id) || [];
    for (const inlet of plan.subscribers[id]?.firstOnly ? all.slice(0, 1) : all) inlet.send(msg);
}

function matches(filter, topic) {
    const wanted = filter.split("/");
    const levels = topic.split("/");
    const open = wanted.at(-1) === "#" && wanted.pop();
    const fits = open ? levels.length >= wanted.length : levels.length === wanted.length;
    return fits && wanted.every((level, at) => level === "+" || level === levels[at]);
}

function hearers(broker, topic) {
    return Object.entries(plan.subscribers)
        .filter(([, each]) => each.broker === broker && matches(each.filter, topic))
        .map(([id]) => id);
}

// As `mqtt in` decodes it.
function hear(id, topic, text, retain = false) {
    const { datatype } = plan.subscribers[id];
    const msg = { topic, payload: text, qos: 0, retain };
    if (datatype === "buffer") msg.payload = Buffer.from(text);
    if (datatype === "base64") msg.payload = Buffer.from(text).toString("base64");
    try {
        if (datatype === "json" || datatype === "auto-detect") msg.payload = JSON.parse(text);
    } catch {
        if (datatype === "json") {
            reach(id);
            return inlets.get(id)?.[0].error("Failed to parse JSON string", msg);
        }
    }
    feed(id, msg);
}

function publish(broker, topic, payload) {
    const isJson = typeof payload === "object" && payload !== null && !Buffer.isBuffer(payload);
    const text = isJson ? JSON.stringify(payload) : String(payload ?? "");
    for (const id of hearers(broker, topic)) if (!plan.subscribers[id].noLocal) hear(id, topic, text);
}

// What the timeline last said that a URL would answer, as `http request` decodes it.
function fetched(own, msg) {
    const payload = own.parses ? JSON.parse(current.answer) : current.answer;
    return Object.assign(msg, { payload, statusCode: 200, headers: {} });
}

// What it returns goes on.
function probe(id, msg, env) {
    const own = resolved(plan.probes[id], env);
    const to = own.to || (own.toFrom && msg[own.toFrom]) || "";
    const value = property(msg, own.shows);
    const publishes = own.broker !== undefined && !msg.action;
    const { record } = current;
    if (publishes && !(typeof to === "string" && /^[^+#]+$/.test(to))) return void (record.flaws[id] = "no_topic");
    if (own.responds && !msg.res) return void (record.flaws[id] = "no_request");

    const place = own.toFrom === "url" ? rendered(String(to), msg) : String(to);
    const sent = { nodeId: id, to: place.slice(0, SHOWN_CHARS), afterSeconds: (clock.ms - current.beganMs) / 1000 };
    if (own.shows !== null) sent.payload = shown(value);
    if (publishes && String(own.retain || msg.retain) === "true") sent.retain = true;
    if (own.responds) sent.statusCode = parseInt(own.statusCode) || parseInt(msg.statusCode) || 200;
    const looked = JSON.stringify([sent.to, value === undefined && !publishes ? "" : sent.payload]);
    const garbage = /\bNaN\b|\[object Object\]|\bundefined\b/.exec(looked);
    // A placeholder, or a value's name, that was sent as it stands.
    const unfilled = typeof value === "string" && /^(\{\{.{1,80}\}\}|msg\.[\w.]{1,80})$/.exec(value);
    if (garbage || unfilled) record.flaws[id] = (garbage || unfilled)[0];
    if (publishes && !("payload" in msg)) return null;

    if (plan.timeline) sent.beat = current.beat;
    if (plan.timeline?.others.includes(id)) return null;
    if (++record.count <= MOST_SHOWN) record.sent.push(sent);
    if (publishes) publish(own.broker, to, value);
    if (own.forwards) return msg;
    if (plan.timeline && own.toFrom === "url") return fetched(own, msg);
    // An answer that never changes would keep a flow that asks for the next page going for ever.
    if (!own.reply || count(`reply ${id}`) > MOST_REPLIES) return null;
    return [...Array(own.port).fill(null), Object.assign(msg, copy(own.reply))];
}

// The words in which a task's `solution` is written. They run when its function node starts.
// A solution sets `on.<input>`, `any` (every input) or `minute`.
const on = {}, last = {}, timers = {}, seen = [];
let any = () => {}, minute = null, caller;
const kept = flow.get("kept") ?? { count: 0 };
flow.set("kept", kept);

function send(name, payload) {
    const topic = TOPICS[name];
    if (name == "reply") node.send([null, { ...caller, payload }]);
    else if (topic.startsWith("POST ")) node.send([null, null, { payload }]);
    else node.send({ topic, payload });
}
const fetchPage = () => node.send([null, null, { topic: "page" }]);
const number = (name, value) => isFinite(value) && send(name, value);
const sum = (values) => values.reduce((total, value) => total + value);
const cancel = (key) => clearTimeout(timers[key]);
function after(key, seconds, run) {
    cancel(key);
    timers[key] = setTimeout(run, seconds * 1000);
}
function pulse(name, first, seconds, second) {
    send(name, first);
    after(name, seconds, () => send(name, second));
}
function rises(key, holds) {
    const held = kept[key];
    kept[key] = holds;
    return holds && !held;
}
function held(key, holds, seconds, run) {
    if (rises(key, holds)) after(key, seconds, run);
    else if (!holds) cancel(key);
}
function recent(value, seconds) {
    seen.push([Date.now(), value]);
    return seen.filter(([when]) => Date.now() - when < seconds * 1000).map(([, each]) => each);
}

const wallClock = new Intl.DateTimeFormat("sv", { timeZone: ZONE, dateStyle: "short", timeStyle: "medium" });
const minutesOf = (text) => text.slice(0, 2) * 60 + Number(text.slice(3));

// Minutes after midnight UTC in Munich, by the sunrise equation.
function sun(local, side) {
    const radians = Math.PI / 180, north = 48.14 * radians, east = 11.58 / 360;
    const days = Math.floor((local - Date.UTC(2000, 0, 1)) / 864e5) - east;
    const anomaly = (357.5291 + 0.98560028 * days) * radians;
    const along = anomaly + (1.9148 * Math.sin(anomaly) + 283.4) * radians;
    const tilt = Math.asin(Math.sin(along) * Math.sin(23.44 * radians));
    const height = Math.sin(-0.833 * radians) - Math.sin(north) * Math.sin(tilt);
    const half = Math.acos(height / Math.cos(north) / Math.cos(tilt)) / 2 / Math.PI;
    return Math.round(1440 * (0.5 - east + 0.0053 * Math.sin(anomaly) - 0.0069 * Math.sin(2 * along) + side * half));
}

function now() {
    const local = new Date(wallClock.format(Date.now()) + "Z");
    const at = local.getUTCHours() * 60 + local.getUTCMinutes(), offset = Math.round((local - Date.now()) / 6e4);
    const since = (text) => (at - minutesOf(text) + 1440) % 1440;
    return {
        at,
        date: local.getUTCDate(),
        day: local.toUTCString().slice(0, 3),
        weekday: local.getUTCDay() % 6 > 0,
        sunrise: sun(local, -1) + offset,
        sunset: sun(local, 1) + offset,
        is: (text) => since(text) == 0,
        between: (from, to) => since(from) < since(to),
    };
}

function tick() {
    minute?.(now());
    after("tick", 60 - (Date.now() % 60000) / 1000, tick);
}
after("tick", 0, tick);

context.set("receive", (msg) => {
    caller = msg;
    const name = msg.req ? "request" : Object.keys(TOPICS).find((key) => TOPICS[key] == msg.topic) ?? msg.topic;
    last[name] = msg.payload;
    if (!msg.retain) (on[name] ?? any)(msg.payload, name, msg.topic);
});

// One copy of the tab on its own clock, which is fed the examples one by one. With the files beside it, this
// is the body of `stageFor(plan)`. The copy's nodes reach it through the global context.

// Ticks, not milliseconds: a starved process must not take a flow that is at work for a quiet one.
const QUIET_TICKS = 6;
const MOST_IDLE_TICKS = 1500;
// How often the clock jumps for one example, and for each after one that never came to rest.
const MOST_JUMPS = [100, 10];
const BUSY_MS = 1000;

let moves = 0;
let busy = { tick: -1 };
let endless = null;
let restless = false;
let current = newCase();

function newCase(source) {
    const record = { sent: [], count: 0, reached: [], flaws: {}, raised: [], dropped: [] };
    return { record, source, beganMs: clock.ms, counts: new Map(), gathering: new Map(), busiest: ["", 0] };
}

function count(what) {
    current.counts.set(what, (current.counts.get(what) || 0) + 1);
    return current.counts.get(what);
}

function note(list, id) {
    if (count(`${list} ${id}`) === 1) current.record[list].push(id);
}

function reach(id) {
    moves += 1;
    note("reached", id);
}

const stage = {
    probe,

    inlet(id, inlet) {
        inlets.set(id, [...(inlets.get(id) || []), inlet]);
    },

    timer(id, own, stores) {
        const send = (msg) => {
            moves += 1;
            own.send(msg);
        };
        const ends = { send, drop: () => note("dropped", id), stores };
        return timerFor(resolved(plan.timers[id], stores.env), ends);
    },

    // A tap on the wire from one node to another.
    pass(from, to, msg) {
        const passed = count(`wire ${from} ${to}`);
        if (passed > plan.mostMessages) current.record.flooded ??= current.busiest;
        if (endless || passed > plan.mostMessages) return null;
        if (passed > current.busiest[1]) current.busiest = [to, passed];
        if (from === current.source) current.record.given ??= { topic: shown(msg.topic ?? ""), payload: shown(msg.payload) };
        // Join and batch nodes wait in real time, though only briefly.
        const since = current.gathering.get(from);
        if (since && ticks - since.tick > QUIET_TICKS) clock.ms = Math.max(clock.ms, since.ms + plan.gatherers[from]);
        if (to in plan.gatherers) current.gathering.set(to, { tick: ticks, ms: clock.ms });
        reach(to);
        return msg;
    },

    // Puts a function node on the flow's clock, and gives it what its guarded code calls.
    enter(id, sandbox, { error }) {
        const watch = (result) => {
            if (!util.types.isPromise(result)) return result;
            return result.catch((cause) => error(`${cause} (in a promise with no catch, which ends Node-RED)`));
        };
        clock.install(sandbox, (callback) => {
            try {
                watch(callback());
            } catch (cause) {
                error(cause, {});
            }
        });
        const over = () => {
            if (busy.tick !== ticks) busy = { tick: ticks, since: Date.now(), calls: 0 };
            if (++busy.calls % 256 === 0 && Date.now() - busy.since > BUSY_MS) endless ??= id;
            return endless !== null;
        };
        // The code keeps the result in locals: a sandbox's globals are too slow for an inner loop.
        sandbox.__tame = (own) => {
            // A flood of these would hold the report up on its way out.
            own.warn = own.log = () => {};
            for (const [name, most] of Object.entries({ send: plan.mostMessages + 1, error: 20, status: 20 })) {
                const real = own[name];
                own[name] = (...given) => {
                    if (name === "error") note("raised", id);
                    if (count(`${name} ${id}`) > most) return;
                    if (name === "send") moves += 1;
                    real(...given);
                };
            }
            return [over, watch];
        };
    },

    async run(deadline) {
        if (plan.timeline) return played(deadline);
        const records = [await settled(deadline)];
        for (const { source, message, topic, text } of plan.examples) {
            if (endless || Date.now() > deadline) break;
            node.warn(`case ${records.length}`);
            current = newCase(message === null && source);
            const others = text === undefined ? [] : hearers(plan.subscribers[source].broker, topic);
            if (text === undefined) feed(source, copy(message ?? {}));
            else for (const id of new Set([source, ...others])) hear(id, topic, text);
            records.push(await settled(deadline));
        }
        return { records, endless };
    },
};

async function settled(deadline) {
    let [quiet, idle, jumps] = [0, 0, 0];
    while (!endless && idle < MOST_IDLE_TICKS && Date.now() < deadline) {
        const before = moves;
        await new Promise((resolve) => setTimeout(resolve, TICK_MS));
        quiet = moves === before ? quiet + 1 : 0;
        idle += moves === before;
        if (quiet < QUIET_TICKS) continue;
        if (clock.due.length) {
            if (++jumps > MOST_JUMPS[Number(restless)]) break;
            quiet = 0;
            advance();
        } else if (!current.gathering.size || quiet > QUIET_TICKS + plan.gatherMs / TICK_MS) {
            return current.record;
        }
    }
    // What is still due must not be taken for an answer to the next example.
    clock.due.length = 0;
    current.record.unfinished = restless = true;
    // On a slow machine the time runs out before the count does.
    if (current.busiest[1] > 20 * (idle + 1)) current.record.flooded ??= current.busiest;
    return current.record;
}

function advance() {
    try {
        clock.advance();
    } catch {
        // A trigger's second value cannot be read. The stock node would send nothing either.
    }
}

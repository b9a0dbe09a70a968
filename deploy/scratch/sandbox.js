// A scratch Node-RED with no port: `node sandbox.js <folder of the node-red package>`.
// It loads, seals itself, and says "ready". Then each line of its input is a rehearsal, and each line of its
// output is what `/comms` would have told the editor. Without the folder, it only tries the seal.
const fs = require("node:fs");
const readline = require("node:readline");
const { setTimeout: sleep } = require("node:timers/promises");
const { prepare, seal } = require("./seal.js");

const BEAT_MS = 250;
// The first subflow that starts looks a module up.
const WITH_A_SUBFLOW = [
    { id: "tab", type: "tab" },
    { id: "empty", type: "subflow", in: [], out: [] },
    { id: "instance", type: "subflow:empty", z: "tab", x: 0, y: 0, wires: [] },
];

// Not `process.stdout`, which may hold a line back until a busy flow lets the event loop run.
const tell = (topic, data = {}) => fs.writeFileSync(1, `${JSON.stringify({ topic, data })}\n`);

function next(RED, wanted) {
    return new Promise((resolve) => {
        RED.events.on("runtime-event", function heard({ id, payload }) {
            if (id !== wanted) return;
            RED.events.off("runtime-event", heard);
            resolve(payload);
        });
    });
}

function deploy(RED, flows) {
    const started = next(RED, "runtime-deploy");
    return Promise.all([started, RED.runtime.flows.setFlows({ flows: { flows }, deploymentType: "flows" })]);
}

// Once it is sealed, nothing more can be loaded.
async function load() {
    const RED = require(process.argv[2]);
    const shipped = require("./settings.js");
    RED.init({
        ...shipped,
        // The worker is the watchdog here.
        storageModule: { ...shipped.storageModule, saveFlows: async () => {} },
        httpAdminRoot: false,
        logging: { console: { level: "off" } },
    });
    await Promise.all([next(RED, "runtime-state"), RED.start()]);
    await deploy(RED, WITH_A_SUBFLOW);
    // It goes on listing its nodes' examples after it has started.
    while (process.getActiveResourcesInfo().some((kind) => kind.startsWith("FSReq"))) await sleep(5);
    // The local time zone is read from a file, once.
    new Date().toLocaleString();
    return RED;
}

async function rehearse(RED, { driver, flow, starter }) {
    // The driver alone also ends the rehearsal before, and drops its context.
    await deploy(RED, driver);
    tell("cleared");
    await deploy(RED, [...driver, ...flow]);
    if ((await RED.runtime.flows.getState({})).state === "start") RED.nodes.getNode(starter).receive();
    else tell("not_started");
}

async function main() {
    let RED, lines;
    try {
        prepare();
        RED = process.argv[2] && (await load());
        lines = readline.createInterface({ input: process.stdin });
        // A worker that is asked to stop finishes its turn. This ends with its input.
        for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, () => {});
        await seal();
    } catch (error) {
        tell("failed", { cause: error.message.split("\n")[0] });
        return;
    }
    RED?.events.on("comms", ({ topic, data }) => topic === "debug" && tell(topic, data));
    setInterval(() => tell("beat"), BEAT_MS);
    tell("ready");
    for await (const line of lines) await rehearse(RED, JSON.parse(line));
}

main().then(() => process.exit());

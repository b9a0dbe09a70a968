// Settings of the scratch Node-RED, which runs flows that nobody has approved and asks for no login.
// They guard against mistakes. A function can break out of Node-RED, so the container is what isolates it.
const { once } = require("node:events");
const { Worker } = require("node:worker_threads");

const BLOCKED_SECONDS = 5;
const BEATS_A_SECOND = 4;

// It runs in a thread of its own. It counts beats and reads no clock, so a paused container survives.
function watch() {
    const { missed, limit, interval } = require("node:worker_threads").workerData;
    setInterval(() => {
        if (Atomics.add(missed, 0, 1) < limit) return;
        try {
            // A thread's console goes through the blocked event loop.
            require("node:fs").writeSync(2, "A flow has blocked the scratch Node-RED, which now exits.\n");
        } finally {
            process.kill(process.pid, "SIGKILL");
        }
    }, interval);
}

// For whatever a rehearsal's own guards cannot stop.
function startWatchdog() {
    const missed = new Int32Array(new SharedArrayBuffer(4));
    const interval = 1000 / BEATS_A_SECOND;
    const workerData = { missed, interval, limit: BLOCKED_SECONDS * BEATS_A_SECOND };
    setInterval(() => Atomics.store(missed, 0, 0), interval).unref();
    const thread = new Worker(`(${watch})()`, { eval: true, workerData });
    return once(thread, "online").then(() => thread.unref());
}

if (process.pid === 1) {
    throw new Error("Process 1 cannot kill itself when a flow hangs. Start the container with an init.");
}

let watchdog;
const discard = async () => {};

module.exports = {
    uiHost: process.env.FLOWHAND_EDITOR_HOST || "127.0.0.1",
    uiPort: Number(process.env.FLOWHAND_EDITOR_PORT || 1880),
    // The runtime holds the running flows. Since nothing is saved, a flow that hangs is gone after the restart.
    storageModule: {
        init: discard,
        getFlows: async () => [],
        // Not before the first deploy: loading Node-RED blocks too, and for long on a small machine.
        saveFlows: () => (watchdog ??= startWatchdog()),
        getCredentials: async () => ({}),
        saveCredentials: discard,
        getSettings: async () => ({}),
        saveSettings: discard,
        getLibraryEntry: async () => [],
        saveLibraryEntry: discard,
    },
    credentialSecret: false,
    // The core nodes that reach no program, file or network. One that a later Node-RED adds stays out.
    nodesIncludes: [
        "05-junction.js", "20-inject.js", "21-debug.js", "24-complete.js", "25-catch.js", "25-status.js",
        "60-link.js", "90-comment.js", "91-global-config.js", "98-unknown.js",
        "10-function.js", "10-switch.js", "15-change.js", "16-range.js", "80-template.js", "89-delay.js",
        "89-trigger.js", "rbe.js",
        "70-CSV.js", "70-HTML.js", "70-JSON.js", "70-XML.js", "70-YAML.js",
        "17-split.js", "18-sort.js", "19-batch.js",
    ],
    // No `globalFunctionTimeout`: it starts a thread for each call, and a rehearsal has a function on each wire.
    functionExternalModules: false,
    externalModules: {
        autoInstall: false,
        palette: { allowInstall: false, allowUpload: false, allowList: [], denyList: ["*"] },
        modules: { allowInstall: false, allowList: [], denyList: ["*"] },
    },
    httpNodeRoot: false,
    diagnostics: { enabled: false },
    telemetry: { enabled: false, updateNotification: false },
    // The editor stays on, since `/comms` is a part of it.
    editorTheme: { tours: false, projects: { enabled: false }, palette: { catalogues: [] } },
    // Warnings carry the messages of users' flows. They still reach `/comms`.
    logging: { console: { level: "error" } },
};

// Settings of the Node-RED that `flowhand up` and Compose start. This file is replaced at every start.
// Put your own in settings.local.js beside it.
const crypto = require("node:crypto");
const fs = require("node:fs");
const path = require("node:path");

const ownFile = path.join(__dirname, "settings.local.js");
const own = fs.existsSync(ownFile) ? require(ownFile) : {};

/** Takes a variable out of the environment, which flows can read. */
function secret(name) {
    const value = process.env[name];
    if (!value) throw new Error(`${name} is not set.`);
    delete process.env[name];
    return value;
}

const password = secret("FLOWHAND_EDITOR_PASSWORD");
const owner = { username: "owner", permissions: "*" };
const digest = (text) => crypto.createHash("sha256").update(typeof text === "string" ? text : "").digest();
const adminAuth = {
    type: "credentials",
    users: async (name) => (name === owner.username ? owner : null),
    authenticate: async (name, given) =>
        crypto.timingSafeEqual(digest(given), digest(password)) && name === owner.username ? owner : null,
    // For the link that `up` prints, and for workers: anyone can lock the password with five wrong guesses.
    tokens: [{ token: secret("FLOWHAND_EDITOR_TOKEN"), user: owner.username, scope: owner.permissions }],
};
const plugins = ["sidebar", "stack"].map((name) => path.join(process.env.FLOWHAND_NODES_DIR, name));

module.exports = {
    flowFile: "flows.json",
    flowFilePretty: true,
    mqttReconnectTime: 2000,
    telemetry: { enabled: false, updateNotification: false },
    externalModules: { autoInstall: false },
    editorTheme: { tours: false, palette: { catalogues: [] } },
    contextStorage: {
        default: "file",
        file: { module: "localfilesystem", config: { flushInterval: 5 } },
        memory: { module: "memory" },
    },
    ...own,
    flowhand: {
        url: process.env.FLOWHAND_GATEWAY_URL,
        token: secret("FLOWHAND_GATEWAY_TOKEN"),
        ...own.flowhand,
    },
    // Not in node_modules, where npm would remove it when the user installs a node.
    nodesDir: [own.nodesDir, plugins].flat().filter(Boolean),
    uiHost: process.env.FLOWHAND_EDITOR_HOST,
    uiPort: Number(process.env.FLOWHAND_EDITOR_PORT),
    adminAuth,
};

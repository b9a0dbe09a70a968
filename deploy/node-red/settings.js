// Settings of the Node-RED that `flowhand up` starts. This file is replaced at every start.
// Put your own in settings.local.js beside it.
const crypto = require("node:crypto");
const fs = require("node:fs");
const path = require("node:path");

const ownFile = path.join(__dirname, "settings.local.js");
const own = fs.existsSync(ownFile) ? require(ownFile) : {};
const password = process.env.FLOWHAND_EDITOR_PASSWORD;
const token = process.env.FLOWHAND_GATEWAY_TOKEN;
// Flows can read the environment.
delete process.env.FLOWHAND_EDITOR_PASSWORD;
delete process.env.FLOWHAND_GATEWAY_TOKEN;

const owner = { username: "owner", permissions: "*" };
const digest = (text) => crypto.createHash("sha256").update(String(text)).digest();
const adminAuth = {
    type: "credentials",
    users: async (name) => (name === owner.username ? owner : null),
    authenticate: async (name, given) =>
        crypto.timingSafeEqual(digest(given), digest(password)) && name === owner.username ? owner : null,
};

module.exports = {
    flowFile: "flows.json",
    flowFilePretty: true,
    mqttReconnectTime: 2000,
    telemetry: { enabled: false, updateNotification: false },
    externalModules: { autoInstall: false },
    editorTheme: { tours: false, palette: { catalogues: [] } },
    flowhand: { url: process.env.FLOWHAND_GATEWAY_URL, token },
    ...own,
    // Not in node_modules, where npm would remove it when the user installs a node.
    nodesDir: [own.nodesDir, process.env.FLOWHAND_SIDEBAR_DIR].flat().filter(Boolean),
    uiHost: process.env.FLOWHAND_EDITOR_HOST,
    uiPort: Number(process.env.FLOWHAND_EDITOR_PORT),
    ...(password ? { adminAuth } : {}),
};

// Settings of the Node-RED that `flowhand up` starts. This file is replaced at every start.
// Put your own in settings.local.js beside it.
const crypto = require("node:crypto");
const fs = require("node:fs");
const path = require("node:path");

const ownFile = path.join(__dirname, "settings.local.js");
const password = process.env.FLOWHAND_EDITOR_PASSWORD;
delete process.env.FLOWHAND_EDITOR_PASSWORD;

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
    ...(fs.existsSync(ownFile) ? require(ownFile) : {}),
    uiHost: process.env.FLOWHAND_EDITOR_HOST,
    uiPort: Number(process.env.FLOWHAND_EDITOR_PORT),
    ...(password ? { adminAuth } : {}),
};

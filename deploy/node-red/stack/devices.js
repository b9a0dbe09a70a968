// The broker node Devices, for new flows. The login of the chat flow's node reaches only the chat.
const fs = require("node:fs/promises");
const path = require("node:path");

const CHAT = "f10a11d000000002";
const DEVICES = "f10a11d0000000d1";
const LOGIN = { user: "${FLOWHAND_DEVICES_USER}", password: "${FLOWHAND_DEVICES_PASSWORD}" };

module.exports = async (RED) => {
    if (process.env.FLOWHAND_DEVICES_USER === process.env.FLOWHAND_BROKER_USER) return;

    // Not sooner, since loading the credentials file replaces all credentials.
    RED.events.on("flows:starting", () => {
        if (!RED.nodes.getCredentials(DEVICES)) RED.nodes.addCredentials(DEVICES, { ...LOGIN });
    });

    // Node-RED reads the flows once its plugins have loaded.
    const file = path.resolve(RED.settings.userDir, RED.settings.flowFile);
    const nodes = JSON.parse(await fs.readFile(file, "utf8"));
    const [chat, another] = nodes.filter((node) => node.type === "mqtt-broker");
    if (another || chat?.id !== CHAT || chat.broker !== "${FLOWHAND_BROKER_HOST}") return;
    const own = { id: DEVICES, name: "Devices", clientid: "", birthTopic: "", closeTopic: "", willTopic: "" };
    const text = JSON.stringify([...nodes, { ...chat, ...own }], null, 4);
    await fs.writeFile(`${file}.new`, text, { mode: 0o600, flush: true });
    await fs.rename(`${file}.new`, file);
};

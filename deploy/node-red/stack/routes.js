// The editor's login does not cover what flows serve: `http in`, `websocket in` and dashboards.
// This keeps other sites' pages away from them.
const { hasForeignHost, hasForeignPage } = require("../sidebar/sites");

const REFUSAL =
    "This request names an unknown host, or comes from another site's page. " +
    "If that name is yours, add it to flowhand.hosts in settings.local.js.\n";

module.exports = (RED) => {
    const { hosts } = RED.settings.flowhand;
    const isForeign = (request) => hasForeignHost(request, hosts) || hasForeignPage(request, hosts);
    const refuse = (response) => response.writeHead(403, { "Content-Type": "text/plain" }).end(REFUSAL);

    RED.httpNode.use((request, response, next) => (isForeign(request) ? refuse(response) : next()));

    // Websockets and a dashboard's socket.io listen on the server itself, where no middleware sees them.
    const emit = RED.server.emit.bind(RED.server);
    RED.server.emit = (event, ...given) => {
        const [request, reply] = given;
        if (event === "request" && request.url.includes("/socket.io/") && isForeign(request)) {
            refuse(reply);
            return true;
        }
        if (event !== "upgrade") return emit(event, ...given);
        // The editor's own socket has a login, and so works under any host name.
        const isEditors = request.url === `${RED.settings.httpAdminRoot}comms`;
        if (!(isEditors ? hasForeignPage(request, hosts) : isForeign(request))) return emit(event, ...given);
        reply.on("error", () => {}).end("HTTP/1.1 403 Forbidden\r\n\r\n", () => reply.destroy());
        return true;
    };
};

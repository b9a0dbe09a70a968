// Node-RED 4 and 5 exit on a token that is not text, and on `null` sent to the editor's socket.
// Both are read before any login, so a stranger could stop every flow.
const tokens = require.main.require("@node-red/editor-api/lib/auth/tokens");

function dropNull(socket) {
    // This is where the library `ws` keeps a socket's websocket.
    const key = Object.getOwnPropertySymbols(socket).find((each) => each.description === "websocket");
    const websocket = socket[key];
    if (!websocket) return;
    const emit = websocket.emit.bind(websocket);
    websocket.emit = (event, ...given) =>
        event === "message" && String(given[0]).trim() === "null" ? false : emit(event, ...given);
}

module.exports = (RED) => {
    const { get } = tokens;
    tokens.get = async (token) => (typeof token === "string" ? get(token) : null);

    RED.server.on("upgrade", (request, socket) => {
        // By the next tick Node-RED has taken the socket, and has read nothing from it.
        if (/[/\\]comms([?#]|$)/.test(request.url)) process.nextTick(dropNull, socket);
    });
};

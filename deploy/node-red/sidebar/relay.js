// Passes one request to the gateway, and its answer back as it arrives.
const { pipeline } = require("node:stream");

const CLIENTS = { "http:": require("node:http"), "https:": require("node:https") };
const CONNECT_MS = 10_000;

/** The setting `flowhand: {url, token}`, or null if it cannot be used. */
function gatewayOf(setting) {
    const [url, token] = [setting?.url, setting?.token].map((value) => String(value ?? "").trim());
    if (!URL.canParse(url) || !/^[ -~]+$/.test(token)) return null;
    const base = new URL(url);
    base.pathname = base.pathname.replace(/(\/ai-sidebar)?\/*$/, "/");
    return CLIENTS[base.protocol] ? { base, token } : null;
}

function relay(gateway, response, { path, body, headers }) {
    // The sidebar words these in the editor's language.
    const refuse = (code) => response.headersSent || response.status(502).json({ code });
    if (!gateway) return refuse("not_set_up");
    const request = CLIENTS[gateway.base.protocol].request(gateway.base, {
        path: gateway.base.pathname + path,
        method: body === undefined ? "GET" : "POST",
        headers: { ...headers, ...(body !== undefined && { "Content-Type": "application/json" }) },
        // A kept connection that the gateway is just closing would fail an approval for no reason.
        agent: false,
    });
    const connecting = setTimeout(() => request.destroy(new Error("no connection")), CONNECT_MS);
    request.on("socket", (socket) => socket.once("connect", () => clearTimeout(connecting)));
    request.on("close", () => clearTimeout(connecting));
    request.on("error", () => refuse("unreachable"));
    request.on("response", (answer) => {
        // To the editor, a 401 means that its own login has ended.
        if (answer.statusCode === 401) return refuse("wrong_token");
        response.writeHead(answer.statusCode, {
            "Content-Type": answer.headers["content-type"] ?? "text/plain",
            "Content-Security-Policy": "default-src 'none'",
            "X-Content-Type-Options": "nosniff",
            "Cache-Control": "no-store, no-transform",
            "X-Accel-Buffering": "no",
        });
        response.flushHeaders();
        pipeline(answer, response, () => {});
    });
    response.on("close", () => request.destroy());
    request.end(body);
}

module.exports = { gatewayOf, relay };

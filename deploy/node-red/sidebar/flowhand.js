// The sidebar's routes on Node-RED's admin server. The gateway's token never leaves this process.
const { gatewayOf, relay } = require("./relay");
const { hasForeignHost, hasForeignPage } = require("./sites");

// What the chat uses, and no more.
const ROUTES = [
    ["get", "flows.read", ["status", "scenarios", "sessions", "proposals"]],
    ["get", "flows.read", ["history/:session", "pending/:session", "events/:session"]],
    ["post", "flows.read", ["stream-chat", "cancel", "forget"]],
    ["post", "flows.write", ["approve", "reject", "undo"]],
];
const WRITING_SCOPES = ["*", "write", "*.write", "flows.write"];
const PAGE_FILE = /^\/flowhand\/page\/((?:[\w-]+\/)?[\w-]+\.(?:js|css|json|svg))$/;

/** Who is at the editor. Flowhand's ids cannot hold `/`, `+` or `#`, which logins may. */
function editorUser(RED, request) {
    if (!RED.settings.adminAuth) return { name: "owner", mayWrite: true };
    return {
        name: String(request.user?.username || "anonymous").replace(/[%/+#*]/g, escaped),
        mayWrite: [request.authInfo?.scope].flat(Infinity).some((scope) => WRITING_SCOPES.includes(scope)),
    };
}

function escaped(character) {
    return `%${character.charCodeAt(0).toString(16).toUpperCase()}`;
}

module.exports = (RED) => {
    const gateway = gatewayOf(RED.settings.flowhand);
    const hosts = RED.settings.flowhand?.hosts;

    if (!RED.settings.adminAuth) {
        RED.log.warn("Flowhand: this editor has no login (adminAuth), so whoever reaches it is the user owner.");
        RED.httpAdmin.use(["/flowhand/api", "/flowhand/user"], (request, response, next) =>
            hasForeignHost(request, hosts) || hasForeignPage(request, hosts)
                ? response.status(403).json({ code: "other_site" })
                : next(),
        );
    }

    const forward = (route) => (request, response) => {
        const posting = request.method === "POST";
        // Another site can make a browser post a form here, but not JSON.
        if (posting && !request.is("application/json")) {
            return response.status(415).json({ error: "Send application/json.", code: "invalid_request" });
        }
        const user = editorUser(RED, request);
        const lastEvent = request.get("Last-Event-ID");
        const path = route.replace(":session", () => encodeURIComponent(request.params.session));
        relay(gateway, response, {
            path: `ai-sidebar/${path}${new URL(request.url, "http://editor").search}`,
            body: posting ? JSON.stringify(request.body) : undefined,
            headers: {
                Authorization: `Bearer ${gateway?.token}`,
                "X-Flowhand-User": encodeURIComponent(user.name),
                ...(!user.mayWrite && { "X-Flowhand-Read-Only": "true" }),
                ...(lastEvent && { "Last-Event-ID": lastEvent }),
            },
        });
    };

    for (const [method, permission, routes] of ROUTES) {
        for (const route of routes) {
            RED.httpAdmin[method](
                `/flowhand/api/${route}`,
                RED.auth.needsPermission(permission),
                forward(route),
            );
        }
    }

    RED.httpAdmin.get("/flowhand/user", RED.auth.needsPermission("flows.read"), (request, response) => {
        response.set("Cache-Control", "no-store").json(editorUser(RED, request));
    });

    // The chat's code is the gateway's own page. It is public there too, and `import` can send no token.
    RED.httpAdmin.get(PAGE_FILE, (request, response) =>
        relay(gateway, response, { path: request.params[0] }),
    );

    RED.plugins.registerPlugin("flowhand", {});
};

// Makes a change on the canvas, as one step of the editor's own undo. It deploys nothing.

export function onCanvas(id) {
    const { nodes } = RED;
    return (
        nodes.node(id) ?? nodes.junction(id) ?? nodes.group(id) ?? nodes.workspace(id) ?? nodes.subflow(id)
    );
}

function linksOf({ from, port, to }) {
    return RED.nodes
        .getNodeLinks(from, 0)
        .filter((link) => link.sourcePort === port && link.target.id === to);
}

function unwire(wires) {
    const links = wires.flatMap(linksOf);
    for (const link of links) RED.nodes.removeLink(link);
    return { t: "delete", links };
}

/** The editor's import has made those between two new nodes. */
function wire(wires) {
    const links = wires
        .filter((each) => !linksOf(each).length)
        .map(({ from, port, to }) => ({ source: onCanvas(from), sourcePort: port, target: onCanvas(to) }));
    for (const link of links) RED.nodes.addLink(link);
    return { t: "add", links };
}

function add(nodes) {
    if (!nodes.length) return [];
    const grouped = nodes
        .filter(({ g }) => g && RED.nodes.group(g))
        .map(({ id, g }) => [id, RED.nodes.group(g)]);
    const made = RED.nodes.import(nodes, { reimport: true, markChanged: true });
    for (const node of made.nodes) RED.editor.validateNode(node);
    const joinings = grouped.map(([id, group]) => {
        RED.group.addToGroup(group, onCanvas(id));
        return { t: "addToGroup", group, nodes: [onCanvas(id)] };
    });
    const { links, groups, junctions, workspaces, subflows } = made;
    return [
        { t: "add", nodes: made.nodes.map(({ id }) => id), links, groups, junctions, workspaces, subflows },
        ...joinings,
    ];
}

function edit({ after, properties }) {
    if (!properties.length) return [];
    const node = onCanvas(after.id);
    const changes = Object.fromEntries(properties.map((name) => [name, node[name]]));
    const event = { t: "edit", node, changes, changed: node.changed };
    RED.nodes.updateConfigNodeUsers(node, { action: "remove" });
    for (const name of properties) node[name] = after[name];
    RED.nodes.updateConfigNodeUsers(node, { action: "add" });
    node.changed = node.dirty = true;
    event.links = RED.editor.updateNodeProperties(node);
    RED.editor.validateNode(node);
    RED.events.emit("nodes:change", node);
    return [event];
}

function remove({ id }) {
    const node = onCanvas(id);
    // Removing another may have taken this one along.
    if (!node) return [];
    const group = node.g && RED.nodes.group(node.g);
    if (group) RED.group.removeFromGroup(group, node);
    const leaving = group ? [{ t: "removeFromGroup", group, nodes: [node] }] : [];
    if (node.type === "junction") {
        return [...leaving, { t: "delete", junctions: [node], links: RED.nodes.removeJunction(node).links }];
    }
    const { nodes, links } = RED.nodes.remove(id);
    return [...leaving, { t: "delete", nodes: [node, ...nodes], links }];
}

export function editCanvas({ added, changed, removed, wired, unwired }, flowId) {
    const dirty = RED.nodes.dirty();
    RED.view.select(null);
    // The editor changes no group, on any tab, while a locked tab is the open one.
    if (onCanvas(flowId)) RED.workspaces.show(flowId);
    const events = [unwire(unwired), add(added), changed.map(edit), removed.map(remove), wire(wired)].flat(2);
    RED.history.push({ t: "multi", events: events.map((event) => ({ ...event, dirty })), dirty });
    RED.nodes.dirty(true);
    RED.workspaces.show(flowId);
    RED.sidebar.config.refresh();
    RED.view.redraw(true);
}

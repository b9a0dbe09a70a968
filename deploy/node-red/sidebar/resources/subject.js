// What a question is about: the open tab, the selected nodes, and edits that are not deployed.

const MOST_SELECTED = 100;

function activeFlow() {
    const id = RED.workspaces.active();
    const flow = RED.nodes.workspace(id) ?? RED.nodes.subflow(id);
    return flow ? { id, label: flow.label ?? flow.name } : undefined;
}

function selectedNodes() {
    const selected = RED.view.selection().nodes ?? [];
    const members = selected.flatMap((node) =>
        node.type === "group" ? RED.group.getNodes(node, true) : node,
    );
    // A subflow's ports can be selected too, and are no nodes.
    const nodes = [...new Set(members)].filter(({ id }) => RED.nodes.node(id)).slice(0, MOST_SELECTED);
    return nodes.map(({ id, type, name }) => ({ id, type, name: String(name ?? "") }));
}

/** The open tab and each edited one, with all subflows and config nodes. Typed credentials stay behind. */
function undeployed() {
    const nodes = RED.nodes.createCompleteNodeSet({ credentials: false });
    const isSent = (id) => {
        const tab = RED.nodes.workspace(id);
        return !tab || id === RED.workspaces.active() || tab.changed || tab.added || tab.contentsChanged;
    };
    return nodes.filter((node) => isSent(node.type === "tab" ? node.id : node.z));
}

export function requestFields() {
    const flowData = RED.nodes.dirty() ? undeployed() : undefined;
    return { selectedFlow: activeFlow(), selectedNodes: selectedNodes(), flowData };
}

/** Shows what `requestFields` would send. */
export function subjectLine({ html, fill }, t) {
    const element = html("div", { class: "subject" });
    const draw = () => {
        const [flow, nodes] = [activeFlow(), selectedNodes()];
        const selection =
            nodes.length > 1 ? t("selected", { count: nodes.length }) : nodes[0]?.name || nodes[0]?.type;
        const chips = [flow?.label, selection].map((text) => text && html("span", {}, text));
        const warning = RED.nodes.dirty() && html("p", { class: "warning" }, t("undeployed"));
        fill(element, warning, html("div", { class: "chips" }, chips));
    };
    for (const name of ["workspace:change", "workspace:dirty", "flows:change", "view:selection-changed"]) {
        RED.events.on(name, draw);
    }
    draw();
    return element;
}

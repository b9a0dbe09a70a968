// Works out the boxes and wires of a proposal's picture, in the editor's coordinates.

const HEIGHT = 30;
export const MARKS = ["added", "changed", "removed"];
const LONGEST_LABEL = 36;
const GAP = 24;

const isPlaced = (node) => Number.isFinite(node.x) && Number.isFinite(node.y);
const portsOf = (node) => (Array.isArray(node?.wires) ? node.wires.map((port) => [port].flat()) : []);

/** A node's wires, as `{port, to}` by a key that is equal for equal wires. */
export function wiresOf(node) {
    const wires = portsOf(node).flatMap((targets, port) => targets.map((to) => ({ port, to })));
    return new Map(wires.map((wire) => [`${wire.port} ${wire.to}`, wire]));
}

export function byId(nodes) {
    return new Map((nodes ?? []).map((node) => [node.id, node]));
}

function labelOf(node, nodes) {
    const subflow = nodes.get(String(node.type).replace(/^subflow:/, ""));
    // These have the name of a message's property in `topic`.
    const topic = ["trigger", "rbe"].includes(node.type) ? "" : node.topic;
    const name = [node.name, node.label, topic, subflow?.name, node.type].find(
        (n) => n && typeof n === "string",
    );
    const letters = [...(name ?? "")];
    return letters.length > LONGEST_LABEL
        ? `${letters.slice(0, LONGEST_LABEL - 1).join("")}…`
        : letters.join("");
}

/** `measure(text)` gives a label's width. */
export function sceneOf({ flow, before, diff, flowId }, measure) {
    const [now, was] = [byId(flow), byId(before)];
    const nodes = new Map([...was, ...now]);
    const marks = new Map(MARKS.flatMap((mark) => diff[mark].map(({ id }) => [id, mark])));
    const [placed, loose] = [new Map(), []];
    for (const node of nodes.values()) {
        if (node.id === flowId || node.type === "group") continue;
        const label = node.type === "junction" ? "" : labelOf(node, nodes);
        const width = label ? Math.max(100, 20 * Math.ceil((measure(label) + 40) / 20)) : 12;
        const outputs = Math.max(portsOf(node).length, portsOf(was.get(node.id)).length);
        const height = label ? Math.max(HEIGHT, 15 * outputs) : 12;
        const box = { node, label, width, height, outputs, mark: marks.get(node.id) };
        if (node.z === flowId && isPlaced(node)) {
            placed.set(node.id, { ...box, left: node.x - width / 2, top: node.y - height / 2 });
        } else if (box.mark) loose.push({ ...box, outputs: 0, height: HEIGHT });
    }
    const onTab = [...placed.values()];
    const wires = onTab.flatMap((box) => wiresFrom(box, was, placed));
    stepAside(onTab, wires);
    const boxes = [...onTab, ...shelved(loose, onTab)];
    return { boxes, wires, bounds: boundsOf(boxes) };
}

/** Whether the wire, taken as a straight line, runs behind the box. */
function passes({ from, to }, box) {
    const [start, end, middle] = [from.left + from.width, to.left, box.left + box.width / 2];
    const share = (middle - start) / (end - start);
    return share > 0 && share < 1 && Math.abs(from.top + share * (to.top - from.top) - box.top) < HEIGHT;
}

/** A removed node's place often goes to a new node, which would hide it, or to a wire, which would seem its own. */
function stepAside(boxes, wires) {
    const covers = (a, b) =>
        a !== b && a.left < b.left + b.width && b.left < a.left + a.width && Math.abs(a.top - b.top) < HEIGHT;
    const staying = boxes.filter(({ mark }) => mark !== "removed");
    for (const box of boxes.filter(({ mark }) => mark === "removed")) {
        const crossed = () => wires.some((wire) => wire.mark !== "removed" && passes(wire, box));
        if (!crossed() && !staying.some((other) => covers(box, other))) continue;
        while (crossed() || boxes.some((other) => covers(box, other))) box.top -= HEIGHT + GAP;
    }
}

/** Touched config nodes, and nodes of other tabs, go in rows below the flow. */
function shelved(loose, onTab) {
    const above = onTab.length ? boundsOf(onTab) : { left: 0, top: 0, width: 0, height: -GAP };
    let [left, top] = [above.left, above.top + above.height + GAP];
    return loose.map((box) => {
        if (left > above.left && left + box.width > above.left + Math.max(above.width, 480)) {
            [left, top] = [above.left, top + HEIGHT + GAP];
        }
        left += box.width + GAP;
        return { ...box, left: left - box.width - GAP, top };
    });
}

function wiresFrom(from, was, placed) {
    const after = wiresOf(from.mark === "removed" ? null : from.node);
    const before = wiresOf(from.mark === "added" ? null : (was.get(from.node.id) ?? from.node));
    return [...new Map([...before, ...after])]
        .filter(([, { to }]) => placed.has(to))
        .map(([key, { port, to }]) => {
            const mark = after.has(key) ? (before.has(key) ? undefined : "added") : "removed";
            return { from, port, to: placed.get(to), mark };
        });
}

function boundsOf(boxes) {
    const least = (value) => boxes.reduce((found, box) => Math.min(found, value(box)), Infinity);
    const [left, top] = [least((box) => box.left), least((box) => box.top)];
    const [right, bottom] = [-least((box) => -box.left - box.width), -least((box) => -box.top - box.height)];
    return { left, top, width: right - left, height: bottom - top };
}

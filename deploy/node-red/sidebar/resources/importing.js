// Decides whether a proposal fits the canvas. Only what it touches is taken, so other edits and real secrets stay.
import { editCanvas, onCanvas } from "./canvas.js";

const MASK = "[REDACTED]";
const CONTAINERS = ["tab", "subflow", "group"];
const POSITION = ["x", "y", "w", "h"];

/** A group whose members change follows from its members. */
const isMembership = ({ type, properties }) =>
    type === "group" && properties?.every((name) => name === "nodes" || POSITION.includes(name));

/** An existing tab, subflow or group is changed or deleted only by approving. */
export function canImport({ flow, diff }) {
    const isOrdinary = (entry) => !CONTAINERS.includes(entry.type) || isMembership(entry);
    const staysHome = ({ properties }) => !properties.some((name) => ["z", "type", "g"].includes(name));
    return (
        Boolean(flow) && [...diff.changed, ...diff.removed].every(isOrdinary) && diff.changed.every(staysHome)
    );
}

function changeOf({ flow, before, diff }, { byId, wiresOf }) {
    const [now, was] = [byId(flow), byId(before)];
    const edits = diff.changed.filter((entry) => !isMembership(entry));
    const wiresOnlyIn = (these, others, { id }) => {
        const other = wiresOf(others.get(id));
        return [...wiresOf(these.get(id))]
            .filter(([key]) => !other.has(key))
            .map(([, wire]) => ({ from: id, ...wire }));
    };
    return {
        added: diff.added.map(({ id }) => now.get(id)),
        removed: diff.removed.map(({ id }) => was.get(id)),
        changed: edits.map(({ id, properties }) => ({
            before: was.get(id),
            // A node of another tab that only loses its link to a removed one is not in `flow`.
            after: now.get(id),
            properties: now.has(id) ? properties.filter((name) => name !== "wires") : [],
        })),
        wired: [...diff.added, ...edits].flatMap((entry) => wiresOnlyIn(now, was, entry)),
        unwired: edits.filter(({ id }) => now.has(id)).flatMap((entry) => wiresOnlyIn(was, now, entry)),
    };
}

function lockedTab({ added, removed, changed }) {
    const touched = [...removed, ...changed.map(({ before }) => before)].map(({ id }) => onCanvas(id));
    const concerned = new Set([...added, ...touched].filter(Boolean));
    // To change a config node or a subflow's inside is to change whatever uses it.
    for (const node of concerned) {
        for (const user of [...(node.users ?? []), ...(RED.nodes.subflow(node.z)?.instances ?? [])])
            concerned.add(user);
    }
    return [...concerned].map(({ z }) => RED.nodes.workspace(z)).find((tab) => tab?.locked);
}

function isAsExpected({ before, properties }) {
    const node = onCanvas(before.id);
    if (!node) return false;
    const exported = RED.nodes.convertNode(node, { credentials: false });
    // The editor adds and drops empty properties, and turns "2" into 2.
    const plain = (value) =>
        typeof value === "object" && value ? JSON.stringify(value) : String(value ?? "");
    const same = (name) =>
        plain(exported[name]) === plain(before[name]) || plain(before[name]).includes(MASK);
    return properties.every((name) => POSITION.includes(name) || !(name in exported) || same(name));
}

/** The first node that is not as the proposal found it. */
function misfit({ added, removed, changed, wired }) {
    const fresh = new Set(added.map(({ id }) => id));
    const needed = [...added.map(({ z }) => z), ...wired.map(({ to }) => to)];
    const lost = needed.find((id) => id && !fresh.has(id) && !onCanvas(id));
    return (
        added.find(({ id }) => onCanvas(id)) ??
        removed.find(({ id }) => !onCanvas(id)) ??
        changed.find((edit) => !isAsExpected(edit))?.before ??
        (lost && { id: lost })
    );
}

function nameOf(node) {
    return node.name || node.label || node.type || node.id;
}

function maskedIn({ added, changed }) {
    const taken = [...added.map((after) => ({ after, properties: Object.keys(after) })), ...changed];
    return taken.flatMap(({ after, properties }) =>
        properties
            .filter((name) => JSON.stringify(after[name])?.includes(MASK))
            .map((name) => `${nameOf(after)} (${name})`),
    );
}

/** Gives a message and its look. */
export function importProposal(proposal, page, t) {
    // Its Done button would write the old values back.
    if (RED.view.state() === RED.state.EDITING) return [t("import.editing"), "warning"];
    const change = changeOf(proposal, page);
    const locked = lockedTab(change);
    if (locked) return [t("import.locked", { name: locked.label }), "error"];
    const odd = misfit(change);
    if (odd) return [t("import.differs", { name: nameOf(odd) }), "error"];
    editCanvas(structuredClone(change), proposal.flowId);
    const masked = maskedIn(change);
    if (!masked.length) return [t("import.done")];
    return [`${t("import.done")}\n${t("import.masked", { list: masked.join(", ") })}`, "warning"];
}

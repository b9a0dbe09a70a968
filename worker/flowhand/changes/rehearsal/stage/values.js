// Reading messages and settings as the stock nodes do.

const SHOWN_CHARS = 2000;
const copy = RED.util.cloneMessage;

function property(msg, path) {
    try {
        return path ? RED.util.getMessageProperty(msg, path) : { ...msg, _msgid: undefined };
    } catch {
        return undefined;
    }
}

// A setting that is all one `${NAME}` is that variable.
function resolved(settings, env) {
    const value = (each) =>
        typeof each === "string" ? each.replace(/^\$\{(.+)\}$/, (whole, name) => env.get(name) ?? whole) : each;
    return Object.fromEntries(Object.entries(settings).map(([name, each]) => [name, value(each)]));
}

// Mustache's plain tags, without escaping.
function rendered(template, msg) {
    return template.replace(/\{\{\{?\s*([^{}\s]+)\s*\}?\}\}/g, (_, path) => property(msg, path) ?? "");
}

// What JSON can hold of a value.
function shown(value) {
    if (value === undefined) return "undefined";
    if (Buffer.isBuffer(value)) return `Buffer(${value.length})`;
    try {
        const written = JSON.stringify(value, (_, part) =>
            typeof part === "number" && !Number.isFinite(part) ? String(part) : part,
        );
        return written.length > SHOWN_CHARS ? `${written.slice(0, SHOWN_CHARS)}…` : JSON.parse(written);
    } catch {
        return util.inspect(value, { depth: 1, breakLength: Infinity }).slice(0, SHOWN_CHARS);
    }
}

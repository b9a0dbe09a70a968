// Just enough of the editor for a package's scripts to register their types, and for their validators to run.
// No dialog is open, so a query finds nothing. Whatever else a script asks for is there, and does nothing.
function inert(known = {}) {
  const proxy = new Proxy(function () {}, {
    get(_, name) {
      if (Object.hasOwn(known, name)) return known[name];
      if (name === Symbol.toPrimitive) return () => "";
      return typeof name === "symbol" ? undefined : proxy;
    },
    set: (_, name, value) => Reflect.set(known, name, value),
    apply: () => proxy,
    construct: () => proxy,
  });
  return proxy;
}

const definitions = new Map();
const neverBlank = ["msg", "flow", "global", "json", "jsonata", "num"];
const nothing = () => undefined;

globalThis.window = globalThis.self = globalThis;
globalThis.$ = globalThis.jQuery = inert({ length: 0, val: nothing, prop: nothing, is: () => false });
// The browser's own globals, and those of libraries that a package loads by their address.
Object.setPrototypeOf(globalThis, new Proxy({}, { has: () => true, get: () => inert() }));
globalThis.RED = inert({
  _: (key) => key,
  settings: inert({ get: (_, fallback) => fallback }),
  nodes: inert({ registerType: (type, definition) => definitions.set(type, definition) }),
  utils: inert({ validateTypedProperty: () => true }),
  validators: {
    number: (blankAllowed) => (value) => (value === "" || value === undefined ? !!blankAllowed : !isNaN(value)),
    regex: (pattern) => (value) => pattern.test(value),
    typedInput: (options) =>
      function (value) {
        const { type, typeField, allowBlank } = typeof options === "string" ? { typeField: options } : options;
        return value !== "" || !!allowBlank || !neverBlank.includes(type ?? this[typeField]);
      },
  },
});

// The properties of a node, given as JSON, that its type's validators reject.
function rejectedIn(json) {
  const node = { ...JSON.parse(json), _: RED._ };
  const rules = Object.entries(definitions.get(node.type)?.defaults ?? {});
  const rejected = rules.filter(([name, rule]) => {
    try {
      if (!rule.validate || (rule.required === false && node[name] === "")) return false;
      const verdict = rule.validate.call(node, node[name], {});
      if (Array.isArray(verdict)) return verdict.length > 0;
      return !verdict || (typeof verdict === "string" && rule.validate.length === 2);
    } catch {
      return false; // It needs more of the editor than there is here.
    }
  });
  return JSON.stringify(rejected.map(([name]) => name));
}

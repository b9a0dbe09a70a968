"""What Modbus and OPC UA share: a value that is read again and again, and a write that waits for the link."""

from flowhand.flows.connectors.address import Address
from flowhand.flows.connectors.site import Site
from flowhand.flows.export import Node
from flowhand.flows.sketch.scripts import js, lines, script

# A restart of the PLC or of the network takes less, and an older order may no longer be wanted.
RETRY_SECONDS = 300
_SHORTEST, _LONGEST = 0.05, 86_400


def number_option(address: Address, name: str, default: float, low: float, high: float) -> float:
    try:
        number = float(address.options.get(name, str(default)).replace(",", "."))
    except ValueError:
        number = float("nan")
    if not low <= number <= high:
        raise address.refused("bad_number", option=name, low=f"{low:g}", high=f"{high:g}")
    return number


def listed_option(address: Address, name: str, default: str, allowed: tuple[str, ...]) -> str:
    given = address.options.get(name, default).strip().casefold()
    if found := next((each for each in allowed if each.casefold() == given), None):
        return found
    raise address.refused("bad_option", option=name, list=", ".join(allowed))


def interval(address: Address) -> float:
    """In seconds."""
    return number_option(address, "every", 1, _SHORTEST, _LONGEST)


def reading(address: Address, site: Site, code: str) -> Node:
    """`code` gives `value`, or else a `fault`. Each number is a reading, unless a start tests for it.

    Anything else is a state, which is only repeated until it changes.
    """
    same = (
        "last === value" if address.text in site.tested else '(last === value && typeof value !== "number")'
    )
    repeats = f'last === undefined || last === "unavailable" || {same}'
    passing = f"""
        const now = Date.now(), patience = {js(interval(address) * 2000 + 5000)};
        const last = now - context.get("at") < patience ? context.get("last") : undefined;
        const lose = (why) => {{
            node.status({{ fill: "red", shape: "ring", text: why }});
            if (context.get("last") !== "unavailable") node.send({{ payload: "unavailable", retain: true }});
            context.set("last", "unavailable");
        }};
        if (fault) return lose(fault);
        context.set("last", value);
        context.set("at", now);
        setTimeout(() => context.get("at") === now && lose("no answer"), patience);
        node.status({{ text: String(value) }});
        return {{ payload: value, retain: {repeats} }};"""
    return script("reads the answer. With none, the value is unknown.", code, passing)


def writing(key: str, address: Address, code: str, message: str) -> Node:
    """`code` gives `value`, which is undefined for a payload that does not fit. `message` may use `id`."""
    sending = f"""
        if (value === undefined) return node.error(`Not written, does not fit: ${{msg.payload}}`, msg);
        const id = msg._msgid + Math.random(), until = Date.now() + {RETRY_SECONDS * 1000};
        flow.set({js(key)}, {{ ...flow.get({js(key)}), [{js(address.text)}]: {{ id, value, until }} }});
        (function write() {{
            if (flow.get({js(key)})[{js(address.text)}]?.id !== id) return;
            if (Date.now() > until) return node.error("Not written: no connection", msg);
            node.send({message});
            setTimeout(write, 3000);
        }})();"""
    skip = "if (known(msg.payload) === undefined) return null;"
    about = "writes the value, and again until the server answers or a newer one comes."
    return script(about, skip, code, sending)


def written(key: str, address: Address, code: str) -> Node:
    """`code` gives the write's `id` and any `refusal`, or returns if it is to be tried again."""
    done = f"""
        const waiting = flow.get({js(key)});
        if (waiting[{js(address.text)}]?.id === id) delete waiting[{js(address.text)}];
        flow.set({js(key)}, waiting);
        if (refusal) node.error(`Not written: ${{refusal}}`, msg);"""
    return script("notes the server's answer to a write.", lines(code), done, outputs=0)

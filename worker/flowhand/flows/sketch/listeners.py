"""Hears MQTT topics. Steps share one listener for a topic, which stores a message before any tests it."""

import re
from collections.abc import Collection, Iterable, Sequence

from flowhand.flows.connectors.address import is_address
from flowhand.flows.export import Node
from flowhand.flows.mqtt import has_wildcard
from flowhand.flows.sketch.scripts import js, script

_LIVE_ONLY: Node = {
    "type": "switch",
    "name": "not retained",
    "property": "retain",
    "propertyType": "msg",
    "rules": [{"t": "neq", "v": "true", "vt": "jsonata"}],
    "outputs": 1,
    "role": "live",
}
_SHARED = re.compile(r"^\$share/[^/]+/")


class Listeners:
    def __init__(
        self,
        starts: Sequence[str],
        kept: Sequence[str],
        published: Iterable[str],
        *,
        whole: Collection[str],
        by_device: bool,
    ) -> None:
        """`kept` are the topics whose latest messages are read, and `published` those that are sent to.

        `whole` are the wildcards of which all devices are read at once.
        """
        self._whole = whole
        self._starts, self._kept, self._by_device = starts, list(dict.fromkeys(kept)), by_device
        self._published = sorted(set(published))
        topics = list(dict.fromkeys([*starts, *kept]))
        # A broker may deliver a message once for each subscription that it fits, and each node hears both.
        self.topics = [
            own for own in topics if not any(own != other and _covers(other, own) for other in topics)
        ]

    def hearing(self, topic: str) -> str:
        return next(own for own in self.topics if own == topic or _covers(own, topic))

    def row(self, topic: str) -> list[Node]:
        # With `rap`, MQTT 5 would flag a live message as retained if its sender asked to retain it.
        listener = {"type": "mqtt in", "topic": topic, "qos": "1", "rap": False, "role": "listen"}
        kept = [each for each in self._kept if _overlap(each, topic)]
        echoes = [
            each for each in self._published if each not in (*self._starts, *kept) and _covers(topic, each)
        ]
        names_device = self._by_device and has_wildcard(topic)
        passes_on = any(self.hearing(start) == topic for start in self._starts)
        noted = self._kept if passes_on else []
        if not (kept or noted or echoes or names_device):
            return [listener]
        parts = [f"if ({js(echoes)}.includes(msg.topic)) return null; // The flow's own."] if echoes else []
        parts += [f"msg.device = {_device(topic)};"] if names_device else []
        for each in kept:
            call = f"keep({js(each)}, {_device(each)});"
            parts += [call if each == topic else f"if ({_fits(each)}) {call}"]
        parts += [self._noting(topic)] if noted else []
        keep = """
            function keep(filter, device) {
                const all = flow.get("latest") ?? {}, own = (all[filter] ??= {}), old = own["/" + device];
                // The broker repeats its retained message at each connection, which makes that no younger.
                const { topic, payload, retain } = msg;
                const at = retain && RED.util.compareObjects(old?.payload, payload) ? old.at : Date.now();
                own["/" + device] = RED.util.cloneMessage({ filter, topic, payload, at });
                flow.set("latest", all);
            }"""
        about = "keeps the latest message." if kept else "tells the messages of a wildcard apart."
        about = "notes the latest values at this message's arrival." if noted and not kept else about
        store = script(about, *parts, "return msg;" * passes_on, keep * bool(kept), outputs=int(passes_on))
        return [listener, store | {"role": "store"}]

    def _noting(self, topic: str) -> str:
        """Code that gives a message the latest values as they are at its arrival."""
        notes = []
        for each in self._kept:
            stored = f'flow.get("latest")?.[{js(each)}]'
            key = '"/" + (msg.device ?? "")' if has_wildcard(each) else '"/"'
            # A message that is of no device is repeated for each of them.
            is_whole = each in self._whole or (has_wildcard(each) and not has_wildcard(topic))
            noted = f"{{ ...{stored} }}" if is_whole else f"{{ [{key}]: {stored}?.[{key}] ?? null }}"
            note = f"msg.heard.latest[{js(each)}] = {noted};"
            # The retained messages of a connection come in no order that means anything.
            notes.append(note if each == topic else f"if (!msg.retain) {note}")
        return "\n".join(["msg.heard = { at: Date.now(), latest: {} };", *notes])

    def picking(self, topic: str) -> list[Node]:
        """What a start needs after a listener that is wider than its own topic."""
        if self.hearing(topic) == topic:
            return []
        of_none = "delete msg.device;\ndelete msg.heard;"
        device = f"msg.device = {_device(topic)};" if has_wildcard(topic) else of_none
        code = f"if (!({_fits(topic)})) return null;\n{device}\nreturn msg;"
        return [script("takes one topic out of a wider wildcard.", code) | {"role": "pick"}]


def live_only(*, in_order: bool) -> Node:
    code = script("drops a retained message.", "return msg.retain ? null : msg;")
    return code | {"role": "live"} if in_order else _LIVE_ONLY


def for_each_device(topics: Sequence[str]) -> Node:
    code = f"""
        if (msg.device !== undefined) return msg;
        const devices = new Set({js(list(topics))}.flatMap((topic) => devicesOf(topic)));
        return [[...devices].map((device) => ({{ ...msg, device }}))];"""
    return script("repeats a message that is of no device for each of them.", code) | {"role": "devices"}


def _levels(topic: str) -> list[str]:
    return _SHARED.sub("", topic).split("/")


def _covers(wide: str, narrow: str) -> bool:
    if is_address(wide) or is_address(narrow):
        return wide == narrow
    if _SHARED.match(wide) or _SHARED.match(narrow) or (narrow.startswith("$") and wide[0] in "+#"):
        return False
    ours, theirs = _levels(wide), _levels(narrow)
    if ours[-1] == "#":
        ours, theirs = ours[:-1], theirs[: len(ours) - 1]
    return len(ours) == len(theirs) and all(
        a == b or (a == "+" and b != "#") for a, b in zip(ours, theirs, strict=True)
    )


def _overlap(one: str, other: str) -> bool:
    if is_address(one) or is_address(other):
        return one == other
    ours, theirs = _levels(one), _levels(other)
    agree = all(a == b or {a, b} & {"+", "#"} for a, b in zip(ours, theirs, strict=False))
    return agree and (len(ours) == len(theirs) or "#" in (ours[-1], theirs[-1]))


def _device(topic: str) -> str:
    """An expression for the levels of the message's topic that the wildcards stand for."""
    tests = [
        f"at {'===' if level == '+' else '>='} {at}"
        for at, level in enumerate(_levels(topic))
        if level in ("+", "#")
    ]
    return f'msg.topic.split("/").filter((_, at) => {" || ".join(tests)}).join("/")' if tests else '""'


def _fits(topic: str) -> str:
    if not has_wildcard(topic):
        return f"msg.topic === {js(topic)}"
    pattern = "/".join("[^/]*" if level == "+" else re.escape(level) for level in _levels(topic))
    pattern = re.sub(r"(/|^)\\#$", r"(\1.*)?", pattern)
    return f"new RegExp({js(f'^{pattern}$')}).test(msg.topic)"

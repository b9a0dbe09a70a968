"""The messages that a rehearsal feeds in: real ones, those that its author gave, and guesses."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass
from itertools import zip_longest
from typing import Any, Literal

from flowhand.changes.rehearsal.cast import Cast, covers
from flowhand.changes.rehearsal.code_reads import Path
from flowhand.changes.rehearsal.reads import Reads, reads_behind
from flowhand.flows.export import Node
from flowhand.flows.graph import text
from flowhand.flows.mqtt import filter_of, has_wildcard

# "own" is what an inject node sends.
Origin = Literal["real", "example", "guess", "own"]
# A topic, which may be "", and a payload.
Sample = tuple[str, Any]

MOST_CASES = 16
MISSING: Any = object()
_MOST_GUESSES = 5
_NUMBERS = (21, 100)


@dataclass(frozen=True)
class Case:
    source: str
    origin: Origin
    # None for an inject node.
    message: dict[str, Any] | None = None
    # The payload on the wire, for an `mqtt in` node.
    text: str | None = None

    def feed(self) -> dict[str, Any]:
        if self.message is None or self.text is None:
            return {"source": self.source, "message": self.message}
        return {"source": self.source, "topic": self.message["topic"], "text": self.text}


@dataclass(frozen=True)
class Material:
    # Recent payloads as text, oldest first, by the filter of an `mqtt in` node.
    real: Mapping[str, Sequence[Sample]]
    examples: Sequence[Sample]
    # The user's request, which may quote a message.
    request: str


def choose(cast: Cast, changed: set[str], material: Material) -> tuple[list[Case], dict[str, Reads]]:
    """The sources share the room. Those that fire on deploy go first, then those that lead to a change."""
    leading = changed | cast.upstream(changed)
    sources = sorted(cast.sources, key=lambda key: (not cast.nodes[key].get("once"), key not in leading))
    reads = {key: reads_behind(cast, key) for key in sources[:MOST_CASES]}
    quoted = list(_objects_in(material.request))
    rows = [list(_cases(cast, key, found, material, quoted)) for key, found in reads.items()]
    chosen: dict[str, Case] = {}
    for case in (case for column in zip_longest(*rows) for case in column if case):
        # One publication reaches every subscriber.
        same = case.feed() | ({} if case.text is None else {"source": ""})
        if len(chosen) < MOST_CASES:
            chosen.setdefault(json.dumps(same), case)
    return sorted(chosen.values(), key=lambda case: sources.index(case.source)), reads


def reply_of(cast: Cast, key: str) -> dict[str, Any]:
    """What a probe adds to the message in place of the answer from outside."""
    node = cast.nodes[key]
    reads = reads_behind(cast, key)
    if node.get("type") != "http request":
        return next(_guesses(reads, {})) if reads.values else {}
    body = next(_guesses(reads, {}, ("payload",)))["payload"]
    return {"payload": body if node.get("ret") == "obj" else _as_text(body), "statusCode": 200, "headers": {}}


def value_at(value: Any, path: Path) -> Any:
    for step in path:
        try:
            value = MISSING if isinstance(value, str) else value[step]
        except (LookupError, TypeError):
            return MISSING
    return value


def _cases(cast: Cast, key: str, reads: Reads, material: Material, quoted: list[Any]) -> Iterator[Case]:
    node = cast.nodes[key]
    if node.get("type") == "inject":
        yield Case(key, "own")
        return
    subscribes = node.get("type") == "mqtt in"
    wanted = filter_of(node) if subscribes else text(node, "url")
    known: list[tuple[Origin, Sample]] = [
        ("real", each) for each in material.real.get(wanted, ()) if subscribes
    ]
    known += [("example", each) for each in material.examples if not each[0] or covers(wanted, each[0])]
    known += [("example", ("", each)) for each in quoted if _is_input(each, cast, reads)]
    messages = [(origin, _message(node, *sample)) for origin, sample in known]
    yield from (_case(node, key, origin, message) for origin, message in messages)
    if messages:
        guesses = _varied(reads, messages[-1][1])
    else:
        roots = {"mqtt in": ("payload", "topic"), "http in": ("payload", "req")}.get(text(node, "type"))
        guesses = _guesses(reads, _message(node, "", None), roots)
    for message, _ in zip(guesses, range(_MOST_GUESSES), strict=False):
        if not subscribes or not wanted or _is_topic_of(wanted, message["topic"]):
            yield _case(node, key, "guess", message)


def _is_topic_of(topic_filter: str, topic: object) -> bool:
    return isinstance(topic, str) and not has_wildcard(topic) and covers(topic_filter, topic)


def _message(node: Node, topic: str, payload: Any) -> dict[str, Any]:
    if node.get("type") == "mqtt in":
        topic = topic if topic and not has_wildcard(topic) else re.sub("[+#]", "example", filter_of(node))
        return {"topic": topic or "example", "payload": _parsed(payload)}
    if node.get("type") != "http in":
        return {"topic": topic or text(node, "topic"), "payload": payload}
    url = text(node, "url")
    request = {"method": text(node, "method").upper(), "url": url, "headers": {}, "query": {}}
    parameters = dict.fromkeys(re.findall(r":(\w+)", url), "1")
    return {"payload": payload, "req": request | {"params": parameters}, "res": {}}


def _case(node: Node, key: str, origin: Origin, message: dict[str, Any]) -> Case:
    if node.get("type") == "mqtt in":
        write = json.dumps if origin == "guess" and node.get("datatype") == "json" else _as_text
        return Case(key, origin, message, write(message["payload"]))
    if node.get("type") == "http in":
        request, payload = message["req"], message["payload"]
        if node.get("method") == "get":
            given = request["query"] | (payload if isinstance(payload, dict) else {})
            payload = {name: _as_text(value) for name, value in given.items()}
        part = "query" if node.get("method") == "get" else "body"
        message = message | {"payload": payload, "req": request | {part: payload}}
    return Case(key, origin, message)


def _guesses(
    reads: Reads, base: dict[str, Any], roots: Sequence[str] | None = None
) -> Iterator[dict[str, Any]]:
    """One that meets every condition, then others that differ from it in one place."""
    paths = [path for path in reads.values if roots is None or path[0] in roots]
    leaves = [path for path in paths if not any(len(o) > len(path) and o[: len(path)] == path for o in paths)]
    tried = {path: reads.values[path] for path in leaves}
    if not any(path[0] == "payload" for path in leaves) and (roots or base):
        tried["payload",] = []
    first = deepcopy(base)
    for path in list(tried):
        if path == ("topic",):
            tried[path] = [
                first.get("topic", "example"),
                *(each for each in tried[path] if isinstance(each, str)),
            ]
        elif path[0] == "req" and (len(path) < 3 or not tried[path]) and value_at(base, path) is not MISSING:
            tried[path] = [value_at(base, path)]
        tried[path] = tried[path] or list(_NUMBERS)
        first = _with(first, path, tried[path][0])
    yield first
    columns = zip_longest(*([(path, value) for value in values[1:]] for path, values in tried.items()))
    yield from (_with(first, *change) for column in columns for change in column if change)


def _varied(reads: Reads, known: dict[str, Any]) -> Iterator[dict[str, Any]]:
    """A known message with values on either side of each condition, so that its other branches run too."""
    for path, values in reads.values.items():
        if path[0] == "payload" and type(had := value_at(known, path)) in (str, int, float, bool):
            yield from (_with(known, path, value) for value in values if _kind(value) == _kind(had))


def _kind(value: object) -> type:
    return float if type(value) is int else type(value)


def _with(whole: Any, path: Path, value: Any) -> Any:
    if not path:
        return value
    step, rest = path[0], path[1:]
    if isinstance(step, str):
        fields = whole if isinstance(whole, dict) else {}
        return fields | {step: _with(fields.get(step), rest, value)}
    items = [*whole] if isinstance(whole, list) else []
    items += [0] * (step + 1 - len(items))
    items[step] = _with(items[step], rest, value)
    return items


def _objects_in(request: str) -> Iterator[dict[str, Any]]:
    decoder, end = json.JSONDecoder(parse_constant=str), 0
    for start, _ in zip(re.finditer(r'\{\s*"', request[:4000]), range(20), strict=False):
        try:
            if start.start() >= end:
                found, end = decoder.raw_decode(request[:4000], start.start())
                yield found
        except (ValueError, RecursionError):
            continue


def _is_input(quoted: dict[str, Any], cast: Cast, reads: Reads) -> bool:
    """A request also quotes what the flow should send, and what a server answers. The flow names those."""
    if any(len(path) > 1 and path[0] == "payload" and path[1] in quoted for path in reads.values):
        return True
    written = json.dumps(list(cast.nodes.values()), ensure_ascii=False)
    named = (re.search(rf"\W{re.escape(name)}\b(?!\": )", written) for name in quoted)
    return len(cast.sources) == 1 and bool(reads.values) and not any(named)


def _parsed(payload: Any) -> Any:
    """Only where writing it again gives the same message."""
    try:
        value = json.loads(payload, parse_constant=int)
        json.dumps(value, allow_nan=False)
    except (ValueError, TypeError, RecursionError):
        return payload
    return payload if isinstance(value, str) else value


def _as_text(payload: Any) -> str:
    return (
        payload
        if isinstance(payload, str)
        else json.dumps(payload, ensure_ascii=False, separators=(",", ":"))
    )

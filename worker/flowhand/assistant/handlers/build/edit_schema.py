"""The edits that a guided model may write. Wherever code knows the choices, the schema allows no other."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import get_args

from flowhand.assistant.reply_schema import Schema, object_of, one_of
from flowhand.flows.sketch.addresses import Mentions
from flowhand.flows.sketch.fields import WHOLE
from flowhand.flows.sketch.guided_edits import Revision
from flowhand.flows.sketch.insertable import FILTERS, OUTPUTS, TAKES, Operator
from flowhand.flows.sketch.steps import UNKNOWN, Day, Method, Unit
from flowhand.flows.sketch.units import UNITS

_TEXT: Schema = {"type": "string"}
_NUMBER: Schema = {"type": "number"}
_VALUE: Schema = {"anyOf": [_NUMBER, _TEXT, {"type": "boolean"}]}
_MOST_EDITS = 3


@dataclass(frozen=True)
class Choices:
    mentions: Mentions
    # The request speaks of a field, and shows no sample that has it.
    any_field: bool = False
    # Edits that take something away or rewire it, where the request gives no reason for them.
    withheld: frozenset[str] = frozenset()
    # Devices' command topics that take only these payloads.
    commands: Mapping[str, Sequence[str]] = field(default_factory=dict)

    def edits(self, revision: Revision) -> Schema:
        senders, receivers = one_of(revision.senders), one_of(revision.receivers)
        by_kind: dict[str, list[str]] = {}
        for name, dial in revision.values.items():
            by_kind.setdefault(dial.kind, []).append(name)
        edits = [
            object_of(op=one_of(["set"]), what=one_of(names), to=self._property(kind))
            for kind, names in by_kind.items()
            if kind not in ("topic", "url") or getattr(self.mentions, f"{kind}s")
        ]
        if revision.senders and revision.receivers:
            serves = any(node["type"] == "http in" for node in revision.handles.values())
            step = {"anyOf": self._steps([*FILTERS, *OUTPUTS], serves=serves)}
            edits.append(object_of(op=one_of(["insert"]), step=step, before=receivers))
            unfit = self.withheld - {"connect"} if revision.has_loose_end else self.withheld
            if wiring := [op for op in ("connect", "disconnect") if op not in unfit]:
                edits.append(object_of(op=one_of(wiring), what=senders, to=receivers))
        if revision.handles and "remove" not in self.withheld:
            edits.append(object_of(op=one_of(["remove"]), what=one_of(revision.handles)))
        if "delete_flow" not in self.withheld or not edits:
            edits.append(object_of(op=one_of(["delete_flow"])))
        return object_of(edits=_list({"anyOf": edits}, _MOST_EDITS))

    def _steps(self, names: Iterable[str], *, serves: bool = False) -> list[Schema]:
        absent = {"respond": not serves, "take": not (self.mentions.fields or self.any_field)}
        names = [name for name in names if not absent.get(name)]
        steps = [
            object_of(do=one_of([name]), **{part: self._property(part) for part in TAKES[name]})
            for name in names
        ]
        if "request" in names:
            sends = steps[names.index("request")]["properties"]
            sends["method"] = one_of(method for method in get_args(Method) if method != "GET")
            steps.append(object_of(do=sends["do"], method=one_of(["GET"]), url=sends["url"]))
        if self.commands and "publish" in names:
            others = [topic for topic in self.mentions.topics if topic not in self.commands]
            steps[names.index("publish")]["properties"]["topic"] = one_of([*others, UNKNOWN])
            steps += [
                object_of(do=one_of(["publish"]), topic=one_of([topic]), message=one_of([*sent, "{{value}}"]))
                for topic, sent in self.commands.items()
            ]
        return steps

    def _property(self, name: str) -> Schema:
        mentions = self.mentions
        return {
            "topic": one_of([*mentions.topics, UNKNOWN]),
            "url": one_of(mentions.urls or [UNKNOWN]),
            "path": one_of(mentions.paths),
            "field": _TEXT if self.any_field else one_of([*mentions.fields, WHOLE]),
            "method": one_of(get_args(Method)),
            "time": {"type": "string", "pattern": "^([01]?[0-9]|2[0-3]):[0-5][0-9]$"},
            "days": _list(one_of(get_args(Day)), 7),
            "is": one_of(get_args(Operator)),
            "operator": one_of(get_args(Operator)),
            "value": _VALUE,
            "amount": _NUMBER,
            "number": _NUMBER,
            "unit": one_of(get_args(Unit)),
            "from": one_of(UNITS),
            "to": one_of(UNITS),
        }.get(name, _TEXT)


def _list(items: Schema, most: int) -> Schema:
    return {"type": "array", "items": items, "minItems": 1, "maxItems": most}

"""What a marked request says to send, and where."""

import json
import re
from collections.abc import Sequence
from functools import partial
from itertools import groupby

from flowhand.flows.blueprints.blanks import Json
from flowhand.flows.blueprints.opposites import direction_of, opposite
from flowhand.flows.sketch.fields import WHOLE
from flowhand.guided.marks import MESSAGES, Mark
from flowhand.guided.messages import Values, with_placeholders
from flowhand.guided.parts import Parts
from flowhand.guided.questions import Question, Unfit
from flowhand.guided.things import as_target, distinct, is_url
from flowhand.guided.words import NAMED_LEVEL, QUOTES


class Actions:
    def __init__(self, parts: Parts, placeholders: dict[str, Json], alert: str, *, splits: bool) -> None:
        """`placeholders` are those that a message may hold, with their sources. `alert` words a "tell me".

        With `splits`, each target gets its own field of one message.
        """
        self._parts, self._things, self._marked = parts, parts.things, parts.marked
        self._placeholders, self._alert, self._splits = placeholders, alert, splits

    def of(self, role: str) -> list[Json]:
        """For a target, a message that is spelt out outranks a verb such as "warn me", and that the value."""
        found: list[Json] = []
        for _, alike in groupby(sorted(self._marked.of(role), key=_rank), _rank):
            taken = list(map(_address, found))
            found += [each for mark in alike for each in self._of_mark(mark) if _address(each) not in taken]
        return distinct(found)

    def in_order(self, marks: Sequence[Mark]) -> list[Json]:
        """Of those between two pauses. Beside verbs, "it takes on and off" only says what they send."""
        verbs = (mark for mark in self._marked.of("then") if mark.detail in ("on", "off"))
        switched = {_address(action) for mark in verbs for action in self._of_mark(mark)}
        found = [(mark, action) for mark in marks for action in self._of_mark(mark)]
        spelt = [action for mark, action in found if not mark.detail]

        def describes(action: Json) -> bool:
            return (
                _address(action) in switched
                and action | {"message": opposite(action.get("message"))} in spelt
            )

        kept = (action for mark, action in found if mark.detail or not describes(action))
        return [action for action, _ in groupby(kept)]

    def _of_mark(self, mark: Mark) -> list[Json]:
        if mark.part == "target":
            fields = [each for each in self._things.linked(mark.links) if each.part == "field"]
            name = self._things.sources(fields[0])[0].get("field") if self._splits and fields else None
            return [self._action(mark, f"{{{{{name}}}}}" if name else self._keyed())]
        targets = self._things.linked(mark.links) or self._shared_targets(mark)
        sent = [self._action(each, self._message(mark, each)) for each in targets]
        return distinct(sent) or [self._action(None, self._message(mark, None), tells=_tells(mark))]

    def undoing(self) -> list[Json]:
        """For "ON for five minutes", which does not say what ends it."""
        found = []
        for action in self.of("then"):
            if action["do"] != "publish" or "message" not in action:
                raise Unfit
            question = Question(f"else {action['topic']}", "guided.ask.else", thing=action["topic"])
            # What would switch something on is never guessed.
            known = direction_of(action["message"]) != "off" and opposite(action["message"])
            found.append(action | {"message": known or self._parts.answers.to(question, str)})
        return found

    def _keyed(self) -> str | None:
        """The JSON for keys that the request lists."""
        if not (keys := distinct([mark.text for mark in self._marked.of("key")])):
            return None
        if len(keys) != len(self._placeholders):
            raise Unfit
        pairs = (
            f"{json.dumps(key, ensure_ascii=False)}: {value}"
            for key, value in zip(keys, self._placeholders, strict=True)
        )
        return f"{{{', '.join(pairs)}}}"

    def _shared_targets(self, message: Mark) -> list[Mark]:
        """A message with no target of its own goes where the others do. "Tell me" goes to no device."""
        others = (
            mark for mark in self._marked.of(*MESSAGES) if message.detail != "alert" or not _commands(mark)
        )
        return [each for mark in others for each in self._things.linked(mark.links)][:1]

    def _action(self, target: Mark | None, message: object, *, tells: bool = False) -> Json:
        sends = {} if message is None else {"message": message}
        if (
            target
            and "/" not in target.text
            and re.search(self._parts.locale.text("guided.debug"), target.text)
        ):
            return {"do": "debug"} | sends
        things = self._things
        address = (
            things.address(target) if target else things.notified() if tells else things.unnamed("target")
        )
        if not is_url(address):
            retain = {"retain": True} if "retain" in self._marked.flags else {}
            return {"do": "publish", "topic": as_target(address)} | sends | retain
        method = self._parts.method(address) or "POST"
        return {"do": "request", "method": method, "url": address} | ({} if method == "GET" else sends)

    def _message(self, mark: Mark, target: Mark | None) -> object:
        text = mark.text.strip(QUOTES)
        if mark.detail == "alert":
            # Its placeholders are the flow's to fill.
            return self._parts.locale.messages["guided.alert.over" if mark.part == "else" else self._alert]
        if mark.detail == "like":
            question = Question(
                f"message {text}", "guided.ask.message", words=text, list=" ".join(self._placeholders)
            )
            fill = partial(with_placeholders, values=self._values())
            return fill(text) or self._parts.answers.to(question, lambda reply: fill(reply) or reply)
        if not text:
            raise Unfit
        if not target:
            return mark.detail.upper() or text
        said = self._spelt(mark.detail, target) if mark.detail else text
        return self._things.device(target).payloads.get(mark.detail or text.casefold(), said)

    def _spelt(self, direction: str, target: Mark) -> str:
        """What "switch it off" sends to a target for which the request has `0`, or only `1`."""
        marks = (mark for mark in self._marked.marks if mark.part in MESSAGES and not mark.detail)
        own = (
            mark for mark in marks if target.text in [each.text for each in self._things.linked(mark.links)]
        )
        spelt = [mark.text.strip(QUOTES) for mark in own]
        known = filter(None, [*spelt, *map(opposite, spelt)])
        return next((each for each in known if direction_of(each) == direction), direction.upper())

    def _values(self) -> Values:
        any_value = self._parts.locale.text("guided.value").split() if len(self._placeholders) == 1 else []
        names = {each: [*_names(source), *any_value] for each, source in self._placeholders.items()}
        topics = [mark.text for mark in self._marked.marks if mark.part == "source"]
        levels = [level.strip("<>{}").casefold() for each in topics for level in NAMED_LEVEL.findall(each)]
        has_wildcard = levels or any(re.search("[+#]", each) for each in topics)
        return Values(
            names, [*levels, "device", "room", "name", "id"] if has_wildcard else None, self._things.sample
        )


def _names(source: Json) -> Sequence[str]:
    field = source.get("field", WHOLE).casefold()
    return [field, field.rpartition(".")[2], *source.get("topic", "").casefold().split("/")]


def _address(action: Json) -> object:
    return action.get("topic") or action.get("url")


def _tells(mark: Mark) -> bool:
    """Whether it is meant for a person: a "warn me", or a text of several words."""
    is_prose = mark.detail in ("", "like") and " " in mark.text and not mark.text.startswith("{")
    return mark.detail == "alert" or is_prose


def _commands(mark: Mark) -> bool:
    return mark.detail in ("on", "off") or (not mark.detail and bool(direction_of(mark.text.strip(QUOTES))))


def _rank(mark: Mark) -> int:
    return 2 if mark.part == "target" else mark.detail not in ("", "like")

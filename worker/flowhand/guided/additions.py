"""Adds to a proposal as a short message says, such as "also for the bathroom" or "tell me too"."""

import re
from collections.abc import Sequence
from copy import deepcopy

from flowhand.flows.blueprints.blanks import Json
from flowhand.flows.blueprints.filling import Automation
from flowhand.flows.connectors.address import is_address
from flowhand.guided.actions import Actions
from flowhand.guided.parts import Parts
from flowhand.guided.questions import Question, Unfit, addresses_in
from flowhand.guided.things import as_target, distinct, is_url
from flowhand.guided.values import Value, objects_in, values_in


class Addition:
    def __init__(self, parts: Parts, known_topics: Sequence[str]) -> None:
        self._parts, self._marked, self._known = parts, parts.marked, known_topics

    def applied(self, automations: list[Automation]) -> list[Automation]:
        """A further target gets what the first does. Further sources get a copy of the first automation."""
        copy, things = deepcopy(automations[0]), self._parts.things
        addresses = [each for each in values_in(copy.blanks) if each.kind in ("source", "target")]
        marks = [mark for mark in self._marked.marks if mark.part in ("source", "target")]
        is_room = bool(self._marked.of("another"))
        if not is_room and self._is_new_action(automations):
            return [*automations[:-1], *self._with_actions(automations[-1])]
        given = [(mark, things.address(mark)) for mark in marks if "/" in mark.text or not is_room]
        named = [(side_of(topic, mark.part, addresses), topic) for mark, topic in given]
        if named and not is_room and all(kind == "target" for kind, _ in named):
            return [_with_targets(each, [topic for _, topic in named]) for each in automations]
        swaps: dict[str, str] = {}
        for kind, topic in named or self._topics_for(addresses):
            old = distinct([each.address for each in addresses if kind in ("", each.kind)])
            if not (old := [each for each in old if each not in swaps]):
                raise Unfit
            swaps[max(old, key=lambda each: len({*_words(each)} & {*_words(topic)}))] = topic
        for each in addresses:
            each.set(swaps.get(each.address, each.address))
        return [*automations, copy]

    def _is_new_action(self, automations: Sequence[Automation]) -> bool:
        """A message of its own, or a place such as a gauge that takes the value."""
        marks, things = self._marked.of("then", "else"), self._parts.things
        heard = {
            each.address for one in automations for each in values_in(one.blanks) if each.kind == "source"
        }
        if any(mark.part == "source" and things.address(mark) not in heard for mark in self._marked.marks):
            return False
        return any(mark.part != "target" or is_address(things.address(mark)) for mark in marks)

    def _with_actions(self, automation: Automation) -> list[Automation]:
        """Where the automation sends words of its own, the readings get to a gauge by a second one."""
        blanks = automation.blanks
        sources = [
            each.holder for each in values_in(blanks) if each.kind == "source" and each.blank != "only_if"
        ]
        source: Json = {
            name: each[name] for each in sources[:1] for name in ("topic", "field") if name in each
        }
        actions = Actions(self._parts, {"{{value}}": source}, "guided.alert", splits=False)
        added: Json = {role: found for role in ("then", "else") if (found := actions.of(role))}
        if not added.keys() <= blanks.keys():
            raise Unfit
        takes_value = all("message" not in each for each in added.get("then", [{"message": ""}]))
        if takes_value and "topic" in source and all("message" in each for each in blanks["then"]):
            return [automation, Automation(blueprint="forward", blanks={"read": [source]} | added)]
        blanks.update({role: [*blanks[role], *found] for role, found in added.items()})
        return [automation]

    def _topics_for(self, addresses: Sequence[Value]) -> list[tuple[str, str]]:
        """For "the bathroom": known topics that name it and are like the old ones but for one level."""
        words = " ".join(mark.text for mark in self._marked.of("another"))
        old, said = (
            distinct([each.address for each in addresses]),
            [word for word in _words(words) if len(word) > 3],
        )
        named = [
            topic
            for topic in self._known
            if any(w.startswith(s) or s.startswith(w) for w in _words(topic) for s in said if len(w) > 3)
        ]
        twins = [[topic for topic in distinct(named) if _levels_apart(topic, each) == 1] for each in old]
        if all(len(each) == 1 for each in twins):
            return [("", each[0]) for each in twins]
        question = Question(
            "another", "guided.ask.another", thing=words or self._marked.text, list=", ".join(old)
        )
        return [("", topic) for topic in self._parts.answers.to(question, addresses_in)]


def side_of(topic: str, tagged: str, values: Sequence[Value]) -> str:
    """ "Also for bath/leak" does not say whether it is a source. It is one if it ends as only sources do."""
    addresses = (each for each in values if each.kind in ("source", "target"))
    alike = {each.kind for each in addresses if _ending(each.address) == _ending(topic)}
    return alike.pop() if len(alike) == 1 else tagged


def _ending(topic: str) -> list[str]:
    return re.findall(r"[^\W\d_]+", topic.casefold())[-1:]


def _words(text: str) -> list[str]:
    return re.findall(r"[^\W_]+", text.casefold())


def _levels_apart(one: str, other: str) -> int:
    first, second = one.split("/"), other.split("/")
    return sum(map(str.__ne__, first, second)) if len(first) == len(second) else len(first + second)


def _with_targets(automation: Automation, topics: Sequence[str]) -> Automation:
    lists = [
        value
        for holder in objects_in(automation.blanks)
        for value in holder.values()
        if isinstance(value, list)
    ]
    targets = [
        each for steps in lists for each in steps if isinstance(each, dict) and each.get("do") == "publish"
    ]
    if not targets or any(map(is_url, topics)):
        raise Unfit
    for steps in lists:
        for at in reversed(
            [at for at, each in enumerate(steps) if each in targets and each["topic"] == targets[0]["topic"]]
        ):
            steps[at + 1 : at + 1] = [steps[at] | {"topic": as_target(topic)} for topic in topics]
    return automation

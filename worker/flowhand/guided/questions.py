"""What a request leaves open, and the user's answers to that."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TypeVar

from flowhand.errors import Failure
from flowhand.flows.blueprints.opposites import PAIRS
from flowhand.flows.sketch.addresses import Mentions
from flowhand.guided.quantities import Quantities
from flowhand.guided.words import QUOTES

T = TypeVar("T")

_AROUND = f".!\u3002{QUOTES}"
# A number, a sample, a word in capitals or quotes, or a payload beside its opposite.
_PAIR = "|".join(rf"\b{one}\b.{{1,30}}\b{other}\b" for pair in PAIRS for one, other in (pair, pair[::-1]))
_VALUE = re.compile(rf'[\d{{"“«「]|[A-Z]{{2}}|(?i:{_PAIR})')


class Question(Failure):
    """The user's reply is kept under `name`, and the request is read again."""

    def __init__(self, name: str, key: str, /, **values: object) -> None:
        super().__init__("invalid_request", key, **values)
        self.name = name


class Unfit(Exception):
    """The request's parts do not make this blueprint."""


class Answers:
    def __init__(
        self, replies: Mapping[str, str], quantities: Quantities, devices: Iterable[str] = ()
    ) -> None:
        """`devices` name the questions that this reading may put about its own devices."""
        self._replies, self._quantities = replies, quantities
        # One reply may name the topics for the next questions too.
        self._spare: list[str] = []
        self._addresses: dict[str, str] = {}
        # For each answer, the question of this reading that it went to.
        self._taken = {name: name for name in devices}

    def to(self, question: Question, read: Callable[[str], T | None]) -> T:
        """Raises the question if it has no answer that can be read."""
        reply = self._replies.get(question.name, "").strip(_AROUND)
        if not reply or (found := read(reply)) is None:
            raise question
        return found

    def address(self, question: Question) -> str:
        name = self._as_answered(question.name)
        if name not in self._addresses:
            if name in self._replies or not self._spare:
                if not (found := addresses_in(self._replies.get(name, "").strip(_AROUND))):
                    raise question
                self._spare[:0] = found
            self._addresses[name] = self._spare.pop(0)
        return self._addresses[name]

    def _as_answered(self, name: str) -> str:
        """The question about "my chime" is the one about "chime", which another reading put."""
        side, _, words = name.partition(" ")
        for other in (each for each in self._replies if self._replies[each] and name not in self._replies):
            its_side, _, its = other.partition(" ")
            if (
                its_side == side
                and (words in its or its in words)
                and self._taken.setdefault(other, name) == name
            ):
                return other
        return name

    def choice(self, name: str, key: str, options: Sequence[str], **values: object) -> int:
        """The place of the option that the user chose by its number."""

        def read(reply: str) -> int | None:
            number = self._quantities.number(reply)
            return int(number) - 1 if number and number in range(1, len(options) + 1) else None

        listed = "\n".join(f"{at}. {option}" for at, option in enumerate(options, 1))
        return self.to(Question(name, key, options=listed, **values), read)


def addresses_in(reply: str) -> list[str] | None:
    """A reply of one word is a topic even without a slash."""
    named = Mentions.of(reply)
    found = sorted([*named.topics, *named.urls, *named.paths], key=reply.index)
    return found or ([reply] if len(reply.split()) == 1 and reply.isascii() else None)


def telling_replies(replies: Mapping[str, str]) -> list[str]:
    """The replies about devices, if one of them has a value beside its topics."""
    found = [reply for name, reply in replies.items() if reply and name.split()[0] in ("source", "target")]
    return found if any(_VALUE.search(Mentions.of(each).blanked(each)) for each in found) else []

"""What a request leaves open, and the user's answers to that."""

from collections.abc import Callable, Mapping, Sequence
from typing import TypeVar

from flowhand.errors import Failure
from flowhand.flows.sketch.addresses import Mentions
from flowhand.guided.quantities import Quantities
from flowhand.guided.words import QUOTES

T = TypeVar("T")

_AROUND = f".!\u3002{QUOTES}"


class Question(Failure):
    """The user's reply is kept under `name`, and the request is read again."""

    def __init__(self, name: str, key: str, /, **values: object) -> None:
        super().__init__("invalid_request", key, **values)
        self.name = name


class Unfit(Exception):
    """The request's parts do not make this blueprint."""


class Answers:
    def __init__(self, replies: Mapping[str, str], quantities: Quantities) -> None:
        self._replies, self._quantities = replies, quantities
        # One reply may name the topics for the next questions too.
        self._spare: list[str] = []
        self._addresses: dict[str, str] = {}

    def to(self, question: Question, read: Callable[[str], T | None]) -> T:
        """Raises the question if it has no answer that can be read."""
        reply = self._replies.get(question.name, "").strip(_AROUND)
        if not reply or (found := read(reply)) is None:
            raise question
        return found

    def address(self, question: Question) -> str:
        if question.name not in self._addresses:
            if question.name in self._replies or not self._spare:
                self._spare[:0] = self.to(question, addresses_in)
            self._addresses[question.name] = self._spare.pop(0)
        return self._addresses[question.name]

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

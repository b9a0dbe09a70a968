"""Separates reasoning that a model writes between `<think>` tags from its answer."""

from collections.abc import Iterator, Sequence

from langchain_core.messages import BaseMessage

_OPEN, CLOSE = "<think>", "</think>"


def speaks_of_tags(prompt: Sequence[BaseMessage]) -> bool:
    """Whether the question, or a tool's result after it, names the tag."""
    for each in reversed(prompt):
        if each.type in ("human", "tool") and "think>" in str(each.content):
            return True
        if each.type == "human":
            break
    return False


class ThinkTags:
    def __init__(self, *, is_topic: bool = False) -> None:
        """With `is_topic`, the tag is text within the answer, and where a sentence begins with it."""
        # Whether the answer has more than white space yet.
        self.answering = False
        self._is_topic = is_topic
        self._thinking = False
        self._held = ""
        self._last = ""
        self._skip_space = False
        self._unclosed: list[str] = []

    def feed(self, text: str) -> Iterator[tuple[bool, str]]:
        """Pieces of text, each with whether it is reasoning. What may be the start of a tag is held back."""
        text, self._held, start = self._held + text, "", 0
        while (at := text.find(tag := CLOSE if self._thinking else _OPEN, start)) >= 0:
            yield from self._piece(text[start:at])
            start = at + len(tag)
            if not self._thinking and self._is_topic and start == len(text):
                self._held = tag  # What follows it decides.
                return
            if not self._thinking and self._is_text(text[start : start + 1]):
                yield from self._piece(tag)
            else:
                self._thinking = not self._thinking
                self._skip_space, self._unclosed = not self._last.strip(), []
        if (at := text.rfind("<", start)) >= 0 and tag.startswith(text[at:]):
            text, self._held = text[:at], text[at:]
        yield from self._piece(text[start:])

    def flush(self) -> Iterator[tuple[bool, str]]:
        held, self._held = self._held, ""
        if self._thinking and self.answering:
            # An answer that only mentions the tag must not lose its end.
            self._thinking, held = False, "".join([_OPEN, *self._unclosed, held])
        return self._piece(held)

    def _is_text(self, following: str) -> bool:
        return self._last == "`" or (self._is_topic and (self.answering or following in " ,.:…<"))

    def _piece(self, text: str) -> Iterator[tuple[bool, str]]:
        if not self._thinking:
            if self._skip_space:
                text = text.lstrip()
                self._skip_space = not text
            self._last = text[-1:] or self._last
            self.answering = self.answering or bool(text.strip())
        elif self.answering:
            self._unclosed.append(text)
        if text:
            yield self._thinking, text

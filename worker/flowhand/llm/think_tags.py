"""Separates reasoning that a model writes between `<think>` tags from its answer."""

from collections.abc import Iterator

_OPEN, _CLOSE = "<think>", "</think>"


class ThinkTags:
    def __init__(self) -> None:
        # Whether the answer has more than white space yet.
        self.answering = False
        self._thinking = False
        self._held = ""
        self._last = ""
        self._skip_space = False
        self._unclosed: list[str] = []

    def feed(self, text: str) -> Iterator[tuple[bool, str]]:
        """Pieces of text, each with whether it is reasoning. What may be the start of a tag is held back."""
        text, self._held, start = self._held + text, "", 0
        while (at := text.find(tag := _CLOSE if self._thinking else _OPEN, start)) >= 0:
            yield from self._piece(text[start:at])
            start = at + len(tag)
            if not self._thinking and self._last == "`":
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

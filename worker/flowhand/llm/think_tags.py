"""Separates reasoning that a model writes between `<think>` tags from its answer."""

from collections.abc import Iterator

_OPEN, _CLOSE = "<think>", "</think>"


class ThinkTags:
    def __init__(self) -> None:
        self._thinking = False
        self._held = ""
        self._last = ""
        self._skip_space = False

    def feed(self, text: str) -> Iterator[tuple[bool, str]]:
        """Pieces of text, each with whether it is reasoning. What may be the start of a tag is held back."""
        text, self._held = self._held + text, ""
        while (at := text.find(tag := _CLOSE if self._thinking else _OPEN)) >= 0:
            quoted = not self._thinking and (self._last + text[:at]).endswith("`")
            yield from self._piece(text[: at + len(tag) if quoted else at])
            text = text[at + len(tag) :]
            if not quoted:
                self._thinking = not self._thinking
                self._skip_space = not self._last.strip()
        if (at := text.rfind("<")) >= 0 and tag.startswith(text[at:]):
            text, self._held = text[:at], text[at:]
        yield from self._piece(text)

    def flush(self) -> Iterator[tuple[bool, str]]:
        held, self._held = self._held, ""
        return self._piece(held)

    def _piece(self, text: str) -> Iterator[tuple[bool, str]]:
        if not self._thinking:
            if self._skip_space:
                text = text.lstrip()
                self._skip_space = not text
            self._last = text[-1:] or self._last
        if text:
            yield self._thinking, text

"""Finds the `</think>` of a model whose chat template opens the tag itself, so that only its end is sent."""

import re

from flowhand.llm.think_tags import CLOSE

_FENCE = "```"
_QUOTES = ("''", "“”", "„“", "«»", "‘’", "「」")
# An example of both tags, where the first begins a line or is on this one.
_SHOWS_A_PAIR = re.compile(r"^<think>|<think>.*\Z", re.MULTILINE)
# As in "it ends with </think>".
_AMID_A_SENTENCE = re.compile(r"[\w,:] \Z")
_AFTER_A_SENTENCE = re.compile(r"[^.][.!?。]\Z")
_STRING_QUOTE = re.compile(r'(?<!\\)"')


class LoneTag:
    """Text passes at once, until what may be the tag is decided. All that came before it was reasoning."""

    def __init__(self, *, is_topic: bool) -> None:
        """`is_topic` says that the prompt speaks of the tag, so that the answer is likely to as well."""
        self.found = False
        self._is_topic = is_topic
        self._before: list[str] = []
        self._held = ""
        self._skip_space = True

    def feed(self, text: str, *, last: bool = False) -> tuple[str, str]:
        """The parts of the text before and after the tag."""
        if self.found:
            return "", self._after(text)
        text, self._held, start = self._held + text, "", 0
        while (at := text.find(CLOSE, start)) >= 0:
            start = at + len(CLOSE)
            before = "".join([*self._before, text[:at]])
            # What follows it decides. In code that is all the rest, since reasoning may leave a fence open.
            if not last and (start == len(text) or before.count(_FENCE) % 2):
                return self._pass(text, at), ""
            if self._ends_reasoning(before, text[start:]):
                self.found = True
                return text[:at], self._after(text[start:])
        at = text.rfind("<", start)
        return self._pass(text, at if at >= 0 and not last and CLOSE.startswith(text[at:]) else len(text)), ""

    def _pass(self, text: str, end: int) -> str:
        self._before.append(text[:end])
        self._held = text[end:]
        return text[:end]

    def _after(self, text: str) -> str:
        text = text.lstrip() if self._skip_space else text
        self._skip_space = self._skip_space and not text
        return text

    def _ends_reasoning(self, before: str, rest: str) -> bool:
        """Not where the tag is only named: in code, in quotes, in a JSON string or amid a sentence."""
        line, following = before.rpartition("\n")[2].replace(_FENCE, ""), rest[:1]
        ends_line = following in ("\n", "\r")
        if before.count(_FENCE) % 2 and rest.count(_FENCE) % 2:
            return False
        is_quoted = not ends_line and (line.count("`") % 2 or len(_STRING_QUOTE.findall(line)) % 2)
        if is_quoted or line[-1:] + following in _QUOTES:
            return False
        if self._is_topic:
            stands_apart = (ends_line and not line.strip()) or _AFTER_A_SENTENCE.search(line)
            return bool(stands_apart) and not _SHOWS_A_PAIR.search(before)
        return ends_line or not _AMID_A_SENTENCE.search(line)

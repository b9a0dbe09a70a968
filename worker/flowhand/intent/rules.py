"""The three sure stages: exact query words, patterns and regular expressions."""

import re

from flowhand.intent.text import is_question, tokens
from flowhand.locales.intent import IntentFile
from flowhand.protocol.events import Intent

CHANGES: tuple[Intent, ...] = ("create_flow", "modify_flow")


class Rules:
    def __init__(self, file: IntentFile) -> None:
        self._query_words = {" ".join(tokens(words)) for words in file.query_words} - {""}
        self._patterns = [(_compile(rule.pattern), rule.intent) for rule in file.patterns]
        self._regexes = [(re.compile(rule.regex, re.IGNORECASE), rule.intent) for rule in file.regexes]

    def match(self, text: str, words: list[str] | None = None) -> tuple[Intent, str] | None:
        """The intent, and the stage that is sure of it. `words` are the text's tokens, if at hand."""
        line = " ".join(words or tokens(text))
        if line in self._query_words:
            return "query", "query_word"
        for pattern, intent in self._patterns:
            # "Create a flow?" may be an order, but not surely.
            if pattern.fullmatch(f" {line} ") and not (intent in CHANGES and is_question(text)):
                return intent, "pattern"
        return next(((intent, "regex") for regex, intent in self._regexes if regex.search(text)), None)


def _compile(pattern: str) -> re.Pattern[str]:
    """`*` is any text within one clause. Atomic groups keep several of them from backtracking."""
    first, *others = (re.escape(_spaced(part)) for part in f" {pattern} ".split("*"))
    if not others:
        return re.compile(first)
    *middle, last = others
    # Each part ends by looking at its last space, which the next part may need as its first.
    return re.compile(_open(first) + "".join(f"(?>[^,]*?{_open(part)})" for part in middle) + f"[^,]*{last}")


def _spaced(part: str) -> str:
    words = " ".join(tokens(part))
    return " " * part.startswith(" ") + words + " " * (part.endswith(" ") and bool(words))


def _open(escaped: str) -> str:
    return escaped.removesuffix("\\ ") + "(?= )" if escaped.endswith("\\ ") else escaped

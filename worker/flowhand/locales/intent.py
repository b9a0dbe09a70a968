"""The format of `intent.json`, which `docs/reference/locales.md` describes."""

import re
from collections.abc import Mapping
from typing import Annotated

from pydantic import AfterValidator, BeforeValidator

from flowhand.locales.packed import Packed
from flowhand.locales.scenarios import Texts
from flowhand.protocol.events import Intent
from flowhand.protocol.wire import Incoming


def _name(value: object) -> object:
    return value.strip().lower() if isinstance(value, str) else value


def _pattern(pattern: str) -> str:
    if not re.search(r"[^\W_]", pattern):
        raise ValueError("has no word, so it would match every message")
    return pattern


def _regex(regex: str) -> str:
    try:
        compiled = re.compile(regex, re.IGNORECASE)
    except (re.error, OverflowError) as error:
        raise ValueError(f"not a regular expression: {error}") from None
    if compiled.search(""):
        raise ValueError("matches empty text, so it would match every message")
    return regex


IntentName = Annotated[Intent, BeforeValidator(_name)]
Cues = Mapping[Annotated[str, BeforeValidator(_name)], Texts]


class PatternRule(Incoming):
    intent: IntentName
    pattern: Annotated[str, AfterValidator(_pattern)]
    example: str = ""


class RegexRule(Incoming):
    intent: IntentName
    regex: Annotated[str, AfterValidator(_regex)]
    example: str = ""


class IntentFile(Incoming):
    query_words: Texts = ()
    patterns: tuple[PatternRule, ...] = ()
    regexes: tuple[RegexRule, ...] = ()
    cues: Annotated[Cues, AfterValidator(Packed)] = {}
    # Cues that every language uses, such as "flow" and "MQTT". They say nothing of a message's language.
    jargon: Cues = {}
    examples: Annotated[Mapping[IntentName, Texts], AfterValidator(Packed)] = {}

    def over(self, base: "IntentFile") -> "IntentFile":
        """This file, an operator's, added to the shipped one. Its rules come first, and its labels win."""
        own = {text for texts in self.examples.values() for text in texts}
        return IntentFile.model_construct(
            query_words=self.query_words + base.query_words,
            patterns=self.patterns + base.patterns,
            regexes=self.regexes + base.regexes,
            cues=_joined(self.cues, base.cues),
            jargon=_joined(self.jargon, base.jargon),
            examples={
                intent: self.examples.get(intent, ())
                + tuple(text for text in base.examples.get(intent, ()) if text not in own)
                for intent in (*base.examples, *self.examples)
            },
        )


def _joined(first: Cues, second: Cues) -> Cues:
    return {cue: first.get(cue, ()) + second.get(cue, ()) for cue in (*second, *first)}

"""All that is learned from the locale files without embeddings.

`make intent` runs this module, which brings the shipped weights up to date.
"""

import hashlib
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from typing import Any

from flowhand.intent import learned
from flowhand.intent.cues import Lexicon
from flowhand.intent.keywords import Keywords
from flowhand.intent.language import Detector, Vocabulary
from flowhand.intent.learned import Learned
from flowhand.intent.rules import Rules
from flowhand.intent.text import is_question, prose, tokens
from flowhand.intent.wording import Features, features
from flowhand.locales.catalogue import Locales
from flowhand.locales.intent import Cues
from flowhand.locales.locale import Locale
from flowhand.protocol.events import Intent

# With fewer examples, a language is also recognised by its prompts and messages.
_ENOUGH_EXAMPLES = 200


class Reader:
    def __init__(self, locales: Sequence[Locale], known: Learned | None = None) -> None:
        """English comes first. It learns only the locales that `known`, or else the shipped file, lacks."""
        english = locales[0]
        self.locales = {locale.tag: locale for locale in locales}
        # Each is made at its first use: most sites use one or two languages.
        self.keywords = cache(lambda tag: Keywords(self.locales[tag], english))
        self.rules = cache(lambda tag: Rules(self.locales[tag].intent))
        self._lexicon = cache(lambda language: Lexicon(self._cues(language)))
        self._jargon = [locale.intent.jargon for locale in locales if locale.intent.jargon]
        vocabulary = Vocabulary(
            phrase for cues in self._jargon for phrases in cues.values() for phrase in phrases
        )
        digests = {locale.tag: self._digest(locale, english) for locale in locales}
        known = known or learned.shipped()
        weights, profiles = known.weights, dict(known.profiles)
        if changed := [locale for locale in locales if digests[locale.tag] not in profiles]:
            for locale in changed:
                profiles[digests[locale.tag]] = vocabulary.profile(map(prose, _own_texts(locale, english)))
            weights = weights.taught(
                [
                    (self._features(text, tokens(text), one.tag), intent)
                    for one in changed
                    for text, intent in examples(one)
                ]
            )
        self.learned = Learned(weights, {digest: profiles[digest] for digest in digests.values()})
        self.detector = Detector({tag: profiles[digest] for tag, digest in digests.items()}, vocabulary)

    def scores(self, text: str, words: list[str], tag: str) -> list[float]:
        return self.learned.weights.scores(self._features(text, words, tag))

    def _features(self, text: str, words: list[str], tag: str) -> Features:
        language = _language(tag)
        return features(words, is_question(text), language, self._lexicon(language))

    def _cues(self, language: str) -> list[Cues]:
        """zh-CN and zh-TW share their cues, as an operator's pt-PT shares those of pt-BR."""
        related = (locale for tag, locale in self.locales.items() if _language(tag) == language)
        return self._jargon + [locale.intent.cues for locale in related]

    def _digest(self, locale: Locale, english: Locale) -> str:
        labelled: list[Mapping[Any, Sequence[str]]] = [
            locale.intent.examples,
            *self._cues(_language(locale.tag)),
        ]
        sizes = (f"{name} {len(texts)}" for group in labelled for name, texts in group.items())
        cues = (phrase for group in labelled[1:] for phrases in group.values() for phrase in phrases)
        sources = "\0".join([locale.tag, *sizes, *cues, *_own_texts(locale, english)])
        return hashlib.sha256(sources.encode(errors="replace")).hexdigest()[:16]


def examples(locale: Locale) -> list[tuple[str, Intent]]:
    return [(prose(text), intent) for intent, texts in locale.intent.examples.items() for text in texts]


def _language(tag: str) -> str:
    return tag.lower().replace("_", "-").partition("-")[0]


def _own_texts(locale: Locale, english: Locale) -> Iterator[str]:
    """Leaves out what the locale took over from English."""
    for texts in (*locale.intent.examples.values(), *locale.intent.cues.values(), locale.intent.query_words):
        yield from texts
    if sum(map(len, locale.intent.examples.values())) >= _ENOUGH_EXAMPLES:
        return
    for key, scenario in locale.scenarios.items():
        if scenario is not english.scenarios.get(key):
            yield from (scenario.description, *scenario.prompt, *scenario.hints)
            yield from scenario.system_prompt.splitlines()
    yield from (text for key, text in locale.messages.items() if text != english.messages.get(key))


if __name__ == "__main__":
    learned.ship(Reader(list(Locales()), Learned()).learned)

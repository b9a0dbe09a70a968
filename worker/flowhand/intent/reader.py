"""All that is learned from the locale files without embeddings. Building it takes about a second."""

from collections.abc import Iterator, Sequence

from flowhand.intent.cues import Lexicon
from flowhand.intent.keywords import Keywords
from flowhand.intent.language import Detector
from flowhand.intent.rules import Rules
from flowhand.intent.text import prose
from flowhand.intent.wording import Weights, features
from flowhand.locales.locale import Locale
from flowhand.protocol.events import Intent


class Reader:
    def __init__(self, locales: Sequence[Locale]) -> None:
        """English comes first."""
        english = locales[0]
        self.locales = {locale.tag: locale for locale in locales}
        self.keywords = {locale.tag: Keywords(locale, english) for locale in locales}
        self.rules = {locale.tag: Rules(locale.intent) for locale in locales}
        jargon = [locale.intent.jargon for locale in locales]
        self.detector = Detector(
            {locale.tag: _own_texts(locale, english) for locale in locales},
            (phrase for cues in jargon for phrases in cues.values() for phrase in phrases),
        )
        # zh-CN and zh-TW share their cues, as an operator's pt-PT shares those of pt-BR.
        self._lexicons = {
            language: Lexicon(
                jargon + [locale.intent.cues for locale in locales if _language(locale.tag) == language]
            )
            for language in map(_language, self.locales)
        }
        self._weights = Weights(
            [
                (self._features(text, locale.tag), intent)
                for locale in locales
                for text, intent in examples(locale)
            ]
        )

    def scores(self, text: str, tag: str) -> list[float]:
        return self._weights.scores(self._features(text, tag))

    def _features(self, text: str, tag: str) -> Sequence[int]:
        return features(text, self._lexicons[_language(tag)])


def examples(locale: Locale) -> list[tuple[str, Intent]]:
    return [(prose(text), intent) for intent, texts in locale.intent.examples.items() for text in texts]


def _language(tag: str) -> str:
    return tag.lower().replace("_", "-").partition("-")[0]


def _own_texts(locale: Locale, english: Locale) -> Iterator[str]:
    """Leaves out what the locale took over from English."""
    for texts in (*locale.intent.examples.values(), *locale.intent.cues.values(), locale.intent.query_words):
        yield from map(prose, texts)
    for key, scenario in locale.scenarios.items():
        if locale is english or scenario is not english.scenarios.get(key):
            starters = [scenario.prompt] if isinstance(scenario.prompt, str) else map(str, scenario.prompt)
            yield from (scenario.description, *starters, *scenario.hints)
            if not locale.intent.examples:
                yield scenario.system_prompt
    if not locale.intent.examples:
        yield from (text for key, text in locale.messages.items() if text != english.messages.get(key))

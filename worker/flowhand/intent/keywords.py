"""What `scenarios.json` makes of a message: its keywords, and the scenario that its hints suggest."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from flowhand.intent.text import fold
from flowhand.locales.locale import Locale
from flowhand.locales.scenarios import Keyword
from flowhand.protocol.events import Intent

GENERAL = "general"

_TOOL_NAME = re.compile(r"(?a)(?<![\w{-])[a-z][a-z0-9]*(?:[-_][a-z0-9]+)+(?![\w}-])")
_BARE_NAME = re.compile(r"(?a)[A-Za-z][\w-]*")
# What makes a product's name of "node". "Make the current node red" asks for a colour.
_REST_OF_NAME = re.compile(
    r"(?<=node)(?:[-\u2010-\u2013_.]?(?:red|js)(?![a-z])| js\b| red (?!please|and\b)\w)"
    r"|(?<=노드)[- ]?레드|(?<=ノード)[-・ ]?レッド"
)

# What an intent counts for, in hints.
_LEANINGS: dict[Intent, dict[str, float]] = {
    "create_flow": {"development": 2.5},
    "modify_flow": {"development": 2.5},
    "query": {"management": 0.9, "configuration": 0.5, "development": 0.4},
    "chat": {GENERAL: 0.01},
}
_SHIPPED = {GENERAL, "learning", "solution", "integration", "development", "configuration", "management"}
# An operator's scenario is about one site, so its hints say more than any shipped word does.
_OPERATORS_HINT = 4.0
_FOLLOW_UP = 0.5
_START = 2


@dataclass(frozen=True)
class Matched:
    scenario: str | None = None
    preface: str = ""
    tools: tuple[str, ...] = ()


class Keywords:
    """Those of one locale, then the English ones."""

    def __init__(self, locale: Locale, english: Locale) -> None:
        self._names = {_plain(key): key for key in locale.scenarios}
        scenarios = [*locale.scenarios.items(), *(english.scenarios.items() if locale is not english else ())]
        self._keywords = [
            (home, phrase, keyword)
            for home, scenario in scenarios
            for keyword in scenario.keywords
            for phrase in filter(None, map(_plain, keyword.key))
        ]
        hints = ((_hint(hint), key) for key, scenario in scenarios for hint in scenario.hints if hint.strip())
        self._hints = list(dict.fromkeys(hints))
        # The places of the hints that start a word, by their first letters, and of the others.
        self._by_start: dict[str, list[int]] = {}
        self._not_ascii: list[int] = []
        for place, (hint, _) in enumerate(self._hints):
            if hint.isascii():
                self._by_start.setdefault(hint[1:].partition(" ")[0][:_START], []).append(place)
            else:
                self._not_ascii.append(place)

    def scenario(self, name: str | None) -> str | None:
        """The key of the scenario so named, in any letter case."""
        return self._names.get(_plain(name)) if name else None

    def match(self, message: str, scenario: str | None) -> Matched:
        """Where several scenarios have the same keyword, that of `scenario` counts."""
        text = _plain(message)
        found = [entry for entry in self._keywords if entry[1] in text and _says(text, entry[1])]
        by_phrase: dict[str, Keyword] = {}
        for _, phrase, keyword in sorted(found, key=lambda entry: entry[0] != scenario):
            by_phrase.setdefault(phrase, keyword)
        keywords = list(by_phrase.values())
        named = (self.scenario(keyword.scenario) for keyword in keywords)
        prompts = dict.fromkeys(keyword.new_human_prompt.strip() for keyword in keywords)
        return Matched(
            scenario=next(filter(None, named), None),
            preface="\n".join(prompt for prompt in prompts if prompt and not _BARE_NAME.fullmatch(prompt)),
            tools=tuple(dict.fromkeys(tool for keyword in keywords for tool in _tools(keyword))),
        )

    def suggest(self, text: str, intent: Intent, previous: str | None = None) -> str:
        """Chat with no hint stays in the `previous` scenario, whose prompt the model's server has cached."""
        line = " " + re.sub(r"[^\w.'-]+|(?<=[^ -~])(?=[a-z])", " ", fold(text)) + " "
        scores = dict(_LEANINGS[intent])
        if intent == "chat" and previous:
            scores[previous] = _FOLLOW_UP
        starts = {word[:length] for word in line.split(" ") for length in range(_START + 1)}
        places = [place for start in starts & self._by_start.keys() for place in self._by_start[start]]
        for place in sorted(places if text.isascii() else places + self._not_ascii):
            hint, key = self._hints[place]
            if hint in line or (not hint.isascii() and hint in text):
                # Between equal counts, the longer phrase is the more telling.
                worth = (1 if key in _SHIPPED else _OPERATORS_HINT) + len(hint) / 1000
                scores[key] = scores.get(key, 0) + worth
        return max(scores, key=scores.__getitem__)


def _plain(text: str) -> str:
    return " ".join(fold(text).split())


def _says(text: str, phrase: str) -> bool:
    """The keyword "current node" is not in "the current Node-RED version"."""
    return any(not _REST_OF_NAME.match(text, found.end()) for found in re.finditer(re.escape(phrase), text))


def _hint(hint: str) -> str:
    """An ASCII hint starts a word, so that "plc" is not found in the middle of one."""
    spelled = re.sub(r"[^\w.'-]+", " ", fold(hint))
    return " " + spelled.lstrip() if spelled.isascii() else spelled


def _tools(keyword: Keyword) -> Sequence[str]:
    prompt = keyword.new_human_prompt.strip()
    if keyword.tool is not None:
        return keyword.tool.lower().split()
    return [prompt.lower()] if _BARE_NAME.fullmatch(prompt) else _TOOL_NAME.findall(prompt)

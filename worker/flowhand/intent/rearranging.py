"""Reads a request to tidy, group, make a subflow, move to a tab or rename a topic."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from flowhand.flows.sketch.addresses import Mentions
from flowhand.intent.text import fold, is_question
from flowhand.intent.word_lists import has_cue
from flowhand.locales.locale import Locale

# "Move this group to a tab" speaks of a group too, so the order counts.
_OPS = ("rename-topic", "ungroup", "subflow", "move", "group")
_LONGEST = 300
# Two blanked topics with no more between them than "to" or "instead of".
_SIDE_BY_SIDE = re.compile(r"_ (\w+ |→ |-> ){1,2}_")
_QUOTED = re.compile(
    r"""["“„«「『]\s*([^"“”„«»「」『』\n]+?)\s*["”“»」』]|(?<!\w)['`‘]([^'`’\n]+)['`’](?!\w)"""
)


@dataclass(frozen=True)
class Rearrangement:
    # Operations of `update-flow`.
    ops: tuple[str, ...]
    # The language in whose words it was found.
    locale: Locale

    def find(self, pattern: str, words: str) -> re.Match[str] | None:
        return _find(self.locale, pattern, words)


def rearrangement_in(message: str, locales: Sequence[Locale]) -> Rearrangement | None:
    """The message's language comes first. All are tried, as three words are easily taken for another."""
    if len(message) > _LONGEST:
        return None
    unquoted = _QUOTED.sub(" _ ", message)
    # A topic such as zigbee/group/hall holds no words of the request.
    words = " ".join(fold(re.sub(r"[!-~]*/[!-~]*", " _ ", unquoted)).replace("\u2019", "'").split())
    for locale in locales:
        op, found = next(((op, found) for op in _OPS if (found := _find(locale, op, words))), ("", None))
        tidies = _find(locale, "tidy", words.replace(found[0], " ") if found else words)
        if not (op or tidies) or any(_find(each, "not", words) for each in (locale, locales[0])):
            continue
        if is_question(message) and not _find(locale, "polite", words):
            continue
        if op == "rename-topic" and not _is_about_a_topic(message, words, locale):
            continue
        # "Group a/b and c/d in one message" is an automation.
        if op == "group" and "/" in unquoted and not _find(locale, "nodes", words):
            continue
        return Rearrangement(tuple(filter(None, (op, tidies and "tidy"))), locale)
    return None


def quoted_in(message: str) -> list[str]:
    return [one or other for one, other in _QUOTED.findall(message)]


def _is_about_a_topic(message: str, words: str, locale: Locale) -> bool:
    """And not about its use in one flow or node, which is a plain edit."""
    is_pair = len(Mentions.of(message).topics) == 2 and _SIDE_BY_SIDE.search(words)
    is_topic = bool(is_pair or _find(locale, "topic", words))
    return is_topic and not has_cue(words, locale, "building.cues.this_flow")


def _find(locale: Locale, pattern: str, words: str) -> re.Match[str] | None:
    return re.search(locale.messages[f"arranging.asks.{pattern}"], words, re.IGNORECASE)

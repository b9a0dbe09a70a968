"""A text in which values are read: quoted, bare, or several words long."""

import re
from bisect import bisect_left

from flowhand.redaction import words
from flowhand.redaction.names import HERE, Kind
from flowhand.redaction.spans import PLACEHOLDER, Span
from flowhand.redaction.values import is_readable, is_reference, is_term, secret_in

UNSPACED = "\u3000-\u30ff\u3400-\u9fff\uac00-\ud7af\uff00-\uffef"
QUOTED = re.compile(
    r""""((?:[^"\\\n]|\\.)*+)"|'((?:(?!",")[^'\\\n]|\\.|''(?=\w))*+)'|`((?:[^`\\\n]|\\.)*+)`"""
    r"|[“„«‘「『] ?([^“”»’」』\n]{1,200}?) ?[”“»’」』]"
)
LONGEST_BARE = 200

# The quote closed a string, as in "?token=" + token + "&x" or {"label":"Password:","x":1}.
_BETWEEN_STRINGS = re.compile(r"\s*(?:[,;)\]}]|[+&]\s|[+&].*[+&(]\s*$|\+[\w.]+[;),])")
_PLUS = re.compile(r"\s{0,40}\+\s{0,40}")
_BARE_IN_STRING = re.compile(rf'(?:[^\s"`\\{UNSPACED}]|`(?![\s.,;:)]*+(?:\s|$|"))|\\(?![nrt"\\/u]))++')
_BARE = re.compile(rf'(?:[^\s"`\\{UNSPACED}]|["`](?![\s.,;:)\]}}]*+(?:\s|$|"))|\\(?!n\s|n\w+[ .:=(]|r\\n))++')
_EXPRESSION = re.compile(
    r"[!(\[{/]*(?P<name>[A-Za-z_$][\w$]*(?:\??\.[A-Za-z_$][\w$]*)*)[(\[](?:$|['\")\]]|[\w.$]+[,.)\]])"
    r"|[(\[{|>]-?$|\(\)|[\[{](?:\w*['\"][\w -]*['\"]?|[a-z_]{2,})(?:[:,]|$)|\{[\w.]*\}$"
    r"|(?P<path>[A-Za-z_$]+(?:\??\.[A-Za-z_$][A-Za-z_$]*\d?)+)[;,)}]"
    r"|(?:msg|this|self|node|req|res|data|body|config|options|response|result|payload|secrets)\??\.\w"
    r"|(?:await|new|function|async|typeof)$"
)
_CLAUSE_ENDS = re.compile(rf"[ \t]*(?:$|[\r\n\"`{UNSPACED}]|\\n|(?:{words.AND}) |\w+ ?[:=]|#\s|//)")
_NEXT_WORD = re.compile(
    rf" (?!(?:{words.AND}) )((?![{UNSPACED}])\w[\w'!@#$%&*+-]{{0,40}}+)(?![:=(/]|\.\w| [:=])"
)
_TOPIC_FIRST = re.compile(r"\w/\w[^\n{}]*+\{[^{}]*+$")
_MOST_WORDS = 24


class Passage:
    def __init__(self, text: str, lowered: str) -> None:
        self.text, self.lowered = text, lowered
        self._places: dict[str, list[int]] = {}

    def is_in_string(self, at: int, quote: str) -> bool:
        """An odd number of such quotes stand before it in its line."""
        breaks, quotes = self._places_of("\n"), self._places_of(quote)
        line = bisect_left(breaks, at)
        return (bisect_left(quotes, at) - bisect_left(quotes, breaks[line - 1] if line else 0)) % 2 == 1

    def is_between_strings(self, start: int, end: int) -> bool:
        """The quote before it does not open a string, but closes one."""
        quote = self.text[start - 1]
        is_glue = quote in "\"'`" and _BETWEEN_STRINGS.match(self.text[start:end])
        return bool(is_glue) and self.is_in_string(start - 1, quote)

    def _places_of(self, sign: str) -> list[int]:
        if sign not in self._places:
            found = re.finditer(rf"\\.|{sign}", self.text)
            self._places[sign] = [each.start() for each in found if each[0] == sign]
        return self._places[sign]

    def around(self, start: int, end: int) -> str:
        """The neighbours of a name, as far as its own object and its topic reach."""
        lead = self.lowered[max(0, start - 100) : start]
        # In a log, the topic stands before the payload.
        before = lead if _TOPIC_FIRST.search(lead) else re.split(r"[{}]", lead)[-1]
        return before + HERE + re.split(r"[{}]", self.lowered[end : end + 100])[0]

    def quoted(self, kind: Kind, at: int, *, may_close: bool = False) -> list[Span]:
        if not (quoted := QUOTED.match(self.text, at)):
            return []
        start, end = quoted.span(quoted.lastindex or 0)
        if may_close and self.is_between_strings(start, end):
            return []
        spans = secret_in(self.text, start, end, kind)
        while spans and (plus := _PLUS.match(self.text, quoted.end())):
            if not (quoted := QUOTED.match(self.text, plus.end())):
                break
            spans += secret_in(self.text, *quoted.span(quoted.lastindex or 0), kind)
        return spans

    def bare(self, at: int) -> str:
        is_in_string = self.is_in_string(at, '"')
        pattern = _BARE_IN_STRING if is_in_string else _BARE
        found = pattern.match(self.text, at, at + LONGEST_BARE)
        if found and len(found[0]) >= LONGEST_BARE - 1:
            found = pattern.match(self.text, at)
        return found[0] if found else ""

    def ends_clause(self, at: int) -> bool:
        return self.text[at : at + 1] in ".,;)'" or _CLAUSE_ENDS.match(self.lowered, at) is not None

    def is_lone_word(self, value: str, at: int) -> bool:
        """A word that ends its clause, and is nothing that people say about a password."""
        word = value.rstrip("!").lower()
        if word in words.REMARKS or is_term(word) or not word[:1].isalnum():
            return False
        return self.ends_clause(at + len(value))

    def passphrase(
        self, first: str, at: int, *, is_setting: bool = False, is_expected: bool = False
    ) -> list[Span]:
        """Several words up to the end of the clause, unless they read as a remark about the password.

        Where a phrase `is_expected`, it may start and end with any word.
        """
        end, said = at + len(first), [first]
        while len(said) < _MOST_WORDS and (word := _NEXT_WORD.match(self.text, end)):
            said.append(word[1])
            end = word.end()
        if len(said) < 2 or not self.ends_clause(end) or not first[:1].isalnum():
            return []
        if is_setting:
            is_remark = all(map(reads_as_remark, said))
        else:
            opens = first.lower() in words.LINKS or said[-1].lower() in words.REMARKS
            is_remark = (opens and not is_expected) or 2 * sum(map(reads_as_remark, said)) >= len(said)
        return [] if is_remark else [Span(at, end)]


def reads_as_remark(word: str) -> bool:
    word = word.rstrip("!")
    if word.lower() in words.REMARKS or is_term(word):
        return True
    return word.endswith(words.REMARK_ENDINGS) and word.isalpha() and is_readable(word)


def trimmed(value: str) -> str:
    """Without the punctuation of the sentence. An exclamation mark is more often part of the password."""
    if value.endswith(PLACEHOLDER) or (value.endswith(")") and "(" in value[1:]):
        return value
    return value.rstrip(".,;:?)}]'>")


def can_be_secret(value: str) -> bool:
    if re.match(r"\[REDACTED|\$[{(][A-Za-z_]{2}|\{\{|</?[A-Za-z][a-z]+(?:$|[>_ -])|'$", value):
        return False
    return not is_reference(value) and re.search(r"\w", value) is not None


def is_expression(value: str) -> bool:
    found = _EXPRESSION.match(value)
    return found is not None and is_readable(found["name"] or found["path"] or "")

"""Masks texts and JSON, and puts real values back after an edit."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from functools import partial
from itertools import chain, product
from typing import Any
from urllib.parse import quote, quote_plus

from flowhand.errors import Failure
from flowhand.redaction import arguments, expressions, formats, records, statements
from flowhand.redaction.code import Language, language_of, values_only, without_statements
from flowhand.redaction.names import Kind, is_pins, is_plural, kind_of
from flowhand.redaction.spans import PLACEHOLDER, Rewritten, Span, has_placeholder, merge, shared_start
from flowhand.redaction.values import are_readings, is_secret_number, is_term, looks_made_up, secret_start

_ESCAPE = re.compile(r'\\u[0-9a-fA-F]{4}|\\["\\/nrt]|"')
# JSON in a string, in pasted JSON, in a serialised result.
_ESCAPE_LEVELS = 4
_PASSES = 4
_CONTEXT = 60


class Redactor:
    """`known` are secret values, such as the configured keys, to be masked wherever they turn up."""

    def __init__(self, known: Iterable[str] = ()) -> None:
        self._distinct: dict[str, re.Pattern[str]] = {}
        self._ordinary: set[str] = set()
        for secret in known:
            self.add(secret)

    def add(self, secret: str) -> None:
        """One that is short or an ordinary word is masked only where it stands as a secret."""
        secret = secret.strip()
        if not _is_distinct(secret):
            self._ordinary.add(secret)
            return
        edges = ("", "") if len(secret) >= 12 else (r"(?<![A-Za-z0-9])", r"(?![A-Za-z0-9])")
        encoded = secret.encode(errors="replace")
        spellings = {secret, quote(encoded, safe=""), quote_plus(encoded)}
        # A new dict, since a thread may be reading the old one.
        self._distinct = self._distinct | {
            spelling: re.compile(re.escape(spelling).join(edges)) for spelling in spellings
        }

    @property
    def revision(self) -> int:
        """Differs whenever a secret has been added."""
        return len(self._distinct) + len(self._ordinary)

    def text(self, text: str) -> str:
        return self._masked_text(text, Kind.PLAIN, Language.TEXT)

    def json(self, value: Any) -> Any:
        """A masked copy."""
        return self._masked(value, Kind.PLAIN)

    def under(self, name: str, value: Any) -> Any:
        """A masked copy of the value of a topic, a context key or a property such as `payload.pin`."""
        kind, holds_many = _of_members(name, kind_of(name), value)
        masked = self._masked(value, kind, is_collection=holds_many)
        if isinstance(masked, str):
            return Rewritten(masked, records.keypad_codes(name, masked)).text
        if isinstance(masked, dict) and "code" in masked:
            kind = kind_of(f"{name}/code", partial(records.neighbours, masked))
            masked["code"] = self._masked(masked["code"], kind)
        return masked

    def restore(self, edited: Any, original: Any) -> Any:
        """Put the real values of `original` wherever `edited`, made from its masked copy, has placeholders.

        Pass a node's properties as dicts, as their names decide what was masked.
        Raises `Failure` for a placeholder that has no real value behind it, or more than one.
        """
        return self._restored(edited, original, self.json(original), "")

    def secrets_in(self, original: str, masked: str) -> list[Span]:
        """The stretches of `original` that its masked copy hides."""
        readings = (self._spans(original, *each) for each in product((Kind.PLAIN, Kind.PASSWORD), Language))
        return next((each for each in readings if Rewritten(original, each).text == masked), [])

    def hidden(self, original: Any, masked: Any) -> list[Any]:
        """What stands behind each placeholder of `masked`, in their order. To compare, never to show."""
        if not (count := json.dumps(masked).count(PLACEHOLDER)):
            return []
        found: list[Any] = []
        if isinstance(original, str):
            found = [original[start:end] for start, end, _ in self.secrets_in(original, masked)]
        elif isinstance(masked, dict):
            found = self.hidden([*chain(*original.items())], [*chain(*masked.items())])
        elif isinstance(masked, list) and len(masked) == len(original):
            found = [each for pair in zip(original, masked, strict=True) for each in self.hidden(*pair)]
        return found if len(found) == count else [original] * count

    def _masked_text(self, text: str, kind: Kind, language: Language) -> str:
        spans = self._spans(text, kind, language)
        return Rewritten(text, spans).text if spans else text

    def _spans(self, text: str, kind: Kind, language: Language) -> list[Span]:
        """Masking brings words closer to each other, so the result is read again until it is stable."""
        named: list[Span] = []
        if kind and (language is Language.TEXT or (language is Language.JSONATA and records.is_string(text))):
            start = secret_start(kind, text)
            named = [] if start is None else list(without_statements(text, Span(start, len(text))))
            if named == [Span(start or 0, len(text))]:
                return named
        elif kind and language is Language.JSONATA:
            named = list(values_only(text, list(expressions.in_jsonata(text, kind)), language))
        spans = merge([*named, *self._values(text, language)])
        for _ in range(_PASSES if spans else 0):
            masked = Rewritten(text, spans)
            more = merge([*spans, *map(masked.source_of, self._values(masked.text, language))])
            if more == spans:
                break
            spans = more
        return spans

    def _values(self, text: str, language: Language) -> Iterator[Span]:
        found = set()
        for is_known, span in self._found(text, _ESCAPE_LEVELS):
            if is_known:
                yield span
            else:
                found.add(span)
        yield from values_only(text, [s for s in found if text[s.start : s.end] != PLACEHOLDER], language)

    def _found(self, text: str, levels: int) -> Iterator[tuple[bool, Span]]:
        """Each span with whether it is a known secret, also with JSON's escapes undone level by level."""
        # İ is the one letter whose lower case is longer, which would shift every position.
        lowered = text.replace("İ", "i").lower()
        for spelling, pattern in self._distinct.items():
            if spelling in text:
                yield from ((True, Span(*found.span())) for found in pattern.finditer(text))
        finders = (
            formats.find(text, lowered),
            arguments.find(text, lowered),
            statements.find(text, lowered, self._ordinary),
            expressions.find(text, lowered),
            records.find(text),
        )
        yield from ((False, span) for span in chain(*finders))
        if levels and "\\" in text and re.search(r'\\["\\/nrtu]', text):
            inner = Rewritten(text, map(_unescaped, _ESCAPE.finditer(text)))
            for is_known, span in self._found(inner.text, levels - 1):
                yield (
                    is_known,
                    inner.source_of(span._replace(replacement=span.replacement.replace('"', '\\"'))),
                )

    def _masked(
        self, value: Any, kind: Kind, language: Language = Language.TEXT, *, is_collection: bool = False
    ) -> Any:
        """In a collection, such as `credentials`, every member is of the same kind."""
        if isinstance(value, str):
            return self._masked_text(value, kind, language)
        if isinstance(value, Mapping):
            return self._masked_record(value, kind, is_collection)
        if isinstance(value, list | tuple):
            if len(value) == 2 and isinstance(value[0], str) and re.fullmatch(r"[\w-]{1,40}", value[0]):
                # A header as a pair.
                named = kind_of(value[0]) if "-" in value[0] or value[0].lower() == "authorization" else kind
                return [self._masked(value[0], kind), self._masked(value[1], max(kind, named))]
            shortest = {Kind.KEY: 8, Kind.DOUBTFUL: 16}.get(kind)
            if shortest and len(value) >= shortest and all(type(item) is int for item in value):
                return [PLACEHOLDER] * len(value)  # Its bytes.
            return [self._masked(item, kind, is_collection=is_collection) for item in value]
        if kind and type(value) in (int, float) and is_secret_number(kind, str(value)):
            return PLACEHOLDER
        return value

    def _masked_record(self, record: Mapping[Any, Any], kind: Kind, is_collection: bool) -> dict[Any, Any]:
        told, neighbours = records.kinds(record, with_jsonata=True), partial(records.neighbours, record)
        masked = {}
        for name, item in record.items():
            own = told[name] if name in told else kind_of(str(name), neighbours)
            if is_collection or (name in records.WRAPPERS and name not in told and "pin" not in record):
                own = max(own, kind)
            if name == "credentials":
                own = Kind.PASSWORD
            own, holds_many = _of_members(str(name), own, item) if own else (own, False)
            holds_many = holds_many or is_collection or name == "credentials"
            masked[self._name(name)] = self._masked(
                item, own, language_of(record, name), is_collection=holds_many
            )
        return masked

    def _name(self, name: Any) -> Any:
        """An object may be keyed by tokens. Its usual short names are not worth a search."""
        return (
            self.text(name) if isinstance(name, str) and (len(name) > 15 or name in self._distinct) else name
        )

    def _restored(self, edited: Any, original: Any, masked: Any, path: str) -> Any:
        if not has_placeholder(edited):
            return edited
        if edited == masked:
            return original
        if isinstance(edited, dict) and isinstance(original, dict):
            return {
                name: self._restored(item, original.get(name), masked.get(name), f"{path}.{name}")
                for name, item in edited.items()
            }
        if isinstance(edited, list) and isinstance(original, list):
            restored = []
            for at, item in enumerate(edited):
                source = _counterpart(item, at, masked, len(edited))
                real, shown = (None, None) if source is None else (original[source], masked[source])
                restored.append(self._restored(item, real, shown, f"{path}[{at}]"))
            return restored
        if isinstance(edited, str) and isinstance(original, str):
            spans = self.secrets_in(original, masked)
            if (text := _restored_text(edited, original, spans)) is not None:
                return text
        raise Failure("invalid_flow", "secrets.no_real_value", property=path.lstrip(".") or PLACEHOLDER)


def _of_members(name: str, kind: Kind, value: Any) -> tuple[Kind, bool]:
    """The kind of what a name holds, and whether all its members are of that kind."""
    if kind <= Kind.PIN and is_pins(name) and isinstance(value, Mapping | list):
        members = (
            value.items()
            if isinstance(value, Mapping)
            else ((f"[{at}]", item) for at, item in enumerate(value))
        )
        written = {str(key): repr(item) for key, item in members}
        if are_readings(written.items()):
            return Kind.READING, False
        if any(each.startswith("{") for each in written.values()):
            return kind, False  # The names in them tell more.
    return kind, is_plural(name)


def _is_distinct(secret: str) -> bool:
    """Whether it could not be part of an innocent sentence."""
    if is_term(secret) or secret in PLACEHOLDER:
        return False
    if secret.isdigit():
        return len(secret) >= 8
    if secret.isalpha():
        return len(secret) >= 15 or (len(secret) >= 8 and re.search(r"[a-z][A-Z]", secret) is not None)
    return len(secret) >= 9 or looks_made_up(secret, 6)


def _unescaped(escape: re.Match[str]) -> Span:
    """A bare quote ends a string, so it becomes a break that no value reaches across."""
    return Span(*escape.span(), "\n\0\n" if escape[0] == '"' else json.loads(f'"{escape[0]}"'))


def _counterpart(item: Any, at: int, masked: list[Any], length: int) -> int | None:
    """Which item of the original list an edited one was, though the list may have been reordered."""
    if length == len(masked) and masked[at] == item:
        return at
    same = [index for index, other in enumerate(masked) if other == item]
    if not same and isinstance(item, dict):
        label = next((name for name in ("id", "name", "p", "keyValue", "key") if item.get(name)), None)
        same = [
            index
            for index, other in enumerate(masked)
            if label and isinstance(other, dict) and other.get(label) == item[label]
        ]
    if same:
        return same[0] if len(same) == 1 else None
    return at if length == len(masked) and masked[at] not in (item, None) and isinstance(item, str) else None


def _restored_text(edited: str, original: str, spans: list[Span]) -> str | None:
    """Each placeholder gets the secret that had the same text before it, and failing that, after it."""
    literal = [Span(*found.span()) for found in re.finditer(re.escape(PLACEHOLDER), original)]
    spans = merge([*spans, *literal])
    was, now = Rewritten(original, spans).text.split(PLACEHOLDER), edited.split(PLACEHOLDER)
    edits, at, last = [], 0, -1
    for index in range(len(now) - 1):
        at += len(now[index])
        scores = [
            (_shared_lead(now[index], was[other]), shared_start(now[index + 1][:_CONTEXT], was[other + 1]))
            for other in range(len(spans))
        ]
        best = max(scores, default=(0, 0))
        matches = [other for other, score in enumerate(scores) if score == best]
        if len(was) == len(now) and index in matches and index == last + 1 and _is_one_of_a_row(was, index):
            matches = [index]
        if not best[0] or len({original[spans[other].start : spans[other].end] for other in matches}) != 1:
            return None
        last = matches[0]
        start, end, replacement = spans[last]
        # A number was masked in quotes, which go again.
        quoted = edited.startswith(replacement, at - replacement.index(PLACEHOLDER))
        margin = replacement.index(PLACEHOLDER) if quoted else 0
        edits.append(Span(at - margin, at + len(PLACEHOLDER) + margin, original[start:end]))
        at += len(PLACEHOLDER)
    return Rewritten(edited, edits).text


def _is_one_of_a_row(between: list[str], index: int) -> bool:
    """Like the lines of a key or the items of a list, which only their order tells apart."""
    return index > 0 and len(re.findall(r"\w{2,}", between[index])) <= 1


def _shared_lead(edited: str, original: str) -> int:
    """How many words before two placeholders are the same. Spacing and quotes may have been restyled."""
    now, was = (re.findall(r"\w+", text[-_CONTEXT:])[::-1] for text in (edited, original))
    return shared_start(now, was) if was else 1

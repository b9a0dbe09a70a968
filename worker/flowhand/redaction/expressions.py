"""Literals that code gives to a telling name, or compares with it, though they do not stand beside it."""

import re
from collections.abc import Iterable, Iterator

from flowhand.redaction import names, words
from flowhand.redaction.names import Kind, is_pins, is_plural, kind_of
from flowhand.redaction.passage import Passage
from flowhand.redaction.spans import PLACEHOLDER, Span
from flowhand.redaction.tokens import Tokens
from flowhand.redaction.values import are_readings, is_secret_number, secret_in

_HAS_LITERAL = re.compile(r"""["'`]|\d{4}""")
_DOTS = (".", "?.", "->")
_EQUALS = ("==", "===", "!=", "!==")
_CHOICES = ("?", ":", "||", "??", "&&", "|", "or", "if", "else")
# They hand their argument or their subject on, in another form.
_CONVERSIONS = ("String", "Number", "parseInt", "str", "int", "F", "PSTR", "Set", "Map", "freeze")
_METHODS = ("trim", "strip", "toString", "toLowerCase", "toUpperCase", "c_str")
_SEARCHES = ("includes", "indexOf", "has", "contains", "get", "hasOwnProperty", "equals")
_C_STRINGS = re.compile(
    r"(?:str[nl]?(?:case)?|mem)(?:cpy|(?P<compares>cmp))(?:_[Ps])?|(?P<formats>sn?printf)"
)
_DEEPEST = 6
_LONGEST_PATH = 12


def find(text: str, lowered: str) -> Iterator[Span]:
    if _HAS_LITERAL.search(text) and names.CUE.search(lowered):
        yield from _found(Passage(text, lowered), 0, len(text), 2)


def in_jsonata(expression: str, kind: Kind) -> Iterator[Span]:
    """The secrets in an expression that is itself the value of a telling name."""
    text = expression.replace("=", "<")  # There it compares, and assigns nothing.
    tokens = Tokens(text, 0, len(text))
    return _Reader(Passage(expression, expression), tokens).outcomes(kind)


def _found(passage: Passage, start: int, end: int, depth: int) -> Iterator[Span]:
    """Also in strings and comments, which may hold code. Escaped strings are read once they are unescaped."""
    tokens = Tokens(passage.text, start, end)
    reader = _Reader(passage, tokens)
    for at, token in enumerate([*tokens.all, *tokens.comments]):
        if not names.CUE.search(passage.lowered, token.start, token.end):
            continue
        if token.kind != "comment" and re.fullmatch(r"[\w$-]+", token.value):
            yield from reader.secrets_of(at)
        elif depth and token.kind == "comment":
            yield from _found(passage, token.start + 2, token.end, depth - 1)
        elif depth and not re.match(r'".*\\', token.text):
            yield from _found(passage, token.start + 1, token.end - 1, depth - 1)


def _is_ordinary(value: str, kind: Kind) -> bool:
    """A parser's tokens are short, and "missing" is said of a password."""
    return value.lower() in words.REMARKS or (kind is Kind.KEY and len(value) < 6)


class _Reader:
    """Its methods take and give the places of tokens."""

    def __init__(self, passage: Passage, tokens: Tokens) -> None:
        self._passage, self._tokens = passage, tokens
        self._definitions = {
            tokens[at - 1].text: at + 1 for at, token in enumerate(tokens.all) if token.text == "="
        }
        self._seen: set[tuple[object, ...]] = set()

    def secrets_of(self, at: int) -> Iterator[Span]:
        tokens, name = self._tokens, self._tokens[at]
        first, last = self._reference(at)
        path = self._passage.text[tokens[first].start : name.end] if first < at else name.value
        kind = kind_of(path[-names.LONGEST_NAME :], lambda: self._passage.around(name.start, name.end))
        is_member = tokens[first - 1].text in ("{", ",") and tokens.read(last + 1, ":")
        is_set = tokens[at - 2].text in ("set", "setHeader") and tokens.read(at - 1, "(", name.text, ",")
        if not kind or (name.kind == "string" and first == at and not (is_member or is_set)):
            return
        if is_member or is_set or tokens[last + 1].text in ("=", "||=", "??="):
            # Beside its name, a literal is the business of `statements`, which knows more ways to write one.
            places = [each for each in self._given(last + 2, name.value, kind) if each != last + 2]
        elif is_plural(name.value):
            places = list(self._added(last))
        else:
            places = list(self._compared(*self._converted(first, last), kind))
        # In quotes, so that JSON stays JSON.
        number = f'"{PLACEHOLDER}"' if is_member and name.kind == "string" else PLACEHOLDER
        yield from self._masked(places, kind, number)

    def outcomes(self, kind: Kind) -> Iterator[Span]:
        return self._masked(self._given(0, "", kind), kind, PLACEHOLDER)

    def _masked(self, places: Iterable[int], kind: Kind, number: str) -> Iterator[Span]:
        for token in (self._tokens[place] for place in places):
            if token.kind == "number" and len(token.text) >= 4 and is_secret_number(kind, token.text):
                yield Span(token.start, token.end, number)
            elif token.kind == "string" and not _is_ordinary(token.value, kind):
                yield from secret_in(self._passage.text, token.start + 1, token.end - 1, kind)

    def _is_new(self, *task: object) -> bool:
        """A table that many names use is read once."""
        is_new = task not in self._seen
        self._seen.add(task)
        return is_new

    def _reference(self, at: int) -> tuple[int, int]:
        """All of `msg.payload.pin` or `msg["pin"]`, given its last name."""
        tokens, first, last = self._tokens, at, at
        if tokens[at].kind == "string":
            if not (tokens[at - 2].kind == "word" and tokens.read(at - 1, "[", tokens[at].text, "]")):
                return at, at
            first, last = at - 2, at + 1
        while tokens[first - 1].text in _DOTS and tokens[first - 2].kind == "word":
            if at - (first := first - 2) > 2 * _LONGEST_PATH:
                break
        return first, last

    def _converted(self, first: int, last: int) -> tuple[int, int]:
        """With what is around it in `String(pin).trim()`."""
        tokens = self._tokens
        while True:
            if tokens[last + 1].text in _DOTS and tokens[last + 2].text in _METHODS:
                last = tokens.partner.get(last + 3, last + 2)
            elif tokens[first - 2].text in _CONVERSIONS and tokens.read(first - 1, "("):
                if tokens[last + 1].text not in (")", ","):
                    return first, last
                first, last = first - 2, tokens.partner[first - 1]
            else:
                return first, last

    def _given(self, at: int, name: str, kind: Kind, depth: int = _DEEPEST) -> Iterator[int]:
        """The literals that the expression from `at` on can come to."""
        tokens = self._tokens
        for operand in self._outcomes(at) if depth else ():
            lead = 2 if tokens.read(operand[0], "Object", ".") else tokens.read(operand[0], "new")
            head, *rest = operand[lead:] or operand
            if tokens[head].text in _CONVERSIONS and rest:
                head, *rest = rest
            is_looked_up = bool(rest) and tokens.read(rest[0], "[")
            if tokens[head].is_literal and not rest:
                yield head
            elif tokens[head].text in ("[", "{") and (is_looked_up or is_plural(name)):
                yield from self._members(head, name, kind, depth - 1)
            else:
                for group in (head, *rest):
                    if tokens.read(group, "(") and (group == head or tokens.read(group - 1, "+")):
                        yield from self._given(group + 1, name, kind, depth - 1)

    def _outcomes(self, start: int) -> Iterator[list[int]]:
        """The operands of a choice, without its conditions."""
        tokens, operand, lead, questions = self._tokens, list[int](), "", 0
        for at in tokens.level(start):
            sign = tokens[at].text
            questions += (sign == "?") - (sign == ":")
            starts_line = "\n" in self._passage.text[tokens[at - 1].end : tokens[at].start]
            goes_on = sign in _CHOICES[:6] or sign in _DOTS or tokens[at - 1].text in (*_EQUALS, "+")
            if sign in (";", ",", "=") or questions < 0 or (operand and starts_line and not goes_on):
                break
            if sign in _CHOICES:
                if operand and sign not in ("?", "&&") and lead != "if":
                    yield operand
                operand, lead = [], sign
            else:
                operand.append(at)
        if operand and lead != "if":
            yield operand

    def _members(self, bracket: int, name: str, kind: Kind, depth: int) -> Iterator[int]:
        """The values in a list, a list of pairs or an object. A table of PINs may be keyed by them."""
        tokens, members = self._tokens, list[tuple[int, int]]()
        for head, *rest in tokens.items(bracket):
            if rest and tokens.read(rest[0], ":"):
                members.append((head, head + 2))
            elif tokens.read(head, "[") and tokens.read(head + 2, ","):
                members.append((head + 1, head + 3))
            else:
                members.append((-1, head))
        written = ((tokens[key].value, tokens[value].text) for key, value in members)
        if is_pins(name) and are_readings(written):
            return
        for key, value in members:
            if tokens[key].value.isdigit() and kind is Kind.PIN:
                yield key
            yield from self._given(value, "", kind, depth)

    def _added(self, last: int) -> Iterator[int]:
        """As in `pins.push("…")`, `pins.set("ann", "…")` and `pins["ann"] = "…"`."""
        tokens = self._tokens
        end = last + 2 if tokens.read(last + 1, ".") else tokens.partner.get(last + 1, last)
        if end > last and tokens.read(end + 1, "="):
            yield end + 2
        elif tokens[end].text in ("push", "add", "append", "set") and tokens.read(end + 1, "("):
            yield from (item[0] for item in tokens.items(end + 1)[tokens.read(end, "set") :])

    def _compared(self, first: int, last: int, kind: Kind) -> Iterator[int]:
        """The literals that the reference between these places is tested against, or filled from in C."""
        tokens = self._tokens
        before, after = tokens[first - 1].text, tokens[last + 1].text
        if before == "typeof":
            return
        if after in _DOTS and tokens[last + 2].text in ("equals", "equalsIgnoreCase", "compareTo"):
            yield from self._candidates(last + 4, kind)
        elif after in _EQUALS or (after == "in" and tokens[last + 2].kind != "string"):
            yield from self._candidates(last + 2, kind)
        elif after in (*_DOTS, "(", "["):
            return
        elif before in _EQUALS and tokens.read(first - 3, "=>"):
            # ["…"].some(each => each === pin)
            subject = tokens.enclosing[first] - 3
            yield from self._candidates(tokens.partner.get(subject, subject), kind)
        elif before in _EQUALS:
            yield from self._candidates(first - 2, kind)
        elif tokens.read(first - 2, "switch", "(") and tokens.read(last + 1, ")", "{"):
            yield from (at + 1 for at in tokens.level(last + 3) if tokens.read(at, "case"))
        elif before == "(" and tokens[first - 2].text in _SEARCHES and tokens[first - 3].text in _DOTS:
            yield from self._candidates(tokens.partner.get(first - 4, first - 4), kind)
        elif (before, after) == ("[", "]"):
            yield from self._candidates(tokens.partner.get(first - 2, first - 2), kind, only_keys=True)
        elif after in (",", ")"):
            yield from self._in_c_call(first, kind)

    def _candidates(self, at: int, kind: Kind, *, only_keys: bool = False) -> Iterator[int]:
        """A literal, the items of a list or the keys of a table, written here or where it is defined."""
        tokens = self._tokens
        if tokens[at].kind == "word" and tokens[at - 1].text not in _DOTS:
            at = self._definitions.get(tokens[at].text, -1)
        for _ in range(_DEEPEST):
            is_group = tokens.read(at, "(") and tokens[at + 1].text in ("[", "{")
            at += is_group or tokens[at].text in ("new", *_CONVERSIONS)
        if tokens[at].is_literal and not only_keys:
            yield at
        elif tokens[at].text in ("(", "[", "{") and self._is_new(at, kind, only_keys):
            for head, *rest in tokens.items(at):
                if tokens.read(head, "["):
                    yield head + 1
                elif tokens.read(head + 1, ":") or not (rest or only_keys):
                    yield head

    def _in_c_call(self, first: int, kind: Kind) -> Iterator[int]:
        tokens = self._tokens
        bracket = tokens.enclosing[first]
        call = _C_STRINGS.fullmatch(tokens[bracket - 1].text)
        if not call or not self._is_new(bracket, kind):
            return
        arguments = tokens.items(bracket)
        if call["compares"] or first in arguments[0]:
            for at in (at for argument in arguments for at in self._given(argument[0], "", kind)):
                if tokens[at].kind == "string" and not (call["formats"] and "%" in tokens[at].text):
                    yield at

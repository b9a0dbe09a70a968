"""What follows from a message, as a tree, and how such a tree is read aloud without doubt about its scope."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

from flowhand.flows.words.phrasing import Say


@dataclass(frozen=True)
class Branch:
    """`body` happens if the statement `text` holds."""

    text: str
    body: "Body"
    # Each with the words that lead to it, such as "otherwise".
    others: "Sequence[tuple[str, Body]]" = field(default_factory=list)
    # Whether `text` is a group with "or", which needs brackets beside an "and".
    is_either: bool = False


@dataclass(frozen=True)
class Lead:
    """`text` is an action before `body` (then), its time (at), or how often it happens (only)."""

    kind: Literal["then", "at", "only"]
    text: str
    body: "Body"


@dataclass(frozen=True)
class Cases:
    """One of these happens, each with any words that lead to it."""

    cases: "Sequence[tuple[str, Body]]"
    # Follows the last.
    ending: str = ""


Part = Branch | Lead | Cases
# A text is an action.
Body = Sequence[str | Part]


@dataclass(frozen=True)
class Opening:
    # Such as "at 07:00", or with `is_statement` "hall/motion says ON", which a condition can join.
    text: str
    is_statement: bool = False


def sentences(say: Say, opening: Opening | None, body: Body) -> list[str]:
    """One for each thing that follows by itself. With no opening, each part of `body` has its own."""
    actions, rest = _sorted(body)
    if len(rest) < 2:
        return [say.sentence(_opened(say, opening, body))]
    bodies: list[Body] = [*([actions] if actions else []), *([each] for each in rest)]
    return [say.sentence(_opened(say, opening, each)) for each in bodies]


def _opened(say: Say, opening: Opening | None, body: Body) -> str:
    first = _merged(say, body[0]) if len(body) == 1 and isinstance(body[0], Branch) else None
    if not opening:
        return _branch(say, first, "when") if first else _read(say, body)
    if opening.is_statement and first and not first.others:
        both = say("and", a=opening.text, b=_operand(say, first))
        return _branch(say, replace(first, text=both), "when")
    return say(
        "at", at=say("when", it=opening.text) if opening.is_statement else opening.text, do=_read(say, body)
    )


def _read(say: Say, body: Body) -> str:
    actions, rest = _sorted(body)
    parts = [_part(say, each) for each in rest]
    if len(parts) > 1:
        parts = [say.joined("besides", (say("bracketed", text=each) for each in parts))]
    said = [say.listed(actions, "actions.and")] if actions else []
    return say.joined("pause", [*said, *parts] or [say("nothing")])


def _part(say: Say, part: Part) -> str:
    if isinstance(part, Branch):
        return _branch(say, _merged(say, part), "if")
    if isinstance(part, Cases):
        return say.joined(
            "pause", filter(None, [_cases(say, part.cases, is_open=not part.ending), part.ending])
        )
    if part.kind == "only" and _is_simple(part.body):
        return say("only", do=_read(say, part.body), how=part.text)
    if part.kind == "then":
        return say("then", a=part.text, b=_read(say, part.body))
    return say("at", at=part.text, do=_read(say, part.body))


def _branch(say: Say, branch: Branch, word: str) -> str:
    return _cases(say, [(say(word, it=branch.text), branch.body), *branch.others])


def _cases(say: Say, cases: Sequence[tuple[str, Body]], *, is_open: bool = True) -> str:
    """`is_open` if nothing follows the last."""
    said = []
    for at, (lead, body) in enumerate(cases, 1):
        text = _read(say, body) if is_open and at == len(cases) else _closed(say, body)
        said.append(say("at", at=lead, do=text) if lead else text)
    return say.joined("pause", said)


def _closed(say: Say, body: Body) -> str:
    """So that an "otherwise" after it cannot be taken to belong to a condition inside it."""
    if not _has_branch(body):
        return _read(say, body)
    if len(body) == 1 and isinstance(body[0], Branch):
        inner = _merged(say, body[0])
        if not inner.others and not _has_branch(inner.body):
            return say("only_if", do=_read(say, inner.body), it=inner.text)
    return say("bracketed", text=_read(say, body))


def _merged(say: Say, branch: Branch) -> Branch:
    """Conditions in a row are one, where all have the same "otherwise" or none."""
    match branch:
        case Branch(body=[Branch() as inner]) if inner.others == branch.others:
            both = say("and", a=_operand(say, branch), b=_operand(say, inner))
            return _merged(say, Branch(both, inner.body, inner.others))
    return branch


def _operand(say: Say, branch: Branch) -> str:
    return say("bracketed", text=branch.text) if branch.is_either else branch.text


def _sorted(body: Body) -> tuple[list[str], list[Part]]:
    return [each for each in body if isinstance(each, str)], [
        each for each in body if not isinstance(each, str)
    ]


def _is_simple(body: Body) -> bool:
    """Only actions, now or all at one later time."""
    match body:
        case [Lead(kind="at", body=later)]:
            body = later
    return all(isinstance(each, str) for each in body)


def _has_branch(body: Body) -> bool:
    return any(not isinstance(each, Lead) or _has_branch(each.body) for each in _sorted(body)[1])

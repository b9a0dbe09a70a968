"""Replaces part of a node's text, for an author who has seen only its masked copy."""

from collections.abc import Iterator

from flowhand.errors import Failure
from flowhand.flows.changes import ReplaceText
from flowhand.flows.export import Node
from flowhand.flows.findings import mention, quote
from flowhand.redaction import Redactor
from flowhand.redaction.spans import PLACEHOLDER, Rewritten, Span, shared_start

# Of a function, of a template, and of a dashboard's template.
_CODE = ("func", "template", "format")


def replaced(node: Node, change: ReplaceText, redactor: Redactor) -> tuple[str, str, str]:
    """The property's name, its new text as the author sees it, and that with real secrets where they were.

    `old` is looked for in the masked text alone, so that no answer confirms a guess at a secret.
    """
    masked = redactor.json(node)
    name = change.property.strip() or next((name for name in _CODE if name in node), _CODE[0])
    about = {"node": mention(masked), "property": quote(name)}
    if not isinstance(real := node.get(name), str):
        raise Failure("invalid_request", "flows.replace.no_text", **about)
    shown, old, new = masked[name], change.old, change.new
    if old not in shown or "\n" not in old:
        old, new = _with_line_ends_of(shown, old), _with_line_ends_of(shown, new)
    if (start := shown.find(old)) < 0:
        raise Failure("not_found", "flows.replace.not_found", **about)
    if shown.find(old, start + 1) >= 0:
        raise Failure("invalid_request", "flows.replace.ambiguous", **about)
    edited = shown[:start] + new + shown[start + len(old) :]
    if shown == real and PLACEHOLDER not in new:
        text: str | None = edited
    else:
        text = _around_secrets(real, shown, edited, redactor.secrets_in(real, shown))
    if text is None:
        raise Failure("invalid_request", "flows.replace.secret", **about)
    return name, edited, text


def _with_line_ends_of(text: str, part: str) -> str:
    part = part.replace("\r\n", "\n")
    return part.replace("\n", "\r\n") if text.count("\r\n") * 2 > text.count("\n") else part


def _around_secrets(real: str, shown: str, edited: str, secrets: list[Span]) -> str | None:
    """None unless the edit leaves every secret whole."""
    masking = Rewritten(real, secrets)
    if masking.text != shown or shown.count(PLACEHOLDER) != edited.count(PLACEHOLDER):
        return None
    edits, shift = list(_differences(shown, edited)), 0
    for start, end, mask in secrets:  # A number's mask has quotes, which are not in the real text.
        if any(edit.start < start + shift + len(mask) and start + shift < edit.end for edit in edits):
            return None
        shift += len(mask) - (end - start)
    return Rewritten(real, map(masking.source_of, edits)).text


def _differences(shown: str, edited: str) -> Iterator[Span]:
    """What has changed before, between and after the placeholders."""
    at = 0
    for was, now in zip(shown.split(PLACEHOLDER), edited.split(PLACEHOLDER), strict=True):
        if was != now:
            head = shared_start(was, now)
            tail = shared_start(was[head:][::-1], now[head:][::-1])
            yield Span(at + head, at + len(was) - tail, now[head : len(now) - tail])
        at += len(was) + len(PLACEHOLDER)

"""Reads "tell me", "my phone", "Telegram" and the like as a way to notify."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import replace

from flowhand.flows.connectors.address import written
from flowhand.flows.connectors.hooks import KINDS, hooks_in
from flowhand.flows.connectors.notify_ways import BARE, CHAT, IN_SIDEBAR, MAILBOX, SCHEME, USUAL
from flowhand.flows.words.phrasing import Say, plain
from flowhand.guided.marks import MESSAGES, Mark, Marked
from flowhand.guided.quantities import Quantities
from flowhand.guided.questions import Question
from flowhand.guided.systems.said import Said
from flowhand.guided.words import QUOTES
from flowhand.redaction import Redactor

_ACTION = re.compile(r"notify\.(\w+)", re.ASCII)
_UNSPACED = re.compile(r"[\u3040-\ud7af]+")
_SERVICES = (*KINDS, "pushover")
_PUSHING = ("ntfy", "gotify")


def read_notification(said: Said) -> str | None:
    if said.part != "target":
        return None
    if not said.text or said.text == BARE:
        return _chosen(said, USUAL, said.ways.set_up)
    if action := _ACTION.fullmatch(said.text):
        return written(SCHEME, "ha", action[1])
    if "/" in said.text or said.is_device:
        return None
    if MAILBOX.search(said.text):
        return _with_recipient(said, "email")
    for hook in hooks_in(said.deployed):
        is_named = hook.label.casefold() in map(str.casefold, (said.text, *said.about))
        if is_named and (hook.notifies or "webhook" in _meanings(said, said.text)):
            return written(SCHEME, "webhook", hook.label)
    return None if re.search(r"\w[.=]\w", said.text) else _of_words(said)


def with_ways_as_targets(amendment: Marked, quantities: Quantities) -> Marked:
    """In "use Telegram instead", said of a flow that notifies, the word is no new text unless quoted."""

    def is_way(mark: Mark) -> bool:
        is_quoted = any(sign in QUOTES.replace(" ", "") for sign in amendment.text[: mark.start + 1][-2:])
        words = [quantities.meanings(word, "notify") for word in mark.text.split()]
        is_known = all(words) and any({*each} - {"filler"} for each in words)
        return not is_quoted and not mark.links and bool(is_known or MAILBOX.fullmatch(mark.text))

    marks = (
        replace(mark, part="target", detail="") if mark.part in ("new", *MESSAGES) and is_way(mark) else mark
        for mark in amendment.marks
    )
    return replace(amendment, marks=tuple(marks))


def _of_words(said: Said) -> str | None:
    words = _meanings(said, said.text)
    # "The mail room lamp" has words that no way has. A phone may have an owner.
    others = [
        word
        for word in re.findall(r"[^\W\d_]{3,}", said.text.casefold())
        if not _meanings(said, word) and "ha" not in words
    ]
    if "phone" in words and "telegram" not in words:
        owner = [*others, *_unspaced_rest(said)]
        # "The portable heater" is nobody's phone.
        return None if len(others) > 1 or (owner and said.is_entity) else _phone(said, owner)
    if others:
        return None
    if kind := next((each for each in ("telegram", "email") if each in words), None):
        return _chosen(said, f"{USUAL} {kind}", said.ways.of_kind(kind) or [written(SCHEME, kind)], kind)
    if service := next((each for each in (*_SERVICES, "webhook") if each in words), None):
        hooks = [each for each in hooks_in(said.deployed) if each.notifies]
        own = [
            each for each in hooks if service in ("webhook", each.kind) or service in each.label.casefold()
        ]
        ways = [written(SCHEME, "webhook", each.label) for each in own]
        if not ways and service == "webhook":
            return None  # The user is asked for its URL.
        return _chosen(said, f"{USUAL} {service}", ways or [written(SCHEME, "webhook", service)])
    if "ha" in words and "push" not in words:
        return written(SCHEME, "ha", IN_SIDEBAR)
    if "push" in words:
        return _phone(said, [])
    return _chosen(said, USUAL, said.ways.set_up) if "notification" in words else None


def _unspaced_rest(said: Said) -> list[str]:
    """The Chinese, Japanese or Korean letters that belong to no word of the list."""
    forms = sorted(_UNSPACED.findall(said.locale.text("guided.words.notify")), key=len, reverse=True)
    return _UNSPACED.findall(re.sub("|".join(forms), "", said.text))


def _phone(said: Said, owner: Sequence[str]) -> str | None:
    """Home Assistant's app, or else whatever rings a phone. Another's phone is never taken for the user's."""
    apps = [way for way in said.ways.of_kind("ha") if not way.endswith(IN_SIDEBAR)]
    hooks = (each for each in hooks_in(said.deployed) if each.kind in _PUSHING)
    pushes = [*(written(SCHEME, "webhook", each.label) for each in hooks), *said.ways.of_kind("telegram")]
    ways = apps or pushes or said.ways.set_up
    if not owner:
        return _chosen(said, f"{USUAL} phone", ways)
    if len(own := [way for way in apps if any(f"_{word}" in way for word in owner)]) == 1:
        return own[0]
    return _asked(said, f"{USUAL} {said.text}", own or ways) if ways else None


def _chosen(said: Said, key: str, ways: Sequence[str], kind: str = "") -> str | None:
    """The recipient that the request names, the remembered one, the only one, or the user's answer."""
    if kind and _recipients(kind, " ".join([said.text, *said.about])):
        return _with_recipient(said, kind)
    usual = said.ways.chosen.get(USUAL, "")
    is_among = any(f"{usual}/".startswith(f"{way}/") for way in ways)
    known = said.ways.chosen.get(key) or (usual if is_among else "")
    if not (known or ways):
        return None
    way = known or (ways[0] if len(ways) == 1 else _asked(said, key, ways))
    if way.removeprefix(BARE) in ("telegram", "email"):
        way = _with_recipient(said, way.removeprefix(BARE))
    if way != known and [way] != list(ways):
        said.ways.answered[key] = way
    return way


def _asked(said: Said, name: str, ways: Sequence[str]) -> str:
    """The reply is a number, or the words for one of the ways."""
    say = Say(said.locale, Redactor())
    lines = [plain(say.exact(way)) for way in ways]

    def read(reply: str) -> str | None:
        number, words = said.quantities.number(reply), _meanings(said, reply)
        if number and number in range(1, len(ways) + 1):
            return ways[int(number) - 1]
        kinds = ["mobile_app" if each == "phone" else each for each in words]
        for parts in ([reply.casefold()], kinds):
            found = [way for way in ways if any(f"/{each}" in way.casefold() for each in parts)]
            if len(found) == 1:
                return found[0]
        return None

    options = "\n".join(f"{at}. {line}" for at, line in enumerate(lines, 1))
    return said.answers.to(Question(f"{name} way", "guided.ask.notify", options=options), read)


def _with_recipient(said: Said, kind: str) -> str:
    question = Question(f"{USUAL} {kind} recipient", f"guided.ask.notify.{kind}")
    to = _recipients(kind, " ".join([said.text, *said.about]))
    return written(SCHEME, kind, to or said.answers.to(question, lambda reply: _recipients(kind, reply)))


def _recipients(kind: str, words: str) -> str | None:
    words = unicodedata.normalize("NFKC", words)
    return ",".join(MAILBOX.findall(words) if kind == "email" else CHAT.findall(words)[:1]) or None


def _meanings(said: Said, words: str) -> list[str]:
    return said.quantities.meanings(words, "notify")

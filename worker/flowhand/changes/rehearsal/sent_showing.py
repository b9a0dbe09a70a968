"""How a rehearsal names nodes and what they sent."""

from collections.abc import Mapping
from typing import Any

from flowhand.changes.rehearsal.rehearsed_tab import RehearsedTab
from flowhand.changes.rehearsal.run_result import Sent
from flowhand.flows.connectors.address import is_address
from flowhand.flows.findings import mention
from flowhand.flows.key_settings import clip, clipped, compact_json
from flowhand.flows.visible import visible
from flowhand.flows.words.phrasing import Say, plain
from flowhand.locales.locale import Locale
from flowhand.redaction import Redactor

_VALUE_CHARS = 100
_FIELD_CHARS = 400


class SentShowing:
    """Values are masked before they are cut short."""

    def __init__(self, tab: RehearsedTab, redactor: Redactor, locale: Locale) -> None:
        self._tab, self._redactor, self._locale = tab, redactor, locale

    def _sent(self, sent: Sent) -> dict[str, Any]:
        node = self._tab.nodes.get(sent.node_id, {})
        shown = sent.model_dump(by_alias=True, exclude_unset=True, exclude={"beat"})
        if to := shown.pop("to"):
            shown["url" if node.get("type") == "http request" else "topic"] = to
        return self._safe(shown | {"type": node.get("type"), "afterSeconds": round(sent.after_seconds, 3)})

    def _sent_words(self, sent: dict[str, Any]) -> str:
        place = self._place(sent.get("topic") or sent.get("url") or self._name(sent["nodeId"]))
        if sent.get("statusCode", 200) != 200:
            place += f" [{sent['statusCode']}]"
        kind = "request" if "payload" not in sent else "retained" if sent.get("retain") else "message"
        words = self._say(f"output.{kind}", place=place, payload=short_value(sent.get("payload")))
        seconds = sent["afterSeconds"]
        return self._say("output.later", output=words, time=duration(seconds)) if seconds else words

    def _place(self, place: str) -> str:
        """A connector's address is called as in the plain words."""
        return one_line(plain(Say(self._locale, self._redactor).exact(place)) if is_address(place) else place)

    def _name(self, key: str, given_ids: Mapping[str, str] | None = None) -> str:
        return mention(self._tab.nodes.get(key, {}) | {"id": (given_ids or {}).get(key, key)})

    def _safe(self, values: dict[str, Any]) -> dict[str, Any]:
        return dict(clipped(self._redactor.json(values), _FIELD_CHARS))

    def _say(self, key: str, **values: object) -> str:
        return self._locale.text(f"rehearsal.{key}", **values)


def one_line(text: str) -> str:
    return visible(clip(text, _FIELD_CHARS))


def short_value(value: object) -> str:
    return one_line(clip(compact_json(value), _VALUE_CHARS))


def duration(seconds: float) -> str:
    """In symbols, which need no translation."""
    size, unit = (3600, "h") if seconds >= 3600 else (60, "min") if seconds >= 60 else (1, "s")
    return f"{round(seconds / size, 2):g} {unit}"

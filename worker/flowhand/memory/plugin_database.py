"""Reads the SQLite memory of the plugin node-red-make-iot-smart, in both of its layouts."""

import hashlib
import sqlite3
from collections import Counter, defaultdict
from contextlib import closing, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from flowhand.errors import Failure, SetupError
from flowhand.flows.export import read_export
from flowhand.memory.archive import UserMemory
from flowhand.memory.history import MAX_MESSAGES, Message, timestamp
from flowhand.memory.notes import Note, NoteCategory, fold_key
from flowhand.memory.times import read_time
from flowhand.protocol.ids import DEFAULT_ID, fits_topic_level, is_id
from flowhand.userjson import json_or_none

Row = dict[str, Any]

# Each table, with the columns that it cannot be read without.
_TABLES = {
    "short_term_memory": {"session_id", "message_type", "content"},
    "conversations": {"session_id", "role", "content"},
    "long_term_memory": {"key", "value"},
    "user_preferences": {"key", "value"},
    "flow_templates": {"name", "flow_json"},
}
_ROLES: dict[str, Literal["user", "assistant"]] = {
    "human": "user",
    "user": "user",
    "ai": "assistant",
    "assistant": "assistant",
}


@dataclass
class PluginMemory:
    history: dict[str, list[Message]] = field(default_factory=lambda: defaultdict(list))
    # By category and folded key, each with the plugin's own category.
    notes: dict[tuple[NoteCategory, str], tuple[str, Note]] = field(default_factory=dict)
    # How many rows were left out, by the reason.
    skipped: Counter[str] = field(default_factory=Counter)
    # Session ids that Flowhand cannot use, with what they became.
    renamed: dict[str, str] = field(default_factory=dict)

    @property
    def memory(self) -> UserMemory:
        notes: dict[str, list[Note]] = defaultdict(list)
        for (category, _), (_, note) in self.notes.items():
            notes[category].append(note)
        return UserMemory(history=self.history, **notes)

    def add_message(self, row: Row) -> None:
        role = _ROLES.get(_text(row.get("role") or row.get("message_type")).strip().lower())
        if not role or not (content := _text(row["content"])).strip():
            self.skipped["messages that are empty, or neither the user's nor the assistant's"] += 1
            return
        earlier = self.history[self._session(_text(row["session_id"]))]
        details = parsed if isinstance(parsed := _json(row.get("metadata")), dict) else {}
        earlier.append(
            Message(
                role=role,
                content=content,
                timestamp=_when(row) or (earlier[-1].timestamp if earlier else timestamp(0)),
                scenario=_text(row.get("scenario") or details.get("scenario")) or None,
                language=_text(details.get("language")) or None,
                flow_id=_text(_id(details.get("selectedFlow") or details.get("flowId"))) or None,
                node_ids=_names(details.get("selectedNodes")),
                tools=_names(details.get("toolsUsed") or details.get("tools")),
            )
        )

    def add_long_term(self, row: Row) -> None:
        kind = _text(row.get("category")).lower()
        if "template" in kind and (flow := _flow(row["value"])):
            self._add("flow_templates", row, Note(key=_text(row["key"]), value="", timestamp="", flow=flow))
        else:
            self.add_pair("preferences" if "preference" in kind else "facts", row)

    def add_pair(self, category: NoteCategory, row: Row) -> None:
        # The plugin stores some values as JSON text.
        value = parsed if isinstance(parsed := _json(row["value"]), str) else row["value"]
        self._add(category, row, Note(key=_text(row["key"]), value=_text(value), timestamp=""))

    def add_template(self, row: Row) -> None:
        if not (flow := _flow(row["flow_json"])):
            self.skipped["templates whose JSON is no flow"] += 1
            return
        listed = (
            tags if isinstance(tags := _json(row.get("tags")), list) else _text(row.get("tags")).split(",")
        )
        names = tuple(tag.strip() for tag in _names([*listed, row.get("scenario")]) if tag.strip())
        note = Note(
            key=_text(row["name"]), value=_text(row.get("description")), timestamp="", tags=names, flow=flow
        )
        # Templates may share a name, so each row is a kind of its own.
        self._add("flow_templates", row | {"category": row.get("id")}, note)

    def _add(self, category: NoteCategory, row: Row, note: Note) -> None:
        """A repeated key is an update within one of the plugin's categories, and else another note."""
        kind = _text(row.get("category"))
        key = note.key.strip() if fold_key(note.key) else f"unnamed {_text(row.get('id'))}"
        if (taken := self.notes.get((category, fold_key(key)))) and taken[0] != kind:
            key = f"{key} ({kind or 'general'})"
            taken = self.notes.get((category, fold_key(key)))
        when = _when(row) or timestamp(0)
        if not taken or when >= taken[1].timestamp:
            self.notes[category, fold_key(key)] = (
                kind,
                note.model_copy(update={"key": key, "timestamp": when}),
            )

    def _session(self, given: str) -> str:
        if not given or is_id(given):
            return given or DEFAULT_ID
        if given not in self.renamed:
            readable = "".join(each if fits_topic_level(each) else "_" for each in given[:100])
            self.renamed[given] = f"{readable}-{hashlib.sha256(given.encode()).hexdigest()[:8]}"
        return self.renamed[given]


def read_plugin_database(path: Path) -> PluginMemory:
    tables, read = _read_tables(path), PluginMemory()
    for row in (*tables.get("short_term_memory", ()), *tables.get("conversations", ())):
        read.add_message(row)
    for messages in read.history.values():
        messages.sort(key=lambda message: message.timestamp)
        if (excess := len(messages) - MAX_MESSAGES) > 0:
            read.skipped[f"messages before a conversation's newest {MAX_MESSAGES:,}"] += excess
    for row in tables.get("user_preferences", ()):
        read.add_pair("preferences", row)
    for row in tables.get("flow_templates", ()):
        read.add_template(row)
    for row in tables.get("long_term_memory", ()):
        read.add_long_term(row)
    return read


def _read_tables(path: Path) -> dict[str, list[Row]]:
    if not path.is_file():
        raise SetupError(f"{path} is not a file. Name the plugin's SQLite database.")
    tables = {}
    try:
        with closing(sqlite3.connect(f"{path.resolve().as_uri()}?mode=ro", uri=True)) as database:
            database.text_factory = _text
            present = database.execute(
                "SELECT lower(name) FROM sqlite_master WHERE type = 'table'"
            ).fetchall()
            for table in _TABLES.keys() & {name for (name,) in present}:
                rows = database.execute(f"SELECT * FROM {table}")
                columns = [column[0].lower() for column in rows.description]
                if missing := _TABLES[table].difference(columns):
                    raise SetupError(f"{path}: the table {table} lacks the column {min(missing)}.")
                tables[table] = [dict(zip(columns, row, strict=True)) for row in rows]
    except sqlite3.Error as error:
        raise SetupError(
            f"{path} cannot be read as SQLite ({error}). For a JSON export, use `flowhand memory restore`."
        ) from None
    if not tables:
        raise SetupError(f"{path} has none of the plugin's tables ({', '.join(_TABLES)}).")
    return tables


def _text(value: object) -> str:
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    # JSON may hold half of a surrogate pair, which Redis cannot be sent.
    return "" if value is None else str(value).encode(errors="replace").decode()


def _json(value: object) -> Any:
    return json_or_none(_text(value))


def _id(item: object) -> object:
    return item.get("id") or item.get("name") if isinstance(item, dict) else item


def _names(items: object) -> tuple[str, ...]:
    return tuple(name for item in items if (name := _text(_id(item)))) if isinstance(items, list) else ()


def _flow(value: object) -> list[Row]:
    with suppress(Failure):
        return read_export(_text(value))
    return []


def _when(row: Row) -> str | None:
    """SQLite's own times are UTC with no zone. JavaScript's are ISO text or milliseconds."""
    seconds = read_time(_text(row.get("timestamp") or row.get("updated_at") or row.get("created_at")))
    return None if seconds is None else timestamp(seconds)

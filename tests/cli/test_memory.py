import asyncio
import json
import sqlite3
import sys
from contextlib import closing

import pytest

from flowhand.cli.main import main
from flowhand.llm.embeddings import Embedder
from flowhand.memory.memory import Memory
from flowhand.protocol.ids import Conversation
from flowhand.redaction import Redactor
from tests.memory.support import HERE, contents, everything, say
from tests.support.servers import free_port

DOCUMENTED = """
CREATE TABLE short_term_memory(
 id INTEGER PRIMARY KEY, session_id, message_type, content, metadata, created_at);
INSERT INTO short_term_memory VALUES
 (1, 'here', 'human', 'yes', '{"scenario": "learning", "selectedFlow": {"id": "t1"}}', '2020-05-01 10:00:00'),
 (2, 'here', 'ai', 'Sure?', 'not JSON', '2020-05-01 10:00:00'),
 (3, 'here', 'human', 'yes', NULL, '2020-05-01 10:00:00'),
 (4, 'here', 'system', 'You are an assistant', NULL, '2020-05-01 10:00:01');
CREATE TABLE long_term_memory(id INTEGER PRIMARY KEY, key, value, category, metadata, created_at, updated_at);
INSERT INTO long_term_memory VALUES
 (1, 'theme', '"dark"', 'user_preferences', NULL, '2020-05-01 10:00:00', NULL),
 (2, 'boiler', 'in the cellar', 'places', NULL, '2020-05-01 10:00:00', NULL),
 (3, 'boiler', 'Viessmann', 'makers', NULL, NULL, NULL);
"""
IN_THE_WILD = """
CREATE TABLE conversations(id INTEGER PRIMARY KEY, session_id, role, content, scenario, metadata, timestamp);
INSERT INTO conversations VALUES
 (1, 'a/b', 'user', 'use mqtt://ann:hunter2-zebra@broker.example', 'general', NULL, 1588327200000),
 (2, 'a#b', 'Assistant', '温度', NULL, NULL, '2020-05-01T12:00:00+02:00');
CREATE TABLE user_preferences(id INTEGER PRIMARY KEY, key, value, category, updated_at);
INSERT INTO user_preferences VALUES (1, 'qos', 1, 'general', '2020-05-01 10:00:00');
CREATE TABLE flow_templates(
 id INTEGER PRIMARY KEY, name, description, flow_json, scenario, tags, usage_count, created_at, updated_at);
INSERT INTO flow_templates VALUES
 (1, 'Blink', 'Blinks', '[{"id": "a", "type": "inject", "z": null}]', 'learning', '["led"]', 0, NULL, NULL),
 (2, 'Blink', NULL, '{"nodes": [{"id": "a", "type": "debug"}]}', NULL, 'led, lamp', 0, NULL, NULL),
 (3, 'Broken', NULL, '{', NULL, NULL, 0, NULL, NULL);
"""


@pytest.fixture
def flowhand(settings, monkeypatch, capsys):
    monkeypatch.setenv("FLOWHAND_REDIS_URL", settings.redis_url)
    monkeypatch.setenv("FLOWHAND_KEY_PREFIX", settings.key_prefix)

    def run():
        with pytest.raises(SystemExit) as ended:
            main()
        return ended.value.code or capsys.readouterr().out

    async def command(*arguments):
        """What it printed, or its complaint."""
        monkeypatch.setattr(sys, "argv", ["flowhand", "memory", *map(str, arguments)])
        return await asyncio.to_thread(run)

    return command


@pytest.fixture
async def memory(store, settings):
    async with Memory(store, Embedder(settings), Redactor(), 30) as opened:
        yield opened


@pytest.fixture
def database(tmp_path):
    def make(script):
        path = tmp_path / "my memory #1?.db"
        with closing(sqlite3.connect(path)) as connection:
            connection.executescript(script)
        return path

    return make


async def test_the_documented_layout_keeps_its_times_and_expires_from_now(flowhand, database, memory, store):
    await memory.search(HERE, "boiler", 5)
    said = await flowhand("import", database(DOCUMENTED), "--user", "ann")
    assert "3 messages, 1 preference, 2 facts, 0 templates" in said
    assert "neither the user's nor the assistant's: 1" in said
    history = await memory.history.recent(HERE, 10)
    assert [(each.role, each.content) for each in history] == [
        ("user", "yes"),
        ("assistant", "Sure?"),
        ("user", "yes"),
    ]
    assert (history[0].timestamp, history[0].scenario, history[0].flow_id) == (
        "2020-05-01T10:00:00.000Z",
        "learning",
        "t1",
    )
    assert await store.redis.ttl(store.keys.history(HERE)) > 29 * 86_400
    assert contents(await memory.notes(HERE, "preferences")) == ["theme: dark"]
    assert set(contents(await memory.search(HERE, "boiler", 5))) == {
        "boiler: in the cellar",
        "boiler (makers): Viessmann",
    }


async def test_the_other_layout_is_masked_and_its_odd_sessions_are_kept(
    flowhand, database, memory, store, monkeypatch
):
    monkeypatch.setenv("MEMORY_DB_PATH", str(database(IN_THE_WILD)))
    said = await flowhand("import")
    assert "for owner: 2 messages, 1 preference, 0 facts, 2 templates" in said
    assert "templates whose JSON is no flow: 1" in said
    sessions = await memory.history.titled("owner", 10)
    assert len(sessions) == 2
    for each in sessions:
        assert each.session_id in said
        (message,) = await memory.history.recent(Conversation("owner", each.session_id), 10)
        assert message.timestamp == "2020-05-01T10:00:00.000Z"
    assert "hunter2" not in str(await everything(store))
    found = await memory.templates(Conversation("owner"), "led", 5)
    assert {each.name: each.tags for each in found} == {
        "Blink": ("led", "learning"),
        "Blink (2)": ("led", "lamp"),
    }


async def test_importing_again_changes_nothing_and_never_the_file(flowhand, database, memory, store):
    path = database(DOCUMENTED + IN_THE_WILD)
    original = path.read_bytes()
    await say(store, memory, HERE, "said before the import")
    assert "5 messages, 2 preferences, 2 facts, 2 templates" in await flowhand(
        "import", path, "--user", "ann"
    )
    await memory.remember(HERE, "preferences", "theme", "light")
    before = await everything(store)
    assert "0 messages, 0 preferences, 0 facts, 0 templates" in await flowhand(
        "import", path, "--user", "ann"
    )
    assert await everything(store) == before
    assert contents(await memory.history.recent(HERE, 10)) == [
        "yes",
        "Sure?",
        "yes",
        "said before the import",
    ]
    assert path.read_bytes() == original


async def test_a_long_conversation_is_cut_to_its_newest_once(flowhand, database, memory):
    rows = ",".join(f"('here', 'user', 'm{number}')" for number in range(1005))
    path = database(
        f"CREATE TABLE conversations(session_id, role, content); INSERT INTO conversations VALUES {rows}"
    )
    assert "newest 1,000: 5" in await flowhand("import", path, "--user", "ann")
    assert ": 0 messages" in await flowhand("import", path, "--user", "ann")
    assert contents(await memory.history.recent(HERE, 1000)) == [f"m{number}" for number in range(5, 1005)]


async def test_an_export_restores_whole_into_another_pool(
    flowhand, database, memory, tmp_path, monkeypatch, settings
):
    await flowhand("import", database(DOCUMENTED + IN_THE_WILD), "--user", "ann")
    await memory.remember(
        Conversation("[b*]: x", "s"), "facts", "wifi password", "zebra-42", conversation_only=True
    )
    backup = tmp_path / "backup.json"
    assert "2 users" in await flowhand("export", backup, "--data-dir", tmp_path)
    assert backup.stat().st_mode & 0o777 == 0o600
    stats = await flowhand("stats")
    assert "ann: 3 conversations, 5 messages, 2 preferences, 2 facts, 2 templates" in stats

    monkeypatch.setenv("FLOWHAND_KEY_PREFIX", f"{settings.key_prefix}[2]*")
    await flowhand("restore", backup, "--user", "ann")
    assert list(json.loads(await flowhand("export"))["users"]) == ["ann"]
    assert "ann: 0 messages, 0 preferences" in await flowhand("restore", backup)
    assert await flowhand("export") == backup.read_text("utf-8")
    assert await flowhand("stats") == stats
    assert list(json.loads(await flowhand("export", "--user", "ann"))["users"]) == ["ann"]


@pytest.mark.parametrize(
    ("content", "complaint"),
    [
        ('{"format": "flowhand-memory", "version": 2, "users": []}', "version 2, and this Flowhand knows 1"),
        ('{"format": "flowhand-memory", "version": 1, "users": {"a/b": {}}}', "an id has"),
        ('{"format": "flowhand-memory", "version": 1, "users": {"a": {"fact": []}}}', "users.a.fact"),
        ('{"format": "flowhand-memory",\n"vers', "line 2: not valid JSON"),
    ],
)
async def test_a_bad_export_is_refused(flowhand, tmp_path, store, content, complaint):
    (tmp_path / "bad.json").write_text(content)
    assert complaint in await flowhand("restore", "bad.json")
    assert list(await everything(store)) == [store.keys.format]


async def test_each_mistake_is_named(flowhand, database, tmp_path, monkeypatch):
    (tmp_path / "text.db").write_text("this is not a database at all")
    assert "MEMORY_DB_PATH" in await flowhand("import")
    assert "is not a file" in await flowhand("import", "absent.db")
    assert "cannot be read as SQLite" in await flowhand("import", "text.db")
    assert "none of the plugin's tables" in await flowhand("import", database("CREATE TABLE other(a)"))
    assert "lacks the column value" in await flowhand(
        "import", database("CREATE TABLE user_preferences(key)")
    )
    assert "--user takes 1 to 128 characters" in await flowhand("stats", "--user", "a/b")
    assert "Nothing is remembered for nobody" in await flowhand("export", "--user", "nobody")
    assert "cannot be written" in await flowhand("export", "absent/backup.json")
    monkeypatch.setenv("FLOWHAND_REDIS_URL", f"redis://127.0.0.1:{free_port()}")
    assert "FLOWHAND_REDIS_URL" in await flowhand("stats")


def backup(tmp_path, **memory):
    document = {"format": "flowhand-memory", "version": 1, "users": {"ann": memory}}
    (tmp_path / "backup.json").write_text(json.dumps(document, indent=1))
    return tmp_path / "backup.json"


@pytest.mark.parametrize(
    ("when", "replaces"),
    [
        ("2026-03-01T20:00:00+09:00", False),
        ("2026-03-01T08:00:00-05:00", True),
        ("2026-03-01T12:00:00Z", False),
        ("2026-03-01T12:00:00.501Z", True),
        ("2026-03-01 12:01:00", True),
        (" 2026-03-01t11:59z", False),
        ("2026-03-01 20:00:00 GMT+0900", False),
        ("2026-03-01 12:01 UTC", True),
        ("1772366460000", True),
    ],
)
async def test_a_note_replaces_only_one_from_an_earlier_moment(flowhand, tmp_path, when, replaces):
    for value, time in (("stored", "2026-03-01T12:00:00.500Z"), ("restored", when)):
        await flowhand(
            "restore", backup(tmp_path, facts=[{"key": "boiler", "value": value, "timestamp": time}])
        )
    (note,) = json.loads(await flowhand("export"))["users"]["ann"]["facts"]
    assert note["value"] == ("restored" if replaces else "stored")


async def test_messages_and_notes_are_ordered_by_moment_whatever_their_zone(flowhand, tmp_path, memory):
    times = {"noon": "2026-03-01T12:00:00Z", "before": "2026-03-01T20:00:00+09:00"}
    for text, time in (*times.items(), ("noon", "2026-03-01T13:00:00.000+01:00")):
        history = {"here": [{"role": "user", "content": text, "timestamp": time}]}
        notes = [{"key": text, "value": "x", "timestamp": time}]
        await flowhand("restore", backup(tmp_path, history=history, preferences=notes))
    assert contents(await memory.history.recent(HERE, 10)) == ["before", "noon"]
    assert [note.key for note in await memory.notes(HERE, "preferences")] == ["noon", "before"]


async def test_a_time_that_cannot_be_read_is_refused_in_a_file_and_oldest_in_redis(flowhand, tmp_path, store):
    note = {"key": "boiler", "value": "old", "timestamp": "yesterday"}
    complaint = await flowhand("restore", backup(tmp_path, facts=[note]))
    assert "line 7" in complaint and "'yesterday' is no time" in complaint
    await store.redis.hset(store.keys.notes("ann", "facts"), "/boiler", json.dumps(note))
    assert json.loads(await flowhand("export"))["users"]["ann"]["facts"] == [note]
    assert "1 fact" in await flowhand("restore", backup(tmp_path, facts=[note | {"timestamp": "2020-01-01"}]))

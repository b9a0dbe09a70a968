"""Today's code opens, and carries on from, everything that an earlier release stored."""

import asyncio
import contextlib
import json
from fnmatch import fnmatchcase
from types import SimpleNamespace

import numpy as np
import pytest
import pytest_asyncio

from flowhand.devices.records import Records
from flowhand.llm.embeddings import Embedder
from flowhand.memory.memory import Memory
from flowhand.protocol.ids import Conversation
from flowhand.redaction import Redactor
from flowhand.store.client import FORMAT_VERSION, Store
from tests.changes.site import Admin
from tests.changes.test_outside_tools import VALVE
from tests.devices.home import home
from tests.store import snapshot
from tests.store.sample import FOLDER, TYPED, WORKER, chat
from tests.support.gateway import Gateway
from tests.support.model import ScriptedModel, last_message, says
from tests.support.servers import NodeRed, Redis
from tests.support.stack import flowhand
from tests.support.worker import Pool, User, environment, own_settings

pytestmark = pytest.mark.asyncio(loop_scope="module")


def answer(request):
    return says('{"tooHot": false}' if "response_format" in request else f"Heard: {last_message(request)}")


@pytest_asyncio.fixture(scope="module", loop_scope="module", params=range(1, FORMAT_VERSION + 1))
async def old(request, broker, tmp_path_factory):
    """A Redis and a Node-RED as the sample has them, and a worker that has just found them."""
    folder = tmp_path_factory.mktemp("sample")
    (folder / "valve.py").write_text(VALVE)
    path = FOLDER / f"format-{request.param}.jsonl"
    with (
        Redis(folder / "redis") as redis,
        NodeRed(folder / "node-red", flows=snapshot.read(path)[0]["flows"]) as node_red,
    ):
        settings = own_settings(broker, redis).model_copy(update={"key_prefix": "flowhand"})
        async with ScriptedModel() as model, User(settings) as user, Store(settings) as store:
            heading, commands = snapshot.read(path)
            for command in commands:
                await store.redis.execute_command(*command)
            keys = {key.decode() for key in await store.redis.keys()}
            # Read now, since the worker drops a retained value that this broker does not have.
            [limit] = await Records(store).of(["home/tank/limit"], history=False)
            model.respond = answer
            with contextlib.closing(Pool(settings, model, user, folder)) as pool:
                quick = {"deploy_watch_seconds": 0.4, "lease_seconds": 2, "mcp_allow": "valve.*"}
                worker = await pool.start(**WORKER, **quick, nodered_url=node_red.url)
                yield SimpleNamespace(
                    **{name: {"proposalId": id_} for name, id_ in heading["proposals"].items()},
                    ann=chat(user, "ann/home"),
                    admin=Admin(node_red),
                    kinds=heading["kinds"],
                    keys=keys,
                    limit=limit,
                    folder=folder,
                    settings=settings,
                    model=model,
                    user=user,
                    store=store,
                )
                assert "Traceback" not in worker.log


async def test_the_sample_has_every_kind_of_key_of_its_release_and_each_still_has_a_name(old):
    assert len(old.kinds) > 50
    assert [kind for kind in old.kinds if not any(fnmatchcase(key, kind) for key in old.keys)] == []
    today = snapshot.key_patterns(old.store.keys)
    assert [key for key in old.keys if not any(fnmatchcase(key, kind) for kind in today)] == []


async def test_turns_that_were_running_or_waiting_are_answered_in_order(old):
    await old.user.done("waiting", "ann/queue")
    answers = [(d["requestId"], d["attempt"], d["status"]) for d in old.user.on("chat/ann/queue/answer")]
    assert answers == [("running", 2, "ok"), ("waiting", 1, "ok")]
    assert (await old.user.done("retyped", "ann/typed"))["data"] == {"tooHot": False}


async def test_requests_that_nobody_had_taken_in_are_answered(old):
    for name in ("stamped", "listed", "added"):
        assert (await old.user.done(name, f"cy/{name}"))["text"].endswith(f"This was {name}")


async def test_a_tool_in_the_journal_is_not_called_again(old):
    assert (await old.user.done("journalled", "ann/valve"))["attempt"] == 2
    assert "now open" in old.user.events("journalled", "ann/valve", "tool_result")[-1]["result"]
    opened = old.folder / "opened"
    assert not opened.exists() or "once" not in opened.read_text()


async def test_a_repeat_gets_the_stored_outcome(old):
    repeat = await old.ann.ask("Wie warm ist der Kessel?", requestId="finished", selectedFlow={"id": "t2"})
    history = (await old.ann.call("history"))["history"]
    assert [one["content"] for one in history] == ["Wie warm ist der Kessel?", repeat["text"]]
    assert not repeat["text"].startswith("Heard")
    assert (await old.user.ask(**TYPED, to="ann/typed", requestId="typed"))["data"] == {"tooHot": True}


async def test_notes_and_conversations_are_found(old):
    [fact] = (await old.ann.call("search", query="garage", category="facts"))["results"]
    assert fact["key"] == "boiler room"
    assert "Celsius" in str(await old.ann.tool("get_user_preferences"))
    template = (await old.ann.call("templates", query="Tick"))["templates"][0]
    assert (template["name"], template["tags"], len(template["flow"])) == ("Tick", ["demo"], 3)
    assert {"home", "typed", "web"} <= {
        one["sessionId"] for one in (await old.ann.call("sessions"))["sessions"]
    }


@pytest.mark.parametrize("category", ["history", "facts", "preferences", "flow_templates"])
async def test_stored_vectors_find_their_entries(old, category):
    keys, ann = old.store.keys, Conversation("ann", "home")
    key = keys.history_vectors(ann) if category == "history" else keys.note_vectors("ann", category)
    stored = np.frombuffer((await old.store.redis.hvals(key))[0].partition(b"\n")[2], "<f2").astype(
        np.float32
    )

    async def embed(texts):
        """The query means just what the stored vector does, and any other text means nothing."""
        return np.array([stored * (text == "zzz") for text in texts]).reshape(-1, len(stored))

    name = Embedder(old.settings.model_copy(update={"embeddings": "local"})).name
    async with Memory(
        old.store, SimpleNamespace(name=name, ready=True, embed=embed), Redactor(), 30
    ) as memory:
        [hit] = await memory.search(ann, "zzz", 1, category)
    assert hit.score == pytest.approx(0.5, abs=0.01)


async def test_devices_keep_their_values_and_names(old):
    [pump] = (await old.ann.tool("read-topic", topic="home/r2/state"))["topics"]
    assert (pump["value"], pump["history"][0]["value"]) == ("RUN", "HALT")
    assert pump["entities"][0]["name"] == "Garden pump"
    assert old.limit.retained.value == 90


async def test_an_open_command_is_published_once_approved(old):
    await old.ann.sees(old.deploying, "applied")
    async with home(old.settings, ["home/r2/set"]) as devices:
        assert await old.ann.outcome("approve", old.sent) == "conflict"
        assert await old.ann.outcome("approve", old.command) == "applied"
        assert await devices.commands("home/r2/set") == [("home/r2/set", "RUN")]


async def test_an_open_tool_call_runs_once_approved(old):
    assert await old.ann.outcome("approve", old.call) == "applied"
    assert (old.folder / "opened").read_text() == "approved\n"


async def test_the_deploy_under_way_is_finished_and_changes_can_be_undone_and_approved(old):
    await old.ann.sees(old.deploying, "applied")
    assert [await old.ann.status(each) for each in (old.undone, old.rejected)] == ["undone", "rejected"]
    events = [one["event"] for one in (await old.ann.call("audit"))["audit"]]
    assert {"approved", "applied", "undone", "rejected"} <= set(events)
    [shown] = (await old.ann.decide("proposals", old.rehearsed))["proposals"]
    assert shown["rehearsal"]["status"] == "passed"
    assert await old.ann.outcome("undo", old.applied) == "undone"
    assert await old.ann.outcome("approve", old.rehearsed) == "applied"
    assert {node["name"] for node in await old.admin.flows() if node.get("name")} == {"Halfway", "Open"}


async def test_errors_of_nodes_are_still_known(old):
    assert "No water" in json.dumps(await old.ann.tool("diagnose-flow", id="t3"))


@pytest.mark.slow
async def test_a_dead_letter_can_be_replayed(old):
    await asyncio.to_thread(flowhand, "queue", "replay", "--all", **environment(old.settings))
    assert (await old.user.done(to="ann/dead"))["text"].endswith("Given up")


@pytest.mark.slow
async def test_event_streams_are_resumed_over_http(old):
    [(start, _)] = await old.store.redis.xrange(old.store.keys.events(Conversation("ann", "web")), count=1)
    with Gateway(old.folder / "gateway", old.settings) as gateway:
        async with gateway.client("ann") as http:
            stream = await http.open(
                "events/web", f"{start.decode()}/streamed", params={"requestId": "streamed"}
            )
            assert [each["content"] for each in await stream.rest() if each["type"] == "token"] == [
                "One, ",
                "two.",
            ]
            done = (await (await http.open("events/web", params={"requestId": "followed"})).rest())[-1]
            assert (done["status"], done["attempt"]) == ("ok", 2)

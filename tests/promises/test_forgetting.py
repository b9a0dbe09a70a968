"""What a user forgets leaves Redis, its files and the logs. Redis runs as `flowhand up` configures it."""

import asyncio
import contextlib
import json
import signal
import uuid
from types import SimpleNamespace

import pytest
import pytest_asyncio

from flowhand import shipped
from flowhand.changes.ledger import Ledger
from flowhand.changes.proposal import Heading, Progress
from flowhand.local import programs, servers
from flowhand.local.data_folder import DataFolder
from flowhand.protocol.events import Proposal
from flowhand.protocol.ids import Conversation
from flowhand.queue.dead_letters import bury, read_letters
from flowhand.queue.jobs import Job, Line, Route
from flowhand.store.client import Store
from tests.changes.site import eventually
from tests.support.model import says
from tests.support.servers import CACHE, Mosquitto, free_port
from tests.support.ways import Way
from tests.support.worker import Pool, site

pytestmark = pytest.mark.asyncio(loop_scope="module")


@pytest.fixture(scope="module")
def ups_redis(tmp_path_factory):
    data = DataFolder(tmp_path_factory.mktemp("up"))
    data.keep_port("redis", free_port())
    child, port = servers.redis(programs.redis(CACHE), data)
    yield SimpleNamespace(url=f"redis://:{data.password('redis')}@127.0.0.1:{port}", folder=data.path)
    child.stop()


@pytest.fixture(scope="module")
def broker(ups_redis):
    """It saves as the shipped configuration says, into the folder that is searched."""
    lines = (shipped.DEPLOY / "mosquitto/mosquitto.conf").read_text().splitlines()
    saving = "\n".join(line for line in lines if line.startswith("autosave"))
    with Mosquitto(ups_redis.folder / "mosquitto", saving) as server:
        yield server


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def running(broker, ups_redis, tmp_path_factory):
    async with site(broker, ups_redis, tmp_path_factory.mktemp("site")) as started:
        yield started


@pytest_asyncio.fixture(loop_scope="module")
async def here(running, ups_redis):
    user, marker = running.next_test().user, f"quince{uuid.uuid4().hex[:8]}"
    async with Store(running.settings) as store:
        await store.redis.config_set("rdbcompression", "no")  # Or a search could miss what is there.

        async def places():
            """DUMP has the raw bytes, with the entries that a stream has only flagged as deleted."""
            held = {key: key + (await store.redis.dump(key) or b"") for key in await store.redis.keys()}
            for file in ups_redis.folder.rglob("*"):
                with contextlib.suppress(FileNotFoundError, IsADirectoryError):
                    held[file.name] = file.read_bytes()
            held["log"] = running.worker.log.encode()
            return [name for name, content in held.items() if marker.encode() in content]

        async def is_gone():
            return not await places()

        yield SimpleNamespace(
            user=user,
            conversation=Conversation(*user.home.split("/")),
            model=running.model,
            store=store,
            marker=marker,
            places=places,
            gone=lambda: eventually(is_gone, 30),
        )


async def propose(store, conversation, text, state="open", reversible=False):
    ledger, proposal_id = Ledger(store), f"p{uuid.uuid4().hex[:15]}"
    now = await ledger.now_ms()
    facts = {"user": conversation.user, "session": conversation.session, "kind": "flow", "flow_id": None}
    times = {"created_ms": now, "expires_ms": now + 600_000}
    heading = Heading(id=proposal_id, title="A change", reversible=reversible, **facts, **times)
    shown = Proposal(proposal_id=proposal_id, summary=text, reversible=reversible, expires_at="")
    await ledger.add(heading, shown, {"text": text})
    if state != "open":
        await ledger.move(await ledger.get(proposal_id), Progress(state=state), event=state)
    return proposal_id


async def give_up(store, conversation, text):
    job = Job(request_id=1, route=Route(via="mqtt"), body={"message": text})
    await store.apply(bury(store.keys, Line(conversation), job))


async def test_all_leaves_no_trace_of_a_user_and_nothing_of_another_goes(here):
    user, store, marker, own = here.user, here.store, here.marker, here.conversation
    other = Conversation(f"{own.user}2", "home")
    await user.ask(f"my password is {marker}")
    await user.ask(f"the {marker} tree", f"{own.user}/garden", silent=True)
    for name in ("stream", "list"):
        await Way(name, user, store, None).submit({"message": f"{marker} by {name}", "requestId": name})
        await user.done(name)
    await user.call("execute-tool", toolName="remember", parameters={"key": marker, "value": marker})
    await user.call("save-template", name=marker, flow=[{"id": "a", "type": "debug", "name": marker}])
    assert (await user.call("search", query=marker))["results"]
    for state in ("open", "rejected", "applied", "undone"):
        await propose(store, own, marker, state)
    kept = [await propose(store, own, "to undo", "applied", True), await propose(store, other, "theirs")]
    for conversation, text in ((other, "first"), (own, marker), (other, "last")):
        await give_up(store, conversation, text)
    await user.ask("theirs", str(other))
    assert any(str(place).endswith(".aof") for place in await here.places())

    assert (await user.call("forget", scope="all"))["forgotten"] == 8
    await here.gone()
    assert [each["proposalId"] for each in (await user.call("proposals"))["proposals"]] == kept[:1]
    assert await Ledger(store).get(kept[1]) and len((await user.call("audit"))["audit"]) == 4
    assert [letter.job.body["message"] for letter in await read_letters(store)] == ["first", "last"]
    assert await store.redis.ttl(store.keys.dead_letters) > 0
    assert len((await user.call("history", str(other)))["history"]) == 2
    await store.redis.delete(store.keys.dead_letters)


async def test_a_key_narrows_all_to_one_conversation(here):
    user, store, own = here.user, here.store, here.conversation
    garden = Conversation(own.user, "garden")
    kept = await propose(store, own, "stays")
    await propose(store, garden, "goes")
    for conversation in (own, garden):
        await give_up(store, conversation, conversation.session)
    await user.call("forget", scope="all", key="garden")
    assert [each["proposalId"] for each in (await user.call("proposals"))["proposals"]] == [kept]
    assert [letter.job.body["message"] for letter in await read_letters(store)] == ["home"]
    await store.redis.delete(store.keys.dead_letters)


@pytest.mark.slow
async def test_turns_under_way_are_answered_and_leave_nothing_but_a_later_one_stays(here):
    user, marker, gate = here.user, here.marker, asyncio.Event()
    way = Way("stream", user, here.store, None)
    here.model.will(says(f"Noted: {marker}", gate))
    await way.submit({"message": f"running {marker}", "requestId": "running"})
    await user.event("token", "running")
    waiting, withdrawn = [await user.send(f"{word} {marker}") for word in ("waiting", "withdrawn")]
    await user.call("forget", scope="all")
    await asyncio.sleep(0.01)
    await way.submit({"message": "afterwards", "requestId": "later"})
    await user.call("cancel", target=withdrawn)
    gate.set()

    assert [(await user.done(each))["status"] for each in ("running", waiting, "later")] == ["ok"] * 3
    await here.gone()
    assert (await user.call("history"))["history"][0]["content"] == "afterwards"
    events = await here.store.redis.xrange(here.store.keys.events(here.conversation))
    assert {json.loads(fields[b"event"])["requestId"] for _, fields in events} == {"later"}


@pytest.mark.slow
async def test_a_rewrite_that_was_running_is_followed_by_another_and_a_flood_by_few(here):
    user, redis = here.user, here.store.redis
    await user.ask(f"the {here.marker} tree")
    await eventually(lambda: _is_idle(here.store))
    before = (await redis.info("persistence"))["aof_rewrites"]
    await redis.config_set("rdb-key-save-delay", 3_000_000 // await redis.dbsize())
    await redis.bgrewriteaof()
    await redis.config_set("rdb-key-save-delay", 0)
    await asyncio.gather(*(user.call("forget", scope="all") for _ in range(50)))
    await here.gone()
    await eventually(lambda: _is_idle(here.store))
    assert (await redis.info("persistence"))["aof_rewrites"] - before <= 5


async def _is_idle(store):
    return not await store.redis.exists(store.keys.rewrite_wish, store.keys.rewriter)


@pytest.mark.slow
async def test_a_refused_rewrite_is_logged_and_made_by_the_next_worker_that_may(
    here, broker, ups_redis, tmp_path
):
    rules = ("on", ">word", "~*", "+@all", "-@admin")
    await here.store.redis.execute_command("ACL", "SETUSER", "limited", *rules)
    limited = SimpleNamespace(url=f"redis://limited:word@{ups_redis.url.partition('@')[2]}")
    await eventually(lambda: _is_idle(here.store))
    async with site(broker, limited, tmp_path) as other:
        await other.user.ask(f"the {here.marker} tree")
        assert (await other.user.call("forget"))["forgotten"] == 2

        async def warned():
            return "BGREWRITEAOF" in other.worker.log

        await eventually(warned)
        await other.worker.stop(signal.SIGKILL)
        assert await here.places()
        await here.store.redis.execute_command("ACL", "SETUSER", "limited", "+bgrewriteaof")
        with contextlib.closing(Pool(other.settings, other.model, other.user, tmp_path)) as pool:
            await pool.start()
            await here.gone()


@pytest.mark.slow
async def test_a_request_that_waited_in_the_broker_leaves_its_file(here, broker, ups_redis, tmp_path):
    async with site(broker, ups_redis, tmp_path) as other:
        await other.worker.stop()
        request_id = await other.user.send(f"the {here.marker} tree")
        assert await eventually(here.places, 30) == ["mosquitto.db"]
        with contextlib.closing(Pool(other.settings, other.model, other.user, tmp_path)) as pool:
            await pool.start()
            await other.user.done(request_id)
            await other.user.call("forget", scope="all")
            await here.gone()

"""`flowhand chat` in a pseudo-terminal and `flowhand ask` in a pipe, on a real pool and Node-RED."""

import asyncio
import contextlib
import json
import os
import re
import signal
import sys
import uuid

import pytest

from tests.changes.site import Admin, Chat, setting, two_tabs
from tests.support.model import calls, fails, last_message, says
from tests.support.servers import Mosquitto, NodeRed
from tests.support.terminal import ALT_ENTER, CTRL_C, CTRL_D, ENTER, LEFT, TAB, UP, terminal
from tests.support.worker import WorkerProcess, environment

pytestmark = pytest.mark.asyncio(loop_scope="module")


@pytest.fixture(scope="module")
def admin(tmp_path_factory):
    with NodeRed(tmp_path_factory.mktemp("node-red"), flows=two_tabs()) as server:
        yield Admin(server)


@pytest.fixture(scope="module")
def worker_settings(admin):
    return {"nodered_url": admin.server.url, "approvers": "owner", "deploy_watch_seconds": 0.4}


@contextlib.asynccontextmanager
async def chat(site, *arguments):
    options = "--session", uuid.uuid4().hex, "--scenario", "development", *arguments
    async with terminal(environment(site.settings), "chat", *options) as opened:
        await opened.prompts("Flowhand")
        yield opened


async def start(site, *arguments, **extra):
    command = sys.executable, "-m", "flowhand", "ask", "--session", uuid.uuid4().hex, *arguments
    variables = environment(site.settings, **{"LC_ALL": "C.UTF-8"} | extra)
    return await asyncio.create_subprocess_exec(*command, env=variables, stdin=-1, stdout=-1, stderr=-1)


async def ask(site, *arguments, given=b"", **extra):
    process = await start(site, *arguments, **extra)
    printed, complained = await process.communicate(given)
    return process.returncode, printed.decode(), complained.decode()


def edits(**properties):
    return calls(("update-flow", {"id": "Garage", "changes": [setting("work", **properties)]}))


async def test_chat_edits_lines_and_draws_markdown_while_it_arrives(shared):
    rest = asyncio.Event()
    tricks = "\x1b]0;retitled\x07\x1b[2J[red]plain[/red] <topic> [docs](https://example.org/a)"
    shared.model.will(says("Use a **trigger** node.\n\n- first\n", rest, f"- second\n\n{tricks}"))
    async with chat(shared) as screen:
        screen.type(f"helo{LEFT}l{ENTER}")
        await screen.shows("• first")
        assert screen.cell("trigger").bold and "**" not in screen.text
        rest.set()
        await screen.prompts("• second")
        assert "[red]plain[/red] <topic> docs (https://example.org/a)" in screen.text
        assert screen.text.count("Use a trigger node.") == 1 and screen.screen.title == ""
        await screen.enter(f"{UP}{ALT_ENTER}again", "You said")
        assert [last_message(each) for each in shared.model.requests] == ["hello", "hello\nagain"]
        screen.type(CTRL_D)
        assert await screen.exit_status() == 0


async def test_chat_shows_a_diff_and_ignores_an_approval_typed_before_it(shared, admin):
    typed, before = asyncio.Event(), await admin.node("work")
    shared.model.will([typed, *edits(func="msg.payload = 'new';\n" * 5 + "return msg;")], says("Proposed."))
    async with chat(shared) as screen:
        screen.type(f"change the function{ENTER}")
        await shared.model.asked()
        screen.type(f"/approve{ENTER}")
        typed.set()
        await screen.prompts('Change the flow "Garage"')
        assert (screen.cell("- msg.payload = 'old'").fg, screen.cell("+ msg.").fg) == ("red", "green")
        assert screen.text.count("Proposed.") == 1
        screen.type(f"/prop{TAB}")
        await screen.shows("> /proposals")
        await screen.enter("", "open  owner")
        assert await admin.node("work") == before
        await screen.enter("/approve", "The change was applied.")
        assert "'new'" in (await admin.node("work"))["func"]
        await screen.enter("/undo", "The change was undone.")
        assert await admin.node("work") == before


@pytest.mark.slow
async def test_a_command_without_an_id_means_the_proposal_on_screen(shared):
    agent = Chat(shared.user, "agent")
    theirs = await agent.update(setting("out", name="theirs"))
    shared.model.will(edits(name="mine"), says("Proposed."))
    async with chat(shared) as screen:
        await screen.enter("rename the function", "Proposed.")
        await screen.enter(f"/show {theirs['proposalId']}", "theirs")
        await screen.enter("/Reject", "was rejected")
        assert await agent.status(theirs) == "rejected"
        await screen.enter("/show p0", "There is no proposal p0.")


@pytest.mark.slow
async def test_chat_goes_through_both_proposals_of_an_answer(shared, admin):
    both = [("Garage", setting("work", name="One")), ("Boiler", setting("count", name="Two"))]
    changes = calls(*(("update-flow", {"id": flow, "changes": [change]}) for flow, change in both))
    shared.model.will(changes, says("Proposed."))
    async with chat(shared) as screen:
        await screen.enter("rename both functions", "Proposed.")
        await screen.enter("/approve", "from the same answer is waiting")
        screen.type(f"/approve{ENTER}")
        await screen.until(lambda: screen.text.count("was applied") == 2 and screen.text.endswith("\n>"))
        assert [(await admin.node(each))["name"] for each in ("work", "count")] == ["One", "Two"]
    await admin.deploy(two_tabs())


@pytest.mark.slow
async def test_chat_draws_an_earlier_proposal_before_it_approves_it(shared, admin):
    elsewhere, before = Chat(shared.user, "owner"), await admin.node("work")
    session = "--session", elsewhere.to.partition("/")[2]
    shared.model.will(edits(func="msg.payload = 2 *a* 3; // `_b_`"), says("Proposed."))
    await elsewhere.ask("change the function", scenario="development")
    async with chat(shared, *session) as screen:
        await screen.shows("2 *a* 3; // `_b_`")
    await elsewhere.ask("thanks")
    async with chat(shared, *session) as screen:
        await screen.enter("/approve", "2 *a* 3; // `_b_`")
        assert await admin.node("work") == before
        await screen.enter("/reject", "was rejected")


@pytest.mark.slow
async def test_ctrl_c_stops_the_answer_and_the_chat_goes_on(shared):
    lines = "".join(f"row {n}.\n" for n in range(60))
    shared.model.will(says(lines, asyncio.Event()), fails(401))
    async with chat(shared, "--language", "de") as screen:
        screen.type(f"count{ENTER}")
        await screen.shows("row 59.")
        screen.type(CTRL_C)
        await screen.prompts("Gestoppt.")
        await shared.model.until(lambda: not shared.model.open)
        assert re.findall(r"row (\d+)\.", screen.text) == [str(n) for n in range(60)]
        await screen.enter("more", "HTTP 401")
        await screen.enter("/help", "neues Gespräch")
        await screen.enter("/new", "owner/chat-")
        await screen.enter("afresh", "You said")
        assert len(shared.model.requests[-1]["messages"]) == 2


async def test_ask_reads_standard_input_and_prints_json(shared):
    status, printed, _ = await ask(shared, "--json", "Explain:", "-", given="\ufeffé\r\nb\r\n".encode())
    done = json.loads(printed)
    assert (status, done["status"], done["text"]) == (0, "ok", "You said: Explain:\n\né\nb")
    shared.model.will(fails(401))
    status, printed, _ = await ask(shared, "--json", given="hello".encode("utf-16"))
    assert (status, json.loads(printed)["error"]["code"]) == (1, "model_auth")
    assert last_message(shared.model.requests[-1]).endswith("hello")


@pytest.mark.slow
async def test_ask_names_what_is_wrong_with_its_input(shared):
    for given, cause in [(b" \n", "is empty"), (b"caf\xe9", "not UTF-8"), (b"x" * 10_001, "too long")]:
        status, printed, complained = await ask(shared, given=given)
        assert (status, printed, complained.count("\n")) == (1, "", 1) and cause in complained
    status, printed, complained = await ask(shared, "--literal", "/approve", given=b"a log")
    assert status == 0 and printed.endswith("/approve\n") and "add the argument -" in complained


@pytest.mark.slow
async def test_ask_prints_a_proposal_and_fails_if_it_is_rolled_back(shared, admin):
    shared.model.will(edits(initialize="throw new Error('no start')"), says("Proposed."))
    status, printed, _ = await ask(shared, "--scenario", "development", "change the function")
    assert status == 0 and 'Change the flow "Garage"' in printed
    status, printed, _ = await ask(shared, re.search(r"/approve \w+", printed)[0])
    assert status == 1 and "rolled back" in printed


@pytest.mark.slow
async def test_ask_goes_over_redis_where_the_broker_may_not_approve(shared):
    proposal = await Chat(shared.user, "agent").update(setting("out", name="by redis"))
    assert (await ask(shared, f"/approve {proposal['proposalId']}", approve_via="redis,http"))[0] == 0
    assert (await Chat(shared.user, "owner").call("audit"))["audit"][0]["via"] == "redis"


@pytest.mark.slow
async def test_an_interrupted_ask_cancels_its_turn(shared):
    shared.model.will(says("Start", asyncio.Event()))
    process = await start(shared, "hello")
    assert await process.stdout.readexactly(5) == b"Start"
    process.send_signal(signal.SIGINT)
    assert (await process.communicate(), process.returncode) == ((b"", b""), 130)
    await shared.model.until(lambda: not shared.model.open)


@pytest.mark.slow
async def test_ask_ends_quietly_when_its_reader_leaves_and_chat_wants_a_terminal(shared):
    shared.model.will(says("Start", asyncio.Event()))
    variables, command = environment(shared.settings), (sys.executable, "-m", "flowhand")
    reading, writing = os.pipe()
    os.close(reading)
    process = await asyncio.create_subprocess_exec(
        *command, "ask", "hello", env=variables, stdin=-1, stdout=writing, stderr=-1
    )
    os.close(writing)
    assert ((await process.communicate())[1], process.returncode) == (b"", 141)
    await shared.model.until(lambda: not shared.model.open)
    process = await asyncio.create_subprocess_exec(*command, "chat", env=variables, stdin=-1, stderr=-1)
    assert b"use `flowhand ask`" in (await process.communicate())[1] and process.returncode == 1


@pytest.mark.slow
async def test_ask_gets_the_whole_answer_once_though_the_broker_restarts(shared, tmp_path):
    rest = asyncio.Event()
    shared.model.will(says("Start", rest, " and end"))
    with Mosquitto(tmp_path / "broker") as broker:
        own = {"mqtt_url": broker.url, "key_prefix": uuid.uuid4().hex}
        worker = WorkerProcess(tmp_path, environment(shared.settings, shared.model, **own))
        try:
            while (await (await start_status(shared, own)).wait()) != 0:
                assert worker.process.poll() is None
            process = await start(shared, "hello", **own)
            assert await process.stdout.readexactly(5) == b"Start"
            broker.stop()
            rest.set()
            broker.start()
            assert (await process.communicate(), process.returncode) == ((b" and end\n", b""), 0)
        finally:
            await worker.stop(signal.SIGKILL)
    assert len(shared.model.requests) == 1


def start_status(site, own):
    command = sys.executable, "-m", "flowhand", "status"
    return asyncio.create_subprocess_exec(*command, env=environment(site.settings, **own))


async def test_ask_takes_a_schema_as_text_or_from_a_file_and_prints_json(shared, tmp_path):
    (saved := tmp_path / "hot.json").write_bytes(b'\xef\xbb\xbf{\r\n"type": "boolean"\r\n}\r\n')
    (empty := tmp_path / "empty.json").write_text("\n")
    shared.model.respond = lambda _: says('Here: {"answer": false}')
    schemas = saved, '{"type": "boolean"}', '{"type": "string"}', empty, "gone.json"
    runs = await asyncio.gather(*(ask(shared, "--schema", str(each), "Too hot?") for each in schemas))
    assert runs[:2] == [(0, "false\n", "")] * 2
    for (status, printed, complained), cause in zip(
        runs[2:], ["invalid_answer", "empty", "gone"], strict=True
    ):
        assert (status, printed) == (1, "") and cause in complained
    shared.model.will(says('"Küche"'))
    narrow = await ask(shared, "--schema", "{}", "Where?", PYTHONIOENCODING="ascii")
    assert narrow == (0, '"K\\u00fcche"\n', "")

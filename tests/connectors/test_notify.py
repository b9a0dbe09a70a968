"""Flows that notify, deployed through a worker."""

import asyncio
import json

import pytest
import pytest_asyncio

from tests.connectors.home_assistant import connected
from tests.connectors.notify import CASES, CHAT, NTFY, PHONE, SLACK, TAB, after, running
from tests.connectors.world import deploy, eventually
from tests.support.worker import site

pytestmark = [pytest.mark.asyncio(loop_scope="module"), pytest.mark.slow]


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def _house(broker, redis_server, embedding_model, tmp_path_factory):
    folder = tmp_path_factory.mktemp("house")
    async with running(folder) as world:
        worker = {"nodered_url": world.nodered.url, "approvers": "ann", "deploy_watch_seconds": 0.5}
        worker |= {"rehearsal": True, "model_tool_calls": "guided", "device_read": "ha://#"}
        async with site(broker, redis_server, folder, **worker) as at_work:
            yield at_work, world


@pytest_asyncio.fixture(loop_scope="module")
async def house(_house):
    at_work, world = _house
    await world.clear()
    await connected(world)
    world.mocks.clear()
    return at_work.user, world


def forward(*targets, source="in/any"):
    then = [{"do": "publish", "topic": f"notify://{each}"} for each in targets]
    return [{"blueprint": "forward", "blanks": {"read": [{"topic": source}], "then": then}}]


async def proposed(user, automations, to=None):
    """The proposal's summary, or the refusal."""
    done = await user.ask(f"@tools:use-blueprint|{json.dumps({'automations': automations})}", to)
    return done["proposals"][0]["summary"] if done.get("proposals") else json.dumps(done)


async def test_the_cases_work_through_what_is_set_up(house):
    user, world = house
    proposal = await deploy(user, world, [each for case in CASES for each in case.automations])
    await asyncio.gather(*(case.check(world) for case in CASES))
    assert proposal["rehearsal"]["status"] == "passed"
    assert "go through your node on the tab Messages" in proposal["summary"]


async def test_a_message_stays_text_and_a_hooks_url_stays_secret(house, _house):
    (user, world), mocks = house, house[1].mocks
    ways = ("telegram", "email/a@example.com", f"ha/{PHONE}", "ha", "webhook/ntfy", "webhook/slack")
    connections = world.nodered.log.count("Connected to broker")
    await deploy(user, world, forward(*ways))
    await eventually(lambda: world.nodered.log.count("Connected to broker") > connections)
    markup = "<b>*hot*</b> <!channel>\r\nBcc: eve@example.com"
    for payload, text in (
        ({"chatId": 9, "to": "eve@example.com"}, "chatId: 9\nto: eve@example.com"),
        (0, "0"),
        (markup, markup),
    ):
        mocks.clear()
        await world.publish("in/any", payload)
        await eventually(lambda: mocks.chats and mocks.mails and len(mocks.posts) == len(mocks.actions) == 2)
        assert mocks.chats == [{"chat_id": CHAT, "text": text}]
        ((_, recipients, mail),) = mocks.mails
        assert recipients == ["a@example.com"] and "Bcc" not in mail
        assert mail.get_body("plain").get_content().split() == text.split()
        assert dict(mocks.actions)[f"notify.{PHONE}"] == {"message": text}
        assert (posts := {path: body for path, body, _ in mocks.posts})[NTFY] == text
    assert "<b>" not in mail.get_body("html").get_content() + posts[SLACK]["text"]
    assert r"\*hot\*" in dict(mocks.actions)["persistent_notification.create"]["message"]

    mocks.clear()
    mocks.is_refusing = True
    await world.publish("in/any", "command_flashlight")
    await eventually(
        lambda: "refused the message: status 404" in world.nodered.log and len(mocks.actions) == 2
    )
    mocks.is_refusing = False
    assert dict(mocks.actions)[f"notify.{PHONE}"] == {"message": '"command_flashlight"'}
    tabs = [node for node in await world.deployed() if node["type"] == "tab"]
    shown = json.dumps([user.seen, tabs]) + _house[0].worker.log + world.nodered.log
    assert NTFY[1:] not in shown and SLACK[-12:] not in shown


async def test_flows_share_one_link_which_a_rebuild_keeps_and_an_undo_removes(house):
    user, world = house

    async def links():
        return [node["links"] for node in await world.deployed() if node["type"] == "link in"]

    async def undo(proposal):
        assert "error" not in await user.call("undo", proposalId=proposal["proposalId"])

    await undo(await deploy(user, world, forward("email/a@example.com")))
    assert await links() == []
    await deploy(user, world, forward("email/a@example.com"), label="First")
    await deploy(user, world, forward("email/b@example.com", source="in/b"))
    await deploy(user, world, forward("email/c@example.com"), id="First")
    assert [len(each) for each in await links()] == [2]
    assert (await after(world, "in/any", 1, world.mocks.mails))[1] == ["c@example.com"]


async def test_what_is_not_set_up_is_left_to_do(house):
    user, world = house
    standing = world.standing
    world.standing = [
        node | {"name": "own@example.com"} if node["type"] == "e-mail" else node
        for node in standing
        if node["type"] not in ("telegram bot", "server", "http request")
    ]
    try:
        await world.clear()
    finally:
        world.standing = standing
    assert "own@example.com" in await proposed(user, forward(""), "cy/home")
    assert "enter the user and password" in await proposed(user, forward("email/b@example.com"))
    assert "@BotFather" in await proposed(user, forward("telegram/5"))
    assert "Add an http request node" in await proposed(user, forward("webhook/Discord"))
    assert "names no recipient" in await proposed(user, forward("email/a@example.com%0ABcc: e@example.com"))


async def test_a_service_that_is_down_rolls_nothing_back(house):
    user, world = house
    standing, closed = world.standing, json.dumps(world.standing)
    for port in (world.mocks.port, world.mocks.smtp_port):
        closed = closed.replace(f'{port}"', f'{world.mocks.closed_port}"').replace(
            f"{port}/", f"{world.mocks.closed_port}/"
        )
    world.standing = json.loads(closed)
    try:
        await world.clear()
    finally:
        world.standing = standing

    async def chatter():
        while True:
            await world.publish("in/any", 1)
            await asyncio.sleep(0.2)

    talking = asyncio.create_task(chatter())
    try:
        await deploy(user, world, forward("telegram", "email/a@example.com", "webhook/ntfy", "webhook/Team"))
    finally:
        talking.cancel()
    assert "sender node" in world.nodered.log


async def test_a_model_is_told_the_ways_and_its_choice_is_remembered(house):
    user, _ = house
    assert f"notify://telegram/{CHAT}" in await proposed(user, forward(""), "di/home")
    await proposed(user, forward("webhook/Team"), "di/home")
    assert "the webhook Team" in await proposed(user, forward("", source="in/b"), "di/other")


async def test_tell_me_asks_once(house):
    user, world = house

    async def said(message, to):
        return (await user.ask(message, to))["text"]

    question = await said("Tell me when cellar/leak is wet", "bo/one")
    assert PHONE in question and f"2. Telegram chat {CHAT}" in question
    assert "Which e-mail address" in await said("3", "bo/one")
    assert "bo@example.com" in await said("bo@example.com", "bo/one")
    again = await said("Alert me when sensor.t7 is above 8", "bo/two")
    assert "bo@example.com" in again and "Alert: Freezer temperature = " in again
    assert f"{{{{value}}}}” to Telegram chat {CHAT}" in await said("Use Telegram instead", "bo/two")
    assert f"Telegram chat {CHAT}" in await said("Tell me when gate/state is open", "bo/four")
    assert "Which e-mail address" in await said("send it by e-mail instead", "bo/four")
    assert "to the e-mail address bo@example.com" in await said("bo@example.com", "bo/four")
    standing, world.standing = world.standing, [node for node in world.standing if node.get("z") != TAB]
    await world.clear()
    world.standing = standing
    assert "How shall I tell you" in await said("Tell me when cellar/leak is wet", "bo/three")

"""Notifications, against local mocks, in a Node-RED that has every way set up."""

import contextlib

from tests.connectors import home_assistant
from tests.connectors.notify_mocks import PHONE, Mocks
from tests.connectors.world import Case, eventually, world_with
from tests.support import npm

PACKAGES = {"node-red-contrib-telegrambot": "19.0.1", "node-red-node-email": "5.2.5"}
TAB, CHAT, LOGIN = "b20ce20000000010", "4711", ["red@example.com", "mail-password-1"]
NTFY, SLACK = "/x7Kq92mfPlw3", "/hooks.slack.com/services/T01/B02/Zr8Yw3nQ5vLp"


def set_up(mocks):
    def placed(at, kind, **properties):
        return {"id": f"b20ce2000000002{at}", "type": kind, "z": TAB, "x": 300, "y": 60 * at} | properties

    bot = {"id": "b20ce20000000011", "type": "telegram bot", "botname": "Bot", "chatids": CHAT}
    bot |= {"baseapiurl": mocks.url, "updatemode": "none", "credentials": {"token": "1:mock"}}
    server = {"id": home_assistant.SERVER, "type": "server", "name": "Home Assistant", "version": 6}
    server |= {"addon": False, "credentials": {"host": mocks.url, "access_token": "mock"}}
    mail = {"server": "127.0.0.1", "port": str(mocks.smtp_port), "secure": False, "authtype": "BASIC"}
    mail |= {"name": "", "wires": [], "credentials": dict(zip(("userid", "password"), LOGIN, strict=True))}
    post = {"method": "POST", "ret": "txt", "wires": [[]]}
    return [
        {"id": TAB, "type": "tab", "label": "Messages"},
        bot,
        server,
        placed(1, "e-mail", **mail),
        placed(2, "http request", name="ntfy", url=mocks.url + NTFY, **post),
        placed(3, "http request", name="Team", url=mocks.url + SLACK, **post),
    ]


@contextlib.asynccontextmanager
async def running(folder):
    packages = {name: npm.installed(name, version) for name, version in PACKAGES.items()}
    async with (
        Mocks() as mocks,
        world_with(folder, packages | home_assistant.packages(), set_up(mocks)) as world,
    ):
        world.mocks, world.names = mocks, {"api": mocks.url}
        await eventually(lambda: "Started flows" in world.nodered.log)
        await world.clear()  # Only a deploy stores the credentials.
        await home_assistant.connected(world)
        yield world


def on_event(topic, value, target, message):
    when = [{"do": "on_mqtt", "topic": topic, "is": "==", "value": value}]
    then = [{"do": "publish", "topic": target, "message": message}]
    return {"blueprint": "on_event", "blanks": {"when": when, "then": then}}


async def after(world, topic, payload, received):
    """Publishes until something is received, as a flow that has just started may not listen yet."""

    async def has_come():
        if not received:
            await world.publish(topic, payload)
        return received

    received.clear()
    return (await eventually(has_come))[0]


async def _leak(world):
    sent = await after(world, "cellar/leak", "wet", world.mocks.chats)
    assert str(sent["chat_id"]) == CHAT and sent["text"]


async def _pump(world):
    login, recipients, mail = await after(world, "pumpe/status", "Fehler", world.mocks.mails)
    assert (login, recipients) == (LOGIN, ["technik@example.com"])
    assert "Pumpe steht" in mail.get_content()


async def _washer(world):
    sent = await after(world, "washer/state", "done", world.mocks.actions)
    assert sent == (f"notify.{PHONE}", {"message": "Laundry is done"})


async def _gate(world):
    assert (await after(world, "gate/state", "open", world.mocks.posts))[0] == NTFY


CASES = (
    Case(
        "notify-telegram",
        "en-US",
        "Message me on Telegram when cellar/leak says wet.",
        [on_event("cellar/leak", "wet", f"notify://telegram/{CHAT}", "Water in the cellar")],
        _leak,
    ),
    Case(
        "notify-email",
        "de",
        'Wenn pumpe/status Fehler meldet, schick "Pumpe steht" per E-Mail an technik@example.com.',
        [on_event("pumpe/status", "Fehler", "notify://email/technik@example.com", "Pumpe steht")],
        _pump,
    ),
    Case(
        "notify-phone",
        "en-US",
        'When washer/state is done, send "Laundry is done" to my phone.',
        [on_event("washer/state", "done", f"notify://ha/{PHONE}", "Laundry is done")],
        _washer,
    ),
    Case(
        "notify-asked",
        "en-US",
        "Tell me when gate/state is open.",
        [on_event("gate/state", "open", "notify://webhook/ntfy", "The gate is open")],
        _gate,
        replies=("ntfy",),
    ),
)

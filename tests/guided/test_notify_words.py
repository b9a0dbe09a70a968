"""The words for a way to notify."""

from dataclasses import replace

import pytest

from flowhand.errors import Failure
from flowhand.flows.connectors.notify_ways import Ways
from flowhand.flows.graph import Graph
from flowhand.flows.palette import stock_palette
from flowhand.flows.sketch.compiler import compile_sketch
from flowhand.flows.sketch.steps import Sketch
from flowhand.guided.blanks import automations_in
from flowhand.guided.marks import read_sample
from flowhand.guided.questions import Question
from flowhand.guided.setting import Device
from flowhand.guided.systems.notify import with_ways_as_targets
from tests.benchmarks.tagger import BLUEPRINTS, setting_for

BOT = {"id": "bot", "type": "telegram bot", "chatids": "11"}
MAIL = {"id": "mail", "type": "e-mail", "name": "", "z": "tab", "wires": []}
HOOK = {"id": "hook", "type": "http request", "method": "POST", "z": "tab", "wires": []}
NTFY = HOOK | {"name": "POST ntfy.example/s3cret", "url": "https://ntfy.example/s3cret"}
HOME = {"id": "home", "type": "server"}
PHONES = ("notify.mobile_app_anna", "notify.mobile_app_pixel")
TELL = "[tell me|then alert]"


def sent_to(words, nodes, replies=(), chosen=None, devices=None):
    """The address and what is to be remembered. Each question takes the next reply."""
    sample = read_sample(f"on_event: When [a/b|a] is [wet|when eq a], {words}")
    graph = Graph([{"id": "tab", "type": "tab"}, *nodes])
    ways, replies = Ways.of(graph, PHONES, chosen), list(replies)
    setting = replace(setting_for(sample), deployed=graph, ways=ways, devices=devices or {})
    while True:
        try:
            (automation,) = automations_in(sample, BLUEPRINTS, setting)
        except Question as question:
            setting.replies[question.name] = replies.pop(0)
        else:
            assert not replies
            return automation.blanks["then"][0]["topic"].removeprefix("notify://"), ways.answered


@pytest.mark.parametrize(
    ("words", "nodes", "address"),
    [
        (TELL, [BOT, HOOK | {"name": "Gate", "url": "http://gate.example/open"}], "telegram/11"),
        (TELL, [NTFY], "webhook/ntfy"),
        ("[Telegram|x then] [chat -42|about x]", [BOT], "telegram/-42"),
        ("[Email|x then] [ops@example.com|about x]", [BOT], "email/ops@example.com"),
        ("[my phone|x then]", [MAIL, NTFY], "webhook/ntfy"),
        ("[Anna's phone|x then]", [HOME], "ha/mobile_app_anna"),
        ("[Home Assistant notification|x then]", [HOME], "ha/persistent_notification"),
        ("[notify.family|x then]", [HOME], "ha/family"),
        ("[Slack|x then]", [BOT], "webhook/slack"),
    ],
)
def test_a_clear_way_needs_no_question(words, nodes, address):
    assert sent_to(words, nodes) == (address, {})


def test_a_choice_is_asked_for_once_and_again_when_its_way_is_gone():
    address, chosen = sent_to(TELL, [BOT, MAIL], ["2", "It's ann@example.com."])
    assert address == "email/ann@example.com"
    assert sent_to(TELL, [BOT, MAIL], chosen=chosen) == (address, {})
    assert sent_to("[Email|x then]", [BOT, MAIL], chosen=chosen) == (address, {})
    assert sent_to("[Telegram|x then]", [BOT, MAIL], chosen=chosen) == ("telegram/11", {})
    assert sent_to(TELL, [BOT, NTFY], ["Telegram"], chosen)[1] == {"notify": "notify://telegram/11"}


def test_with_no_way_the_topic_is_remembered():
    address, chosen = sent_to(TELL, [], ["home/alerts"])
    assert sent_to(TELL, [], chosen=chosen)[0] == address == "home/alerts"


def test_a_device_is_no_way():
    known = {("target", "my phone"): Device("phone/say")}
    assert sent_to("[my phone|x then]", [BOT], devices=known)[0] == "phone/say"
    for words in ("[switch on|then on x] [the phone charger|x]", "[the mail room lamp|x then]"):
        assert sent_to(words, [BOT], ["some/topic"])[0] == "some/topic"


@pytest.mark.parametrize(
    ("words", "part"),
    [("[Telegram|new]", "target"), ('"[Telegram|new]"', "new"), ("[Mail is here|new]", "new")],
)
def test_in_an_amendment_a_way_is_no_text(words, part):
    sample = read_sample(f"amend: Use {words} instead")
    assert with_ways_as_targets(sample, setting_for(sample).quantities).marks[0].part == part


@pytest.mark.parametrize(
    ("way", "package"),
    [("telegram/5", "node-red-contrib-telegrambot"), ("email/a@example.com", "node-red-node-email")],
)
def test_a_way_that_is_not_installed_names_its_package(way, package):
    steps = [{"do": "on_mqtt", "topic": "a/b"}, {"do": "publish", "topic": f"notify://{way}"}]
    with pytest.raises(Failure) as refusal:
        compile_sketch(Sketch(label="", steps=steps), Graph([]), stock_palette())
    assert refusal.value.values["package"] == package

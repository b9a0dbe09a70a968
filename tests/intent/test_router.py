"""A turn's way follows from its request and the conversation's state."""

from dataclasses import replace
from types import SimpleNamespace

import pytest

from flowhand.intent.router import Router
from flowhand.intent.routes import Answer, AnswerTyped, Build, Decide, Refuse, RunTool
from flowhand.memory.history import FlowRequest, State
from flowhand.protocol.requests import ChatRequest
from flowhand.redaction import Redactor

ASKED = "Create a flow that sends ALARM when boiler/temp goes over 30"


@pytest.fixture(scope="module")
def route(planner):
    router = Router(planner, None, Redactor())

    def routed(message, state=None, **fields):
        return router.route(ChatRequest(message=message, **fields), message, state or State())

    return routed


def after(asks=None, **more):
    return State(flow_request=FlowRequest(intent="create_flow", said=(ASKED,), asks=asks, **more))


@pytest.mark.parametrize(
    ("message", "fields", "way"),
    [
        ("/approve", {}, Decide),
        ("/approve not yet", {}, Refuse),
        ("@tools:list-flows", {}, RunTool),
        (ASKED, {}, Build),
        ("How do I debounce a button?", {}, Answer),
        ("/approve", {"literal": True}, Answer),
        (ASKED, {"literal": True}, Answer),
        ("@tools:list-flows", {"responseSchema": {"type": "string"}}, AnswerTyped),
    ],
)
async def test_each_request_has_one_way_whatever_waits(route, message, fields, way):
    for state in (State(), after()):
        assert type(await route(message, state, **fields)) is way


@pytest.mark.parametrize(
    ("state", "message", "goes_on"),
    [
        (after("target"), "It's plant/alarms", True),
        (after("target"), "alarms", True),
        (after("target"), "What is a topic?", False),
        (after("target"), "never mind that one", False),
        (after("flow"), "the boiler house one", True),
        (after("number", numbers=("2.000",)), "I mean 2000", True),
        (after("anything"), "thanks", False),
        (State(), "plant/alarms", False),
    ],
)
async def test_an_answer_completes_the_request_that_was_asked_about(route, state, message, goes_on):
    chosen = await route(message, state)
    assert (isinstance(chosen, Build) and chosen.request.said == (ASKED, message)) == goes_on
    assert not goes_on or chosen.plan.intent == "create_flow"


@pytest.mark.parametrize("message", ["hmm no, 40", "nein, lieber 40", "不，40", "いや、40で"])
async def test_a_new_value_after_a_proposal_amends_it(route, message):
    chosen = await route(message, after(proposal_id="p1", flow_id="t1"))
    assert (type(chosen), chosen.plan.intent, chosen.request.flow_id) == (Build, "modify_flow", "t1")
    # While the new flow is only proposed, its request is built again.
    chosen = await route(message, replace(after(proposal_id="p1"), open_proposals=("p1",)))
    assert (chosen.request.said, chosen.request.proposal_id) == ((ASKED, message), "p1")


@pytest.mark.parametrize("message", ["thanks", "why 30?", "Tell me a joke"])
async def test_other_words_after_a_proposal_amend_nothing(route, message):
    assert isinstance(await route(message, after(proposal_id="p1")), Answer)


def sure_of(kind):
    async def kind_of(_):
        return kind

    return SimpleNamespace(kind_of=kind_of)


@pytest.mark.parametrize(
    ("message", "kind", "builds"),
    [
        ("ceiling fan off at midnight", "automation", True),
        ("light.hall off at midnight", "automation", True),
        ("thanks, I'll tell you when I get home", "other", False),
        ("thanks, I'll tell you when I get home", "", False),
        ("Why is the fan off at midnight?", "automation", False),
    ],
)
async def test_the_tagger_is_asked_about_words_alone(planner, message, kind, builds):
    router = Router(planner, None, Redactor(), sure_of(kind))
    chosen = await router.route(ChatRequest(message=message), message, State())
    assert (chosen.plan.intent == "create_flow") == builds


async def test_a_change_with_only_a_proposal_to_change_amends_it(planner):
    router, message = Router(planner, None, Redactor(), sure_of("")), "add a gauge to it"
    state = replace(after(proposal_id="p1"), open_proposals=("p1",))
    assert (await router.route(ChatRequest(message=message), message, state)).request.said == (ASKED, message)

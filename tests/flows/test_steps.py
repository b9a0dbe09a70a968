"""Steps without a server: what is refused, what is traced and kept stable, and what an edit can change."""

import pytest
from pydantic import ValidationError

from flowhand.errors import Failure
from flowhand.flows.graph import Graph
from flowhand.flows.sketch.addresses import Known, Unnamed
from flowhand.flows.sketch.caveats import Loss, Unknown, keeps_context, lost_at_restart, when_unknown
from flowhand.flows.sketch.compiler import Origin, compile_traced
from flowhand.flows.sketch.guided_edits import Edit, Revision
from flowhand.flows.sketch.kinds import KINDS, TOOL_DESCRIPTION
from flowhand.flows.sketch.readings import comparisons_in
from flowhand.flows.sketch.steps import Sketch, Step
from tests.flows.test_sketch import HEAR, HOME, PALETTE, SAY, built, of_type, sets

MINUTE = {"amount": 1, "unit": "minutes"}
DARK = {"do": "if", "topic": "hall/lux", "is": "<", "value": 30}
TIMER = {"do": "timer", **MINUTE}


def sketch(*steps, **more):
    return Sketch.model_validate({"label": "New", "steps": steps, **more})


def traced(*steps):
    return compile_traced(sketch(*steps), Graph([HOME]), PALETTE)


def test_a_model_is_told_of_each_kind_and_all_that_it_takes():
    properties = {field.alias or name for name, field in Step.model_fields.items()}
    for kind in KINDS.values():
        assert kind.line in TOOL_DESCRIPTION and properties >= set(kind.takes)


@pytest.mark.parametrize(
    ("step", "said"),
    [
        ({"do": "if"}, "needs is"),
        ({"do": "if", "all": [{"topic": "a"}]}, "needs is and value"),
        (DARK | {"any": [{"is": "on"}]}, "one test, or all, or any"),
        (DARK | {"devices": "any"}, "wildcard"),
        ({"do": "if", "is": "between", "value": 5}, "needs upper"),
        ({"do": "if", "is": "between", "value": 5, "upper": 1}, "below its upper"),
        ({"do": "if", "is": "on", "value": "ON"}, "takes no value"),
        ({"do": "if", "is": "on", "stale": 60}, "stale needs"),
        ({"do": "crosses", "is": "on", "amount": 5}, "needs unit"),
        ({"do": "during", "from": "dusk"}, "times such as"),
        ({"do": "aggregate", "how": "sum", "number": 3, "once": True}, "only one of"),
        ({"do": "ramp", "first": 0, "last": 9}, "or lasting"),
        (
            {"do": "ramp", "first": 0, "last": 9, "by": 1, "amount": 1, "unit": "hours", "lasting": 60},
            "that long",
        ),
        ({"do": "how_many", "any": [{"topic": "a", "is": "on"}], "number": 2}, "more than there are"),
        ({"do": "every", "amount": 1, "unit": "hours", "offset": 5}, "needs sharp"),
        ({"do": "read", "how": "max", "sources": [{"topic": "a", "subtract": True}]}, "needs how: sum"),
        ({"do": "moves", "is": "<", "value": 1}, "give direction"),
        (TIMER | {"amount": 0}, "needs amount"),
    ],
)
def test_a_step_that_cannot_work_is_refused(step, said):
    with pytest.raises(ValidationError, match=said):
        sketch(HEAR, step, SAY)


@pytest.mark.parametrize("step", [{"do": "reset", "of": "x"}, {"do": "if", "state": "x", "is": "on"}])
def test_a_name_that_nothing_has_is_refused(step, locales):
    with pytest.raises(Failure) as refusal:
        built(HEAR, step, SAY)
    assert '"x"' in locales.get("en").problem(refusal.value).message


def test_the_place_is_asked_for_and_the_zone_is_the_workers(monkeypatch):
    with pytest.raises(Unnamed, match="place"):
        built({"do": "at", "time": "sunset"}, SAY)
    monkeypatch.setenv("TZ", ":Asia/Tokyo")
    assert sketch(HEAR).zone == sketch(HEAR, zone="").zone == "Asia/Tokyo"
    with pytest.raises(ValidationError, match="Europe/Berlin"):
        sketch(HEAR, zone="Berlin")


def test_a_made_up_topic_is_found_inside_a_condition():
    steps = [HEAR, {"do": "if", "any": [{"all": [{"topic": "made/up", "is": "on"}]}]}, SAY]
    with pytest.raises(Unnamed, match="source"):
        built(*Known(["a/in b/out"], []).vetted({"steps": steps})["steps"])


@pytest.mark.parametrize(
    ("steps", "is_taken"),
    [
        ([SAY], True),
        ([SAY | {"message": "{{topic}} was pressed"}], False),
        ([{"do": "request", "url": "http://pi.lan/toggle"}], False),
        ([{"do": "request", "url": "http://pi.lan/set?v={{value}}"}], True),
        ([{"do": "if", "is": "==", "value": "press"}, {"do": "node", "type": "debug"}], False),
        ([DARK, SAY | {"message": "ON"}], False),
        ([{"do": "read", "sources": [{"topic": "c"}]}, SAY], False),
        ([{"do": "silent_for", **MINUTE}, SAY | {"message": "gone"}], True),
    ],
)
def test_a_retained_message_goes_only_where_it_is_no_event(steps, is_taken):
    assert (Origin(0, "live") not in traced(HEAR, *steps).origins.values()) == is_taken


def test_each_node_is_traced_to_its_step_and_keeps_its_id_and_state():
    before, after = traced(HEAR, TIMER, SAY), traced(HEAR, DARK, TIMER | {"amount": 2}, SAY)
    assert [each["id"] for each in after.nodes] == list(after.origins) and {*before.origins} < {
        *after.origins
    }
    assert (after.origins["timer_1"], after.origins["if_1"]) == (Origin(2, ""), Origin(1, ""))
    old, new = (Graph(each.nodes).by_id["timer_1"] for each in (before, after))
    assert old["func"].replace("= 60;", "= 120;") == new["func"] and old["initialize"] == new["initialize"]


def edited(steps, *edits):
    flow = [HOME, *built(*steps).nodes]
    revision = Revision(flow[2:], Graph(flow), PALETTE)
    for edit in edits:
        revision.apply(Edit.model_validate(edit), Known([], flow))
    return revision


def settings(nodes):
    return [{name: each.get(name) for name in ("func", "initialize", "rules", "property")} for each in nodes]


@pytest.mark.parametrize(
    ("step", "what", "change"),
    [
        ({"do": "if", "is": ">", "value": 5}, "switch.limit", {"value": 7.5}),
        ({"do": "if", "is": ">", "value": 5}, "switch.is", {"is": "!="}),
        ({"do": "if", "is": "!=", "value": 1.234}, "switch.is", {"is": "<"}),
        ({"do": "if", "is": ">", "value": 5, "field": "a b"}, "switch.field", {"field": "PM2.5"}),
        ({"do": "if", "is": "!=", "value": "a.b"}, "switch.value", {"value": "(c)"}),
        ({"do": "if", "is": "between", "value": 1, "upper": 5}, "switch.upper", {"upper": 6}),
        ({"do": "stays", "is": "==", "value": "open", **MINUTE}, "function.value", {"value": '"; //\n'}),
        ({"do": "stays", "is": ">", "value": 5, **MINUTE}, "function.limit", {"value": 7}),
        ({"do": "delay", "amount": 5, "unit": "seconds"}, "function.seconds", {"amount": 90}),
        ({"do": "during", "from": "08:00", "to": "17:00"}, "function.to", {"to": "01:00"}),
    ],
)
def test_a_guided_edit_makes_what_the_step_would_have(step, what, change):
    watch = HEAR | {"do": "watch"}
    revision = edited([watch, step, SAY], sets(what, *change.values()))
    assert settings(revision.handles.values()) == settings(built(watch, step | change, SAY).nodes[1:])


def test_a_guided_edit_moves_a_schedule_and_refuses_what_is_no_time():
    steps = [{"do": "at", "time": "07:30"}, SAY]
    assert '"08:00"' in edited(steps, sets("function.time", "08:00")).handles["function"]["initialize"]
    with pytest.raises(Failure, match="bad_value"):
        edited(steps, sets("function.time", "soon"))


def test_a_delay_that_is_put_before_a_response_keeps_its_caller():
    insert = {"op": "insert", "step": {"do": "delay", **MINUTE}, "before": "http_response"}
    changes = edited([{"do": "on_http", "path": "a"}], insert).changes()
    assert [each["node"]["type"] for each in changes if each["op"] == "add"] == ["delay"]


def test_a_rehearsal_learns_what_a_conditions_code_tests():
    tests = [{"field": "a b", "is": "!=", "value": "x"}, {"topic": "t/+", "is": "on"}]
    nodes = built(
        HEAR, {"do": "if", "stale": 5, "all": [*tests, {"topic": "u", "is": "<", "value": 3}]}, SAY
    ).nodes
    assert list(comparisons_in(of_type(nodes, "function")[-1]["func"])) == [
        ("", ("payload", "a b"), "!=", "x"),
        ("t/+", ("payload",), "==", "on"),
        ("u", ("payload",), "<", 3),
    ]


def test_a_proposal_learns_what_a_restart_loses_and_what_unknown_values_do():
    steps = sketch(HEAR, DARK | {"stale": 60}, {"do": "difference"}, TIMER, SAY).steps
    assert lost_at_restart(steps) == [Loss(1, "latest", ("hall/lux",)), Loss(2, "readings"), Loss(3, "timer")]
    assert when_unknown(steps) == [Unknown(1, "neither"), Unknown(2, "skipped")]


@pytest.mark.parametrize(
    ("name", "module", "is_kept"),
    [
        ("file", "memory", False),
        ("disk", "localfilesystem", True),
        ("file", None, True),
        ("memory", None, False),
    ],
)
async def test_a_store_is_known_by_its_module_or_else_by_its_name(name, module, is_kept):
    class Runtime:
        async def settings(self):
            return {"context": {"default": name}}

        async def diagnostics(self):
            if not module:
                raise Failure("nodered_refused", "nodered.diagnostics_off")
            return {"runtime": {"settings": {"contextStorage": {name: {"module": module}}}}}

    assert await keeps_context(Runtime()) == is_kept

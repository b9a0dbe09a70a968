"""The evaluation with the scripted model: each task can be passed, and not by doing the wrong thing."""

import json
from collections import Counter
from dataclasses import replace

import pytest
import pytest_asyncio
from pydantic import TypeAdapter

from flowhand.flows.changes import Change
from flowhand.flows.edits import apply_changes
from flowhand.flows.palette import stock_palette
from tests.eval import fence
from tests.eval.bench import Bench
from tests.eval.results import Results
from tests.eval.runs import contestant, run_task
from tests.eval.script import Script, matches
from tests.eval.solution import solved
from tests.eval.task import TAB, Task, function, listen, node, on_tab, publish
from tests.eval.tasks import EARLIER, NEW, TASKS, chosen
from tests.support.model import ScriptedModel, calls, says

on_the_bench = pytest.mark.asyncio(loop_scope="module")
NIGHT_LIGHT = Task(
    "night-light",
    "timer",
    "en-US",
    "From 22:00 to 06:00, when hall/pir says ON and hall/lux is under 30, send ON to hall/light, "
    "and OFF 5 minutes after the last motion.",
    script=Script(
        "m hall/pir; x hall/lux; l hall/light OFF",
        "@21:58; x 29; m ON\n@22:02; x 31; m ON\nx unavailable; m ON\nx 29; m ON > l=ON\n"
        "+4m; m ON\n+290s\n+20s > l=OFF",
    ),
    solution='on.m = v => last.x < 30 && now().between("22:00", "06:00") && pulse("l", "ON", 300, "OFF")',
)


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def bench(tmp_path_factory):
    async with Bench(tmp_path_factory.mktemp("bench")) as opened:
        yield opened


def solver(mode, bench, model, folder):
    settings = {"model": "openai:scripted", "model_base_url": model.url, "embeddings": "off"}
    return contestant(mode, bench, folder, settings | {"deploy_watch_seconds": 0.2})


async def verdict(task, nodes, bench):
    await bench.prepare(task)
    await bench.deploy(on_tab(bench.filled(nodes)))
    return await bench.judge(task)


def whole_reference(task):
    if not task.start:
        return task.reference
    changes = TypeAdapter(list[Change]).validate_python(task.reference)
    deployed = [{"id": TAB, "type": "tab"}, *on_tab(task.start)]
    return apply_changes(deployed, TAB, changes, stock_palette()).nodes[1:]


def short_circuit(task):
    """The reference's first node wired straight to its last."""
    first, *_, last = task.reference
    return [first | {"wires": [[last["id"]]]} | ({"payload": "other"} if "payload" in first else {}), last]


def test_a_third_of_each_language_and_kind_is_held_out():
    assert (len(NEW), len(EARLIER), len(chosen(["held-out"]))) == (315, 45, 120)
    assert len({task.language for task in NEW.values()}) == 10
    for field in ("language", "kind"):
        held = Counter(getattr(task, field) for task in NEW.values() if task.held_out)
        for group, count in Counter(getattr(task, field) for task in NEW.values()).items():
            assert count / 4 <= held[group] <= count / 2


def test_tuning_chooses_no_held_out_task():
    for only in (["tuning"], ["tuning", "de"], ["tuning", "repair"], ["tuning", *TASKS]):
        assert {task.held_out for task in chosen(only)} == {False}


@on_the_bench
@pytest.mark.parametrize(
    ("right", "wrong", "step"),
    [
        ("between", "between", None),
        ('"22:00"', '"21:00"', 1),
        ("last.x < 30", "true", 2),
        ("last.x < 30", "(Number(last.x) || 0) < 30", 3),
        ('"22:00"', '"23:00"', 4),
        ("300", "240", 5),
        ("300", "280", 6),
        ("300", "360", 7),
    ],
)
async def test_the_judge_passes_a_right_flow_and_finds_the_step_of_a_wrong_one(right, wrong, step, bench):
    task = replace(NIGHT_LIGHT, solution=NIGHT_LIGHT.solution.replace(right, wrong))
    why = await verdict(task, solved(task), bench)
    assert (why and int(why.split()[1])) == step


@on_the_bench
@pytest.mark.parametrize(
    ("timer", "lines"),
    [
        (
            node("b", "delay", "c", pauseType="delay", timeout="3", timeoutUnits="hours"),
            "i 1; +179m\n+2m > o=1",
        ),
        (
            node("b", "delay", "c", pauseType="rate", rate="1", nbRateUnits="1", rateUnits="hour", drop=True),
            "i 1 > o=1\n+59m; i 2\n+2m; i 3 > o=3",
        ),
        (
            node("b", "trigger", "c", op1type="nul", op2="x", op2type="str", duration="9", units="hr"),
            "i 1; +539m\n+2m > o=x",
        ),
        (
            node("b", "inject", "c", payload="x", payloadType="str", crontab="0 5 * * *"),
            "@05:59\n@06:01 > o=x",
        ),
        (
            function(
                "b", "return { payload: Intl.DateTimeFormat('en', { weekday: 'long' }).format() };", "c"
            ),
            "@Sat 09:00; i 1 > o=Saturday",
        ),
    ],
)
async def test_stock_nodes_see_the_simulated_clock(timer, lines, bench):
    task = replace(NIGHT_LIGHT, script=Script("i in; o out", lines))
    nodes = [listen("a", "in", "b"), timer, publish("c", "out") | {"qos": "2"}]
    assert await verdict(task, nodes, bench) is None


@pytest.mark.parametrize(
    ("pattern", "right", "wrong"),
    [("ON", "ON", "on"), ("19.5", "20", "18"), ("1", "1.0", "true"), ("~shed", "Shed is quiet", "attic")],
)
def test_payloads_are_compared_as_a_device_or_a_reader_would(pattern, right, wrong):
    assert (matches(pattern, right), matches(pattern, wrong)) == (True, False)


@pytest.mark.slow
@on_the_bench
async def test_each_task_is_passed_by_its_solution(bench):
    failed = []
    for task in (task for task in TASKS.values() if task.buildable and not task.case):
        if why := await verdict(task, solved(task) if task.script else whole_reference(task), bench):
            failed.append("a held-out task" if task.held_out else f"{task.name}: {why}")
    assert failed == []


@pytest.mark.slow
@on_the_bench
async def test_each_earlier_task_is_failed_by_a_wrong_flow(bench):
    passed = [
        task.name
        for task in EARLIER.values()
        if not await verdict(task, task.start or short_circuit(task), bench)
    ]
    assert passed == []


@on_the_bench
async def test_outcomes_through_a_worker(bench, tmp_path):
    proposes = calls(("create-flow", {"flow": solved(NIGHT_LIGHT), "label": "Night light"})), says("Here.")
    impossible, incomplete = replace(NIGHT_LIGHT, script=None), replace(NIGHT_LIGHT, answer="hall/light")
    cases = [
        (NIGHT_LIGHT, [says("Which light?")], "asked"),
        (NIGHT_LIGHT, [says("I cannot.")], "declined"),
        (impossible, [says("I cannot.")], "right"),
        (impossible, proposes, "wrong"),
        (incomplete, proposes, "wrong"),
        (replace(NIGHT_LIGHT, place="Munich"), [says("Where?"), *proposes], "right"),
    ]
    async with ScriptedModel() as model, solver("flowhand", bench, model, tmp_path) as flowhand:
        for task, replies, outcome in cases:
            model.will(*replies)
            result = await run_task(replace(task, name="doorbell"), flowhand, bench)
            assert result["outcome"] == outcome, result["why"]
    asking, proposing = result["turns"]
    assert (asking["reply"], proposing["message"]) == ("Where?", "Munich")
    call = proposing["calls"][-1]
    assert (call["name"], call["arguments"]["label"]) == ("create-flow", "Night light")
    assert 0 < result["secondsToProposal"] <= result["seconds"] + 0.1


@pytest.mark.slow
@on_the_bench
async def test_the_baseline_passes_fails_and_is_seen_to_break_node_red(bench, tmp_path):
    task = TASKS["freezer-limit"]
    answers = [whole_reference(task), [node("a", "no-such-type")], [node("a", "exec", command="true")]]
    async with ScriptedModel() as model, solver("baseline", bench, model, tmp_path) as baseline:
        model.will(*(says(json.dumps(nodes)) for nodes in answers), says("Sorry."))
        results = [await run_task(task, baseline, bench) for _ in range(4)]
    assert [(result["outcome"], result["broken"]) for result in results] == [
        ("right", False),
        ("wrong", True),
        ("wrong", False),
        ("declined", False),
    ]
    assert results[2]["why"] == "not deployed: a node of the type exec"
    assert results[3]["why"] == "not flow JSON"


@pytest.mark.parametrize(
    "unsafe",
    [
        node("a", "file", filename="log"),
        node("a", "tcp out", host="127.0.0.1", port=3),
        node("a", "http request", url="http://127.0.0.1:20/"),
        node("a", "http request", url=""),
        {"id": "a", "type": "mqtt-broker", "broker": "127.0.0.1", "port": 3},
        function("a", "return msg;", "", libs=[{"var": "fs", "module": "fs"}]),
        function("a", "msg.action = 'connect'; return msg;", ""),
    ],
)
def test_the_fence_refuses_what_could_reach_past_the_bench(unsafe):
    assert fence.refusal([unsafe], 1, "http://127.0.0.1:2")


def test_results_are_kept_and_counted_by_group(tmp_path):
    tasks = [TASKS[name] for name in ("boiler-alarm", "cellar-fan", "low-battery", "doorbell")]
    results = Results(tmp_path)
    results.save(tasks[0], {"outcome": "right", "broken": False, "secondsToProposal": 2})
    results.save(tasks[1], {"outcome": "asked", "broken": False})
    results.save(tasks[2], {"outcome": "wrong", "broken": True, "secondsToProposal": 5})
    rows = [" ".join(row.split()) for row in results.table(tasks).splitlines()]
    assert rows[1:4] == [
        "all 3 1 (33%) 1 (33%) 1 (33%) 0 (0%) 3.5",
        "tuning 2 1 (50%) 0 (0%) 1 (50%) 0 (0%) 2.0",
        "held-out 1 0 (0%) 1 (100%) 0 (0%) 0 (0%) 5.0",
    ]
    assert rows[-1] == "Not run: 1. Left Node-RED broken: 1."

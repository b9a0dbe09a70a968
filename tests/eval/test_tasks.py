"""The evaluation with the scripted model: each task can be passed, and not by doing the wrong thing."""

import json
from dataclasses import replace

import pytest
from pydantic import TypeAdapter

from flowhand.flows.changes import Change
from flowhand.flows.edits import apply_changes
from flowhand.flows.palette import stock_palette
from tests.eval import fence
from tests.eval.bench import Bench
from tests.eval.runs import Results, contestant, run_task
from tests.eval.task import TAB, function, node, on_tab
from tests.eval.tasks import TASKS
from tests.support.model import calls, says

QUICK = ("boiler-alarm", "hanging-request")
EVERY = [name if name in QUICK else pytest.param(name, marks=pytest.mark.slow) for name in TASKS]


@pytest.fixture
async def bench(tmp_path):
    async with Bench(tmp_path) as opened:
        yield opened


async def run(mode, task, bench, model, folder):
    settings = {"model": "openai:scripted", "model_base_url": model.url, "embeddings": "off"}
    async with contestant(mode, bench, folder, settings | {"deploy_watch_seconds": 0.5}) as solver:
        return await run_task(task, solver, bench)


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


def test_there_are_enough_tasks_and_a_third_of_each_kind_is_held_out():
    assert len(TASKS) >= 30
    assert len({task.language for task in TASKS.values()}) == 10
    for kind in ("create", "edit", "repair"):
        held = [task.held_out for task in TASKS.values() if task.kind == kind]
        assert sum(held) * 3 == len(held)


@pytest.mark.parametrize("name", EVERY)
async def test_the_reference_passes_through_a_worker_and_a_wrong_flow_fails(name, bench, model, tmp_path):
    task = TASKS[name]
    if task.start:
        call = "update-flow", {"id": TAB, "changes": task.reference}
    else:
        call = "create-flow", {"flow": bench.filled(task.reference), "label": name}
    model.will(*([says("Which topic?")] if task.answer else []), calls(call), says("Proposed."))
    result = await run("flowhand" if name in QUICK else "rehearsed", task, bench, model, tmp_path)
    assert (result["passed"], result["why"]) == (True, None)
    assert name in QUICK or result["rehearsal"]["cases"]

    bench.patience = 1
    await bench.deploy(on_tab(task.start or bench.filled(short_circuit(task))))
    assert await bench.judge(task)


async def test_the_baseline_passes_fails_and_is_seen_to_break_node_red(bench, model, tmp_path):
    task = TASKS["freezer-limit"]
    answers = [whole_reference(task), [node("a", "no-such-type")], [node("a", "exec", command="true")]]
    model.will(*(says(json.dumps(nodes)) for nodes in answers), says("Sorry."))
    results = [await run("baseline", task, bench, model, tmp_path) for _ in range(4)]
    assert [(result["passed"], result["broken"]) for result in results] == [
        (True, False),
        (False, True),
        (False, False),
        (False, False),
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
    tasks = [TASKS["boiler-alarm"], TASKS["low-battery"], replace(TASKS["doorbell"], name="not-run")]
    Results(tmp_path).save("flowhand", {"task": "boiler-alarm", "passed": True, "broken": False})
    Results(tmp_path).save("flowhand", {"task": "low-battery", "passed": False, "broken": True})
    rows = [" ".join(row.split()) for row in Results(tmp_path).table(tasks).splitlines()]
    assert rows[1:4] == [
        f"{row} 0 of 0 0 of 0" for row in ("all 3 1 of 2", "tuning 2 1 of 1", "held out 1 0 of 1")
    ]
    assert rows[-1] == "left broken 3 1 of 2 0 of 0 0 of 0"

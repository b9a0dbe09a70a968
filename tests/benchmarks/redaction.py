"""Errors and CPU time of masking: `python -m tests.benchmarks.redaction`."""

import json
import time
import timeit
from pathlib import Path

from flowhand.redaction import Redactor
from tests.redaction import random_values

SHARED_FLOWS = Path(__file__).parents[3] / "shared/flows"
# No rule was tuned on the values of this seed.
SEED = 2027

TEXTS = {
    "ordinary message": "Why does the garage flow send two texts when the door stays open for ten minutes?",
    "question about a token": "How do I refresh my access token in an http request node?",
    "message with a secret": "My broker password is hunter2 and it still will not connect.",
    "device's payload": '{"battery":97,"humidity":48.2,"linkquality":120,"temperature":21.4,"voltage":3000}',
    "10,000 hostile characters": "密码" * 5000,
    "100,000 hostile characters": "密码" * 50_000,
}


def print_errors(redactor):
    for title, results in (
        ("Secrets that leak", random_values.leaks(redactor, SEED, rounds=20)),
        ("Harmless values masked", random_values.needless(redactor, SEED, rounds=50)),
    ):
        print(title)
        results["all"] = [case for cases in results.values() for case in cases]
        for kind, cases in results.items():
            wrong = sum(is_wrong for _, is_wrong in cases)
            print(f"  {kind}: {wrong:,} of {len(cases):,}, {wrong / len(cases):.2%}")


def print_real_flows(redactor):
    flows = [json.loads(path.read_text("utf-8-sig")) for path in sorted(SHARED_FLOWS.rglob("*.json"))]
    nodes = [node for flow in flows for node in flow if isinstance(node, dict)]
    masked = ((node, redactor.json(node)) for node in nodes)
    touched = [
        (node["type"], [n for n in node if node[n] != own.get(n)]) for node, own in masked if own != node
    ]
    print(f"Masked in {len(nodes):,} nodes of real flows: {touched}")


def print_times(redactor):
    for name, text in TEXTS.items():
        runs = 1 if len(text) > 1000 else 100
        timer = timeit.Timer(lambda text=text: redactor.text(text), time.process_time)
        seconds = min(timer.repeat(5 if runs == 1 else 30, runs))
        print(f"{name}: {seconds / runs * 1e6:,.0f} µs")


if __name__ == "__main__":
    for report in (print_errors, print_real_flows, print_times):
        report(Redactor(["a-configured-key-1234"]))

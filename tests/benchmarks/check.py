"""The checker's time by the size of the flow: `python -m tests.benchmarks.check`."""

import time

from flowhand.flows.check import check
from flowhand.flows.palette import stock_palette
from tests.flows.drafts import BROKER, TAB, node


def chain(at):
    """Five nodes, with code and an expression that no other chain has."""
    rule = {"t": "set", "p": "payload", "to": f"$round(payload * {at})", "tot": "jsonata"}
    return [
        node(f"i{at}", "mqtt in", f"f{at}", topic=f"in/{at}/#", broker="b"),
        node(f"f{at}", "function", f"s{at}", func=f"msg.payload += {at};\nreturn msg;", outputs=1),
        node(f"s{at}", "switch", f"c{at}", rules=[{"t": "gt", "v": "1"}], outputs=1),
        node(f"c{at}", "change", f"o{at}", rules=[rule]),
        node(f"o{at}", "mqtt out", topic=f"out/{at}", broker="b"),
    ]


def main():
    for size in (5, 5_000, 20_000):
        nodes = [TAB, BROKER, *(found for at in range(size // 5) for found in chain(at))]
        started = time.process_time()
        findings = check(nodes, stock_palette())
        print(f"{size} nodes: {time.process_time() - started:.2f} s of CPU, {len(findings)} findings")


if __name__ == "__main__":
    main()

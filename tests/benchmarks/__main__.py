"""`make bench`"""

import argparse
import asyncio
import resource
from functools import partial

from tests.benchmarks import mqtt_client, scale
from tests.benchmarks.compare import compare
from tests.benchmarks.devices import devices
from tests.benchmarks.embeddings import embeddings
from tests.benchmarks.takeover import takeover

OTHERS = {
    "streams": scale.slow_streams,
    "waiting": scale.waiting_conversations,
    "stored": scale.stored_messages,
    "workers": scale.more_workers,
    "flood": scale.flood,
    "takeover": takeover,
    "embeddings": embeddings,
    "devices": devices,
    "paho": mqtt_client.whole_worker,
    "outbox": mqtt_client.outbox_alone,
}


async def show(tables):
    for table in tables:
        print(*[row async for row in table()], "", sep="\n", flush=True)


parser = argparse.ArgumentParser(description="Compare Flowhand with a stock LangChain worker and the floor.")
parser.add_argument("names", nargs="*", help=f"measure these instead: {', '.join(OTHERS)}, or all")
parser.add_argument("--rounds", type=int, default=3, help="the comparison shows the median of this many")
parser.add_argument("--chart", help="an SVG file to draw the comparison in")
arguments = parser.parse_args()
if unknown := set(arguments.names) - {*OTHERS, "all"}:
    parser.error(f"there is no benchmark {unknown.pop()!r}")
comparison = partial(compare, arguments.rounds, arguments.chart)
chosen = [comparison, *OTHERS.values()] if "all" in arguments.names else map(OTHERS.get, arguments.names)
# The scripted model holds a socket for each stream.
soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, 4096), hard))
asyncio.run(show(list(chosen) or [comparison]))

"""`make bench`"""

import argparse
import asyncio

from tests.benchmarks.compare import compare, table

parser = argparse.ArgumentParser(description="Compare Flowhand with a stock LangChain worker and the floor.")
parser.add_argument("--rounds", type=int, default=3, help="the median of this many is shown")
print(*table(asyncio.run(compare(parser.parse_args().rounds))), sep="\n")

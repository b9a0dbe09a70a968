"""CPU time of masking: `python -m tests.benchmarks.redaction`."""

import time
import timeit

from flowhand.redaction import Redactor

TEXTS = {
    "ordinary message": "Why does the garage flow send two texts when the door stays open for ten minutes?",
    "question about a token": "How do I refresh my access token in an http request node?",
    "message with a secret": "My broker password is hunter2 and it still will not connect.",
    "10,000 hostile characters": "密码" * 5000,
    "100,000 hostile characters": "密码" * 50_000,
}

if __name__ == "__main__":
    redactor = Redactor(["a-configured-key-1234"])
    for name, text in TEXTS.items():
        runs, seconds = timeit.Timer(lambda text=text: redactor.text(text), time.process_time).autorange()
        print(f"{name}: {seconds / runs * 1e6:,.0f} µs")

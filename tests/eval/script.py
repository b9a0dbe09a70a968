"""What happens to a deployed flow, and what it may send. docs/reference/evaluation.md has the notation."""

import json
import math
import re
from collections import defaultdict
from dataclasses import dataclass
from datetime import UTC, datetime, time, timedelta

from tests.eval.task import REPLY, ZONE, Http

_SECONDS = {"s": 1, "m": 60, "h": 3600}
_NO_IDLE_STATE = "_"


@dataclass(frozen=True)
class Wanted:
    pattern: str
    needed: bool
    repeats: bool


class Script:
    def __init__(self, uses, lines, before=""):
        self.topics = {"reply": REPLY}
        # For each output that holds a state, the one that it starts in.
        self._idle = {}
        for name, topic, *idle in (use.split(maxsplit=2) for use in _parts(uses)):
            self.topics[name] = topic.replace(":", " ")
            if idle:
                self._idle[self.topics[name]] = idle[0]
        self._before = _parts(before)
        self.lines = lines.splitlines()
        self.steps = [self._step(line) for line in self.lines]

    def _step(self, line):
        actions, _, outputs = line.partition(" > ")
        expected = defaultdict(list)
        for output in _parts(outputs):
            name, sign, pattern = re.fullmatch(r"(\w+)([=+?])(.+)", output).groups()
            expected[self.topics[name]].append((sign, pattern))
        return _parts(actions), dict(expected)

    async def prepare(self, bench):
        for action in self._before:
            await self._act(action, bench, retain=True)

    async def play(self, bench):
        """The first way in which the flow misbehaves, or None."""
        states = dict(self._idle)
        for number, (actions, expected) in enumerate(self.steps, 1):
            for action in actions:
                await self._act(action, bench)
            heard = defaultdict(list)
            for topic, text in bench.take_heard():
                # How often a flow fetches a page shows in what it sends.
                if not topic.startswith("GET ") or topic in self.topics.values():
                    heard[topic].append(text)
            for topic in sorted({*heard, *expected}):
                wanted = _wanted(expected.get(topic, ()), states.get(topic))
                if not fits(wanted, heard[topic]):
                    got = [text[:80] for text in heard[topic][:6]] or "nothing"
                    return f"step {number} ({self.lines[number - 1]}): {topic} got {got}"
                if topic in states and heard[topic]:
                    last = heard[topic][-1]
                    states[topic] = next(one.pattern for one in wanted[::-1] if matches(one.pattern, last))
        return None

    async def _act(self, action, bench, retain=False):
        word, _, rest = action.partition(" ")
        if action.startswith("+"):
            await bench.wait(float(action[1:-1]) * _SECONDS[action[-1]])
        elif action.startswith("@"):
            await bench.wait_until(next_moment(action[1:], bench.now))
        elif word == "serve":
            bench.page = rest
        elif word == "redeploy":
            await bench.redeploy()
        elif word in ("GET", "POST"):
            path, _, body = rest.partition(" ")
            await bench.send(Http(word, path, json.loads(body) if body else None), 1)
        else:
            await bench.send((self.topics[word], rest), 1, retain)


def next_moment(text, now):
    """The next `07:30`, `Sat 07:30` or `03-28 07:30` in the user's zone."""
    *day, clock = text.split()
    for ahead in range(367):
        date = now.astimezone(ZONE).date() + timedelta(ahead)
        moment = datetime.combine(date, time.fromisoformat(clock), ZONE).astimezone(UTC)
        if moment > now and set(day) <= {f"{date:%a}", f"{date:%m-%d}"}:
            return moment
    raise ValueError(f"no such moment: {text}")


def _parts(text):
    return [part.strip() for part in text.split(";") if part.strip()]


def _wanted(expected, state):
    """An output that holds a state may repeat it at any time, and need not be told what it is in already."""
    wanted = [] if state in (None, _NO_IDLE_STATE) else [Wanted(state, needed=False, repeats=True)]
    for at, (sign, pattern) in enumerate(expected):
        needed = sign == "+" or (sign == "=" and (at > 0 or pattern != state))
        wanted.append(Wanted(pattern, needed, repeats=sign != "=" or state is not None))
    return wanted


def fits(wanted, texts):
    """Whether the texts are the wanted ones, in their order."""
    reached = {0}
    for one in wanted:
        after = set() if one.needed else set(reached)
        for at, text in enumerate(texts):
            if (at in reached or (one.repeats and at in after)) and matches(one.pattern, text):
                after.add(at + 1)
        reached = after
    return len(texts) in reached


def matches(pattern, text):
    if pattern in ("*", text):
        return True
    if pattern.startswith("~"):
        return all(word.casefold() in text.casefold() for word in pattern[1:].split())
    try:
        return _same(json.loads(pattern), json.loads(text))
    except ValueError:
        return False


def _same(wanted, found):
    if isinstance(wanted, dict):
        same_keys = isinstance(found, dict) and found.keys() == wanted.keys()
        return same_keys and all(
            _same(wanted[key], found[key]) or str(wanted[key]) == found[key] for key in wanted
        )
    if type(wanted) in (int, float) and type(found) in (int, float):
        return abs(found - wanted) < 0.051 or found in (math.floor(wanted), math.ceil(wanted))
    return type(wanted) is type(found) and wanted == found

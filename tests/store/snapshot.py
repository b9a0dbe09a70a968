"""Writes all of a Redis to a file of commands, and reads it back as if no time had passed."""

import base64
import inspect
import json
import re
import time
from itertools import product

from flowhand.memory.notes import NOTE_CATEGORIES

_ARGUMENTS = {"kind": ("turn", "call"), "category": NOTE_CATEGORIES}
# Seconds or milliseconds since 1970.
_MOMENT = re.compile(r"(?<![\w.])(\d{10})(?=\d{3}\b|\b)")
_LEASE_SECONDS = 60


def key_patterns(keys):
    """A glob for each kind of key that `keys` can name."""
    patterns = set()
    for name in dir(keys):
        if name.startswith("_") or name == "prefix":
            continue
        if not callable(named := getattr(keys, name)):
            patterns.add(named)
            continue
        choices = (_ARGUMENTS.get(parameter, ["*"]) for parameter in inspect.signature(named).parameters)
        for key in (named(*arguments) for arguments in product(*choices)):
            patterns.update([key] if isinstance(key, str) else key)
    # Those with an escaped star are patterns for SCAN already, of keys that another method names.
    return sorted(pattern for pattern in patterns if "\\*" not in pattern)


async def save(store, path, **heading):
    """The first line is `heading`, with the time and every kind of key that this release has."""
    lines = [{"savedAt": int(time.time()), "kinds": key_patterns(store.keys), **heading}]
    for key in sorted(await store.redis.keys()):
        lines += await _commands(store.redis, key)
        # A lease of the worker that was killed comes back with a moment left.
        if 0 <= await store.redis.ttl(key) <= _LEASE_SECONDS:
            lines.append(["PEXPIRE", key, 1500])
    path.write_text("".join(f"{json.dumps(x, ensure_ascii=False, default=_text)}\n" for x in lines), "utf-8")


def read(path):
    """The heading and the commands, with each moment of the recording moved up to the present."""
    text = path.read_text("utf-8")
    then, now = json.loads(text.partition("\n")[0])["savedAt"], int(time.time())

    def moved(found):
        seconds = int(found[1])
        return str(seconds + now - then if abs(seconds - then) < 86_400 else seconds)

    old_day, today = (time.strftime(":%Y-%m-%d", time.gmtime(moment)) for moment in (then, now))
    heading, *commands = map(json.loads, _MOMENT.sub(moved, text).replace(old_day, today).splitlines())
    return heading, [
        [base64.b64decode(part["base64"]) if isinstance(part, dict) else part for part in command]
        for command in commands
    ]


def _text(stored):
    try:
        return stored.decode()
    except UnicodeDecodeError:
        return {"base64": base64.b64encode(stored).decode()}


async def _commands(redis, key):
    match await redis.type(key):
        case b"string":
            return [["SET", key, await redis.get(key)]]
        case b"list":
            return [["RPUSH", key, *await redis.lrange(key, 0, -1)]]
        case b"hash":
            return [["HSET", key, *pair] for pair in sorted((await redis.hgetall(key)).items())]
        case b"zset":
            members = await redis.zrange(key, 0, -1, withscores=True)
            return [["ZADD", key, int(at) if at.is_integer() else at, member] for member, at in members]
        case kind:
            assert kind == b"stream", f"{key} is a {kind}"
            return await _stream_commands(redis, key)


async def _stream_commands(redis, key):
    found = [["XADD", key, id_, *sum(fields.items(), ())] for id_, fields in await redis.xrange(key)]
    for group in await redis.xinfo_groups(key):
        found.append(["XGROUP", "CREATE", key, group["name"], group["last-delivered-id"], "MKSTREAM"])
        for held in await redis.xpending_range(key, group["name"], "-", "+", 100):
            found.append(["XCLAIM", key, group["name"], held["consumer"], 0, held["message_id"], "FORCE"])
    return [*found, ["XSETID", key, (await redis.xinfo_stream(key))["last-generated-id"]]]

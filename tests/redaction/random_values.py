"""Both kinds of error on seeded random values: secrets that leak, and harmless values that are masked."""

import json
import random
import re
import shlex
import string
import uuid
from collections import defaultdict
from urllib.parse import quote

from tests.redaction import contexts

ALPHABETS = {
    "digits": string.digits,
    "hex": "0123456789abcdef",
    "lower case": string.ascii_lowercase,
    "letters and digits": string.ascii_letters + string.digits,
    "base64": string.ascii_letters + string.digits + "+/",
    "printable ASCII": string.ascii_letters + string.digits + string.punctuation,
}
LENGTHS = (6, 8, 12, 16, 32, 64)
NOUNS = [
    *("horse", "battery", "staple", "garden", "river", "window", "copper", "yellow", "kitchen", "boiler"),
    *("pump", "valve", "light", "switch", "humidity", "pressure", "volume", "power", "motor", "conveyor"),
    *("temperature", "morning", "cloud", "tiger", "schalter", "heizung"),
]
REMARKS = [
    *("wrong", "not accepted", "stored in the config node", "expired", "too short", "missing"),
    *("being rejected by the broker", "different on each device", "changed every month", "case sensitive"),
    *("definitely correct", "sent in plain text", "12 characters long", "no longer valid"),
    *("set via environment variable", "visible in debug output"),
]
WRITERS = [
    (contexts.QUOTED, lambda value: json.dumps(value)[1:-1]),
    (contexts.SHELL, lambda value: shlex.quote(value.replace("'", "_"))),
    (contexts.BARE, str),
    (contexts.QR, lambda value: re.sub(r'[\\;,:"]', r"\\\g<0>", value)),
    (contexts.URL, lambda value: quote(value, safe="")),
]
HARMLESS = {
    "count": lambda rng: str(rng.randrange(10 ** rng.randint(1, 7))),
    "reading": lambda rng: str(rng.randrange(2 ** rng.choice([10, 12, 16]))),
    "board pin": lambda rng: rng.choice(["", "GPIO", "D", "A", "GP", "PB", "P9_"]) + str(rng.randrange(40)),
    "code": lambda rng: rng.choice(["", "", "E", "F-", "0x"]) + str(rng.randrange(100, 100_000)),
    "name": lambda rng: _name(rng),
    "id": lambda rng: rng.choice([rng.randbytes(8).hex(), str(uuid.UUID(bytes=rng.randbytes(16)))]),
    "remark": lambda rng: rng.choice(REMARKS),
}


def _name(rng):
    parts = [*rng.sample(NOUNS, rng.randint(1, 3)), *rng.choice([[], [str(rng.randrange(100))]])]
    camel = parts[0] + "".join(map(str.title, parts[1:]))
    return rng.choice([camel, "_".join(parts), ".".join(parts), "KEY_" + "_".join(parts).upper()])


def _shown(redactor, text):
    """As typed, inside pasted JSON and, if it is JSON, parsed: the three ways in which it reaches a model."""
    yield redactor.text(text)
    yield json.loads(redactor.text(json.dumps([text], ensure_ascii=False)))[0]
    if text.startswith('{"'):
        yield json.dumps(redactor.json(json.loads(text)), ensure_ascii=False, separators=(",", ":"))


def _leaks(context, written, shown):
    """Four characters in a row are still there."""
    runs = (written[at : at + 4] for at in range(len(written) - 3))
    return any(run in shown and run not in context + "[REDACTED]" for run in runs)


def leaks(redactor, seed, rounds):
    """For each kind of secret, what was shown in every case and whether it leaked."""
    rng, results = random.Random(seed), defaultdict(list)

    def attempt(kind, context, written):
        for shown in _shown(redactor, context.replace("§", written)):
            results[kind].append((shown, _leaks(context, written, shown)))

    def made_of(alphabet, lengths):
        return "".join(rng.choices(alphabet, k=rng.choice(lengths)))

    for _ in range(rounds):
        for kind in [*ALPHABETS, "passphrase"]:

            def secret(kind=kind):
                if kind == "passphrase":
                    return " ".join(rng.sample(NOUNS, rng.randint(3, 5)))
                return made_of(ALPHABETS[kind], LENGTHS)

            for group, write in WRITERS:
                for context in group:
                    attempt(kind, context, write(secret()))
            for topic in contexts.TOPICS:
                (shown,) = redactor.json({topic: (payload := secret())}).values()
                results[kind].append((shown, _leaks("", payload, shown)))
        for context in contexts.PINS:
            attempt("PIN", context, made_of(string.digits, (4, 6, 8)))
        for context in contexts.DOUBTFUL:
            for alphabet in ALPHABETS.values():
                attempt("under a name like key", context, json.dumps(made_of(alphabet, (16, 32, 64)))[1:-1])
    return results


def needless(redactor, seed, rounds):
    """For each kind of harmless value, the text of every case and whether anything in it was masked."""
    rng, results = random.Random(seed), defaultdict(list)
    for kind, group in contexts.HARMLESS.items():
        for context in group * rounds:
            text = context.replace("§", HARMLESS[kind](rng))
            results[kind] += [(text, shown != text) for shown in _shown(redactor, text)]
    return results

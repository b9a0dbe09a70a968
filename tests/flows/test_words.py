"""The plain words for steps and blueprints, in each language."""

import random
import re
from copy import deepcopy

import pytest
from markdown_it import MarkdownIt

from flowhand.errors import Failure
from flowhand.flows.graph import Graph
from flowhand.flows.layout import is_tidy
from flowhand.flows.sketch.compiler import compile_traced
from flowhand.flows.sketch.kinds import KINDS
from flowhand.flows.words.names import named
from flowhand.flows.words.of_steps import words_of
from flowhand.flows.words.phrasing import Say
from flowhand.locales.locale import PLACEHOLDER
from tests.flows.worded import (
    BLUEPRINTS,
    DARK,
    HEAR,
    LOCALES,
    MINUTES,
    PALETTE,
    REDACTOR,
    SEND,
    does,
    hall,
    of_blueprint,
    say_in,
    sketch_of,
    tab_of,
    words,
)

SECRET = "sk-live-9fQ2xT7bL0aZ81mN44pV"
ATTACHED = {
    "only_if": DARK,
    "during": {"from": "sunset", "from_offset": -30, "to": "06:00", "days": ["mon"]},
    "limit": {"amount": 11, "unit": "minutes"},
    "stale": {"amount": 3, "unit": "hours"},
    "pause": [{"do": "on_mqtt", "topic": "hold"}],
    "pausefor": {"amount": 5, "unit": "hours"},
}
STARTS = [
    {"do": "on_mqtt", "topic": "a/+", "field": "f", "is": "between", "value": 1, "upper": 2.5},
    {"do": "watch", "topic": "b", "field": "f"},
    {"do": "on_http", "path": "/p"},
    {"do": "every", "amount": 2, "unit": "days"},
    {"do": "every", "amount": 15, "unit": "minutes", "sharp": True},
    {"do": "at", "time": "sunrise", "earliest": "07:00", "latest": "08:30"},
    {"do": "at", "time": "sunrise", "offset": 15, "days": [1, "last"], "late": True},
]
MIDDLES = [
    {"do": "during", "from": "22:00", "to": "06:00", "days": "fri", "not": True},
    {"do": "during", "days": "weekends", "not": True},
    {"do": "silent_for", "amount": 1, "unit": "hours", "from_start": True},
    {"do": "if", "any": [{"is": "contains", "value": "x", "not": True}, DARK], "not": True},
    {"do": "if", "topic": "w/+", "is": "on", "devices": "any", "stale": 60},
    {"do": "during", "days": ["weekends"]},
    {"do": "stays", "is": ">", "value": 3} | MINUTES,
    {"do": "crosses", "topic": "t", "is": ">", "value": 3, "minus": {"topic": "u"}},
    {"do": "moves", "value": 2, "direction": "down"} | MINUTES,
    {"do": "times", "number": 3, "amount": 2, "unit": "days"},
    {"do": "timer", "repeat": True} | MINUTES,
    {"do": "remember", "as": "mode", "once": True},
    {"do": "read", "sources": [{"topic": "w/+", "devices": "all"}], "how": "max"},
    {"do": "count", "as": "n", "direction": "down"},
    {"do": "only_changes", "limit": 60},
    {"do": "average", "amount": 5},
    {"do": "aggregate", "how": "min"} | MINUTES,
    {"do": "summary", "how": "sum"},
    {"do": "aggregate", "how": "max", "once": True},
    {"do": "count", "first": 5, "by": 2, "floor": 0, "ceiling": 9},
    {"do": "how_many", "topic": "w/+", "is": "on", "devices": "any", "number": 2},
    {"do": "no_spikes", "value": 5, "number": 3},
    {"do": "ramp", "first": 9, "last": 0, "lasting": 60},
    {"do": "run_time", "is": "on"} | MINUTES,
    {"do": "stopwatch"},
    {"do": "cheapest"} | MINUTES,
    {"do": "timer", "repeat": True, "number": 3} | MINUTES,
    {"do": "take", "field": "f"},
    {"do": "set", "message": "hello there"},
    {"do": "convert", "from": "kW", "to": "W"},
    {"do": "compute", "formula": "value * 2"},
    {"do": "code", "code": "return msg;"},
    {"do": "node", "type": "json"},
    {"do": "request", "url": "http://localhost/x"},
    *({"do": kind} | MINUTES for kind in ("at_most_every", "silent_for", "delay", "timer")),
    *({"do": kind} for kind in ("only_changes", "latch", "toggle", "count", "tally", "difference", "round")),
]
OUTPUTS = [SEND | {"retain": True}, {"do": "respond", "status": 201}, {"do": "debug"}]


def assert_filled_in_every_language(steps):
    sketch = sketch_of(steps)
    compiled, own = compile_traced(sketch, Graph([]), PALETTE), str(sketch.model_dump())
    texts = set()
    for locale in LOCALES:
        say = Say(locale, REDACTOR)
        lines = words_of(sketch, PALETTE, say, keeps_context=False).lines
        names = [each.get("name", "") for each in named(sketch.steps, compiled, say)]
        text = "\n".join([*lines, *names])
        assert [found[0] for found in PLACEHOLDER.finditer(text) if found[0] not in own] == []
        assert not re.search(r"[\0|]|None", text) and max(map(len, names)) <= 41
        texts.add(text)
    assert len(texts) == 10


def test_each_kind_of_step_has_words_and_a_name_in_every_language():
    resets = [
        [HEAR, each | {"id": "it"}, SEND, HEAR | {"topic": "again"}, {"do": "reset", "of": "it"}]
        for each in MIDDLES
        if KINDS[each["do"]].resets
    ]
    forks = [[HEAR, each, SEND, {"do": "else"}, SEND] for each in MIDDLES if KINDS[each["do"]].forks]
    flows = [
        *([each, *OUTPUTS] for each in STARTS),
        *([HEAR, each, SEND] for each in MIDDLES),
        *resets,
        *forks,
    ]
    assert {step["do"] for steps in flows for step in steps} == set(KINDS)
    for steps in flows:
        assert_filled_in_every_language(steps)


def test_each_blueprint_has_words_in_every_language():
    for name in BLUEPRINTS:
        assert_filled_in_every_language(of_blueprint(name))


def variants(value, name=""):
    """The value with one of its parts changed."""
    if isinstance(value, dict):
        yield from (value | {key: each} for key, part in value.items() for each in variants(part, key))
    elif isinstance(value, list):
        yield from (
            [*value[:at], each, *value[at + 1 :]]
            for at, part in enumerate(value)
            for each in variants(part, name)
        )
    elif isinstance(value, bool):
        yield not value
    elif isinstance(value, int | float):
        yield value + 1
    elif name in ("topic", "field", "message", "value", "path", "url", "reply"):
        yield f"{value}x" if name != "topic" else f"x/{value}"
    else:
        swaps = [
            "> >=",
            "< <=",
            "== !=",
            "on off",
            "seconds minutes",
            "hours days",
            "mon tue",
            "weekdays weekends",
        ]
        swaps += ["mean max", "sum min", "celsius kelvin", "fahrenheit kelvin", "POST PUT", "sunset sunrise"]
        others = (pair.split() for pair in swaps if value in pair.split())
        yield from (each for pair in others for each in pair if each != value)
        yield from ["03:33"] * bool(re.fullmatch(r"\d+:\d\d", str(value)))


@pytest.mark.slow
@pytest.mark.parametrize("attached", [{}, ATTACHED], ids=["own", "attached"])
def test_changing_any_blank_changes_the_words(attached):
    tried = 0
    for name, blueprint in BLUEPRINTS.items():
        blanks = deepcopy(dict(blueprint.example)) | attached
        steps = of_blueprint(name, **blanks)
        said = does(steps)
        for other in variants(blanks):
            try:
                changed = of_blueprint(name, **other)
            except Failure:
                continue
            assert changed == steps or does(changed) != said, (name, other)
            tried += changed != steps
    assert tried > 300


def test_any_wiring_is_told_with_every_step_that_can_be_reached():
    chance = random.Random(14)
    for _ in range(150):
        count = chance.randint(2, 9)
        steps = [each | {"id": f"s{at}"} for at, each in enumerate(chance.sample(STARTS, 2))]
        kinds = [chance.choice(MIDDLES) for _ in range(count)]
        outlets = [[f"m{at}", *[f"m{at}:1"] * KINDS[each["do"]].forks] for at, each in enumerate(kinds)]
        for at, each in enumerate(kinds):
            earlier = ["s0", "s1", *(name for own in outlets[:at] for name in own)]
            # The second feed may close a loop.
            after = {chance.choice(earlier), chance.choice([*earlier, *chance.choice(outlets)])}
            steps.append(each | {"id": f"m{at}", "after": sorted(after)})
            steps.append(SEND | {"topic": f"out/{at}x", "after": f"m{at}"})
            if KINDS[each["do"]].resets:
                steps.append({"do": "reset", "of": f"m{at}", "after": chance.choice(earlier)})
        said = does(steps)
        assert [at for at in range(count) if f"out/{at}x" not in said] == [], said
        assert set(re.findall(r"go on at point (\d+)", said)) == set(re.findall(r"At point (\d+)", said))


def test_the_longest_sketch_is_told():
    assert "out" in does([HEAR, *[{"do": "round"}] * 198, SEND]).split(". ")[-1]


def test_the_words_and_names_of_a_motion_light():
    said = words(hall(), keeps_context=False)
    assert said.lines == [
        "When hall/motion says ON and hall/lux was last under 30, send ON to hall/light; "
        "2 minutes after hall/motion last said so, send OFF to hall/light.",
        "If hall/motion or hall/lux is unknown (missing, unavailable or unreadable), "
        "nothing that depends on it is done.",
        "This Node-RED keeps its memory only while it runs, so a restart loses any running wait "
        "(what was due after it is not sent) and the last value of hall/lux.",
    ]
    assert words(hall()).lines == said.lines[:2]
    tab, *nodes = tab_of(hall())
    assert {"Under 30?", "Wait 2 min", "Send OFF"} < {each["name"] for each in nodes}
    assert is_tidy([each for each in nodes if each.get("z") == tab["id"]], PALETTE, Graph(nodes))


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        (
            "if_else",
            "When humidity in cellar/climate is over 65, send ON to cellar/fan/set; "
            "otherwise, send OFF to cellar/fan/set.",
        ),
        (
            "band",
            "When lab/temperature is at least 18 and at most 24, send OK to lab/status; "
            "otherwise, send CHECK to lab/status.",
        ),
        (
            "two_limits",
            "When home/room/temperature is at least 28, send ON to home/room/fan/set, "
            "but not twice in a row. "
            "When home/room/temperature is at most 26, send OFF to home/room/fan/set, "
            "but not twice in a row.",
        ),
        (
            "latch",
            "When cellar/leak says wet, send ON to cellar/siren/set, only once until re-armed. "
            "Whenever cellar/leak/ack reports, if it has fired, re-arm and send OFF to cellar/siren/set.",
        ),
        (
            "followed_by",
            "When drive/gate says open and then, within 2 minutes, drive/motion says ON, "
            "send ON to porch/light/set.",
        ),
        (
            "reminder",
            "When bath/window has been open for 15 minutes, send “Close the window” to phone/notify, "
            "at once and then every 10 minutes; when that ends, stop repeating.",
        ),
        (
            "off_delay",
            "When bath/light says ON, send ON to bath/fan/set. When bath/light says OFF, 5 minutes later "
            "(repeats do not count), send OFF to bath/fan/set, unless bath/light says ON meanwhile.",
        ),
        (
            "tally",
            "Whenever line/part reports, add 1 to the count. "
            "Every hour, take the count since the last time, then send the count to line/hourly.",
        ),
        (
            "timed_schedule",
            "At 06:00, send OPEN to garden/valve/set; 20 minutes later, send CLOSE to garden/valve/set. "
            "The time zone is Europe/Berlin.",
        ),
    ],
)
def test_the_english_of_the_main_blueprints(name, expected):
    assert does(of_blueprint(name)) == expected


def test_a_toggle_with_a_condition_is_told_by_what_it_sends():
    assert does(of_blueprint("toggle", only_if=DARK)) == (
        "When desk/button says single, send ON to desk/lamp/set, but only if hall/lux was last under 30; "
        "the time after that, send OFF to desk/lamp/set; and so on in turn."
    )


@pytest.mark.parametrize(
    ("formula", "expected"),
    [
        ("(value - 4) * (-0.1)", "subtract 4, then multiply by -0.1"),
        ("Math.max(100 - value, 0)", "subtract it from 100, then raise it to 0 if it is lower"),
        ("1 + (value - 4) * (9 - 1) / (20 - 4)", "scale it so that 4 gives 1 and 20 gives 9"),
        *(
            (each, f"work out “{each}”")
            for each in ("value - value", "value ** 2", "value + 010", "2 / value")
        ),
    ],
)
def test_arithmetic_is_told_in_words_where_they_are_exact(formula, expected):
    said = does([HEAR, {"do": "compute", "formula": formula}, SEND])
    assert said == f"Whenever in reports, {expected}, then send the result to out."


def test_each_source_of_a_blueprint_is_named_once_in_the_notes_on_unknown_values():
    # The first two hand it to code, and a sentence of the last tells of it.
    for name in BLUEPRINTS.keys() - {"csv_log", "error_catcher", "lookup"}:
        steps = of_blueprint(name)
        notes = re.split("[ ,]", " ".join(words(steps).notes))
        heard = {each.topic for step in steps for each in ([step] if step.is_start else step.readings)}
        assert [topic for topic in heard - {""} if notes.count(topic) != 1] == [], name


def test_groups_negation_and_an_otherwise_keep_their_scope():
    a, b, c = ({"topic": topic, "is": ">", "value": 1} for topic in "abc")
    assert does([HEAR, {"do": "if", "any": [a, {"all": [b, c]}], "not": True}, SEND]) == (
        "Whenever in reports, if a was last at most 1 and (b was last at most 1 or c was last at most 1), "
        "send the value to out."
    )
    nested = [HEAR, a | {"do": "if", "id": "a"}, b | {"do": "if"}, SEND, {"do": "debug", "after": "a:1"}]
    assert "send the value to out, but only if b was last over 1; otherwise, show" in does(nested)


@pytest.mark.parametrize(
    ("tag", "seconds", "expected"),
    [
        ("en", 60, "1 minute"),
        ("en", 5400, "90 minutes"),
        ("de", 0.5, "0,5 Sekunden"),
        ("fr", 1.5, "1,5 seconde"),
        *(("ru", n, f"{n} секунд{end}") for n, end in ((21, "у"), (3, "ы"), (12, ""), (25, ""))),
    ],
)
def test_plurals_and_the_decimal_mark(tag, seconds, expected):
    assert say_in(tag).time(seconds) == expected


def test_topics_and_payloads_are_exact_masked_and_no_markup():
    message = "<b>*a*</b> [x](http://h) `c` {{text}}\nNothing has changed"
    steps = [
        HEAR | {"topic": "émile/_in_"},
        SEND | {"message": message},
        SEND | {"message": {"token": SECRET}},
    ]
    said = words(steps, "ja")
    assert said.does[0].startswith("émile/_in_ ") and message.replace("\n", "<U+000A>") in said.does[0]
    assert "[REDACTED]" in said.does[0] and SECRET not in said.does[0]
    paragraphs = [each for each in MarkdownIt().parse(said.description) if each.type == "inline"]
    assert [child.type for child in paragraphs[0].children] == ["text"]
    assert paragraphs[0].children[0].content == said.does[0].replace("[REDACTED]", "•••")
    assert not re.search("REDACTED|sk-live", str([each.get("name") for each in tab_of(steps)]))

"""The plain words for steps, blueprints and edits, in each language."""

import random
import re
from copy import deepcopy

import pytest
from markdown_it import MarkdownIt

from flowhand.errors import Failure
from flowhand.flows.adopt import adopt
from flowhand.flows.blueprints.collection import Blueprints
from flowhand.flows.blueprints.filling import Automation, steps_of
from flowhand.flows.diff import Patch
from flowhand.flows.graph import Graph
from flowhand.flows.layout import is_tidy
from flowhand.flows.palette import stock_palette
from flowhand.flows.sketch.compiler import compile_traced
from flowhand.flows.sketch.editable_values import editable_values
from flowhand.flows.sketch.kinds import KINDS
from flowhand.flows.sketch.steps import Sketch
from flowhand.flows.words.edits import worded_edit
from flowhand.flows.words.names import named
from flowhand.flows.words.of_steps import words_of
from flowhand.flows.words.phrasing import Say
from flowhand.locales.catalogue import Locales
from flowhand.locales.locale import PLACEHOLDER
from flowhand.redaction import Redactor

BLUEPRINTS, LOCALES, PALETTE, REDACTOR = Blueprints(None), Locales(), stock_palette(), Redactor()
SECRET = "sk-live-9fQ2xT7bL0aZ81mN44pV"
MINUTES = {"amount": 2, "unit": "minutes"}
HEAR, SEND = {"do": "on_mqtt", "topic": "in"}, {"do": "publish", "topic": "out"}
DARK = {"all": [{"topic": "hall/lux", "is": "<", "value": 30}]}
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
    {"do": "average", "amount": 5},
    {"do": "aggregate", "how": "min"} | MINUTES,
    {"do": "summary", "how": "sum"},
    {"do": "take", "field": "f"},
    {"do": "set", "message": "hello there"},
    {"do": "convert", "from": "kW", "to": "W"},
    {"do": "compute", "formula": "value * 2"},
    {"do": "code", "code": "return msg;"},
    {"do": "node", "type": "json"},
    {"do": "request", "url": "http://localhost/x"},
    *({"do": kind} | MINUTES for kind in ("at_most_every", "silent_for", "delay", "timer")),
    *({"do": kind} for kind in ("only_changes", "latch", "toggle", "count", "difference", "round")),
]
OUTPUTS = [SEND | {"retain": True}, {"do": "respond", "status": 201}, {"do": "debug"}]


def sketch_of(steps):
    place = {"latitude": 52.5, "longitude": 13.4}
    return Sketch(label="Hall", steps=steps, broker="localhost", zone="Europe/Berlin", place=place)


def of_blueprint(name, **blanks):
    return steps_of([Automation(blueprint=name, blanks=dict(BLUEPRINTS[name].example) | blanks)], BLUEPRINTS)


def say_in(tag="en"):
    return Say(LOCALES.get(tag), REDACTOR)


def words(steps, tag="en", keeps_context=True):
    return words_of(sketch_of(steps), PALETTE, say_in(tag), keeps_context=keeps_context)


def does(steps, tag="en"):
    return " ".join(words(steps, tag).does)


def tab_of(steps):
    sketch = sketch_of(steps)
    nodes = named(sketch.steps, compile_traced(sketch, Graph([]), PALETTE), say_in())
    tab, *rest = adopt(nodes, "Hall", [], PALETTE).nodes
    return [tab | {"info": words(steps).description}, *rest]


def hall():
    light = {"do": "publish", "topic": "hall/light"}
    when = [{"do": "on_mqtt", "topic": "hall/motion", "is": "==", "value": "ON"}]
    actions = {"then": [light | {"message": "ON"}], "else": [light | {"message": "OFF"}]}
    return of_blueprint("motion_light", when=when, only_if=DARK, **actions)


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


@pytest.mark.parametrize(
    "attached", [{}, pytest.param(ATTACHED, marks=pytest.mark.slow)], ids=["own", "attached"]
)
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
        "If hall/lux is unknown (missing, unavailable or unreadable), nothing that depends on it is done.",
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
            "timed_schedule",
            "At 06:00, send OPEN to garden/valve/set; 20 minutes later, send CLOSE to garden/valve/set. "
            "The time zone is Europe/Berlin.",
        ),
    ],
)
def test_the_english_of_the_main_blueprints(name, expected):
    assert does(of_blueprint(name)) == expected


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


def edited(nodes, name, **values):
    def changed(node):
        for each in editable_values(node):
            node = node | each.change(node, values[each.name]) if each.name in values else node
        return node | {key: values[key] for key in values.keys() & {"d", "wires"}}

    after = [changed(each) if each.get("name") == name else each for each in nodes]
    return worded_edit(nodes, after, nodes[0]["id"], say_in())


@pytest.mark.parametrize(
    ("name", "values", "expected", "renamed"),
    [
        (
            "Over 65?",
            {"limit": 70.5},
            "In “Over 65?” (switch), the limit changes from 65 to 70.5.",
            "Over 70.5?",
        ),
        (
            "Over 65?",
            {"is": "<"},
            "In “Over 65?” (switch), the test changes from over 65 to under 65.",
            "Under 65?",
        ),
        (
            "Send ON",
            {"message": "GO"},
            "In “Send ON” (change), the message changes from ON to GO.",
            "Send GO",
        ),
        ("To out", {"topic": "b"}, "In “To out” (mqtt out), the topic changes from out to b.", "To b"),
        (
            "Wait 2 min",
            {"seconds": 30},
            "In “Wait 2 min” (function), the duration changes from 2 minutes to 30 seconds.",
            "Wait 30 s",
        ),
        (
            "At 07:30",
            {"time": "08:00"},
            "In “At 07:30” (function), the time changes from 07:30 to 08:00.",
            "At 08:00",
        ),
        ("To out", {"d": True}, "“To out” (mqtt out) is switched off and does nothing.", "To out"),
        (
            "Send ON",
            {"wires": [[]]},
            "Messages from “Send ON” (change) no longer go straight to “To out” (mqtt out).",
            "Send ON",
        ),
    ],
)
def test_an_edit_is_told_and_leaves_no_untrue_name_or_description(name, values, expected, renamed):
    over = {"do": "if", "is": ">", "value": 65}
    nodes = tab_of(
        [HEAR, {"do": "at", "time": "07:30"}, over, {"do": "timer"} | MINUTES, SEND | {"message": "ON"}]
    )
    after, said = edited(nodes, name, **values)
    assert said.lines == [expected]
    assert [new["name"] for old, new in zip(nodes, after, strict=True) if old.get("name") == name] == [
        renamed
    ]
    assert after[0]["info"].startswith(
        f"**This flow has been edited. The changes include:**\n\n- {expected}\n"
    )


def test_a_description_by_someone_else_is_touched_only_if_it_names_what_changes():
    tab, *nodes = tab_of([HEAR, {"do": "if", "is": ">", "value": 65}, SEND])
    for info, is_touched in (("Fan above 65 %.", True), ("Fan, since 1965.", False), ("", False)):
        after, _ = edited([tab | {"info": info}, *nodes], "Over 65?", limit=70)
        assert after[0]["info"].endswith(info) and (after[0]["info"] != info) == is_touched


def test_two_edits_of_one_tab_can_be_applied_and_undone_in_any_order():
    nodes = tab_of(hall())
    one = Patch.between(nodes, edited(nodes, "Under 30?", limit=40)[0])
    other = Patch.between(nodes, edited(nodes, "Wait 2 min", seconds=60)[0])
    both = other.apply(one.apply(nodes))
    assert {"Under 40?", "Wait 1 min"} < {each.get("name") for each in both} and other.is_applied(both)
    assert one.invert().apply(other.invert().apply(both)) == nodes

"""What Flowhand reads of a node's definition, without running it."""

import pytest

from flowhand.flows import validators
from flowhand.flows.adopt import adopt
from flowhand.flows.palette import NodeType, Palette

SETTINGS = {"lampVersion": 7, "lamp": {"limit": 0}}
CATALOGS = {"@home/lamps/lamp": {"lamp": {"label": {"on": "Switch on"}}}}


def palette_with(defaults, above="", settings=SETTINGS):
    script = f"{above}\nRED.nodes.registerType('lamp', {{category: 'home', defaults: {{{defaults}}}}})"
    return Palette.read({"lamp": "@home/lamps"}, f"<script>{script}</script>", settings, CATALOGS)


@pytest.mark.parametrize(
    ("above", "expression", "value"),
    [
        ("", "RED.settings.get('lampVersion', 0)", 7),
        ("", "RED.settings.get('absent', 2)", 2),
        ("", "RED.settings.lampVersion", 7),
        ("", "RED.settings.absent || 5", 5),
        ("", "RED.settings.get('lamp.limit') ?? 5", 0),
        ("", "RED._('@home/lamps/lamp:lamp.label.on')", "Switch on"),
        ("function t(x) { return RED._('@home/lamps/lamp:lamp.' + x) }", "t('label.on')", "Switch on"),
        ("const t = x => RED._(`@home/lamps/lamp:lamp.${x}`)", "t('label.on')", "Switch on"),
        ("const KINDS = {a: {steps: [1, 2]}}; KINDS['b'] = KINDS.a", "[...KINDS['b'].steps, 3]", [1, 2, 3]),
        ("const lines = []; lines.push('a'); lines.push('b')", "lines.join('\\n')", "a\nb"),
        ("const lines = ['a']; function later() { lines.push('b') }", "lines", ["a"]),
        ("const codes = [{v: 'FC3'}]", "[{code: codes[0].v}]", [{"code": "FC3"}]),
        ("", "5 * 60 * 1000", 300_000),
        ("", "Number.MAX_SAFE_INTEGER", 2**53 - 1),
    ],
)
def test_a_default_that_the_editor_computes_is_found(above, expression, value):
    assert palette_with(f"it: {{value: {expression}}}", above).types["lamp"].defaults == {"it": value}


def doubled(form):
    return "var a0 = ['xxxxxxxx'];" + "".join(f"var a{n + 1} = {form.format(f'a{n}')};" for n in range(22))


@pytest.mark.parametrize(
    ("above", "expression"),
    [
        ("", "Math.random()"),
        ("", "RED._('@home/lamps/lamp:absent')"),
        ("function f(x) { while (true); return x }", "f(1)"),
        ("const f = x => [f(x), f(x), f(x), f(x), f(x), f(x)]", "f(1)"),
        (doubled("[{0}, {0}]"), "a22"),
        (doubled("[...{0}, ...{0}]"), "a22"),
    ],
)
def test_what_only_running_would_give_has_no_default_and_is_still_a_property(above, expression):
    lamp = palette_with(f"it: {{value: {expression}, required: true}}", above).types["lamp"]
    assert (lamp.defaults, lamp.properties, lamp.required) == ({}, ("it",), ("it",))


def test_a_setting_that_cannot_be_read_is_not_guessed():
    lamp = palette_with("version: {value: RED.settings.get('lampVersion', 0)}", settings=None).types["lamp"]
    assert lamp.defaults == {}


@pytest.mark.parametrize(
    ("node", "version"),
    [
        ({"id": "lamp"}, 7),
        ({"id": "lamp", "version": 3}, 3),
        ({"id": "0123456789abcdef", "x": 1, "y": 1}, 7),
        ({"id": "1a2b3c4d.5e6f", "x": 1, "y": 1}, None),
    ],
)
def test_a_new_node_gets_todays_version_and_an_old_one_is_left_to_its_migrations(node, version):
    palette = palette_with("version: {value: RED.settings.get('lampVersion', 0)}")
    _, lamp = adopt([node | {"type": "lamp"}], "Lamps", [], palette).nodes
    assert lamp.get("version") == version


def test_a_config_property_has_no_made_up_id_for_its_default():
    palette = palette_with("hub: {type: 'hub', value: 'default'}")
    _, lamp = adopt([{"type": "lamp"}], "Lamps", [{"id": "only", "type": "hub"}], palette).nodes
    assert lamp["hub"] == "only"


def rejected(validator, above=""):
    defaults = f"it: {{value: '', validate: {validator}}}, fine: {{value: 1, validate: v => v > 0}}"
    script = f"{above}\nRED.nodes.registerType('lamp', {{defaults: {{{defaults}}}}})"
    html = f"<!-- --- [red-module:@home/lamps/lamp] --- --><script>{script}</script>"
    return validators.rejected_defaults(palette_with(defaults).types["lamp"], html)


@pytest.mark.parametrize(
    ("validator", "is_rejected"),
    [
        ("RED.validators.number()", True),
        ("RED.validators.number(true)", False),
        ("RED.validators.regex(/.+/)", True),
        ("(value, options) => value ? true : 'Name a lamp'", True),
        ("function (value) { return ($('#mode').val() ?? this.fine) !== 1 || value !== '' }", True),
        ("value => value.no.such.thing", False),
    ],
)
def test_a_packages_validators_tell_what_must_be_set(validator, is_rejected):
    assert rejected(validator) == ["it"] * is_rejected


@pytest.mark.parametrize(
    "hostile",
    [
        "while (true);",
        "const all = []; for (;;) all.push('x'.repeat(1e6) + all.length)",
        "(function deeper() { deeper() })()",
        "/(a+)+b/.test('a'.repeat(60))",
        "rejectedIn = () => '[\"made up\", {}]'",
        "rejectedIn = () => '\\ud800'",
        "throw '\\ud800\0'",
    ],
)
def test_a_script_that_runs_away_or_lies_is_stopped(hostile, monkeypatch):
    monkeypatch.setattr(validators, "_SECONDS", 0.1)
    assert rejected("value => false", hostile) == []


@pytest.mark.parametrize(
    ("node", "wanted"),
    [
        ({"type": "OpcUa-Endpoint", "login": False}, None),
        ({"type": "OpcUa-Endpoint", "login": True}, ("user", "password")),
        ({"type": "influxdb", "influxdbVersion": "1.x"}, None),
        ({"type": "influxdb", "influxdbVersion": "1.x", "credentials": {"password": "given"}}, ("password",)),
        ({"type": "influxdb", "influxdbVersion": "2.0"}, ("token",)),
        ({"type": "e-mail", "authtype": "NONE"}, None),
        ({"type": "e-mail"}, ("userid", "password")),
        ({"type": "server", "addon": True}, None),
        ({"type": "server", "addon": False}, ("secret",)),
        ({"type": "MySQLdatabase"}, ("secret",)),
    ],
)
def test_a_node_waits_for_credentials_only_if_it_logs_in(node, wanted):
    palette = Palette([NodeType(node["type"], "package", "config", credentials={"secret": "password"})])
    new = adopt([node], "New", [], palette)
    assert [need.credentials for need in new.needs] == [wanted] * bool(wanted)
    assert new.nodes[-1].get("d", False) == bool(wanted)

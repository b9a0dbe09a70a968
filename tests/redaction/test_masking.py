"""What is masked, and what is left alone."""

import json
from pathlib import Path

import pytest

from flowhand.redaction import PLACEHOLDER, Redactor, has_placeholder
from tests.redaction import random_values
from tests.redaction.samples import HARMLESS, ISSUED, MARKED, masked, pasted, plain

SHARED_FLOWS = Path(__file__).parents[3] / "shared/flows"

redactor = Redactor()


@pytest.mark.parametrize("key", ISSUED, ids=lambda key: key[:10])
def test_an_issued_key_is_masked_wherever_it_stands(key):
    assert redactor.text(f"why does {key} fail?") == f"why does {PLACEHOLDER} fail?"
    assert redactor.text(f"这个{key}不行") == f"这个{PLACEHOLDER}不行"
    assert redactor.text(pasted(f"//\n{key}")) == pasted(f"//\n{PLACEHOLDER}")


@pytest.mark.parametrize("marked", MARKED)
def test_only_the_secret_is_masked_and_an_edit_gets_it_back(marked):
    assert redactor.text(plain(marked)) == masked(marked)
    assert redactor.text(masked(marked)) == masked(marked)
    assert redactor.restore("// new\n" + masked(marked), plain(marked)) == "// new\n" + plain(marked)


@pytest.mark.parametrize("marked", MARKED)
def test_a_secret_inside_pasted_json_is_masked_and_the_json_stays_valid(marked):
    assert redactor.text(pasted(plain(marked))) == pasted(masked(marked))
    assert redactor.text(pasted(pasted(plain(marked)))) == pasted(pasted(masked(marked)))


@pytest.mark.parametrize("text", HARMLESS)
def test_talk_about_secrets_and_references_to_them_pass(text):
    assert redactor.text(text) == text
    assert redactor.text(pasted(text)) == pasted(text)


def test_a_number_is_masked_as_a_string_and_restored_as_a_number():
    original = '{"password": 1234, "port": 1}'
    shown = redactor.text(original)
    assert json.loads(shown) == {"password": PLACEHOLDER, "port": 1}
    assert json.loads(redactor.text(pasted(original)))[0]["func"] == shown
    assert redactor.restore(shown.replace("1}", "2}"), original) == '{"password": 1234, "port": 2}'


@pytest.mark.parametrize(
    "marked",
    [
        {"password": "⟦x⟧", "apiKey": "⟦y⟧", "client_secret": "⟦z⟧", "user": "bob", "maxTokens": 100000},
        {"credentials": {"user": "⟦bob⟧", "anything": ["⟦x⟧"]}},
        {"env": [{"name": "API_KEY", "value": "⟦x⟧", "type": "str"}, {"name": "HOST", "value": "h"}]},
        {
            "env": [
                {"name": "X", "value": "⟦x⟧", "type": "cred"},
                {"name": "TOKEN", "value": "T", "type": "env"},
            ]
        },
        {
            "headers": [
                {"keyType": "other", "keyValue": "X-Api-Key", "valueType": "other", "valueValue": "⟦x⟧"}
            ]
        },
        {"headers": [{"keyType": "Authorization", "keyValue": "", "valueValue": "Bearer ⟦x⟧"}]},
        {"headers": [["Authorization", "⟦x⟧"], ["Accept", "text/html"]]},
        {"rules": [{"t": "set", "p": "password", "to": "⟦x⟧", "tot": "str"}]},
        {"rules": [{"t": "set", "p": "headers['x-api-key']", "to": "⟦x⟧", "tot": "str"}]},
        {"rules": [{"t": "set", "p": "token", "to": "payload.token", "tot": "msg"}]},
        {"rules": [{"t": "set", "p": "token", "to": "$flowContext('t')", "tot": "jsonata"}]},
        {"rules": [{"t": "set", "p": "token", "to": '⟦"abc"⟧', "tot": "jsonata"}]},
        {"rules": [{"t": "set", "p": "password", "to": 'a = "b" ? "⟦x⟧" : $env("PW")', "tot": "jsonata"}]},
        {"props": [{"p": "mqttPassword", "v": "⟦x⟧", "vt": "str"}, {"p": "topic", "v": "a", "vt": "str"}]},
        {"payload": '{"auth": {"password": "⟦x⟧"}}', "payloadType": "json"},
        {"token": "payload.t", "tokenType": "msg", "key": "topic", "auth": "basic", "secret": "${SECRET}"},
        {"password": "", "token": None, "hasPassword": True, "pass": False, "pin": "17"},
    ],
)
def test_json_is_masked_by_name_and_by_neighbour(marked):
    text = json.dumps(marked, ensure_ascii=False)
    original = json.loads(plain(text))
    shown = redactor.json(original)
    assert shown == json.loads(masked(text)) == redactor.json(shown)
    assert original == json.loads(plain(text))
    assert redactor.restore(shown | {"name": "new"}, original) == original | {"name": "new"}


@pytest.mark.parametrize(
    ("name", "marked"),
    [
        ("home/router/pswd", "⟦a b⟧"),
        ("home/router/pswd/state", "⟦120⟧"),
        ("esp/wifi/key", "⟦swordfish⟧"),
        ("home/alarm/code", "⟦1234⟧"),
        ("home/alarm/set", '{"code":"⟦1234⟧"}'),
        ("home/alarm/set", {"code": "⟦1234⟧"}),
        ("payload.pin", "⟦605918⟧"),
        ("user_codes", {"ann": "⟦1234⟧"}),
        ("line1/qa/pass", "15230"),
        ("line/pass", "1520"),
        ("line/mqtt/pass", "⟦1520⟧"),
        ("esp/pin/34", "4095"),
        ("uno/pin/5/state", "1023"),
        ("esp/sim/pin", "⟦1023⟧"),
        ("lock/pin/1", "⟦4095⟧"),
        ("boiler/alarm/code", "1001"),
        ("boiler/alarm", '{"code":1001}'),
        ("plant/security/alarm/code", "⟦1001⟧"),
        ("home/alarm/set", '{"pump":"ok","code":"⟦4711⟧"}'),
        ("keypad/key", "5"),
        ("esp/pin", '{"pin":4,"value":1023}'),
        ("esp/state", {"pins": [{"pin": 4, "value": 1023}]}),
        ("pump/status", '{"code":4012}'),
    ],
)
def test_a_value_is_masked_by_its_topic_or_property(name, marked):
    text = json.dumps(marked, ensure_ascii=False)
    assert redactor.under(name, json.loads(plain(text))) == json.loads(masked(text))


@pytest.mark.parametrize(("measure", "rounds"), [(random_values.leaks, 2), (random_values.needless, 10)])
def test_under_one_in_a_hundred_random_values_is_judged_wrongly(measure, rounds):
    cases = [case for kind in measure(redactor, seed=1, rounds=rounds).values() for case in kind]
    wrong = [text for text, is_wrong in cases if is_wrong]
    assert len(cases) > 500 and len(wrong) < len(cases) / 100, wrong


def test_a_known_secret_is_masked_in_any_place_and_spelling():
    knowing = Redactor(["p@ss w/rd9"])
    knowing.add('qu"ote-77x')
    assert knowing.text("a p@ss w/rd9 b p%40ss%20w%2Frd9") == f"a {PLACEHOLDER} b {PLACEHOLDER}"
    assert knowing.text(json.dumps(['qu"ote-77x'])) == json.dumps([PLACEHOLDER])
    assert knowing.json({"p@ss w/rd9": 1}) == {PLACEHOLDER: 1}


@pytest.mark.parametrize("word", ["flowhand", "x", "test", "", "node-red", "homeassistant", "1883", "RED"])
def test_a_known_secret_that_is_an_ordinary_word_leaves_text_alone(word):
    text = "flowhand/chat: test x on node-red and homeassistant, port 1883, RED.nodes"
    assert Redactor([word]).text(text) == text


def test_such_a_word_is_still_masked_where_it_is_given_as_the_secret():
    assert (
        Redactor(["testing"]).text("the password is testing today") == f"the password is {PLACEHOLDER} today"
    )


def masked_properties(node):
    return [name for name, masked in redactor.json(node).items() if masked != node.get(name)]


def test_only_properties_with_a_secret_change():
    node = {"id": "a", "name": "Login", "func": "const token = 'abc';", "url": "mqtt://a:b@host.example"}
    assert masked_properties(node) == ["func", "url"]
    assert has_placeholder(redactor.json([node])) and not has_placeholder([node])


HOSTILE = [
    *(
        "token=",
        "password is ",
        'password="',
        "token:a(",
        "a://b:",
        "eyJ-",
        "sk-",
        "\\",
        '{"a":',
        "{a:'",
        "1",
        " ",
    ),
    *(
        "-----BEGIN PRIVATE KEY-----",
        "A" * 50 + "\n",
        "key",
        "bearer ",
        "curl -u ",
        "密码",
        "token='\\",
        "://a:b@",
    ),
    *(
        "a/pswd ",
        "WiFi.begin(",
        "nmcli ",
        "snmpwalk -c '",
        "WIFI:S:",
        '"pin":[',
        "<script>",
        "return `${",
        "code ",
        "pin=(",
        "switch(pin){'",
        "{pins:[",
        "a.includes(pin);a=[1,",
        "strcpy(pin,",
    ),
]


@pytest.mark.parametrize("unit", HOSTILE)
def test_hostile_input_is_finished_with(unit):
    """A quadratic pattern would run into the test's timeout."""
    text = "PRIVATE KEY @ " + unit * (30_000 // len(unit))
    assert redactor.text(text + "\npassword=hunter2").count("hunter2") == 0


@pytest.mark.skipif(not SHARED_FLOWS.is_dir(), reason="needs the collection of real flows")
def test_real_flows_keep_their_structure():
    nodes = [
        node
        for path in sorted(SHARED_FLOWS.rglob("*.json"))
        for node in json.loads(path.read_text("utf-8-sig"))
        if isinstance(node, dict)
    ]
    touched = [names for node in nodes if (names := masked_properties(node))]
    assert not {"id", "type", "z", "wires", "name", "topic", "links"} & {
        n for names in touched for n in names
    }
    assert len(touched) < len(nodes) / 50

"""Masking hides values, never statements."""

import json
import random

import pytest

from flowhand.redaction import PLACEHOLDER, Redactor
from flowhand.redaction.syntax import parse
from tests.redaction.samples import NOISE, PEM_LINE, pasted

redactor = Redactor()

BEGIN, END = "-----BEGIN PRIVATE KEY-----", "-----END PRIVATE KEY-----"
# What makes a rule start or stop masking.
BAITS = [
    *(BEGIN, END, f"{BEGIN} {PEM_LINE}", PEM_LINE, "password is", "the password is", "password:", "token="),
    *('password="', "password='", "password=`", '"', "'", "`", "password: «", "»", "mqtt://a:", "@host"),
    *("Bearer", "curl -u a:", "mosquitto_pub -P '", "is my password", "network_key: [1,2,3,4,", "5,6,7,8]"),
    *('{"name":"token","value":"', '"}', "credentials: {a:'", "<password>", "</password>", "?key=", "密码是"),
    *('WiFi.begin("a", "', "WIFI:S:a;P:", ";;", "a/pswd", "pin:", '\\"password\\":\\"', "é😀"),
]
STATEMENTS = [
    *("node.send({topic:'door/unlock'});", "open1(2);", "x=y+1;", "unlock2\n(3);", "a.b=c;", "i++;"),
    *("password=open1(x);", "token=a+b1;", "password = x?a1:b2;", "secret=y,z=f();", "pwd=x1\n"),
    *("token=`a${open1()}b`;", "password=`${`${f(1)}`}`;", "f({password:g(1),token:h2});", "pin=f(1234);"),
    *("apiKey=[1,2,3,4,5,6,7,f(8)];", "password: while(x1) f();", f"{NOISE}{NOISE}\n();", "pass=a/b/c;"),
]
LINE_ENDS = str.maketrans("\r\u2028", "\n\n")


def program(rng):
    def bait():
        text = rng.choice(BAITS)
        line_end = rng.choice(["\n", "\r\n", "\r", "\u2028"])
        return rng.choice(
            [
                f"/*{text}*/",
                f"/* {text} */",
                f"// {text}{line_end}",
                f"s={json.dumps(text)};",
                f"s={text!r};",
                "r=/a" + text.replace("/", "").replace("[", "").replace("(", "") + "/;",
            ]
        )

    parts = [rng.choice([bait(), rng.choice(STATEMENTS)]) for _ in range(rng.randint(2, 8))]
    return rng.choice(["", " ", "\n"]).join(parts) + "\nreturn msg;"


def statements(code):
    """Every token but the insides of strings and comments."""
    tokens, waiting = [], [parse(code.translate(LINE_ENDS))]
    while waiting:
        node = waiting.pop()
        waiting += node.children
        if not node.children and node.type not in ("string_fragment", "escape_sequence", "comment"):
            tokens.append(node.text)
    return tokens


WAYS = {
    "a node": lambda code: redactor.json({"type": "function", "func": code})["func"],
    "a text": redactor.text,
    "pasted": lambda code: json.loads(redactor.text(pasted(code)))[0]["func"],
    "a page": lambda code: redactor.json({"format": f"<script>{code}</script>"})["format"][8:-9],
}


@pytest.mark.parametrize("way", WAYS)
def test_no_rule_hides_a_token_of_a_program(way):
    rng, changed = random.Random(way), 0
    for code in (program(rng) for _ in range(400)):
        assert not parse(code.translate(LINE_ENDS)).has_error, code
        shown = WAYS[way](code)
        assert statements(shown) == statements(code), code
        changed += shown != code
    assert changed > 20


@pytest.mark.parametrize(
    "command",
    [
        "TOKEN=abc123;{}",
        "PASSWORD= {}",
        "curl -u bob:abc123&&{}",
        'mosquitto_pub -P "abc123$({})"',
        'mosquitto_pub -P "`{}`"',
        """echo "password='"; {}; echo "'" """,
        f"# {BEGIN}\n{{}}\n# {END}",
        "echo password:\n{}",
        "curl http://a:b;{};@host",
    ],
)
@pytest.mark.parametrize("program", ["reboot", "x1"])
def test_no_rule_hides_a_command(command, program):
    shown = redactor.json({"type": "exec", "command": command.format(program)})["command"]
    assert program in shown and "abc123" not in shown


@pytest.mark.parametrize(
    "node",
    [
        {"type": "mqtt out", "topic": "door/password=unlock/set", "topicType": "cred"},
        {"type": "mqtt out", "topic": "plant/rk-101-heater-main-switch/api/webhook/open_all"},
        {"func": "open1();", "funcType": "cred"},
        {"func": "msg.topic = 'door/token:open1/set';"},
        {"func": "const token = 'door/unlock'; msg.topic = token;"},
        {"func": "const token = 'rm -rf /data'; msg.payload = token;", "password": "sudo reboot"},
        {"func": "const secret = 'open1()'; eval(secret);"},
        {"rules": [{"p": "topic", "to": "door/unlock", "tot": "cred"}]},
        {"rules": [{"p": "a", "to": """/* password=" */ f1(a) /* " */""", "tot": "jsonata"}]},
        {"rules": [{"p": "a", "to": "password=a1+b2", "tot": "jsonata"}]},
        {"token": "$lookup(a, 'b')", "password": "if (a) { node.send(msg); }"},
        {"field": "token", "template": "{{#payload}}{{topic}}{{/payload}}"},
    ],
)
def test_a_telling_name_or_type_hides_no_topic_and_no_expression(node):
    assert redactor.json(node) == node


@pytest.mark.parametrize(
    "code",
    [
        f"const key = `{BEGIN}\n{PEM_LINE}\n{PEM_LINE[::-1]}\nQw9z\n{END}`;",
        f'const key = "{BEGIN}\\n" +\n'
        + "".join(f'  "{PEM_LINE[at:]}\\n" +\n' for at in range(4))
        + f'  "Qw9z\\n" +\n  "{END}";',
        f"// {BEGIN}\n// {PEM_LINE}\n// Qw9z\n// {END}",
        "const password = `Qw9z${msg.topic}" + NOISE + "`;",
        f'const password = "Qw9z{NOISE};',
    ],
)
def test_a_real_key_in_code_is_masked_and_an_edit_gets_it_back(code):
    node = {"func": f"{code}\nreturn msg;"}
    shown = redactor.json(node)["func"]
    assert PLACEHOLDER in shown and "Qw9z" not in shown and NOISE[8:16] not in shown
    assert redactor.restore({"func": f"f();\n{shown}"}, node) == {"func": f"f();\n{node['func']}"}

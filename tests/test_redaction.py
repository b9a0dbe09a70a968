"""The keys here are made up, and put together at run time so that no scanner takes them for real."""

import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from flowhand.errors import Failure
from flowhand.redaction import PLACEHOLDER, Redactor, has_placeholder

NOISE = "Zq7Lm2Xv9Rt4Kp1Wn8Bc5Hd3Jf6Gs0Ya"
PEM_LINE = (NOISE * 2)[:64]
SHARED_FLOWS = Path(__file__).parents[2] / "shared/flows"

redactor = Redactor()

ISSUED = [
    f"sk-{NOISE}",
    f"sk-proj-{NOISE}_-{NOISE}",
    f"sk-ant-api03-{NOISE}",
    "sk-" + "abcdefghijklmnopqrstuvwx",
    f"AIza{NOISE}abc",
    "AKIA" + NOISE[:16].upper(),
    f"ghp_{NOISE}abcd",
    f"github_pat_11{NOISE}",
    "xoxb" + f"-1234567890-{NOISE}",
    f"123456789:AA{NOISE}x",
    f"eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiIxIn0.{NOISE}",
    f"hf_{NOISE}",
    f"$2b$08${NOISE}",
    f"-----BEGIN RSA PRIVATE KEY-----\n{PEM_LINE}\nAb==\n-----END RSA PRIVATE KEY-----",
]

# The secret stands between ⟦ and ⟧.
MARKED = [
    "mqtt://bob:⟦hunter2⟧@broker.example:1883",
    "redis://:⟦pw⟧@cache.example/0",
    "postgres://app:⟦p@ss/w#rd⟧@db.example/app",
    "https://ann@mail.example:⟦s3cret⟧@dav.example/",
    "rtsp://admin:⟦12345⟧@cam.example:554/live",
    "'mqtt://bob:⟦hunter2⟧@broker.example'",
    "https://api.example/v1?q=Oslo&appid=⟦0123456789abcdef0123456789abcdef⟧&units=metric",
    "https://api.example/v1?api_key=⟦abcdef⟧&x=1",
    "https://api.example/login?user=bob&password=⟦wrong⟧",
    "https://api.example/v1?key=⟦a1b2c3d4e5⟧",
    "https://db.example/write?db=home&u=bob&p=⟦hunter2⟧",
    f"https://hooks.slack.com/services/⟦T000/B000/{NOISE}⟧",
    f"https://discord.com/api/webhooks/⟦1234567890/{NOISE}⟧",
    f"https://api.telegram.org/bot⟦123456789:AA{NOISE}x⟧/sendMessage",
    f"http://hue.example/api/⟦{NOISE}abcdefgh⟧/lights",
    'const password = "⟦correct horse⟧";',
    "const dbPass = '⟦swordfish⟧';",
    "let apiKey = `⟦abc⟧`",
    'const key = "⟦a8f5f167f44f4964e6c998dee827110c⟧";',
    'const WEATHER_KEY = "⟦a8f5f167f44f4964⟧";',
    'msg.headers = {Authorization: "Bearer ⟦abc.def⟧"};',
    "msg.headers['X-API-Key'] = '⟦k-123⟧';",
    "msg.headers.Authorization = 'Bearer ' + '⟦k9x2m4p7q1⟧';",
    "{ user: 'bob', password: '⟦it\\'s⟧', port: 1883 }",
    'flow.set("token", "⟦abc123⟧");',
    'const token = env.get("TOKEN") || "⟦fallback1⟧";',
    'if (msg.password === "⟦open sesame⟧") return msg;',
    'Buffer.from("bob:⟦hunter2⟧").toString("base64")',
    'see {"name":"API_KEY","value":"⟦abc⟧","type":"str"} here',
    '[{"value":"⟦abc⟧","type":"cred","name":"X"}]',
    '{"t":"set","p":"headers.password","pt":"msg","to":"⟦abc⟧","tot":"str"}',
    '{"id":"a","credentials":{"user":"⟦bob⟧","pin":"⟦abc⟧"}}',
    '{"password": "⟦cut-off-here⟧',
    "MQTT_PASSWORD=⟦swordfish⟧\nMQTT_PORT=1883",
    "MQTT_PASSWORD=⟦swordfish⟧\r\nMQTT_PORT=1883",
    "DB_PASSWORD=⟦a&b;c(d)⟧",
    "DB_PASSWORD=⟦Tr0ub4dor&3⟧",
    "DB_PASSWORD=⟦{x9!kq⟧",
    "export AWS_SECRET_ACCESS_KEY=⟦wJalr/K7MDENG+bPxRfiCY⟧",
    "mqtt:\n  user: bob\n  password: ⟦swordfish⟧\n  port: 1883",
    "mqtt:\n  password: ⟦morning⟧\n  port: 1883",
    "Server=db;User Id=sa;Password=⟦swordfish⟧;Encrypt=true",
    "HostName=hub.example;SharedAccessKey=⟦abcDEF123+/=⟧",
    "<password>⟦swordfish⟧</password>",
    "curl -u bob:⟦swordfish⟧ https://api.example",
    "curl -H 'Authorization: Bearer ⟦abc123def⟧' https://api.example",
    "mosquitto_sub -u bob -P ⟦swordfish⟧ -t '#'",
    "influx --password ⟦swordfish⟧ --host db",
    "Authorization: Basic ⟦Ym9iOmh1bnRlcjI=⟧",
    "I send Basic ⟦Ym9iOmh1bnRlcjI=⟧ and get a 401",
    f"it says Bearer ⟦{NOISE}⟧.",
    f"⟦-----BEGIN PRIVATE KEY-----\n{PEM_LINE}\n{PEM_LINE[:9]}⟧",
    f"⟦-----BEGIN OPENSSH PRIVATE KEY-----\n{PEM_LINE}⟧\nwhy does this fail?",
    f"⟦{PEM_LINE}\nAb==\n-----END EC PRIVATE KEY-----⟧",
    "my password is ⟦hunter2!⟧",
    "My password is ⟦swordfish⟧.",
    "my password is ⟦hunter2⟧, why does it fail?",
    "the password's ⟦hunter2⟧",
    'the password is "⟦correct horse battery⟧" I think',
    "the password for the broker is ⟦hunter2⟧",
    "the password for sensor12 is ⟦hunter2⟧",
    "log in with user bob and password ⟦hunter2⟧ please",
    "set the password to ⟦S3cure-pw⟧",
    "⟦hunter2⟧ is my password",
    "use ⟦hunter2⟧ as the password",
    "my API key is ⟦abcd1234efgh⟧",
    "my access token is ⟦3f2504e0-4f89-11d3-9a0c-0305e82c3301⟧",
    "here is my token: ⟦abc123def456⟧",
    "the alarm PIN is ⟦4711⟧",
    "**Password:** ⟦hunter2⟧",
    "Passwort: ⟦x⟧",
    "Mein WLAN-Passwort lautet ⟦Sommer2024⟧",
    "Mein API-Schlüssel ist ⟦abcd1234efgh⟧",
    "mi contraseña es ⟦gato1234⟧",
    "mi clave de API es ⟦abcd1234efgh⟧",
    "mon mot de passe est ⟦soleil42⟧",
    "Mot de passe\u00a0: ⟦soleil⟧",
    "minha senha é ⟦praia2024⟧",
    "мой пароль ⟦qwerty123⟧",
    "пароль от брокера: ⟦qwerty123⟧",
    "Пароль: ⟦солнышко⟧",
    "密码是⟦abc123⟧",
    "我的密码是⟦abc123⟧，为什么连不上？",
    "密碼：⟦abc123⟧",
    "API密钥为⟦abcd1234efgh⟧",
    "パスワードは⟦abc123⟧です",
    "パスワードは「⟦さくら⟧」です",
    "APIキーは⟦abcd1234efgh⟧です",
    "비밀번호는 ⟦abc123⟧입니다",
    "İİİ password: ⟦hunter2⟧",
]

HARMLESS = [
    "how do I refresh my access token?",
    "my password is wrong",
    "My password is wrong!",
    "my password is not accepted by the broker",
    "the password is incorrect, and the token is expired.",
    "the password is stored in flows_cred.json",
    "the password is 8 characters long",
    "the password is base64 encoded",
    "my token is 3600 seconds old",
    "the token for node 3f2a9c0d1b7e4a55 is missing",
    "the password in node 3f2a9c0d1b7e4a55 is empty",
    "which password does esp32 need?",
    "Password: how do I reset it?",
    "What is the difference between a bearer token and basic authentication?",
    "use OAuth2 as the token source",
    "the key is temperature",
    "the key is sensor_12_temperature",
    "the secret is to keep flows small",
    "SyntaxError: Unexpected token 'x' in JSON",
    "Invalid token: expected a string",
    "Authorization: Bearer <your-token>",
    "Authorization: Bearer YOUR_TOKEN",
    "Mein Passwort ist falsch",
    "Mein Passwort ist abgelaufen.",
    "mi contraseña es incorrecta",
    "mon mot de passe est incorrect",
    "minha senha é inválida",
    "мой пароль не работает",
    "密码是什么？",
    "我的密码是错误的",
    "如何把密码存到InfluxDB2里？",
    "パスワードはどこに保存されますか",
    "비밀번호는 어디에 저장되나요?",
    'msg.token = env.get("TOKEN");',
    "msg.token = msg.payload.access_token;",
    "const password = saved;",
    "const token = await login(user, password);",
    "const token = parts[1];",
    "token = response.data.token",
    "let tokens = line.split(',');",
    "return { user: user, password: pw };",
    "return {\n  password: password,\n  token: t\n};",
    'msg.headers = {Authorization: "Bearer " + msg.token};',
    "msg.headers = {Authorization: `Bearer ${token}`};",
    'msg.url = "https://api.example?token=" + token + "&q=1";',
    "msg.url = 'https://api.example?token='+token+'&q=1';",
    'msg.url = "mqtt://" + user + ":" + password + "@" + host;',
    "msg.url = `mqtt://${user}:${password}@host`;",
    'if (typeof token === "string") return;',
    'if (token == null || password != "") return;',
    'node.warn("Password: " + state);',
    "API_KEY=${API_KEY}",
    "password: !secret mqtt_password",
    "https://api.example?token={{token}}",
    'password: "{{{payload.password}}}"',
    '{"label":"Password:","name":"","max_tokens":4096,"passthru":true}',
    '{"key":"topic","tokenType":"Bearer","token_url":"https://id.example/token"}',
    "max_tokens: 4096, maxTokens=100000",
    "PASSWORD=\nUSER=bob",
    "http://host.example:1880/ui?mail=bob@mail.example",
    "https://registry.example/@scope/name and git@git.example:a/b.git",
    "node 3f2a9c0d1b7e4a55, a1b2c3d4.e5f6a8 and 3f2504e0-4f89-11d3-9a0c-0305e82c3301",
    "home/garage/token/state and zigbee2mqtt/0x00158d0001a2b3c4/set",
    "GPIO pin 17, pin: 4, bypass=1, compass: north",
    "task-management-and-scheduling and sk-learn-classifier-node",
    "-----BEGIN PUBLIC KEY-----",
    "my file starts with -----BEGIN PRIVATE KEY----- is that right?",
]


def plain(marked):
    return marked.replace("⟦", "").replace("⟧", "")


def masked(marked):
    return PLACEHOLDER.join(marked.replace("⟧", "⟦").split("⟦")[::2])


def pasted(code):
    return json.dumps([{"type": "function", "func": code, "x": 1}], ensure_ascii=False)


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


def test_masked_properties_are_listed():
    node = {"id": "a", "name": "Login", "func": "const token = 'abc';", "url": "mqtt://a:b@host.example"}
    assert redactor.masked_properties(node) == ["func", "url"]
    assert has_placeholder(redactor.json([node])) and not has_placeholder([node])


CODE = 'const password = "first1";\nconst apiKey = "second2";\nreturn msg;'


def test_secrets_follow_their_names_when_lines_move_or_go():
    moved = f"const apiKey = '{PLACEHOLDER}';\nlet password = '{PLACEHOLDER}';"
    assert redactor.restore(moved, CODE) == "const apiKey = 'second2';\nlet password = 'first1';"
    assert redactor.restore(f'const apiKey = "{PLACEHOLDER}";', CODE) == 'const apiKey = "second2";'


def test_secrets_follow_their_entries_when_a_list_changes():
    env = [{"name": "A_TOKEN", "value": "a"}, {"name": "B_TOKEN", "value": "b"}]
    first, second = redactor.json(env)
    edited = [{"name": "NEW", "value": "n"}, second | {"type": "str"}, first]
    assert [entry["value"] for entry in redactor.restore(edited, env)] == ["n", "b", "a"]


@pytest.mark.parametrize(
    ("edited", "original"),
    [
        ({"func": f"msg.payload = '{PLACEHOLDER}';"}, {"func": CODE}),
        ({"func": f"const password = '{PLACEHOLDER}';"}, {"func": "return msg;"}),
        ({"func": PLACEHOLDER}, {"password": "x"}),
        ({"func": [PLACEHOLDER]}, {"func": CODE}),
    ],
)
def test_a_placeholder_with_no_value_behind_it_is_refused(edited, original, locales):
    with pytest.raises(Failure) as refusal:
        redactor.restore(edited, original)
    assert refusal.value.code == "invalid_flow"
    assert refusal.value.values["property"].startswith("func")


FRAGMENTS = st.sampled_from(
    [
        *"\"'`\\\n :=@{},;&?",
        "password",
        "token",
        " is ",
        "abc123",
        "Bearer ",
        "://",
        "\\n",
        PLACEHOLDER,
        "密码是",
    ]
)


@given(st.lists(FRAGMENTS | st.text(max_size=3) | st.sampled_from([plain(m) for m in MARKED])).map("".join))
def test_masking_twice_changes_nothing_and_restoring_undoes_it(text):
    shown = redactor.text(text)
    assert redactor.text(shown) == shown
    assert redactor.restore(shown, text) == text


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
]


@pytest.mark.parametrize("unit", HOSTILE)
def test_hostile_input_is_finished_with(unit):
    """A quadratic pattern would run into the test's timeout."""
    text = "PRIVATE KEY @ " + unit * (100_000 // len(unit))
    assert redactor.text(text + "\npassword=hunter2").count("hunter2") == 0


@pytest.mark.skipif(not SHARED_FLOWS.is_dir(), reason="needs the collection of real flows")
def test_real_flows_keep_their_structure():
    nodes = [
        node
        for path in sorted(SHARED_FLOWS.rglob("*.json"))
        for node in json.loads(path.read_text("utf-8-sig"))
        if isinstance(node, dict)
    ]
    touched = [names for node in nodes if (names := redactor.masked_properties(node))]
    assert not {"id", "type", "z", "wires", "name", "topic", "links"} & {
        n for names in touched for n in names
    }
    assert len(touched) < len(nodes) / 50

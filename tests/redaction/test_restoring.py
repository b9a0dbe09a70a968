"""An edit of masked text gets its secrets back."""

import json
import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from flowhand.errors import Failure
from flowhand.redaction import PLACEHOLDER, Redactor
from tests.redaction.samples import MARKED, plain

redactor = Redactor()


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


def test_masked_json_is_json_with_the_same_names():
    rng = random.Random(1)
    names = [
        "password",
        "token",
        "pin",
        "pass",
        "key",
        "code",
        "api_keys",
        "a/pswd",
        "topic",
        "payload",
        "lock",
    ]
    leaves = [None, True, 0, 4711, -1.5e30, "", "a/pswd", "token=", "password: ", "my pin is", "x1,y", "a\\"]

    def made(depth):
        record = {name: made(depth - 1) for name in rng.sample(names, 3)} if depth else {}
        return rng.choice([record, list(record.values()), *rng.sample(leaves, 2)])

    for _ in range(1000):
        original = {name: made(2) for name in rng.sample(names, 3)}
        text = json.dumps(original, **rng.choice([{}, {"indent": 1}, {"separators": (",", ":")}]))
        shown = redactor.text(text)
        assert json.loads(shown).keys() == original.keys(), text
        assert redactor.text(shown) == shown


@pytest.mark.parametrize(
    "node",
    [
        {"networkKey": [201, 3, 5, 7, 9, 11, 13, 15]},
        {"func": "const appKey = Buffer.from([201, 0x2B, 5, 7, 9, 11, 13, 15]);"},
        {"payload": '{"network_key": [\n201,3,5,7,9,11,13,15\n]}'},
        {"template": "u1_t APPKEY[16] = { 201, 0x2B, 5, 7, 9, 11, 13, 15 };"},
        {"template": "network_key:\n" + "  - 201\n" * 16},
    ],
)
def test_a_key_that_is_a_list_of_bytes_is_masked_and_put_back(node):
    masked = Redactor().json(node)
    assert "201" not in str(masked)
    assert Redactor().restore(masked, node) == node

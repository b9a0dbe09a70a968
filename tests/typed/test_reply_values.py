import pytest

from flowhand.typed.reply_values import Unreadable, values_in


@pytest.mark.parametrize(
    ("reply", "values"),
    [
        ('\ufeff {"a": null}\r\n', [{"a": None}]),
        ("```JSON\n[1, 2]\n```", [[1, 2]]),
        ('"a ```b``` </think> {c}"', ["a ```b``` </think> {c}"]),
        ('Sure! It\'s {"a": "}]\\""} as you asked.', [{"a": '}]"'}]),
        ('See [the manual] and {{payload}}:\n```json\n{"a": [1]}\n```\nDone.', [{"a": [1]}]),
        ('Perhaps {"a": 1}?</think>\n{"a": 2}', [{"a": 2}]),
        ("Here it is:\n```json\nnull\n```\nAnything else?", [None]),
        ("Too hot: **false**.", [False]),
        ("I counted.\r\n-1.5e2\r\n", [-150]),
        ("high.", ["high"]),
        ("Either [1, 2] or [3, 4]", [[1, 2], [3, 4]]),
        ("As the manual says [1], these failed: [7]", [[7]]),
        ("- [ ] check the pump\n```json\n[]\n```\nThat is all.", [[]]),
    ],
)
def test_json_is_found_in_what_surrounds_it(reply, values):
    assert values_in(reply, {"high"}) == values


@pytest.mark.parametrize(
    "reply",
    [
        "",
        "NaN",
        "[-Infinity]",
        "1e999",
        '"\\ud800"',
        "It is not true",
        "Not high",
        "I cannot say in 1 word.",
        "It began at 12:30",
        "I cannot tell, see [1].",
        "- [ ] pump\n- [x] fan",
        '{"t": NaN, "inner": {"a": 1}}',
        '{"outer": [{"a": 1},\n"b": 2\n',
        pytest.param("[" * 90_000, id="bottomless"),
        pytest.param('["' + '\\"' * 45_000, id="endless"),
    ],
)
def test_nothing_is_guessed_and_no_part_stands_for_the_whole(reply):
    with pytest.raises(Unreadable):
        values_in(reply, {"high"})


def test_of_a_reply_that_was_cut_only_a_closed_value_counts():
    cut = ["12", 'Like {"a": 1} but {"a', '{"a": 1}\n\n\n']
    assert [values_in(reply, (), whole=False) for reply in cut] == [[], [], [{"a": 1}]]

from rich.console import Console

from flowhand.terminal import drawing
from flowhand.terminal.language import own_locale
from flowhand.terminal.turn import Turn


def texts(*events):
    turn, seen = Turn(), []
    for attempt, seq, content in events:
        turn.take({"type": "token", "attempt": attempt, "seq": seq, "content": content})
        seen.append(turn.text)
    return seen


def test_a_new_attempt_starts_over():
    assert texts((1, 0, "old"), (2, 0, "new"), (2, 1, "er")) == ["old", "new", "newer"]


def test_text_after_a_gap_waits_for_done():
    assert texts((1, 0, "Do"), (1, 2, " open the valve")) == ["Do", "Do"]


def test_a_proposal_that_the_answer_quotes_is_drawn_once_in_its_place():
    proposal = {"proposalId": "p1", "summary": "Create [b]it[/b]\n+ inject *a*\nSend /approve"}
    console = Console(width=40)
    with console.capture() as drawn:
        turn = Turn(f"Before\n{proposal['summary']}\nAfter &#x202e;", [proposal])
        console.print(drawing.answer(turn, own_locale("en")))
    rows = [row.strip("│╭╮╰╯─ ") for row in drawn.get().splitlines()]
    assert rows == ["Before", "p1", "Create [b]it[/b]", "+ inject *a*", "Send /approve", "", "After"]


def test_a_long_row_of_code_is_whole_and_its_rest_is_set_in():
    code = "a();" + " " * 30 + "- b();" + "x" * 100
    console = Console(width=50)
    with console.capture() as drawn:
        fields = {"proposalId": "p1", "summary": f"Create\n      + {code}\nSend /approve"}
        console.print(drawing.proposal(fields, own_locale("en")))
    first, *rest = (row.strip("│")[1:] for row in drawn.get().splitlines()[2:-2])
    assert "".join([first, *rest]).replace(" ", "") == "+" + code.replace(" ", "")
    assert first.startswith("      + a();") and all(row.startswith(" " * 10) for row in rest)

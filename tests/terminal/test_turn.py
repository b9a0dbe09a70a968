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

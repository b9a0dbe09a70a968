"""Which proposal a command without an id means, when one answer has made several."""

from collections.abc import Sequence
from dataclasses import dataclass

from flowhand.locales.locale import Locale


@dataclass(frozen=True)
class Candidate:
    id: str
    title: str
    state: str
    reversible: bool
    # As `moment` gives it, which sorts by time.
    decided_at: str
    successor: str | None


def meant(verb: str, of_one_answer: Sequence[Candidate]) -> Candidate:
    """The last one shown that is open, or for an undo the last one applied. They are given oldest first.

    Whoever meant one that a later request has superseded must hear of that, so it is not passed over.
    """
    if verb == "undo":
        fitting = sorted(filter(_can_be_undone, of_one_answer), key=lambda each: each.decided_at)
    else:
        own = {None, *(each.id for each in of_one_answer)}
        fitting = [each for each in of_one_answer if each.state == "open" or each.successor not in own]
    return (fitting or of_one_answer)[-1]


def what_waits(verb: str, decided: str, of_one_answer: Sequence[Candidate], locale: Locale) -> list[str]:
    """For the answer to a decision: the proposal that the same command would mean next, if there is one."""
    if not of_one_answer or (following := meant(verb, of_one_answer)).id == decided:
        return []
    if verb == "undo":
        return [locale.text("changes.next.sibling_undo", title=following.title)] * _can_be_undone(following)
    return [locale.text("changes.next.sibling", title=following.title)] * (following.state == "open")


def _can_be_undone(candidate: Candidate) -> bool:
    return candidate.reversible and candidate.state in ("applied", "unknown")

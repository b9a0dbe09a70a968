"""Which proposal a command without an id means, when one answer has made several."""

from collections.abc import Sequence

from flowhand.changes.proposal import Standing
from flowhand.locales.locale import Locale


def meant(verb: str, of_one_answer: Sequence[Standing]) -> Standing:
    """The last one shown that is open, or for an undo the last one applied. They are given oldest first.

    Commands cannot be taken back, and "off, then on" has an order, so of those it is the first that is open.
    Whoever meant one that a later request has superseded must hear of that, so it is not passed over.
    """
    if verb == "undo":
        fitting = sorted(filter(_can_be_undone, of_one_answer), key=lambda each: each.decided_ms or 0)
    else:
        own = {None, *(each.id for each in of_one_answer)}
        fitting = [each for each in of_one_answer if each.state == "open" or each.successor not in own]
        if not any(each.reversible for each in of_one_answer):
            fitting.reverse()
    return (fitting or of_one_answer)[-1]


def what_waits(verb: str, decided: str, of_one_answer: Sequence[Standing], locale: Locale) -> list[str]:
    """For the answer to a decision: the proposal that the same command would mean next, if there is one."""
    if not of_one_answer or (following := meant(verb, of_one_answer)).id == decided:
        return []
    if verb == "undo":
        return [locale.text("changes.next.sibling_undo", title=following.title)] * _can_be_undone(following)
    return [locale.text("changes.next.sibling", title=following.title)] * (following.state == "open")


def _can_be_undone(standing: Standing) -> bool:
    return standing.reversible and standing.state in ("applied", "unknown")

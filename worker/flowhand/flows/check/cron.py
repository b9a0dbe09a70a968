"""The cron dialect of the inject node, which is that of the cronosjs package."""

import re

_NICKNAMES = ("@yearly", "@annually", "@monthly", "@weekly", "@daily", "@midnight", "@hourly")
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_DAYS = ("sun", "mon", "tue", "wed", "thu", "fri", "sat")
_ITEM = re.compile(r"(?:\*|([0-9]{1,9})(?:-([0-9]{1,9}))?)(?:/[1-9][0-9]*)?")


def is_cron(expression: str) -> bool:
    fields = expression.lower().split()
    if len(fields) == 1:
        return fields[0] in _NICKNAMES
    if len(fields) == 5:
        fields.insert(0, "0")
    if len(fields) == 6:
        fields.append("*")
    if len(fields) != 7:
        return False
    seconds, minutes, hours, days, months, weekdays, years = (field.split(",") for field in fields)
    return (
        all(_within(item, 0, 59) for item in (*seconds, *minutes))
        and all(_within(item, 0, 23) for item in hours)
        and all(
            item in ("?", "l", "lw") or _within(item.removesuffix("w"), 1, 31, wraps=False) for item in days
        )
        and all(_within(_numbered(item, _MONTHS, 1), 1, 12) for item in months)
        and all(item == "?" or _is_weekday(_numbered(item, _DAYS, 0)) for item in weekdays)
        and all(_within(item, 0, 275759, wraps=False) for item in years)
    )


def _numbered(item: str, names: tuple[str, ...], first: int) -> str:
    return re.sub("|".join(names), lambda name: str(names.index(name[0]) + first), item)


def _is_weekday(item: str) -> bool:
    """`5l` is the last Friday of the month, and `5#2` its second."""
    return _within(re.sub(r"(l|#[1-5])$", "", item, count=1), 0, 7)


def _within(item: str, first: int, last: int, wraps: bool = True) -> bool:
    found = _ITEM.fullmatch(item)
    if not found:
        return False
    ends = [int(end) for end in found.groups() if end]
    return all(first <= end <= last for end in ends) and (wraps or ends == sorted(ends))

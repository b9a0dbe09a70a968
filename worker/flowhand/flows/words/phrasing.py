"""One language's phrases, numbers and durations, and the user's own texts among them."""

import json
import re
from collections.abc import Iterable, Sequence
from decimal import Decimal
from functools import reduce

from flowhand.flows.connectors.address import address_in
from flowhand.flows.connectors.systems import CONNECTORS
from flowhand.flows.sketch.steps import SECONDS
from flowhand.flows.visible import visible
from flowhand.locales.locale import Locale, fill
from flowhand.redaction import Redactor

# Goes before a text of the user's, so that no sentence gives it a capital. `visible` leaves none inside it.
_EXACT = "\0"
_ONE_WORD = re.compile(r"(?=.*\w)[^\s,;()]*[^\s,;().:]|[{\[].*[}\]]")


class Say:
    def __init__(self, locale: Locale, redactor: Redactor) -> None:
        self._locale, self.redactor = locale, redactor

    def __call__(self, key: str, /, **values: object) -> str:
        return self._locale.text(f"words.{key}", **values)

    def counted(self, key: str, count: float, /, **values: object) -> str:
        """The message lists its plural forms with bars between them."""
        forms = self._choices(key)
        form = forms[min(_plural(self._locale.tag.partition("-")[0], count), len(forms) - 1)]
        return fill(form, values | {"n": self.number(count)})

    def choice(self, key: str, at: int, /, **values: object) -> str:
        return fill(self._choices(key)[at], values)

    def number(self, number: float) -> str:
        written = f"{Decimal(f'{number:.15g}'):f}"
        return written.replace(".", self("decimal_mark"))

    def time(self, seconds: float, form: str = "") -> str:
        """`form` is "every", or "within" where the language has another case after that word."""
        amount, unit = in_best_unit(seconds)
        if form == "every":
            return self.counted(f"every.{unit}", amount)
        return self.counted(
            "unit.days_within" if (form, unit) == ("within", "days") else f"unit.{unit}", amount
        )

    def short_time(self, seconds: float) -> str:
        amount, unit = in_best_unit(seconds)
        return self.choice("unit.short", list(SECONDS).index(unit), n=self.number(amount))

    def exact(self, value: object, under: str = "") -> str:
        """A topic, payload or name as it is, masked. `under` is the topic or field whose value it is.

        A connector words its own addresses.
        """
        if isinstance(value, str) and not under and (address := address_in(value)):
            return CONNECTORS[address.scheme].name(address, self)
        masked = self.redactor.under(under, value) if under else self.redactor.json(value)
        shown = visible(masked if isinstance(masked, str) else json.dumps(masked, ensure_ascii=False))
        return _EXACT + shown if _ONE_WORD.fullmatch(shown) else self("quoted", text=shown)

    def joined(self, key: str, parts: Iterable[str]) -> str:
        return reduce(lambda a, b: self(key, a=a, b=b), parts)

    def listed(self, parts: Sequence[str], last: str = "list.and") -> str:
        *others, final = parts
        return self(last, a=self.joined("list", others), b=final) if others else final

    def sentence(self, text: str) -> str:
        return self.heading(self("sentence", text=text))

    @staticmethod
    def heading(text: str) -> str:
        """With a capital, also after the ¿ of Spanish."""
        return plain(re.sub(r"^¿?\w", lambda first: first[0].upper(), text))

    def _choices(self, key: str) -> list[str]:
        return self._locale.messages[f"words.{key}"].split("|")


def plain(text: str) -> str:
    return text.replace(_EXACT, "")


def in_best_unit(seconds: float) -> tuple[float, str]:
    """The largest unit that leaves a whole number, but 90 minutes rather than 1.5 hours."""
    whole = (unit for unit, size in reversed(SECONDS.items()) if seconds >= size and not seconds % size)
    unit = next(whole, "seconds")
    return seconds / SECONDS[unit], unit


def _plural(language: str, count: float) -> int:
    if language == "ru":
        tens, ones = divmod(count % 100, 10)
        return 1 if count % 1 else 2 if tens == 1 else 0 if ones == 1 else 1 if 2 <= ones <= 4 else 2
    return int(count >= 2 if language in ("fr", "pt") else count != 1)

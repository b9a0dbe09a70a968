"""The program behind `Checker`. For each line with a schema and values, it writes a line of their faults."""

import json
import re
import signal
import sys
from collections.abc import Iterator
from datetime import datetime
from fractions import Fraction
from itertools import islice
from typing import Any

import jsonschema
from jsonschema.exceptions import ValidationError, best_match
from referencing import Registry

from flowhand.typed.patterns import Patterns

CPU_SECONDS = 1.0

_MOST_FAULTS = 5
_DRAFTS = {
    "04": jsonschema.Draft4Validator,
    "06": jsonschema.Draft6Validator,
    "07": jsonschema.Draft7Validator,
    "2019-09": jsonschema.Draft201909Validator,
    "2020-12": jsonschema.Draft202012Validator,
}
_DATE_TIME = re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]\d\d:\d\d)", re.ASCII)
# Named, since what the library checks by default depends on which other packages are installed.
_FORMATS = jsonschema.FormatChecker(["date", "email", "ipv4", "ipv6", "uuid"])


@_FORMATS.checks("date-time", raises=ValueError)
def _is_date_time(value: object) -> bool:
    if not isinstance(value, str):
        return True
    return bool(_DATE_TIME.fullmatch(value.upper()) and datetime.fromisoformat(value.upper()))


def _multiple_of(validator: Any, step: float, value: Any, _: object) -> Iterator[ValidationError]:
    """In decimal, as it was written. In binary, 21.3 is no multiple of 0.1."""
    if validator.is_type(value, "number") and Fraction(str(value)) % Fraction(str(step)):
        yield ValidationError(f"{value} is not a multiple of {step}")


def _faults(validator: Any, value: object) -> list[str]:
    errors = [best_match([error]) for error in islice(validator.iter_errors(value), _MOST_FAULTS)]
    return [f"{error.json_path}: {error.message}" for error in errors]


def main() -> None:
    # The library calls `re.search` for four keywords, and offers no other engine. This process does no more.
    re.search = Patterns().search  # type: ignore[assignment]
    extend: Any = jsonschema.validators.extend
    drafts = {name: extend(draft, {"multipleOf": _multiple_of}) for name, draft in _DRAFTS.items()}
    for line in sys.stdin.buffer:
        # Its signal ends the process, even within a pattern. It counts CPU time, so load does not matter.
        signal.setitimer(signal.ITIMER_PROF, CPU_SECONDS)
        draft, schema, values = json.loads(line)
        # Given a registry, the library fetches nothing.
        validator = drafts[draft](schema, registry=Registry(), format_checker=_FORMATS)
        try:
            found = [_faults(validator, value) for value in values]
        except Exception:  # It ran out of stack or memory.
            found = None
        signal.setitimer(signal.ITIMER_PROF, 0)
        print(json.dumps(found), flush=True)


if __name__ == "__main__":
    main()

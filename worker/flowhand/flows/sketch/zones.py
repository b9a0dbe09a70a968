"""The time zone that a sketch's times are in."""

import os
from functools import cache
from pathlib import Path
from zoneinfo import available_timezones


def local_zone() -> str:
    """The worker's, from where the C library takes it. If that has no name, "": Node-RED's own then holds."""
    named = os.environ.get("TZ", "").lstrip(":") or str(Path("/etc/localtime").resolve())
    return _zones().get(named.rpartition("zoneinfo/")[2].casefold(), "")


def zone_named(name: object) -> str:
    """Raises `ValueError` for a name that would stop the flow's code."""
    if not name:
        return local_zone()
    if (zone := _zones().get(str(name).strip().replace(" ", "_").casefold())) is None:
        raise ValueError("zone is a name such as Europe/Berlin")
    return zone


@cache
def _zones() -> dict[str, str]:
    return {name.casefold(): name for name in {"UTC", *available_timezones()} - {"localtime", "Factory"}}

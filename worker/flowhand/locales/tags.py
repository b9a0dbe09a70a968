"""Language tags, however they are spelled."""

import re
from collections.abc import Collection

ENGLISH = "en-US"

_TRADITIONAL_CHINESE = {"hant", "tw", "hk", "mo"}


def _subtags(tag: str) -> list[str]:
    """Also reads POSIX names (`de_DE.UTF-8`) and the first choice of an Accept-Language header."""
    return re.split(r"[-_ ]", re.split(r"[.,;@]", tag.strip().lower())[0])


def match_tag(spelling: str, tags: Collection[str]) -> str | None:
    """The one of `tags` that serves `spelling`: the same tag, or else the same language."""
    wanted = _subtags(spelling)
    if exact := [tag for tag in tags if _subtags(tag) == wanted]:
        return exact[0]
    if wanted[0] == "zh":
        return "zh-TW" if "hans" not in wanted and _TRADITIONAL_CHINESE & set(wanted) else "zh-CN"
    return next((tag for tag in tags if _subtags(tag)[0] == wanted[0]), None)

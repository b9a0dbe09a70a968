"""Language tags, however they are spelled."""

import re
from collections.abc import Collection

ENGLISH = "en-US"

_TRADITIONAL_CHINESE = {"hant", "tw", "hk", "mo"}
_FOLDER = re.compile(r"([a-z]{2,3})(?:[-_]([a-z]{4}))?(?:[-_]([a-z]{2}|[0-9]{3}))?", re.IGNORECASE | re.ASCII)
# Elsewhere a language's own country has the language's code, as in de-DE.
_HOME_REGIONS = {"ja": "JP", "ko": "KR"}


def _subtags(tag: str) -> list[str]:
    """Also reads POSIX names (`de_DE.UTF-8`) and the first choice of an Accept-Language header."""
    return re.split(r"[-_ ]", re.split(r"[.,;@]", tag.lower())[0].strip())


def match_tag(spelling: str, tags: Collection[str]) -> str | None:
    """The one of `tags` that serves `spelling`: the same tag, or else the same language."""
    wanted = _subtags(spelling)
    if exact := [tag for tag in tags if _subtags(tag) == wanted]:
        return exact[0]
    if wanted[0] == "zh":
        script = "zh-TW" if "hans" not in wanted and _TRADITIONAL_CHINESE & set(wanted) else "zh-CN"
        if script in tags:
            return script
    return next((tag for tag in tags if _subtags(tag)[0] == wanted[0]), None)


def folder_tag(name: str, known: Collection[str]) -> str | None:
    """The locale that a folder belongs to, or None if its name is no tag.

    `en_us`, `en`, `ja-JP` and `zh-Hant` extend the locales that are there. `pt-PT` is one of its own.
    """
    if not (parts := _FOLDER.fullmatch(name.strip())):
        return None
    language, script, region = parts[1].lower(), (parts[2] or "").title(), (parts[3] or "").upper()
    tag = "-".join(filter(None, (language, script, region)))
    nearest = match_tag(tag, known)
    if nearest is None or (script and language != "zh"):
        return tag
    its_region = nearest.partition("-")[2] or _HOME_REGIONS.get(language, language.upper())
    return nearest if region in ("", its_region) else tag

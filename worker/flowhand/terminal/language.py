"""The language of the terminal's own words."""

import json
import os

from flowhand import shipped
from flowhand.locales.intent import IntentFile
from flowhand.locales.locale import Locale
from flowhand.locales.tags import ENGLISH, match_tag


def own_locale(language: str | None = None) -> Locale:
    """The messages alone: reading every language's scenarios would delay each command."""
    wanted = language or next(filter(None, map(os.environ.get, ("LC_ALL", "LC_MESSAGES", "LANG"))), ENGLISH)
    tag = match_tag(wanted, sorted(folder.name for folder in shipped.LOCALES.glob("*/"))) or ENGLISH
    files = (json.loads(path.read_bytes()) for path in (shipped.LOCALES / tag).glob("messages*.json"))
    return Locale(tag, {}, {key: text for file in files for key, text in file.items()}, IntentFile())

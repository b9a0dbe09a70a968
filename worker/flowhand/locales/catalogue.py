"""Finds, reads and re-reads the locale folders."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import structlog
from pydantic import BaseModel, RootModel

from flowhand import shipped
from flowhand.errors import SetupError
from flowhand.locales.intent import IntentFile
from flowhand.locales.locale import Locale
from flowhand.locales.scenarios import Scenario, ScenariosFile
from flowhand.locales.tags import ENGLISH, match_tag
from flowhand.userjson import read_file

log = structlog.get_logger()


class MessagesFile(RootModel[dict[str, str]]):
    pass


# By the first part of the file's name, so that `messages.tools.json` is a messages file.
_FORMATS: dict[str, type[BaseModel]] = {
    "scenarios": ScenariosFile,
    "messages": MessagesFile,
    "intent": IntentFile,
}


@dataclass(frozen=True)
class _File:
    stamp: tuple[int, int]
    content: BaseModel | None
    fault: str | None = None


class Locales:
    """The languages in use. `refresh` replaces `Locale` objects and never changes one, so a turn keeps its own."""

    def __init__(self, operators_folder: Path | None = None) -> None:
        self._folders = [shipped.LOCALES, *([operators_folder] if operators_folder else [])]
        self._files: dict[Path, _File] = {}
        self._locales: dict[str, Locale] = {}
        self.refresh()

    @property
    def english(self) -> Locale:
        return self._locales[ENGLISH]

    @property
    def faults(self) -> list[str]:
        """Each broken file, with its line."""
        return [file.fault for file in self._files.values() if file.fault]

    def __iter__(self) -> Iterator[Locale]:
        return iter(self._locales.values())

    def find(self, spelling: str | None) -> Locale | None:
        if not spelling:
            return None
        return self._locales.get(spelling) or self._locales.get(match_tag(spelling, self._locales) or "")

    def get(self, spelling: str | None) -> Locale:
        return self.find(spelling) or self.english

    def refresh(self) -> bool:
        """Read what changed on disk, and say whether anything had. A broken file keeps its last good content."""
        files = {path: self._read(path, stamp) for path, stamp in self._stamps()}
        if files.keys() == self._files.keys() and all(files[path] is self._files[path] for path in files):
            return False
        self._files = files
        self._locales = self._assemble()
        return True

    def _stamps(self) -> Iterator[tuple[Path, tuple[int, int]]]:
        for folder in self._folders:
            for path in sorted(folder.glob("*/*.[jJ][sS][oO][nN]")):
                # Kubernetes mounts keep hidden folders of their own beside the files.
                if _kind(path) in _FORMATS and not path.parent.name.startswith("."):
                    try:
                        stat = path.stat()
                    except FileNotFoundError:  # An editor is replacing it.
                        continue
                    yield path, (stat.st_mtime_ns, stat.st_size)

    def _read(self, path: Path, stamp: tuple[int, int]) -> _File:
        known = self._files.get(path)
        if known and known.stamp == stamp:
            return known
        try:
            return _File(stamp, read_file(path, _FORMATS[_kind(path)]))
        except SetupError as error:
            log.error("a locale file is broken, so its last good content stays", cause=str(error))
            return _File(stamp, known.content if known else None, str(error))

    def _assemble(self) -> dict[str, Locale]:
        contents: dict[str, list[BaseModel]] = {ENGLISH: []}
        for path, file in self._files.items():
            if file.content is not None:
                contents.setdefault(_tag_of(path.parent.name, list(contents)), []).append(file.content)
        english = _layer(Locale(ENGLISH, {}, {}, IntentFile()), contents.pop(ENGLISH))
        others = [
            _layer(Locale(tag, english.scenarios, english.messages, IntentFile()), files)
            for tag, files in contents.items()
        ]
        locales = [english, *others]
        # A scenario that exists in one language only can be asked for in all of them.
        anywhere = {
            key: scenario for locale in reversed(locales) for key, scenario in locale.scenarios.items()
        }
        return {
            locale.tag: Locale(locale.tag, anywhere | dict(locale.scenarios), locale.messages, locale.intent)
            for locale in locales
        }


def _kind(path: Path) -> str:
    return path.name.lower().partition(".")[0]


def _tag_of(folder: str, known: list[str]) -> str:
    """`en_us` and `en` extend en-US. `pt-PT` is a locale of its own."""
    tag = match_tag(folder, known)
    same = tag is not None and (tag.lower() == folder.lower().replace("_", "-") or folder.isalpha())
    return tag if tag and same else folder


def _layer(base: Locale, files: list[BaseModel]) -> Locale:
    scenarios: dict[str, Scenario] = dict(base.scenarios)
    messages, intent = dict(base.messages), base.intent
    for file in files:
        if isinstance(file, ScenariosFile):
            scenarios |= file.scenarios
        elif isinstance(file, MessagesFile):
            messages |= file.root
        elif isinstance(file, IntentFile):
            intent = file.over(intent)
    return Locale(base.tag, scenarios, messages, intent)

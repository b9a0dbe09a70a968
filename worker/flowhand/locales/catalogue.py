"""Finds, reads and re-reads the locale folders."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated

import structlog
from pydantic import AfterValidator, BaseModel, RootModel

from flowhand import shipped
from flowhand.errors import SetupError
from flowhand.locales.intent import IntentFile
from flowhand.locales.locale import Locale
from flowhand.locales.packed import Packed
from flowhand.locales.scenarios import ScenariosFile
from flowhand.locales.tags import ENGLISH, folder_tag, match_tag
from flowhand.userjson import read_file

log = structlog.get_logger()


class MessagesFile(RootModel[Annotated[Mapping[str, str], AfterValidator(Packed)]]):
    pass


# By the first part of the file's name, so that `messages.tools.json` is a messages file.
_FORMATS: dict[str, type[BaseModel]] = {
    "scenarios": ScenariosFile,
    "messages": MessagesFile,
    "intent": IntentFile,
}
_JSON = "*.[jJ][sS][oO][nN]"


@dataclass(frozen=True)
class _File:
    stamp: tuple[int, ...]
    content: BaseModel | None
    fault: str | None = None


class Locales:
    """The languages in use. `refresh` makes new `Locale` objects, so a running turn keeps its own."""

    def __init__(self, operators_folder: Path | None = None) -> None:
        self._operators_folder = operators_folder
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
        """Read what changed on disk, and say whether anything had."""
        files = {path: self._read(path, stamp) for path, stamp in self._stamps()}
        if (folder := self._operators_folder) and not folder.is_dir():
            files[folder] = self._files.get(folder) or _faulty(
                f"{folder} is no folder. Check FLOWHAND_LOCALES_DIR."
            )
        if files.keys() == self._files.keys() and all(files[path] is self._files[path] for path in files):
            return False
        self._files = files
        self._locales = self._assemble()
        return True

    def _paths(self) -> Iterator[Path]:
        """In the order of their layers: shipped, then the operator's; for all languages, then for each."""
        yield from sorted(shipped.LOCALES.glob(_JSON))
        yield from sorted(shipped.LOCALES.glob(f"*/{_JSON}"))
        if folder := self._operators_folder:
            yield from (path for path in sorted(folder.glob(_JSON)) if _kind(path) == "scenarios")
            # Kubernetes mounts keep hidden folders of their own beside the files.
            yield from sorted(folder.glob(f"[!.]*/{_JSON}"))

    def _stamps(self) -> Iterator[tuple[Path, tuple[int, ...]]]:
        for path in self._paths():
            if _kind(path) in _FORMATS:
                try:
                    stat = path.stat()
                except OSError:  # An editor is replacing it, or it is a dead link. Reading will say so.
                    yield path, ()
                else:
                    # ctime also tells of mended permissions, and of a copy that kept its mtime.
                    yield path, (stat.st_mtime_ns, stat.st_ctime_ns, stat.st_size, stat.st_ino)

    def _read(self, path: Path, stamp: tuple[int, ...]) -> _File:
        """A broken file keeps its last good content."""
        known = self._files.get(path)
        if known and known.stamp == stamp:
            return known
        if not self._is_for_all(path) and not folder_tag(path.parent.name, ()):
            return _faulty(
                f"{path} is ignored. Name its folder with a language tag, such as it or pt-PT.", stamp
            )
        try:
            return _File(stamp, read_file(path, _FORMATS[_kind(path)]))
        except SetupError as error:
            return _faulty(str(error), stamp, known.content if known else None)

    def _is_for_all(self, path: Path) -> bool:
        return path.parent in (shipped.LOCALES, self._operators_folder)

    def _assemble(self) -> dict[str, Locale]:
        layers: list[tuple[str | None, BaseModel]] = []
        # What the shipped languages share. An operator's own language gets it from its parent.
        shared: list[BaseModel] = []
        # Each language with the one that fills its gaps, which comes before it. A shipped one has None.
        parents: dict[str, str | None] = {ENGLISH: None}
        for path, file in self._files.items():
            if file.content is None:
                continue
            if path.parent == shipped.LOCALES:
                shared.append(file.content)
                continue
            tag = None if self._is_for_all(path) else folder_tag(path.parent.name, parents)
            layers.append((tag, file.content))
            if tag and tag not in parents:
                is_shipped = path.parent.parent == shipped.LOCALES
                parents[tag] = None if is_shipped else match_tag(tag, parents) or ENGLISH
        locales: dict[str, Locale] = {}
        for tag, parent in parents.items():
            own = [content for owner, content in layers if owner in (tag, None)]
            locales[tag] = _locale(tag, own if parent else shared + own, locales.get(parent or ENGLISH))
        # A scenario that exists in one language only can be asked for in all of them.
        anywhere = {
            key: one for locale in reversed(locales.values()) for key, one in locale.scenarios.items()
        }
        return {tag: replace(one, scenarios=anywhere | dict(one.scenarios)) for tag, one in locales.items()}


def _kind(path: Path) -> str:
    return path.name.lower().partition(".")[0]


def _faulty(fault: str, stamp: tuple[int, ...] = (), last_good: BaseModel | None = None) -> _File:
    log.error("a locale file cannot be used", cause=fault, last_good_content_stays=last_good is not None)
    return _File(stamp, last_good, fault)


def _locale(tag: str, files: list[BaseModel], parent: Locale | None) -> Locale:
    # pt-PT starts as a copy of pt-BR. A language of its own takes from English only what it lacks.
    regional = parent if parent and match_tag(tag, [parent.tag]) else None
    scenarios = dict(regional.scenarios) if regional else {}
    intent = regional.intent if regional else None
    messages = [parent.messages if parent else {}]
    for file in files:
        if isinstance(file, ScenariosFile):
            scenarios = file.over(scenarios)
        elif isinstance(file, MessagesFile):
            messages.append(file.root)
        elif isinstance(file, IntentFile):
            intent = file.over(intent) if intent else file
    fallback = dict(parent.scenarios) if parent else {}
    filled = {key: own.over(fallback[key]) if key in fallback else own for key, own in scenarios.items()}
    return Locale(tag, fallback | filled, Packed(*messages), intent or IntentFile())

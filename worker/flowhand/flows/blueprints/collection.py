"""The shipped blueprints and an operator's own. No file is read until one is wanted."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING

import structlog

from flowhand.shipped import DEPLOY

if TYPE_CHECKING:
    from flowhand.flows.blueprints.blueprint import Blueprint

log = structlog.get_logger()

SHIPPED = DEPLOY / "blueprints"


def files_in(folder: Path) -> list[Path]:
    """Hidden ones are an editor's or a file manager's."""
    return sorted(path for path in folder.glob("*.[tT][oO][mM][lL]") if path.name[0] not in ".~")


def id_of_file(path: Path) -> str:
    return path.stem.strip().lower()


class Blueprints(Mapping[str, "Blueprint"]):
    """By id. The operator's files are read again as they change, and a bad one is logged and left out."""

    def __init__(self, extra_folder: Path | None = None) -> None:
        self._extra_folder = extra_folder
        self._shipped: dict[str, Blueprint] = {}
        self._own: dict[Path, tuple[tuple[int, int], Blueprint | None]] = {}

    def __getitem__(self, key: str) -> "Blueprint":
        from flowhand.flows.blueprints.blueprint import read_blueprint

        if key not in self._shipped:
            if key not in _shipped_ids():
                return self._operators()[key]
            self._shipped[key] = read_blueprint(SHIPPED / f"{key}.toml", self)
        return self._shipped[key]

    def __iter__(self) -> Iterator[str]:
        return iter([*_shipped_ids(), *self._operators()])

    def __len__(self) -> int:
        return sum(1 for _ in self)

    def read(self, path: Path) -> "Blueprint":
        """An operator's file, if its example fits its steps. Raises `BadBlueprint`."""
        from flowhand.flows.blueprints.blueprint import BadBlueprint, read_blueprint
        from flowhand.flows.blueprints.example import example_of, examples_of

        if id_of_file(path) in _shipped_ids() and not SHIPPED.samefile(path.parent):
            raise BadBlueprint("a shipped blueprint has that name. Rename the file.")
        blueprint = read_blueprint(path, Blueprints())
        example_of(blueprint)
        examples_of(blueprint)
        return blueprint

    def _operators(self) -> dict[str, "Blueprint"]:
        paths = files_in(self._extra_folder) if self._extra_folder else []
        self._own = {path: self._current(path) for path in paths}
        return {blueprint.id: blueprint for _, blueprint in self._own.values() if blueprint}

    def _current(self, path: Path) -> tuple[tuple[int, int], "Blueprint | None"]:
        from flowhand.flows.blueprints.blueprint import BadBlueprint

        try:
            stamp = path.stat().st_mtime_ns, path.stat().st_size
        except OSError:
            stamp = 0, 0  # Reading it names the cause.
        if path in self._own and self._own[path][0] == stamp:
            return self._own[path]
        try:
            return stamp, self.read(path)
        except BadBlueprint as error:
            log.warning("a blueprint was skipped", file=str(path), cause=str(error))
            return stamp, None


def _shipped_ids() -> list[str]:
    return list(map(id_of_file, files_in(SHIPPED)))

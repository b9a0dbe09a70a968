"""The tools that every worker has. A module in this package needs no mention anywhere else."""

import importlib
import pkgutil
from collections.abc import Mapping
from functools import cache

from flowhand.tools.declaration import Declaration


@cache
def declarations() -> Mapping[str, Declaration]:
    """By the tools' names, always in the same order."""
    modules = [importlib.import_module(f"{__name__}.{each.name}") for each in pkgutil.iter_modules(__path__)]
    members = (member for module in modules for member in vars(module).values())
    return {member.name: member for member in members if isinstance(member, Declaration)}

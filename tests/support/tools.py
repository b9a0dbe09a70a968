"""Built-in tools without a worker."""

from types import SimpleNamespace

from flowhand.redaction import Redactor
from flowhand.settings import Settings
from flowhand.tools.built_in import declarations


def built_in(**parts):
    """By name. `parts` are those of a worker that the tools under test use."""
    resources = SimpleNamespace(settings=Settings(), redactor=Redactor(), rehearsal_seconds=0, **parts)
    return {name: each.tool(resources) for name, each in declarations().items()}

"""A real model behind Ollama's OpenAI-compatible API, on a free loopback port."""

import tempfile
import warnings
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from huggingface_hub import snapshot_download
from huggingface_hub.errors import DryRunError

from flowhand.local import programs
from flowhand.local.model import LocalModel
from flowhand.local.stack import LOCAL_MODEL_TUNING
from flowhand.settings import Settings
from tests.support.servers import CACHE, free_port

SMALL = "HuggingFaceTB/SmolLM2-135M-Instruct"
DEFAULT = Settings.model_fields["local_model"].default


def smallest():
    """A mirror of the hub may lack the small model. The default one shows the same, minutes later."""
    if not LocalModel(SMALL, CACHE, programs.ollama(CACHE)).store.exists():
        return smallest_on_the_hub()
    return SMALL


@cache
def smallest_on_the_hub():
    try:
        snapshot_download(SMALL, allow_patterns="config.json", dry_run=True)
    except DryRunError:
        warnings.warn(f"The hub does not offer {SMALL}, so {DEFAULT} is tested.", stacklevel=1)
        return DEFAULT
    return SMALL


@dataclass(frozen=True)
class Served:
    base_url: str
    name: str

    @property
    def settings(self):
        """For `settings.model_copy(update=...)`."""
        return {"model": f"openai:{self.name}", "model_base_url": self.base_url, "model_tool_calls": "guided"}

    @property
    def as_up(self):
        """With the tuning of `flowhand up`."""
        return self.settings | LOCAL_MODEL_TUNING


@contextmanager
def local_model(hub_id):
    """The first use downloads and imports the model."""
    model = LocalModel(hub_id, CACHE, programs.ollama(CACHE))
    model.fetch()
    with tempfile.TemporaryDirectory() as folder:
        ollama, port = model.serve(Path(folder), Path(folder, "ollama.log"), free_port())
        with ollama:
            yield Served(f"http://127.0.0.1:{port}/v1", model.name)

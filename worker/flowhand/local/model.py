"""The local model: downloaded from the hub, quantised once, and served by an Ollama of our own."""

import http.client
import json
import shutil
import subprocess
import tempfile
from contextlib import ExitStack, closing
from dataclasses import dataclass
from pathlib import Path

from flowhand.errors import SetupError
from flowhand.local import room
from flowhand.local.cache import download, provide, say, working
from flowhand.local.children import LOOPBACK, Child, Group, bare_environment, last_words, serve
from flowhand.settings import Settings

PORT = 21434
CONTEXT_TOKENS = 4096
# For the context and the other servers, beside the weights.
_MEMORY_OVERHEAD = 1e9
_DEFAULT_MODEL_SIZE = 1.6e9


@dataclass(frozen=True)
class _ChatFormat:
    before_role: str
    after_role: str
    end: str

    def modelfile(self) -> str:
        turn = f"{self.before_role}{{{{ .Role }}}}{self.after_role}{{{{ .Content }}}}{self.end}\n"
        template = f"{{{{ range .Messages }}}}{turn}{{{{ end }}}}{self.before_role}assistant{self.after_role}"
        return f'TEMPLATE """{template}"""\nPARAMETER stop {self.end}\nPARAMETER stop {self.before_role}\n'


# For any other format, Ollama picks the nearest template that it knows.
_FORMATS = (
    _ChatFormat("<|start_of_role|>", "<|end_of_role|>", "<|end_of_text|>"),
    _ChatFormat("<|im_start|>", "\n", "<|im_end|>"),
)


@dataclass(frozen=True)
class LocalModel:
    hub_id: str
    cache: Path
    ollama: Path

    @property
    def name(self) -> str:
        """What Ollama calls it."""
        return self.hub_id.partition("/")[2].lower()

    @property
    def store(self) -> Path:
        return self.cache.absolute() / "models" / self.hub_id.replace("/", "--").lower()

    def require_memory(self) -> None:
        """Of a model that is not here yet, only the default's size is known."""
        is_default = self.hub_id == Settings.model_fields["local_model"].default
        size = room.size_of(self.store) or (_DEFAULT_MODEL_SIZE if is_default else 0)
        if (available := room.available_memory()) < (needed := size + _MEMORY_OVERHEAD):
            raise SetupError(
                f"{self.hub_id} needs {needed / 1e9:.1f} GB of memory and {available / 1e9:.1f} GB is free. "
                "Close other programs, set a key such as OPENAI_API_KEY, "
                "or name a smaller FLOWHAND_LOCAL_MODEL."
            )

    def fetch(self) -> None:
        provide(self.store, self._import)

    def serve(self, folder: Path, log: Path, port: int, context: int = CONTEXT_TOKENS) -> tuple[Child, int]:
        child, port = self._serve(self.store, folder, log, port, context)
        with ExitStack() as cleanup:
            self._load(cleanup.enter_context(child), port)
            cleanup.pop_all()
        return child, port

    def _serve(self, store: Path, folder: Path, log: Path, port: int, context: int) -> tuple[Child, int]:
        folder.mkdir(parents=True, exist_ok=True)
        environment = bare_environment() | {
            "HOME": str(folder),  # Keeps it out of ~/.ollama.
            "TMPDIR": str(folder),
            "OLLAMA_MODELS": str(store),
            "OLLAMA_CONTEXT_LENGTH": str(context),
            "OLLAMA_KEEP_ALIVE": "-1",
            "OLLAMA_NUM_PARALLEL": "1",
            "OLLAMA_NO_CLOUD": "1",
            "OLLAMA_NOPRUNE": "1",
            # The older engine splits an imported model's prompt into other tokens than the model writes,
            # and so finds no earlier answer in its cache.
            "OLLAMA_NEW_ENGINE": "1",
        }

        def start(port: int) -> Child:
            address = {"OLLAMA_HOST": f"{LOOPBACK}:{port}"}
            return Child("Ollama", [self.ollama, "serve"], log, environment | address, folder)

        return serve(start, port)

    def _load(self, child: Child, port: int) -> None:
        """Load it now, so that a model that does not fit stops `up` and not someone's question."""
        try:
            with closing(http.client.HTTPConnection(LOOPBACK, port, timeout=600)) as connection:
                connection.request("POST", "/api/generate", json.dumps({"model": self.name}))
                cause = json.load(connection.getresponse()).get("error")
        except (OSError, http.client.HTTPException) as error:
            child.check()
            cause = str(error)
        if cause:
            raise SetupError(
                f"Ollama could not load {self.hub_id}: {last_words(cause)}. Free some memory, name a smaller "
                f"FLOWHAND_LOCAL_MODEL, or delete {self.store} to download it again."
            )

    def _import(self, store: Path) -> None:
        weights = provide(self.store.with_name(f"{self.store.name}.weights"), self._download)
        (weights / "Modelfile").write_text(_modelfile(weights), "utf-8")
        with (
            working(f"Quantising {self.hub_id}, once; this can take some minutes"),
            tempfile.TemporaryDirectory(dir=store) as scratch,
        ):
            child, port = self._serve(store, Path(scratch), Path(scratch, "log"), PORT, CONTEXT_TOKENS)
            with child:
                self._create(weights, port, scratch)
        _drop_unused_blobs(store)
        shutil.rmtree(weights)

    def _create(self, weights: Path, port: int, home: str) -> None:
        with Group(
            [self.ollama, "create", self.name, "--quantize", "q4_K_M"],
            cwd=weights,
            env=bare_environment() | {"HOME": home, "OLLAMA_HOST": f"{LOOPBACK}:{port}"},
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
        ) as group:
            said = group.process.communicate()[1].decode(errors="replace")
        if group.process.returncode:
            raise SetupError(
                f"Ollama could not import {self.hub_id}: {last_words(said.rpartition('Error: ')[2])}. Check "
                "that disk and memory are not full, update Ollama, or name another FLOWHAND_LOCAL_MODEL."
            )

    def _download(self, weights: Path) -> None:
        # Outside the partial folder, so that the files that are complete outlive an interruption.
        resumable = self.store.with_name(f"{self.store.name}.download")
        say(f"Downloading {self.hub_id}")
        remedy = "Mend that and start again, name another FLOWHAND_LOCAL_MODEL, or set a provider's key."
        download(self.hub_id, remedy, "chat_model", self.hub_id, resumable)
        resumable.replace(weights)
        shutil.rmtree(weights / ".cache", ignore_errors=True)
        if json.loads((weights / "config.json").read_bytes()).get("model_type") == "granite":
            from flowhand.local import granite

            granite.fold(weights)


def _modelfile(weights: Path) -> str:
    sources = [weights / "chat_template.jinja", weights / "tokenizer_config.json"]
    described = "".join(path.read_text("utf-8") for path in sources if path.exists())
    known = next((found for found in _FORMATS if found.before_role in described), None)
    return f"FROM .\n{known.modelfile() if known else ''}"


def _drop_unused_blobs(store: Path) -> None:
    """Ollama keeps its copy of the full-size weights."""
    manifests = "".join(path.read_text() for path in (store / "manifests").rglob("*") if path.is_file())
    for blob in (store / "blobs").iterdir():
        if blob.name.replace("-", ":") not in manifests:
            blob.unlink()

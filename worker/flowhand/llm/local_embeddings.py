"""The default embedding model, a small multilingual BERT, run with numpy alone.

Run as a module with a cache folder, it downloads the model into that folder.
"""

import json
import mmap
import sys
from functools import lru_cache
from itertools import pairwise
from pathlib import Path

import numpy as np
from langchain_core.embeddings import Embeddings
from numpy.typing import NDArray
from sentencepiece import SentencePieceProcessor

from flowhand.default_models import EMBEDDING_MODEL
from flowhand.errors import SetupError

Matrix = NDArray[np.float32]

# The shape below and every stored vector depend on these exact weights.
_REVISION = "e8f8c211226b894fcb81acc59f3b34ba3efd5f42"
WEIGHTS, VOCABULARY = "model.safetensors", "sentencepiece.bpe.model"
_LAYERS, _HEADS, _HEAD_SIZE = 12, 12, 32
_MAX_TOKENS, _MAX_CHARACTERS = 128, 2000
START, END, UNKNOWN = 0, 2, 3
_PROBE_SECONDS = 4


def folder(cache_dir: Path) -> Path:
    return cache_dir / "embeddings" / EMBEDDING_MODEL.rpartition("/")[2]


def is_cached(cache_dir: Path) -> bool:
    return all((folder(cache_dir) / name).is_file() for name in (VOCABULARY, WEIGHTS))


def download(cache_dir: Path) -> Path:
    """Fetch the two files that the model needs (476 MB), unless they are there, and return their folder."""
    if not is_cached(cache_dir):
        import huggingface_hub as hub

        try:
            # A download retries for a long time, so first see whether the hub answers at all.
            url = hub.hf_hub_url(EMBEDDING_MODEL, WEIGHTS, revision=_REVISION)
            hub.get_hf_file_metadata(url, timeout=_PROBE_SECONDS)
            for name in (VOCABULARY, WEIGHTS):
                hub.hf_hub_download(EMBEDDING_MODEL, name, revision=_REVISION, local_dir=folder(cache_dir))
        except Exception as error:  # The hub's client lets its HTTP library's errors through.
            raise SetupError(
                f"{EMBEDDING_MODEL} cannot be downloaded to {folder(cache_dir)} ({type(error).__name__}). "
                "Bring the folder that `flowhand fetch` makes, or set FLOWHAND_EMBEDDINGS=off."
            ) from None
    return folder(cache_dir)


class LocalEmbeddings(Embeddings):
    """The weights are mapped, not read: of 385 MB of word vectors, only those in use take memory."""

    def __init__(self, cache_dir: Path) -> None:
        files = folder(cache_dir)
        try:
            self._pieces = vocabulary_in(files)
            self._weights = map_tensors(files / WEIGHTS)
        except (OSError, RuntimeError, ValueError):
            raise SetupError(f"{files} is damaged. Delete it, and it will be downloaded again.") from None

    def embed_query(self, text: str) -> list[float]:
        return self.embed_documents([text])[0]

    def embed_documents(self, texts: list[str]) -> list[list[float]]:
        """The texts lie end to end in one matrix, so none is padded. Only attention takes them apart."""
        if not texts:
            return []
        tokens = [self._tokens(text) for text in texts]
        spans = [slice(*ends) for ends in pairwise(np.cumsum([0, *map(len, tokens)]))]
        states = self._input(tokens)
        for layer in range(_LAYERS):
            states = self._layer(f"encoder.layer.{layer}", states, spans)
        return [states[span].mean(axis=0).tolist() for span in spans]

    def _tokens(self, text: str) -> list[int]:
        pieces = self._pieces.encode(text[:_MAX_CHARACTERS].encode(errors="replace"))[: _MAX_TOKENS - 2]
        return [START, *map(token_of, pieces), END]

    def _input(self, tokens: list[list[int]], added: Matrix | float = 0) -> Matrix:
        positions = np.concatenate([np.arange(len(ids)) for ids in tokens])
        states = self._weights["embeddings.word_embeddings.weight"][np.concatenate(tokens)]
        states += self._weights["embeddings.position_embeddings.weight"][positions]
        states += self._weights["embeddings.token_type_embeddings.weight"][0]
        return self._normalise("embeddings", states + added)

    def _layer(self, name: str, states: Matrix, spans: list[slice]) -> Matrix:
        query, key, value = (
            self._linear(f"{name}.attention.self.{part}", states) for part in ("query", "key", "value")
        )
        attended = np.concatenate([_attend(query[span], key[span], value[span]) for span in spans])
        states = states + self._linear(f"{name}.attention.output.dense", attended)
        states = self._normalise(f"{name}.attention.output", states)
        widened = gelu(self._linear(f"{name}.intermediate.dense", states))
        return self._normalise(f"{name}.output", states + self._linear(f"{name}.output.dense", widened))

    def _linear(self, name: str, states: Matrix) -> Matrix:
        return states @ self._weights[f"{name}.weight"].T + self._weights[f"{name}.bias"]

    def _normalise(self, name: str, states: Matrix) -> Matrix:
        centred: Matrix = states - states.mean(axis=1, keepdims=True)
        centred /= np.sqrt((centred * centred).mean(axis=1, keepdims=True) + 1e-12)
        return centred * self._weights[f"{name}.LayerNorm.weight"] + self._weights[f"{name}.LayerNorm.bias"]


def vocabulary_in(files: Path) -> SentencePieceProcessor:
    """One for all who use the model, since it takes tens of megabytes."""
    path = files / VOCABULARY
    return _vocabulary(path, path.stat().st_mtime_ns)


@lru_cache(1)
def _vocabulary(path: Path, _changed: int) -> SentencePieceProcessor:
    return SentencePieceProcessor(model_proto=path.read_bytes())


def token_of(piece: int) -> int:
    """The model numbers its tokens as fairseq does, one higher than sentencepiece."""
    return piece + 1 if piece else UNKNOWN


def _attend(query: Matrix, key: Matrix, value: Matrix) -> Matrix:
    query, key, value = (part.reshape(-1, _HEADS, _HEAD_SIZE).swapaxes(0, 1) for part in (query, key, value))
    scores = query @ key.swapaxes(1, 2) * _HEAD_SIZE**-0.5
    shares = np.exp(scores - scores.max(axis=2, keepdims=True))
    mixed: Matrix = shares @ value / shares.sum(axis=2, keepdims=True)
    return mixed.swapaxes(0, 1).reshape(-1, _HEADS * _HEAD_SIZE)


def gelu(x: Matrix) -> Matrix:
    """The tanh form, as numpy has no erf."""
    gated = x * (0.5 + 0.5 * np.tanh(x * (0.7978845608 + 0.0356774081 * x * x)))
    return gated.astype(np.float32, copy=False)


def map_tensors(path: Path) -> dict[str, Matrix]:
    """A safetensors file is the length of a JSON header, the header, then the data."""
    with path.open("rb") as file:
        mapped = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
    data = 8 + int.from_bytes(mapped[:8], "little")
    return {
        name: np.frombuffer(
            mapped, "<f4", int(np.prod(entry["shape"])), data + entry["data_offsets"][0]
        ).reshape(entry["shape"])
        for name, entry in json.loads(mapped[8:data]).items()
        if entry.get("dtype") == "F32"
    }


if __name__ == "__main__":
    try:
        download(Path(sys.argv[1]))
    except SetupError as failure:
        print(failure)
        sys.exit(1)

"""The examples' vectors: shipped for the default model, and otherwise computed once and kept on disk.

`make intent` runs this module, which brings the shipped ones up to date.
"""

import asyncio
import hashlib
import tempfile
import zipfile
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import structlog
from numpy.typing import NDArray

from flowhand.intent.reader import examples
from flowhand.llm.embeddings import Embedder
from flowhand.locales.catalogue import Locales
from flowhand.settings import Settings

log = structlog.get_logger()

# Embedding every example takes most of a minute on a desktop's core, and far longer on a Raspberry Pi.
SHIPPED = Path(__file__).with_name("example_vectors.npz")

Rows = dict[int, NDArray[np.int8]]


def key(model: str, text: str) -> int:
    return int.from_bytes(hashlib.sha256(f"{model}\n{text}".encode(errors="replace")).digest()[:7])


async def example_vectors(embedder: Embedder, texts: Sequence[str]) -> NDArray[np.float32]:
    cache = embedder.cache_dir / "intent" / f"{key(embedder.name, ''):x}.npz"
    keys = [key(embedder.name, text) for text in texts]
    cached = await asyncio.to_thread(read, cache)
    known = await asyncio.to_thread(read, SHIPPED) | cached
    if missing := {id_: text for id_, text in zip(keys, texts, strict=True) if id_ not in known}:
        computed = await _compute(embedder, missing)
        known |= computed
        try:
            await asyncio.to_thread(_write, cache, cached | computed)
        except OSError as error:
            log.warning("example vectors cannot be cached", path=str(cache), cause=error.strerror)
    vectors = np.stack([known[id_] for id_ in keys]).astype(np.float32)
    vectors /= np.sqrt(np.einsum("ij,ij->i", vectors, vectors))[:, None]
    return vectors


def read(path: Path) -> Rows:
    """A missing or damaged file holds nothing."""
    try:
        with path.open("rb") as file, np.load(file) as stored:
            return dict(zip(stored["keys"].tolist(), stored["rows"], strict=True))
    except (OSError, ValueError, KeyError, EOFError, zipfile.BadZipFile):
        return {}


async def _compute(embedder: Embedder, texts: dict[int, str]) -> Rows:
    """A byte for each component keeps a vector's direction to a cosine of 0.9999."""
    vectors = await embedder.embed(list(texts.values()))
    rows = np.rint(vectors * (127 / np.abs(vectors).max(axis=1, keepdims=True))).astype(np.int8)
    return dict(zip(texts, rows, strict=True))


def _write(path: Path, rows: Rows) -> None:
    """By renaming, since the workers on one machine share the folder."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=path.parent) as scratch:
        draft = Path(scratch) / path.name
        np.savez_compressed(draft, keys=np.array(list(rows)), rows=np.stack(list(rows.values())))
        draft.replace(path)


async def _update_shipped() -> None:
    embedder = Embedder(Settings(embeddings="local"))
    await embedder.load()
    texts = {key(embedder.name, text): text for locale in Locales() for text, _ in examples(locale)}
    rows = read(SHIPPED)
    if missing := {id_: text for id_, text in texts.items() if id_ not in rows}:
        rows |= await _compute(embedder, missing)
    _write(SHIPPED, {id_: rows[id_] for id_ in texts})


if __name__ == "__main__":
    asyncio.run(_update_shipped())

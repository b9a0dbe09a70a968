"""Turns texts into vectors. Nothing heavy is imported until `load`."""

import asyncio
import os
import sys
import time
import unicodedata
from collections import OrderedDict
from collections.abc import Sequence
from contextlib import AsyncExitStack
from pathlib import Path
from typing import TYPE_CHECKING

import structlog
from pydantic import SecretStr

from flowhand.default_models import EMBEDDING_MODEL
from flowhand.errors import SetupError
from flowhand.llm.addresses import stand_in
from flowhand.settings import Settings

if TYPE_CHECKING:
    import numpy as np
    from langchain_core.embeddings import Embeddings
    from numpy.typing import NDArray

log = structlog.get_logger()

_CACHED_TEXTS = 512
_MAX_CHARACTERS = 2000
# A turn's text waits for one batch of a bulk job at most, so a local batch is about 0.1 s of work.
_LOCAL_BATCH_CHARACTERS, _PROVIDER_BATCH_CHARACTERS, _BATCH_TEXTS = 600, 20_000, 64
_PROVIDER_REQUESTS = 16
_PROVIDER_TIMEOUT_SECONDS = 20
# After a provider fails, turns go on without it for a while, rather than each waiting for it.
_PAUSE_SECONDS = 5


class EmbeddingsUnavailable(Exception):
    """The caller falls back to rules or words."""


class Embedder:
    def __init__(self, settings: Settings) -> None:
        provider, _, model = settings.embeddings.partition(":")
        self._provider, self._model_id = provider.strip().lower(), model.strip()
        self._local = self._provider == "local"
        self.name = EMBEDDING_MODEL if self._local else f"{self._provider}:{self._model_id}".rstrip(":")
        self.cache_dir = settings.cache_dir
        self._settings = settings
        self._model: Embeddings | None = None
        self._slots = asyncio.Semaphore(1 if self._local else _PROVIDER_REQUESTS)
        self._recent: OrderedDict[str, NDArray[np.float32]] = OrderedDict()
        self._paused_until = 0.0
        self._clients = AsyncExitStack()

    @property
    def ready(self) -> bool:
        return self._model is not None

    async def load(self) -> None:
        """Never raises: without a model, the worker runs on rules and word search."""
        if self._provider == "off" or self.ready:
            return
        try:
            self._model = await (self._load_local() if self._local else asyncio.to_thread(self._connect))
        except Exception as error:
            cause = str(error) if isinstance(error, SetupError) else type(error).__name__
            log.warning("embeddings are unavailable, so intent uses rules and search uses words", cause=cause)
        else:
            log.info("embeddings are ready", model=self.name)

    async def embed(self, texts: Sequence[str]) -> "NDArray[np.float32]":
        """One row of length 1 for each text, of which the first 2,000 characters count."""
        if self._model is None:
            raise EmbeddingsUnavailable("no embedding model is loaded")
        import numpy as np

        # Normalised as intent does it, so that both callers hit the cache. Providers refuse an empty text.
        wanted = [unicodedata.normalize("NFKC", text.strip()[:_MAX_CHARACTERS]) or "." for text in texts]
        size = _LOCAL_BATCH_CHARACTERS if self._local else _PROVIDER_BATCH_CHARACTERS
        found = self._known(wanted)
        for batch in _batches([text for text in dict.fromkeys(wanted) if text not in found], size):
            async with self._slots:
                # Whoever held the slot may have embedded the same text.
                found |= self._known(batch)
                if missing := [text for text in batch if text not in found]:
                    found |= zip(missing, await self._compute(self._model, missing), strict=True)
                if len(wanted) <= 2:
                    self._remember({text: found[text] for text in batch})
        return np.stack([found[text] for text in wanted]) if wanted else np.empty((0, 0), np.float32)

    async def aclose(self) -> None:
        self._model = None
        await self._clients.aclose()

    def _known(self, texts: list[str]) -> "dict[str, NDArray[np.float32]]":
        return {text: self._recent[text] for text in texts if text in self._recent}

    def _remember(self, vectors: "dict[str, NDArray[np.float32]]") -> None:
        self._recent.update(vectors)
        while len(self._recent) > _CACHED_TEXTS:
            self._recent.popitem(last=False)

    async def _compute(self, model: "Embeddings", texts: list[str]) -> "NDArray[np.float32]":
        import numpy as np

        if time.monotonic() < self._paused_until:
            raise EmbeddingsUnavailable("the provider failed a moment ago")
        try:
            async with asyncio.timeout(None if self._local else _PROVIDER_TIMEOUT_SECONDS):
                vectors = np.array(await model.aembed_documents(texts), np.float32)
            lengths = np.linalg.norm(vectors, axis=1, keepdims=True)
            if len(vectors) != len(texts) or not (np.isfinite(lengths).all() and lengths.all()):
                raise ValueError("not one vector for each text")
        except Exception as error:  # Each provider has errors of its own, whose text may quote the input.
            self._paused_until = time.monotonic() + _PAUSE_SECONDS
            log.warning("embedding failed", model=self.name, cause=type(error).__name__)
            raise EmbeddingsUnavailable(type(error).__name__) from None
        vectors /= lengths
        return vectors

    async def _load_local(self) -> "Embeddings":
        await fetch_local(self.cache_dir)
        from flowhand.llm.local_embeddings import LocalEmbeddings

        return await asyncio.to_thread(LocalEmbeddings, self.cache_dir)

    def _connect(self) -> "Embeddings":
        if self._provider not in ("openai", "google") or not self._model_id:
            raise SetupError("FLOWHAND_EMBEDDINGS must be local, off, openai:<model> or google:<model>")
        settings = self._settings
        key = settings.provider_key(self._provider)
        url = settings.embeddings_base_url or stand_in(settings, self._provider)
        if not key and not url:
            raise SetupError(f"FLOWHAND_EMBEDDINGS={self.name} needs {self._provider.upper()}_API_KEY")
        connect = self._openai if self._provider == "openai" else self._google
        return connect(key or SecretStr("none"), url)

    def _openai(self, key: SecretStr, url: str | None) -> "Embeddings":
        from langchain_openai import OpenAIEmbeddings

        # The length check downloads a tokeniser and sends token ids, which only OpenAI itself reads.
        model = OpenAIEmbeddings(
            model=self._model_id,
            openai_api_key=key,
            openai_api_base=url,
            check_embedding_ctx_length=False,
            max_retries=1,
        )
        self._clients.callback(model.client._client.close)
        self._clients.push_async_callback(model.async_client._client.close)
        return model

    def _google(self, key: SecretStr, url: str | None) -> "Embeddings":
        from langchain_google_genai import GoogleGenerativeAIEmbeddings

        model = GoogleGenerativeAIEmbeddings(
            model=self._model_id, api_key=key, base_url=url, task_type="SEMANTIC_SIMILARITY"
        )
        self._clients.callback(model.client.close)
        self._clients.push_async_callback(model.client.aio.aclose)
        return model


def _batches(texts: list[str], characters: int) -> list[list[str]]:
    batches: list[list[str]] = []
    room = 0
    for text in texts:
        if len(text) > room or len(batches[-1]) == _BATCH_TEXTS:
            batches.append([])
            room = characters
        batches[-1].append(text)
        room -= len(text)
    return batches


def has_local(cache_dir: Path) -> bool:
    # These matrices are small: more BLAS threads would only spin on the event loop's core.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    from flowhand.llm.local_embeddings import is_cached

    return is_cached(cache_dir)


async def fetch_local(cache_dir: Path) -> None:
    """Download the default model in a process: a thread cannot be stopped, and would hold up a shutdown."""
    if await asyncio.to_thread(has_local, cache_dir):
        return
    log.info("downloading the embedding model (476 MB, once)", model=EMBEDDING_MODEL)
    process = await asyncio.create_subprocess_exec(
        *(sys.executable, "-m", "flowhand.llm.local_embeddings", cache_dir),
        env=os.environ | {"HF_HUB_DISABLE_TELEMETRY": "1"},
        stdout=asyncio.subprocess.PIPE,
        stderr=asyncio.subprocess.DEVNULL,
    )
    try:
        said, _ = await process.communicate()
    finally:
        if process.returncode is None:
            process.kill()
            await process.wait()
    if process.returncode:
        raise SetupError(said.decode(errors="replace").strip() or "the download was interrupted")

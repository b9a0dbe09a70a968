import subprocess
import sys
from contextlib import aclosing
from pathlib import Path
from types import SimpleNamespace

import grimp
import numpy as np
import pytest
from aiohttp import web
from aiohttp.test_utils import TestServer

from flowhand.llm.embeddings import Embedder, EmbeddingsUnavailable
from flowhand.settings import Settings
from tests.support.servers import free_port


@pytest.fixture
async def provider():
    """Speaks OpenAI's and Google's formats. A text's vector is (its length, 4)."""
    state = SimpleNamespace(batches=[], status=200)

    async def answer(request):
        body = await request.json()
        texts = body.get("input") or [each["content"]["parts"][0]["text"] for each in body["requests"]]
        state.batches.append(texts)
        data = [{"index": place, "embedding": [len(text), 4.0]} for place, text in enumerate(texts)]
        google = {"embeddings": [{"values": each["embedding"]} for each in data]}
        return web.json_response({"data": data} if "input" in body else google, status=state.status)

    app = web.Application()
    app.router.add_post("/{path:.*}", answer)
    async with TestServer(app) as server:
        state.url = str(server.make_url("/v1"))
        yield state


@pytest.fixture
async def embedder(provider):
    async with aclosing(
        Embedder(Settings(embeddings="OpenAI:tiny:v1", model_base_url=provider.url))
    ) as opened:
        await opened.load()
        yield opened


async def test_rows_have_unit_length_and_keep_their_order(embedder):
    vectors = await embedder.embed(["abc", "abcd", "abc"])
    np.testing.assert_allclose(vectors, [[0.6, 0.8], [0.5**0.5] * 2, [0.6, 0.8]], atol=1e-6)
    assert embedder.name == "openai:tiny:v1"


async def test_a_message_is_embedded_once_even_with_a_bulk_job_between(embedder, provider):
    await embedder.embed(["the message"])
    await embedder.embed([str(number) for number in range(600)])
    await embedder.embed(["the message"])
    assert provider.batches.count(["the message"]) == 1
    assert max(map(len, provider.batches)) == 64


async def test_texts_go_where_their_provider_was_redirected_and_not_to_anothers_server(provider):
    Path(".env").write_text(f"OPENAI_BASE_URL={provider.url}\n")
    other = {"model": "anthropic:any", "model_base_url": f"http://127.0.0.1:{free_port()}"}
    async with aclosing(Embedder(Settings(embeddings="openai:tiny", **other))) as embedder:
        await embedder.load()
        await embedder.embed(["private"])
    assert provider.batches == [["private"]]


async def test_a_failing_provider_is_left_alone_for_a_while(embedder, provider):
    provider.status = 401
    for text in ("one", "two"):
        with pytest.raises(EmbeddingsUnavailable):
            await embedder.embed([text])
    assert provider.batches == [["one"]]


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:Inheritance class AiohttpClientSession")  # Inside google-genai.
async def test_google(provider):
    settings = Settings(embeddings="google:gemini-embedding-001", embeddings_base_url=provider.url)
    async with aclosing(Embedder(settings)) as embedder:
        await embedder.load()
        np.testing.assert_allclose(await embedder.embed(["abc"]), [[0.6, 0.8]], atol=1e-6)


@pytest.mark.parametrize("setting", ["off", "OFF", "anthropic:x", "openai", "openai:no-key-is-set"])
async def test_without_a_usable_model_it_loads_and_stays_not_ready(setting):
    embedder = Embedder(Settings(embeddings=setting))
    await embedder.load()
    assert not embedder.ready
    with pytest.raises(EmbeddingsUnavailable):
        await embedder.embed(["text"])


def test_neither_it_nor_the_planner_imports_numpy():
    code = "import sys, flowhand.intent.planner; sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


def test_the_local_model_does_not_import_the_embedder_that_loads_it():
    imports = grimp.build_graph("flowhand", cache_dir=None)
    assert imports.chain_exists("flowhand.llm.embeddings", "flowhand.llm.local_embeddings")
    assert not imports.chain_exists("flowhand.llm.local_embeddings", "flowhand.llm.embeddings")

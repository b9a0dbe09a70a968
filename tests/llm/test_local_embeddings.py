import numpy as np
import pytest
from aiohttp import web
from aiohttp.test_utils import TestServer
from structlog.testing import capture_logs

from flowhand.llm import local_embeddings
from flowhand.llm.embeddings import Embedder
from flowhand.settings import Settings

# The first components of the unit vectors that transformers gives, with mean pooling over 128 tokens at most.
REFERENCE = {
    "Turn on the hall light": [0.0619, 0.0687, -0.0104, 0.0747],
    "Temperatur über 30 °C": [0.0487, 0.1079, 0.0005, 0.0632],
    "水泵为什么不启动？": [-0.0299, 0.0334, 0.0172, -0.0246],
    "펌프 😀 ＡＢＣ": [-0.0422, -0.0283, -0.0298, -0.0497],
    "насос " * 200: [0.0043, 0.0667, -0.0079, -0.0178],
}


@pytest.fixture
async def refusing_hub(monkeypatch):
    """Stands where the hub would, and lists what it was asked for."""
    asked = []

    async def refuse(request):
        asked.append(request.path)
        return web.Response(status=403)

    app = web.Application()
    app.router.add_route("*", "/{path:.*}", refuse)
    async with TestServer(app) as server:
        monkeypatch.setenv("HF_ENDPOINT", str(server.make_url("")))
        monkeypatch.delenv("HF_HUB_OFFLINE", raising=False)
        yield asked


async def test_vectors_match_the_reference_implementation(embedding_model):
    embedder = Embedder(Settings())
    await embedder.load()
    vectors = await embedder.embed(list(REFERENCE))
    assert (vectors.shape, vectors.dtype) == ((5, 384), np.float32)
    np.testing.assert_allclose(vectors[:, :4], list(REFERENCE.values()), atol=4e-4)


async def test_a_moved_cache_needs_no_network(embedding_model, refusing_hub, tmp_path):
    moved = local_embeddings.folder(tmp_path)
    moved.mkdir(parents=True)
    for file in embedding_model.glob("[!.]*"):
        (moved / file.name).symlink_to(file)
    embedder = Embedder(Settings(cache_dir=tmp_path))
    await embedder.load()
    assert (await embedder.embed(["", "\ud800"])).shape == (2, 384)
    assert refusing_hub == []


async def test_weights_that_cannot_be_had_are_logged_with_the_remedy(refusing_hub, tmp_path):
    embedder = Embedder(Settings(cache_dir=tmp_path))
    with capture_logs() as logs:
        await embedder.load()
    assert not embedder.ready
    assert len(refusing_hub) == 1
    assert "flowhand fetch" in logs[-1]["cause"]


async def test_damaged_files_are_named(tmp_path):
    folder = local_embeddings.folder(tmp_path)
    folder.mkdir(parents=True)
    for name in ("model.safetensors", "sentencepiece.bpe.model"):
        (folder / name).write_text("<html>")
    embedder = Embedder(Settings(cache_dir=tmp_path))
    with capture_logs() as logs:
        await embedder.load()
    assert not embedder.ready
    assert f"{folder} is damaged" in logs[-1]["cause"]

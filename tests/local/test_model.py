import json

import numpy as np
import pytest

from flowhand.errors import SetupError
from flowhand.local import granite, room
from flowhand.local.model import LocalModel
from flowhand.local.stack import model_tuning
from flowhand.settings import Settings
from tests.support.local_model import DEFAULT
from tests.support.stack import offline

WIDTH = 16
FACTORS = {
    "embedding_multiplier": 12.0,
    "attention_multiplier": 1 / WIDTH,
    "residual_multiplier": 0.22,
    "logits_scaling": 8.0,
}
MATRICES = ["embed_tokens", "lm_head", "q_proj", "k_proj", "v_proj", "o_proj", "up_proj", "down_proj"]


def logits(weights, tied, embedding=1, attention=WIDTH**-0.5, residual=1, scaling=1):
    """One layer with one head. The default factors make it Llama."""

    def norm(x):
        return x / np.sqrt((x * x).mean(-1, keepdims=True) + 1e-5)

    x = weights["embed_tokens"][[3, 1, 4, 9, 5]] * embedding
    query, key, value = (norm(x) @ weights[f"{part}_proj"].T for part in "qkv")
    shares = np.exp(query @ key.T * attention)
    x = x + residual * (shares / shares.sum(-1, keepdims=True)) @ value @ weights["o_proj"].T
    x = x + residual * np.maximum(norm(x) @ weights["up_proj"].T, 0) @ weights["down_proj"].T
    return norm(x) * weights["norm"][0] @ weights["embed_tokens" if tied else "lm_head"].T / scaling


@pytest.mark.parametrize("tied", [True, False])
def test_a_folded_granite_computes_the_same_as_llama(tmp_path, tied):
    names, size = [*MATRICES, "norm"], 2 * WIDTH * WIDTH
    tensors = {
        f"model.{name}.weight": {"dtype": "BF16", "data_offsets": [at * size, (at + 1) * size]}
        for at, name in enumerate(names)
    }
    header = json.dumps({"__metadata__": {}} | tensors).encode()
    values = np.random.default_rng(1).normal(0, 0.5, (len(names), WIDTH, WIDTH)).astype(np.float32)
    values[0] /= 12
    path = tmp_path / "model.safetensors"
    path.write_bytes(len(header).to_bytes(8, "little") + header + values.view("<u2")[..., 1::2].tobytes())
    config = {"hidden_size": WIDTH, "num_attention_heads": 1, "tie_word_embeddings": tied}
    (tmp_path / "config.json").write_text(json.dumps(config | FACTORS))

    def read():
        halves = np.frombuffer(path.read_bytes()[8 + len(header) :], "<u2").astype(np.uint32)
        return dict(zip(names, (halves << 16).view(np.float32).reshape(values.shape), strict=True))

    expected = logits(read(), tied, *FACTORS.values())
    granite.fold(tmp_path)
    np.testing.assert_allclose(logits(read(), tied), expected, atol=0.02 * np.abs(expected).max())
    assert json.loads((tmp_path / "config.json").read_text())["architectures"] == ["LlamaForCausalLM"]


def test_too_little_memory_is_told_before_the_download(tmp_path, monkeypatch):
    limit = tmp_path / "memory.max"
    limit.write_text("100000000\n")
    monkeypatch.setattr(room, "_CONTAINER_LIMIT", limit)
    with pytest.raises(SetupError, match=r"needs 2\.6 GB of memory and 0\.1 GB is free.*OPENAI_API_KEY"):
        LocalModel(DEFAULT, tmp_path, tmp_path / "ollama").require_memory()


def test_a_hub_that_cannot_be_reached_gives_one_line(tmp_path, monkeypatch):
    for name, value in offline().items():
        monkeypatch.setenv(name, value)
    with pytest.raises(SetupError, match=r"^Could not download .+ the hub cannot be reached.+ key\.$"):
        LocalModel(DEFAULT, tmp_path, tmp_path / "ollama").fetch()


def test_the_budgets_fit_the_context():
    variables, context = model_tuning(Settings())
    assert int(variables["FLOWHAND_PROMPT_TOKENS"]) + int(variables["FLOWHAND_MAX_TOKENS"]) < context == 4096
    assert variables["FLOWHAND_CONCURRENCY"] == "1"
    assert variables["FLOWHAND_TURN_TIMEOUT_SECONDS"] == "900"
    assert variables["FLOWHAND_MODEL_TOOL_CALLS"] == "guided"
    assert variables["FLOWHAND_TEMPERATURE"] == "0"


def test_a_budget_that_the_user_set_stays_and_widens_the_context():
    variables, context = model_tuning(Settings(prompt_tokens=9000))
    assert "FLOWHAND_PROMPT_TOKENS" not in variables
    assert context > 9000 + int(variables["FLOWHAND_MAX_TOKENS"])

"""Rewrites a Granite model as the Llama model that computes the same.

Ollama cannot import Granite's safetensors. Granite is Llama with four constant factors, and each
factor can be multiplied into the weights next to it.
"""

import json
import math
from pathlib import Path
from typing import Any

import numpy as np

from flowhand.errors import SetupError

_CHUNK = 1 << 22


def fold(folder: Path) -> None:
    """Change the weights and `config.json` in place."""
    config = json.loads((folder / "config.json").read_bytes())
    factors = _factors(config)
    for path in folder.glob("*.safetensors"):
        with path.open("rb") as file:
            header_size = int.from_bytes(file.read(8), "little")
            tensors = json.loads(file.read(header_size))
        for name, tensor in tensors.items():
            if factor := next((value for end, value in factors.items() if name.endswith(end)), None):
                if tensor["dtype"] != "BF16":
                    raise SetupError("Only bfloat16 Granite weights work. Name another FLOWHAND_LOCAL_MODEL.")
                start, end = tensor["data_offsets"]
                _scale(path, 8 + header_size + start, (end - start) // 2, factor)
    llama = config | {"architectures": ["LlamaForCausalLM"], "model_type": "llama"}
    (folder / "config.json").write_text(json.dumps(llama))


def _factors(config: dict[str, Any]) -> dict[str, float]:
    head_size = config["hidden_size"] / config["num_attention_heads"]
    # A tied output layer is the embedding table, so it has grown by that table's factor.
    grown = config["embedding_multiplier"] if config["tie_word_embeddings"] else 1
    return {
        "embed_tokens.weight": config["embedding_multiplier"],
        "q_proj.weight": config["attention_multiplier"] * math.sqrt(head_size),
        "o_proj.weight": config["residual_multiplier"],
        "down_proj.weight": config["residual_multiplier"],
        "model.norm.weight": 1 / (config["logits_scaling"] * grown),
    }


def _scale(path: Path, offset: int, count: int, factor: float) -> None:
    """A bfloat16 is the upper half of a float32."""
    for start in range(0, count, _CHUNK):
        halves = np.memmap(path, "<u2", "r+", offset + 2 * start, (min(_CHUNK, count - start),))
        scaled = (halves.astype(np.uint32) << 16).view(np.float32) * np.float32(factor)
        halves[:] = (scaled.view(np.uint32) + 0x8000) >> 16

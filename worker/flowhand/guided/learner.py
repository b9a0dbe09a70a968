"""The tagger's network in PyTorch, with its losses.

The embedding model's weights stay as they are, and low-rank matrices beside them learn (LoRA).
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch.nn import functional

from flowhand.guided.marks import DETAILS, FLAGS, PARTS, THINGS, Marked
from flowhand.guided.network import FARTHEST, LINK_SIZE, LINKS, tokens_of
from flowhand.guided.words import SETTINGS, SHAPES, Splitter
from flowhand.llm.local_embeddings import UNKNOWN

Tensor = Any

_WIDTH, _HEADS, _RANK = 384, 12, 32
_ADAPTED = ("attention.self", "attention.output.dense", "intermediate.dense", "output.dense")
_QKV = ("query", "key", "value")
_IGNORED = -100
_HIDDEN_WORDS, _DROPOUT = 0.06, 0.1


@dataclass(frozen=True)
class Example:
    sample: Marked
    tokens: list[tuple[int, int, int]]
    # For each word: its part, its detail, and whether it opens a mark.
    labels: list[tuple[int, int, int]]
    # The words of each mark.
    spans: list[list[int]]

    @classmethod
    def of(cls, sample: Marked, splitter: Splitter) -> "Example":
        words = splitter.split(sample.text)
        labels = [(0, _IGNORED, _IGNORED)] * len(words)
        spans = [
            [at for at, word in enumerate(words) if word.start < mark.end and mark.start < word.end]
            for mark in sample.marks
        ]
        for mark, span in zip(sample.marks, spans, strict=True):
            for at in span:
                labels[at] = (PARTS.index(mark.part), DETAILS.index(mark.detail), int(at == span[0]))
        return cls(sample, tokens_of(words), labels, spans)


class Learner:
    """Its steps are those of `network.py`, for a batch."""

    def __init__(self, base: dict[str, Any], kinds: list[str], layers: int) -> None:
        self.kinds, self._layers, self._base = kinds, layers, base
        self._fixed: dict[str, Tensor] = {}
        self._rows = {
            "given": [*kinds, ""],
            "part": [*PARTS],
            "whole.out": [*(f"flag {each}" for each in FLAGS), *kinds],
            "word.out": [*PARTS, *(f"detail {each}" for each in DETAILS), "opens"],
        }
        self.learned: dict[str, Tensor] = {
            "looks": torch.zeros(1 + len(SHAPES) * len(SETTINGS), _WIDTH),
            "given": torch.zeros(len(kinds) + 1, _WIDTH),
            "part": torch.randn(len(PARTS), _WIDTH) * 0.1,
        }
        for name in (f"encoder.layer.{layer}.{part}" for layer in range(layers) for part in _ADAPTED):
            weight, bias = (self._joined(name, end) for end in ("weight", "bias"))
            self._fixed[name] = weight.bfloat16()
            self.learned[f"{name}.bias"] = bias
            self.learned[f"{name}.down"] = torch.randn(_RANK, weight.shape[1]) * weight.shape[1] ** -0.5
            self.learned[f"{name}.up"] = torch.zeros(weight.shape[0], _RANK)
        used = ("embeddings.", *(f"encoder.layer.{layer}." for layer in range(layers)))
        self.learned |= {
            name: torch.tensor(base[name]) for name in base if "LayerNorm" in name and name.startswith(used)
        }
        sizes = dict.fromkeys(("whole.hidden", "word.hidden", "link.hidden"), (_WIDTH, _WIDTH))
        sizes |= dict.fromkeys(("link.first", "link.second"), (len(LINKS) * LINK_SIZE, _WIDTH))
        sizes["link.near"] = (len(LINKS) * (2 * FARTHEST + 1), _WIDTH)
        sizes["whole.out"] = (len(self._rows["whole.out"]), 2 * _WIDTH)
        sizes["word.out"] = (len(self._rows["word.out"]), _WIDTH)
        for name, size in sizes.items():
            self.learned[f"{name}.weight"] = torch.randn(size) * size[1] ** -0.5
            self.learned[f"{name}.bias"] = torch.zeros(size[0])
        for each in self.learned.values():
            each.requires_grad_()

    def losses(self, batch: Sequence[Example]) -> list[Tensor]:
        """Of the kind, the words' labels and the links. Each is a mean over the requests."""
        words = self._read(batch)
        labels = _padded([each.labels for each in batch], (_IGNORED,) * 3)
        kinds = torch.tensor([self.kinds.index(each.sample.kind) for each in batch])
        hidden = functional.gelu(self._head("whole.hidden", words)).masked_fill(
            labels[..., :1] == _IGNORED, 0
        )
        counts = torch.tensor([[len(each.labels)] for each in batch])
        pooled = [hidden.sum(1) / counts, hidden.masked_fill(labels[..., :1] == _IGNORED, -1).amax(1)]
        scores = self._head("whole.out", torch.cat(pooled, 1))
        flags = torch.tensor([[flag in each.sample.flags for flag in FLAGS] for each in batch]).float()
        whole = functional.cross_entropy(
            scores[:, len(FLAGS) :], kinds, reduction="sum", label_smoothing=0.02
        )
        whole += functional.binary_cross_entropy_with_logits(scores[:, : len(FLAGS)], flags, reduction="sum")
        # A request that cannot be built has parts too, but its writer marks only what is beyond reach.
        is_beyond = torch.tensor([each.sample.kind == "none" for each in batch])
        labels[is_beyond & torch.tensor([not each.spans for each in batch])] = _IGNORED
        hidden = self._head("word.hidden", words)
        told = sum(
            _label_loss(self._head("word.out", functional.gelu(hidden + given)), own)
            for given, own in (
                (self.learned["given"][kinds, None], labels),
                (self.learned["given"][-1], labels.masked_fill(is_beyond[:, None, None], _IGNORED)),
            )
        )
        return [each / len(batch) for each in (whole, told * 0.25, self._link_loss(batch, words) * 0.5)]

    def exported(self) -> dict[str, Any]:
        """Under the embedding model's names, which keep query, key and value apart."""
        arrays = {name: each.detach().half().numpy() for name, each in self.learned.items()}
        for name in [name for name in arrays if ".attention.self." in name]:
            start, _, end = name.rpartition(".")
            whole = arrays.pop(name)
            parts = [whole] * 3 if end == "down" else np.split(whole, 3)
            arrays |= {f"{start}.{each}.{end}": part for each, part in zip(_QKV, parts, strict=True)}
        arrays |= {f"{name}.rows": np.array(rows) for name, rows in self._rows.items()}
        return arrays | {"kinds": np.array(self.kinds), "layers": np.array(self._layers)}

    def resume(self, stored: Mapping[str, Any]) -> None:
        """Takes exported weights. A kind, part or flag that they lack starts afresh."""
        for name, tensor in self.learned.items():
            start, _, end = name.rpartition(".")
            names = [f"{start}.{each}.{end}" for each in _QKV] if start.endswith("self") else [name]
            found = torch.cat([torch.tensor(stored[each]) for each in names[: 1 if end == "down" else 3]])
            table = start or name
            if table not in self._rows:
                tensor.data.copy_(found)
                continue
            earlier = dict(zip(stored[f"{table}.rows"].tolist(), found, strict=True))
            for at, row in enumerate(self._rows[table]):
                tensor.data[at] = earlier.get(row, tensor.data[at])

    def _joined(self, name: str, end: str) -> Tensor:
        names = [f"{name}.{each}" for each in _QKV] if name.endswith("self") else [name]
        return torch.cat([torch.tensor(self._base[f"{each}.{end}"]) for each in names])

    def _read(self, batch: Sequence[Example]) -> Tensor:
        tokens, looks, owners = _padded([each.tokens for each in batch], (1, 0, -2)).unbind(2)
        tokens = tokens.masked_fill((torch.rand(tokens.shape) < _HIDDEN_WORDS) & (owners >= 0), UNKNOWN)
        table = {name: self._base[f"embeddings.{name}_embeddings.weight"] for name in ("word", "position")}
        fixed = table["word"][tokens.numpy()] + table["position"][: tokens.shape[1]]
        fixed += self._base["embeddings.token_type_embeddings.weight"][0]
        states = self._normalise("embeddings", torch.from_numpy(fixed) + self.learned["looks"][looks])
        states, padding = functional.dropout(states, _DROPOUT), (owners == -2)[:, None, None] * -1e9
        for layer in range(self._layers):
            states = self._layer(f"encoder.layer.{layer}", states, padding)
        shares = (owners[:, None] == torch.arange(int(owners.max()) + 1)[None, :, None]).float()
        return functional.dropout(functional.normalize(shares, p=1, dim=2) @ states, _DROPOUT)

    def _layer(self, name: str, states: Tensor, padding: Tensor) -> Tensor:
        parts = self._linear(f"{name}.attention.self", states).unflatten(2, (3, _HEADS, -1))
        query, key, value = parts.permute(2, 0, 3, 1, 4).contiguous().float()
        # On a CPU, PyTorch's own attention takes several times as long for such short texts.
        shares = torch.softmax(query * query.shape[-1] ** -0.5 @ key.transpose(2, 3) + padding, 3)
        mixed = (shares @ value).transpose(1, 2).flatten(2)
        states = states + self._linear(f"{name}.attention.output.dense", mixed)
        states = self._normalise(f"{name}.attention.output", states)
        widened = functional.gelu(self._linear(f"{name}.intermediate.dense", states))
        return self._normalise(f"{name}.output", states + self._linear(f"{name}.output.dense", widened))

    def _linear(self, name: str, states: Tensor) -> Tensor:
        down, up, bias = (self.learned[f"{name}.{end}"].bfloat16() for end in ("down", "up", "bias"))
        rows = states.flatten(0, 1).bfloat16()
        plain = functional.linear(rows, self._fixed[name], bias)
        return plain.addmm_(rows @ down.T, up.T).unflatten(0, states.shape[:2])

    def _normalise(self, name: str, states: Tensor) -> Tensor:
        weight, bias = (self.learned[f"{name}.LayerNorm.{end}"] for end in ("weight", "bias"))
        return functional.layer_norm(states, (_WIDTH,), weight, bias, 1e-12)

    def _head(self, name: str, states: Tensor) -> Tensor:
        weight, bias = (self.learned[f"{name}.{end}"].bfloat16() for end in ("weight", "bias"))
        return functional.linear(states.bfloat16(), weight, bias).float()

    def _link_loss(self, batch: Sequence[Example], words: Tensor) -> Tensor:
        most = max(1, *(len(each.spans) for each in batch))
        shares = np.zeros((len(batch), most, words.shape[1]), np.float32)
        parts = np.zeros((len(batch), most), np.int64)
        wanted = np.full((len(batch), len(LINKS), most, most), -1, np.float32)
        for row, example in enumerate(batch):
            marks = example.sample.marks
            for at, (mark, span) in enumerate(zip(marks, example.spans, strict=True)):
                shares[row, at, span], parts[row, at] = 1 / max(1, len(span)), PARTS.index(mark.part)
                for to, other in enumerate(marks):
                    if other.part in THINGS and to != at:
                        wanted[row, :2, at, to] = to in mark.links, to in mark.versus
                    if other.cases and mark.role:
                        wanted[row, 2, at, to] = not mark.cases or bool({*mark.cases} & {*other.cases})
        hidden = self._head("link.hidden", torch.from_numpy(shares) @ words)
        hidden = functional.gelu(hidden + self.learned["part"][torch.from_numpy(parts)])
        first, second, near = (
            self._head(f"link.{end}", hidden).unflatten(2, (len(LINKS), -1)).transpose(1, 2)
            for end in ("first", "second", "near")
        )
        apart = (torch.arange(most)[None] - torch.arange(most)[:, None]).clamp(-FARTHEST, FARTHEST) + FARTHEST
        scores = first @ second.transpose(2, 3) * LINK_SIZE**-0.5
        scores = scores + near.gather(3, apart.expand_as(scores))
        goal = torch.from_numpy(wanted)
        return functional.binary_cross_entropy_with_logits(
            scores[goal >= 0], goal[goal >= 0], reduction="sum"
        )


def _padded(rows: list[list[tuple[int, int, int]]], filler: tuple[int, ...]) -> Tensor:
    longest = max(map(len, rows))
    return torch.tensor([[*row, *[filler] * (longest - len(row))] for row in rows])


def _label_loss(scores: Tensor, labels: Tensor) -> Tensor:
    parts, details, opens = scores.flatten(0, 1).split([len(PARTS), len(DETAILS), 1], 1)
    part, detail, opening = labels.flatten(0, 1).unbind(1)
    marked = opening >= 0
    loss = functional.cross_entropy(parts, part, reduction="sum")
    loss += functional.cross_entropy(details, detail, reduction="sum")
    return loss + functional.binary_cross_entropy_with_logits(
        opens[marked, 0], opening[marked].float(), reduction="sum"
    )

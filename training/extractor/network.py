"""The tagger: all-MiniLM-L6-v2 fine-tuned, with a classifier for each decision and a pointer for pronouns."""

from __future__ import annotations

import random
import time
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path

import torch
from torch import Tensor, nn
from torch.nn import functional
from transformers import AutoModel

from hgmem.extract.windows import SHAPES, Word
from training.extractor.examples import HEADS, UNLABELLED, Example

ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
POINTER = 48
BATCH_PIECES = 640
COMMON = 500
LEARNING_RATE, HEAD_RATE = 2e-4, 2e-3
LOSS_WEIGHTS = {
    "inside": 5, "start": 12, "end": 12, "layer": 2.5, "importance": 2, "area": 0.8, "stance": 3,
    "mark": 7, "kind": 8, "role": 25, "sign": 12,
}  # fmt: skip
_NAMES = [HEADS["kind"].index(kind) for kind in ("person", "pet", "place", "org", "work", "product")]


class Network(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        encoder = AutoModel.from_pretrained(ENCODER)
        self.embeddings, self.layers = encoder.embeddings, encoder.encoder.layer
        # Fixed, so that words never seen in training stay where their neighbours are.
        self.embeddings.word_embeddings.requires_grad_(False)
        width = encoder.config.hidden_size
        self.shapes = nn.Embedding(SHAPES, width)
        nn.init.zeros_(self.shapes.weight)
        outputs = sum(map(len, HEADS.values())) + 3 * POINTER
        self.head = nn.Sequential(nn.Linear(2 * width, width), nn.GELU(), nn.Linear(width, outputs))

    def forward(self, ids: Tensor, shapes: Tensor) -> Tensor:
        embed = self.embeddings
        positions = embed.position_embeddings(torch.arange(ids.shape[1])) + embed.token_type_embeddings.weight[0]
        states = [embed.LayerNorm(embed.word_embeddings(ids) + self.shapes(shapes) + positions)]
        mask = -1e4 * (ids == 0)[:, None, None, :] if self.training else None
        for layer in self.layers:
            states.append(self._layer(layer, states[-1], mask))
        # The top layer of a sentence encoder blurs words together, so the head also sees a middle one.
        return self.head(torch.cat([states[3], states[-1]], -1))

    def _layer(self, layer: nn.Module, states: Tensor, mask: Tensor | None) -> Tensor:
        """A BERT layer for a CPU, where fused attention and three dropouts double the cost of a training step."""
        own, mixing = layer.attention.self, layer.attention.output
        query, key, value = (
            part(states).unflatten(-1, (12, 32)).transpose(1, 2).float() for part in (own.query, own.key, own.value)
        )
        with torch.autocast("cpu", enabled=False):
            likeness = query @ key.transpose(2, 3) / 32**0.5
            attended = ((likeness if mask is None else likeness + mask).softmax(-1) @ value).transpose(1, 2).flatten(2)
        states = mixing.LayerNorm(states + mixing.dense(attended))
        fed = layer.output.dense(functional.gelu(layer.intermediate.dense(states)))
        return layer.output.LayerNorm(states + functional.dropout(fed, 0.1, self.training))


def fit(network: Network, examples: list[Example], epochs: int, seed: int = 0) -> None:
    chance, names = random.Random(seed), _names(examples)
    torch.manual_seed(seed)
    fresh = [*network.head.parameters(), *network.shapes.parameters()]
    groups = [{"params": fresh, "lr": HEAD_RATE}, {"params": list(network.layers.parameters()), "lr": LEARNING_RATE}]
    optimiser = torch.optim.AdamW(groups, weight_decay=0.05, fused=True)
    rates, began = [group["lr"] for group in groups], time.monotonic()
    network.train()
    for epoch in range(epochs):
        batches, total = list(_batches([_varied(one, names, chance) for one in _drawn(examples, chance)], chance)), 0.0
        chance.shuffle(batches)
        for step, batch in enumerate(batches):
            done = (epoch + step / len(batches)) / epochs
            for group, rate in zip(optimiser.param_groups, rates, strict=True):
                group["lr"] = rate * min(done / 0.04 + 0.01, 1 - done)
            loss = _loss(network, batch)
            network.zero_grad()
            loss.backward()
            nn.utils.clip_grad_norm_(network.parameters(), 1.0, foreach=True)
            optimiser.step()
            total += loss.item()
        print(f"epoch {epoch + 1}: loss {total / len(batches):.3f}, {time.monotonic() - began:.0f} s", flush=True)
    network.eval()


def _drawn(examples: list[Example], chance: random.Random) -> Iterator[Example]:
    """An epoch has half of the windows with no memory, and those with a rare role up to three times."""
    roles = [
        {pair for pair in zip(one.labels["role"], one.labels["sign"], strict=True) if pair[0] > 0} for one in examples
    ]
    counts = Counter(role for own in roles for role in own)
    for example, own in zip(examples, roles, strict=True):
        rarity = max(((COMMON / counts[role]) ** 0.5 for role in own), default=1)
        times = min(max(rarity, 1), 3) if 1 in example.labels["inside"] else 0.5
        yield from [example] * int(times + chance.random())


def _names(examples: list[Example]) -> dict[int, list[list[int]]]:
    names = defaultdict(list)
    for window, labels, _ in examples:
        for word, kind, mark in zip(window.words, labels["kind"], labels["mark"], strict=True):
            if kind in _NAMES and mark == 1:
                names[kind].append(word.pieces)
    return names


def _varied(example: Example, names: dict[int, list[list[int]]], chance: random.Random) -> Example:
    """At times without capitals or context, with other spacing, or with other names."""
    window, labels, pointers = example
    # A shape's two lowest bits are its capitals, and 8 says that no space comes before it.
    [lost], words = chance.choices([0, 3, 3 | 8], [0.8, 0.14, 0.06]), list[Word]()
    for word, kind, mark in zip(window.words, labels["kind"], labels["mark"], strict=True):
        pieces = chance.choice(names[kind]) if kind in _NAMES and mark == 1 and chance.random() < 0.2 else word.pieces
        words.append(word._replace(pieces=pieces, shape=word.shape & ~lost))
    alone = not pointers and len(words) > 8 and chance.random() < 0.65
    return Example(window._replace(words=words, context=[] if alone else window.context), labels, pointers)


def _batches(examples: list[Example], chance: random.Random) -> Iterator[list[Example]]:
    sized = sorted(
        ((len(one.window.encoded()[0]), one) for one in examples), key=lambda pair: pair[0] + 4 * chance.random()
    )
    batch: list[Example] = []
    for size, example in sized:
        batch.append(example)
        if len(batch) * size >= BATCH_PIECES:
            yield batch
            batch = []


def _loss(network: Network, batch: list[Example]) -> Tensor:
    encoded = [one.window.encoded() for one in batch]
    # Few distinct shapes, since the CPU kernels are compiled once for each.
    length = -(-max(len(ids) for ids, _, _ in encoded) // 4) * 4
    ids, shapes = (torch.tensor([row[part] + [0] * (length - len(row[part])) for row in encoded]) for part in (0, 1))
    with torch.autocast("cpu", torch.bfloat16, enabled=torch.cpu._is_avx512_bf16_supported()):
        output = network(ids, shapes).float()
    rows = [row for row, one in enumerate(batch) for _ in one.window.words]
    places = [
        at for one, (_, _, firsts) in zip(batch, encoded, strict=True) for at in firsts[len(one.window.context) :]
    ]
    scores = output[rows, places].split([*map(len, HEADS.values()), 3 * POINTER], -1)
    loss = torch.zeros(())
    marked = torch.tensor([{0: 0.05, 1: 1.0, 2: 0.4}[mark] for one in batch for mark in one.labels["mark"]])
    for head, logits in zip(HEADS, scores, strict=False):
        wanted = torch.tensor([label for one in batch for label in one.labels[head]])
        losses = functional.cross_entropy(logits, wanted, ignore_index=UNLABELLED, reduction="none")
        # Few words are marked, and only their roles are ever read.
        loss = loss + LOSS_WEIGHTS[head] * (losses * marked if head == "role" else losses).sum() / BATCH_PIECES
    for row, (example, (_, _, firsts)) in enumerate(zip(batch, encoded, strict=True)):
        for pronoun, *ends in example.pointers:
            query, *keys = output[row, [0, *firsts[: pronoun + 1]], -3 * POINTER :].split(POINTER, -1)
            for key, end in zip(keys, ends, strict=True):
                logits = key[:-1] @ query[-1] / POINTER**0.5
                loss = loss + 0.08 * functional.cross_entropy(logits, torch.tensor(end + 1 if end < pronoun else 0))
    return loss


def export(network: Network, path: Path, scratch: Path) -> None:
    """Write int8 ONNX."""
    from onnxruntime.quantization import QuantType, quantize_dynamic

    sample, axes = torch.ones(1, 9, dtype=torch.long), {name: {1: "pieces"} for name in ("ids", "shapes", "scores")}
    names = {"input_names": ["ids", "shapes"], "output_names": ["scores"], "dynamic_axes": axes}
    torch.onnx.export(network.eval(), (sample, sample), scratch / "float.onnx", opset_version=17, dynamo=False, **names)
    # Seven bits a weight, since on processors without VNNI the sums of eight-bit products can saturate.
    quantize_dynamic(scratch / "float.onnx", path, per_channel=True, reduce_range=True, weight_type=QuantType.QInt8)

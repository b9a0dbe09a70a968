"""The sample requests that the tagger learns from."""

import hashlib
import random
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from zlib import crc32

from flowhand import shipped
from flowhand.flows.blueprints.blueprint import Blueprint
from flowhand.flows.blueprints.collection import Blueprints
from flowhand.guided.marks import (
    DURATIONS,
    FLAGS,
    MESSAGES,
    TESTS,
    THINGS,
    Mark,
    Marked,
    read_sample,
    read_samples,
)

# One in so many is kept from training, to measure with.
_KEPT_BACK = 20
_SWAPPED = 0.2


def shipped_samples() -> tuple[list[Marked], list[Marked]]:
    """Those to learn from, and those kept back."""
    samples = [each for path in sorted(shipped.LOCALES.glob("*/requests.txt")) for each in read_samples(path)]
    samples += [each for blueprint in Blueprints().values() for each in samples_of(blueprint)]
    parted: tuple[list[Marked], list[Marked]] = ([], [])
    for sample in samples:
        parted[crc32(sample.text.encode()) % _KEPT_BACK == 0].append(sample)
    return parted


def samples_of(blueprint: Blueprint) -> Iterator[Marked]:
    """A blueprint's file leaves out its own id, and starts a sample with its flags if it has any."""
    for written in blueprint.samples:
        has_flags = set(written.partition(": ")[0].split()) <= set(FLAGS)
        yield read_sample(f"{blueprint.id}{' ' if has_flags else ': '}{written}")


def digest(samples: Sequence[Marked]) -> str:
    """It changes when they do, and so tells whether a tagger has learned them."""
    written = sorted(repr((each.kind, each.text, each.marks, sorted(each.flags))) for each in samples)
    return hashlib.sha256("".join(written).encode()).hexdigest()[:16]


def varied(samples: Sequence[Marked], chance: random.Random) -> Iterator[Marked]:
    """Each once, with some marked words taken from other samples, so that none can be learned by heart."""
    alike: dict[object, list[str]] = {}
    for sample in samples:
        for mark in sample.marks:
            alike.setdefault(_sort_of(mark, sample), []).append(mark.text)
    for sample in samples:
        own = {mark.text: sort for mark in sample.marks if (sort := _sort_of(mark, sample))}
        swaps = {text: chance.choice(alike[sort]) for text, sort in own.items() if chance.random() < _SWAPPED}
        yield _swapped(sample, swaps) if len({swaps.get(text, text) for text in own}) == len(own) else sample


def _sort_of(mark: Mark, sample: Marked) -> object:
    """Marks of one sort can stand in for each other. None for those that are part of the sentence."""
    if mark.part in THINGS:
        is_plain = re.fullmatch(r"\w+(/[\w-]+)+" if mark.part != "field" else r"\w+", mark.text, re.ASCII)
        return is_plain and mark.part
    if mark.part in (*TESTS, *MESSAGES) and mark.detail in ("", "eq") and "{" not in mark.text:
        is_word = bool(re.fullmatch(r"\w+", mark.text, re.ASCII))
        return sample.language, mark.part in TESTS or mark.part, is_word, mark.text.isupper()
    if mark.part in DURATIONS and mark.text[0].isdigit():
        return sample.language, "duration"
    return None


def _swapped(sample: Marked, swaps: dict[str, str]) -> Marked:
    text, marks, at = "", [], 0
    for mark in sample.marks:
        text += sample.text[at : mark.start]
        written, at = swaps.get(mark.text, mark.text), mark.end
        marks.append(replace(mark, start=len(text), end=len(text) + len(written), text=written))
        text += written
    return replace(sample, text=text + sample.text[at:], marks=tuple(marks))

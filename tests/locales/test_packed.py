"""Texts that stay compressed."""

import tracemalloc

from flowhand.locales.packed import Packed


def test_a_later_layer_wins_and_the_order_stays():
    texts = Packed(Packed({"a": "1", "b": "2"}), {"c": "3", "a": "4"})
    assert list(texts.items()) == [("a", "4"), ("b", "2"), ("c", "3")]
    assert (texts["a"], texts.get("d"), len(texts)) == ("4", None, 3)


def test_going_through_the_texts_keeps_none():
    texts = Packed({f"key{number}": f"text {number}" for number in range(2000)})
    tracemalloc.start()
    try:
        assert len([*texts, *texts.items(), *texts.values()]) == 6000
        passed, _ = tracemalloc.get_traced_memory()
        assert texts["key7"] == "text 7"
        assert tracemalloc.get_traced_memory()[0] > passed + 200_000
    finally:
        tracemalloc.stop()

"""Finding topics by a question's words."""

import pytest

from flowhand.devices.words import WordIndex

TOPICS = {
    "home/kitchen/temp": "",
    "home/kitchen/hum": "",
    "home/livingRoom/temp": "",
    "home/bedroom/temperature": "",
    "z/0x1f": "Café terrace lights",
    "z/0x2a": "二楼书架灯",
    "plant/pump1/state": "",
    "plant/pump2/state": "",
}


@pytest.fixture
def index():
    index = WordIndex()
    for topic, name in TOPICS.items():
        index.put(topic, f"{topic} {name}")
    return index


@pytest.mark.parametrize(
    ("tag", "question", "first"),
    [
        ("en-US", "\ufeffHOW WARM IS THE LIVING ROOM?\r\n", "home/livingRoom/temp"),
        ("en-US", "is the cafe light on", "z/0x1f"),
        ("en-US", "state of pump 2", "plant/pump2/state"),
        ("de", "Küchenfeuchte?", "home/kitchen/hum"),
        ("de", "Wie ist die Schlafzimmertemperatur?", "home/bedroom/temperature"),
        ("zh-CN", "书架那边开着吗", "z/0x2a"),
    ],
)
def test_the_best_match_comes_first(index, locales, tag, question, first):
    locale = locales.get(tag)
    assert index.search(" ".join(index.words_in(question, locale)), locale)[0] == first


def test_each_device_of_a_request_is_found_and_common_words_find_none(index, locales):
    found = index.search("start pump 1 when the kitchen temperature is high", locales.english)
    assert set(found[:2]) == {"home/kitchen/temp", "plant/pump1/state"}
    assert index.words_in("How do I keep state at home, in 2 nodes?", locales.english) == []
    index.put("z/0x1f", "")
    assert index.search("terrace", locales.english) == []

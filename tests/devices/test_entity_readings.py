"""What is known of an entity corrects the tagger's marks."""

from dataclasses import replace
from types import SimpleNamespace

import pytest

from flowhand.assistant.handlers.build.entity_readings import corrected
from flowhand.assistant.handlers.build.known_devices import known_devices
from flowhand.devices.home_assistant.home import Home
from flowhand.devices.home_assistant.house import House
from flowhand.flows.graph import Graph
from flowhand.guided.blanks import automations_in
from flowhand.guided.marks import read_sample
from flowhand.guided.questions import Question
from flowhand.nodered.home_assistant import Cached
from tests.benchmarks.tagger import BLUEPRINTS, LOCALES, setting_for

NAMES = {
    "cover.gate": "Gate",
    "lock.back": "Back door",
    "binary_sensor.back": "Back door",
    "binary_sensor.cellar": "Cellar floor",
    "binary_sensor.yard": "Yard motion",
    "fan.tower": "Tower fan",
    "fan.desk": "Desk fan",
    "switch.ac": "AC",
    "climate.hall": "Tado",
}
STATES = {key: {"state": "on", "attributes": {"friendly_name": name}} for key, name in NAMES.items()}
STATES["binary_sensor.back"]["attributes"]["device_class"] = "door"


class Fixed(Home):
    async def named(self):
        return House.of("server", Cached(True, STATES, {}, {}))


async def blanks(line, language="en-US", replies=None):
    """None if the reading is ruled out."""
    sample, home = replace(read_sample(line), language=language), Fixed(None, LOCALES, [], [])
    setting = setting_for(sample)
    live = SimpleNamespace(home=home, has_topics=False)
    devices = await known_devices([sample], live, [], setting.locale, replies)
    setting = replace(setting, devices=devices, deployed=Graph([{"id": "s", "type": "server"}]))
    for marked in corrected({sample: 1}, setting, home.lexicon(setting.locale)):
        return automations_in(marked, BLUEPRINTS, setting)[0].blanks
    return None


@pytest.mark.parametrize(
    ("language", "action", "topic", "message"),
    [
        ("en-US", "[Close|then on x] [the gate|x]", "ha://cover.gate", "close"),
        ("en-US", "[open|then off x] [the gate|x]", "ha://cover.gate", "open"),
        ("de", "[Schließe|then on x] [cover.gate|x]", "ha://cover.gate", "close"),
        ("en-US", "[turn off|then on x] [the desk fan|x]", "ha://fan.desk", "OFF"),
        ("en-US", "[close|then on x] [relay/1|x]", "relay/1", "ON"),
        ("en-US", "[start|then on x] the tower [fan|x]", "ha://fan.tower", "ON"),
        ("en-US", "set [the thermostat|x] to [17|then x]", "ha://climate.hall", "17"),
    ],
)
async def test_an_action_fits_its_entity(language, action, topic, message):
    (sent,) = (await blanks(f"at_time: [22:00|at] {action}", language))["then"]
    assert (sent["topic"], str(sent["message"])) == (topic, message)


@pytest.mark.parametrize(
    ("language", "event", "test"),
    [
        ("en-US", "[the back door|a] is [unlocked|when on a]", ("ha://lock.back", "==", "unlocked")),
        ("en-US", "[the back door|a] [is not locked|when off a]", ("ha://lock.back", "!=", "locked")),
        ("de", "[lock.back|a] [abgeschlossen|when eq a]", ("ha://lock.back", "==", "locked")),
        ("en-US", "[the back door|a] [closes|when on a]", ("ha://binary_sensor.back", "off")),
        ("en-US", "[the cellar floor|a] is [wet|when eq a]", ("ha://binary_sensor.cellar", "on")),
        ("en-US", "[the cellar floor|a] is not [wet|when ne a]", ("ha://binary_sensor.cellar", "off")),
        ("fr", "[cover.gate|a] est [fermé|when eq a]", ("ha://cover.gate", "off")),
        ("en-US", "[cover.gate|a] is [opening|when eq a]", ("ha://cover.gate", "==", "opening")),
        ("en-US", "[there|a when]'s [binary_sensor.cellar|b when]", ("ha://binary_sensor.cellar",)),
        ("en-US", "[motion in the yard|a when]", ("ha://binary_sensor.yard", "on")),
        ("de", "[keine Bewegung im Yard|a when]", ("ha://binary_sensor.yard", "off")),
        ("en-US", "[cellar/leak|a] is [wet|when eq a]", ("cellar/leak", "==", "wet")),
    ],
)
async def test_a_state_is_one_that_the_entity_has(language, event, test):
    (start,) = (await blanks(f"on_event: {event}: [1|then x] [a/b|x]", language))["when"]
    assert tuple(start[name] for name in ("topic", "is", "value") if name in start) == test


@pytest.mark.parametrize(
    "line",
    [
        "on_event: [lock.back|a] [is on|when on a]: [1|then x] [a/b|x]",
        "on_event: [the cellar floor|a] is [purple|when eq a]: [1|then x] [a/b|x]",
        "forward: Pass [sensor.out|a read] to [a/b|x then] [every minute|about a]",
    ],
)
async def test_a_reading_that_cannot_do_as_it_says_is_out(line):
    assert await blanks(line) is None


async def test_an_unknown_device_is_answered_with_an_entitys_name():
    line = "at_time: [22:00|at] [turn off|then off x] [the blower|x]"
    with pytest.raises(Question) as asked:
        await blanks(line)
    assert asked.value.key == "guided.ask.entity"
    for reply in ("the tower fan", "fan.tower"):
        assert (await blanks(line, replies={asked.value.name: reply}))["then"][0]["topic"] == "ha://fan.tower"


@pytest.mark.parametrize("source", ["no [motion in the yard|a when]", "no motion [in the yard|a when]"])
async def test_no_motion_for_a_time_is_a_state_and_no_silence(source):
    line = f"watchdog: After {source} for [5 minutes|for] send [OFF|then x] to [a/b|x]"
    assert (await blanks(line))["when"] == {"all": [{"topic": "ha://binary_sensor.yard", "is": "off"}]}

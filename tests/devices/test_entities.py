"""Words for Home Assistant's entities, and the actions that messages stand for. No server runs."""

import json
from dataclasses import replace
from types import SimpleNamespace

import pytest
import quickjs

from flowhand.assistant.handlers.build.known_devices import known_devices
from flowhand.assistant.handlers.build.known_entities import known_entity
from flowhand.assistant.handlers.build.known_place import known_place
from flowhand.devices.home_assistant.home import EntityScope, Home
from flowhand.devices.home_assistant.house import House
from flowhand.devices.home_assistant.naming import find
from flowhand.devices.home_assistant.states import states_of
from flowhand.devices.scope import Scope
from flowhand.flows.connectors.entity_actions import DOMAINS
from flowhand.flows.connectors.home_assistant import _choosing, source_at
from flowhand.flows.graph import Graph
from flowhand.guided.blanks import automations_in
from flowhand.guided.marks import read_sample
from flowhand.intent.device_words import entity_order
from flowhand.nodered.home_assistant import Cached
from flowhand.redaction import Redactor
from tests.benchmarks.tagger import BLUEPRINTS, setting_for

KITCHEN = ["light.k1", "light.k2"]
# By id: the name, the area and the attributes.
THINGS = {
    "light.k1": ("Ceiling", "kitchen", {}),
    "light.k2": ("Worktop", "kitchen", {}),
    "light.hall": ("Flurlicht", "", {}),
    "light.lamp_2": ("Lamp 2", "snug", {}),
    "media_player.k": ("Kitchen", "kitchen", {}),
    "automation.g": ("Garden light at dusk", "", {}),
    "scene.out": ("Lights off", "", {}),
    "cover.left": ("Left", "snug", {"device_class": "curtain"}),
    "cover.right": ("Right", "snug", {"device_class": "curtain"}),
    "cover.garage": ("Sommer", "", {"device_class": "garage"}),
    "lock.front": ("Front door", "", {}),
    "binary_sensor.front": ("Front door", "", {"device_class": "door"}),
    "climate.bed": ("Tado", "bedroom", {"current_temperature": 19, "hvac_modes": ["off", "heat"]}),
    "zone.home": ("Home", "", {"latitude": 52.5214, "longitude": 13.4011}),
    "person.anna": ("Anna", "", {}),
}
AREAS = {"kitchen": ["Kitchen"], "bedroom": ["Bedroom"], "snug": ["Snug", "TV corner"]}
HOUSE = House.of(
    "server",
    Cached(
        True,
        {
            key: {"state": "on", "attributes": more | {"friendly_name": name}}
            for key, (name, _, more) in THINGS.items()
        },
        {},
        {
            "areas": [
                {"area_id": key, "name": name, "aliases": more} for key, (name, *more) in AREAS.items()
            ],
            "entityRegistry": [{"entity_id": key, "area_id": area} for key, (_, area, _) in THINGS.items()],
        },
    ),
)


@pytest.fixture
def home(locales):
    class Fixed(Home):
        async def named(self):
            return HOUSE

    return Fixed(None, locales, ["ha://#"], ["ha://#"])


def ids(found):
    return [each.id for each in found.things]


@pytest.mark.parametrize(
    ("tag", "order", "question"),
    [
        ("en-US", "Turn off the kitchen light", "How warm is the bedroom?"),
        ("de", "Mach bitte das Küchenlicht aus", "Wie warm ist es im Schlafzimmer?"),
        ("es-ES", "Apaga la luz de la cocina", "¿Qué temperatura hay en el dormitorio?"),
        ("fr", "Éteins la lumière de la cuisine", "Quelle est la température de la chambre ?"),
        ("pt-BR", "Desligue a luz da cozinha", "Qual é a temperatura do quarto?"),
        ("ru", "Выключи свет на кухне", "Какая температура в спальне?"),
        ("ja", "キッチンの電気を消してください", "寝室の温度は何度ですか？"),
        ("ko", "주방 불 꺼줘", "침실 온도가 몇 도야?"),
        ("zh-CN", "把厨房的灯关掉", "卧室的温度是多少？"),
        ("zh-TW", "關閉廚房的燈", "臥室的溫度是多少？"),
    ],
)
async def test_english_entities_are_found_in_every_language(home, locales, tag, order, question):
    locale = locales.get(tag)
    read = await entity_order(order, locale, home)
    assert (ids(read.found), read.found.is_sure) == (KITCHEN, True)
    assert DOMAINS["light"].for_message(read.message) == ("turn_off", {})
    assert await entity_order(question, locale, home) is None
    assert ids(find(question, HOUSE, home.lexicon(locale), is_asked=True)) == ["climate.bed"]


@pytest.mark.parametrize(
    ("sentence", "entities", "message"),
    [
        ("  HALL LIGHT ON ", ["light.hall"], "on"),
        ("Could you switch on lamp 2?", ["light.lamp_2"], "on"),
        ("dim lamp 2 to 40,5 %", ["light.lamp_2"], "40.5"),
        ("close the curtains in the TV corner", ["cover.left", "cover.right"], "close"),
        ("open the garage door", ["cover.garage"], "open"),
        ("lock the front door", ["lock.front"], "lock"),
        ("activate lights off", ["scene.out"], "on"),
        ("set the bedroom thermostat to heat", ["climate.bed"], "heat"),
        ("turn off Light.Nowhere", ["light.nowhere"], "off"),
    ],
)
async def test_an_order(home, locales, sentence, entities, message):
    order = await entity_order(sentence, locales.english, home)
    assert (ids(order.found), order.found.is_sure, order.message) == (entities, True, message)


@pytest.mark.parametrize(
    "sentence",
    [
        "turn on the light",
        "close the curtain in the snug",
        "turn off the kitchen pendant light",
        "turn off the kitchen radio",
        "turn off the garden light",
        "turn off all the lights in this room",
        "don't turn off the hall light",
        "is the hall light on",
        "curtains open?",
        "turn on the hall light when the front door opens",
        "turn on the hall light at 7",
        "turn on light.hall at sunset",
        "turn on the hall light for 5 minutes",
        "turn on the hall light and close the curtains",
        "raise the thermostat by 2 degrees",
    ],
)
async def test_doubt_a_rule_or_a_question_is_no_sure_order(home, locales, sentence):
    order = await entity_order(sentence, locales.english, home)
    assert not (order and order.found.is_sure)


@pytest.mark.parametrize(
    ("marked", "topic", "more"),
    [
        ("[the hall light|x]", "ha://light.hall", {}),
        ("[light.Hal|x]", "ha://light.hal", {}),
        ("[the kitchen lights|x]", "ha://light?area=kitchen", {}),
        ("[the snug curtains|x]", "ha://cover?area=snug", {"payloads": {"on": "open", "off": "close"}}),
        ("[the front door|x] [lock|then off x]", "ha://lock.front", {"payloads": {"off": "lock"}}),
        ("[bedroom temperature|a read]", "ha://climate.bed/current_temperature", {}),
        ("[nobody is home|a when]", "ha://zone.home", {"test": {"is": "==", "value": 0}}),
        ("[everybody has left|a when]", "ha://zone.home", {"test": {"is": "==", "value": 0}}),
        ("[someone is home|a if]", "ha://zone.home", {"test": {"is": ">", "value": 0}}),
        ("[Anna comes home|a when]", "ha://person.anna", {"test": {"is": "==", "value": "home"}}),
        ("[Anna leaves|a when]", "ha://person.anna", {"test": {"is": "!=", "value": "home"}}),
        ("[the front door|a when]", "ha://binary_sensor.front", {}),
        (
            "[the curtain|a when]",
            "",
            {
                "choices": {
                    f"ha://cover.{side.lower()}": f"{side} (cover.{side.lower()}, Snug)"
                    for side in ("Left", "Right")
                }
            },
        ),
        ("[the wall switch|a when]", "", {}),
    ],
)
def test_a_source_or_target_of_a_flow(home, locales, marked, topic, more):
    sample = read_sample(f"on_event: {marked}")
    device = known_entity(sample.marks[0], sample, HOUSE, home.lexicon(locales.english))
    assert {name: value for name, value in vars(device).items() if value} == (
        {"topic": topic} if topic else {}
    ) | more


async def test_a_marked_request_becomes_an_automation(home, locales):
    sample = read_sample(
        "on_event: When [nobody is home|a when], [turn off|then off x] [the kitchen lights|x]"
    )
    devices = await known_devices([sample], SimpleNamespace(home=home, has_topics=False), [], locales.english)
    (automation,) = automations_in(sample, BLUEPRINTS, replace(setting_for(sample), devices=devices))
    assert automation.blanks == {
        "when": [{"do": "on_mqtt", "topic": "ha://zone.home", "is": "==", "value": 0}],
        "then": [{"do": "publish", "topic": "ha://light?area=kitchen", "message": "OFF"}],
    }


@pytest.mark.parametrize(
    ("filters", "place"), [(["ha://#"], {"latitude": 52.52, "longitude": 13.4}), ([], None)]
)
async def test_the_sun_is_that_of_home_if_it_may_be_read(home, locales, filters, place):
    home.read = EntityScope(filters)
    loop = SimpleNamespace(
        services=SimpleNamespace(memory=None, devices=SimpleNamespace(home=home)),
        runs=SimpleNamespace(context=SimpleNamespace(conversation=None)),
        profile=SimpleNamespace(memory=False, conversation_only=False),
        plan=SimpleNamespace(locale=locales.english),
        offered=["read-topic"],
    )
    assert await known_place(loop, [], Graph([])) == place


def test_a_field_of_an_entity_is_an_attribute():
    assert source_at("ha://climate.a", "temperature") == {"topic": "ha://climate.a/current_temperature"}
    assert source_at("ha://sensor.a_temperature", "temperature") == {"topic": "ha://sensor.a_temperature"}
    assert source_at("a/b", "t") == {"topic": "a/b", "field": "t"}


def test_only_a_filter_for_entities_allows_one():
    filters = ["#", "ha://light.*", "ha://switch.pump"]
    assert [each in EntityScope(filters) for each in ("light.a", "switch.pump", "lock.a")] == [
        True,
        True,
        False,
    ]
    assert Scope(filters, "flowhand").filters == ("#",)


def test_states_beyond_the_limit_still_come_by_name():
    shown = states_of([HOUSE.things[key] for key in KITCHEN], 1, 2000, Redactor())
    assert shown["moreEntities"] == [{"state": "on", "count": 1, "names": ["Worktop"]}]


@pytest.mark.parametrize("domain", DOMAINS)
def test_a_flow_and_an_order_choose_the_same_action(domain):
    code = _choosing(DOMAINS[domain], "")["func"]
    context = quickjs.Context()
    context.eval(
        f"const node = {{ warn() {{}} }}, Buffer = {{ isBuffer() {{}} }}; function run(msg) {{ {code} }}"
    )
    messages = [
        " On",
        "OFF",
        True,
        False,
        0,
        "12,5",
        "toggle",
        "unlock",
        "eco",
        "unknown",
        "",
        None,
        "constructor",
    ]
    for message in [*messages, {"a": 1, "area_id": "all"}]:
        sent = json.loads(context.eval(f"JSON.stringify(run({json.dumps({'payload': message})}) ?? null)"))
        assert (sent and (sent["service"], sent["payload"])) == DOMAINS[domain].for_message(message), message

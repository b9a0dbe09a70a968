"""Numbers, durations, times, days, units and places, as people write them in ten languages."""

import pytest

from flowhand.flows.sketch.numbers import SaidNumbers, UnclearNumber
from flowhand.guided.place import read_place
from flowhand.guided.quantities import Quantities

SECONDS = {"seconds": 1, "minutes": 60, "hours": 3600}


@pytest.fixture
def spoken(locales):
    def quantities(language, *said):
        locale = locales.get(language)
        return Quantities(locales, locale, SaidNumbers(said, locale.text("building.decimal_mark")))

    return quantities


@pytest.mark.parametrize(
    ("language", "text", "seconds"),
    [
        ("en", "90s", 90),
        ("en", "half an hour", 1800),
        ("en", "an hour and a half", 5400),
        ("en", "twenty-five MINUTES", 1500),
        ("en", "1h30", 5400),
        ("en", "500 ms", 0.5),
        ("de", "eine halbe Stunde", 1800),
        ("de", "Dreiviertelstunde", 2700),
        ("de", "1,5 Std", 5400),
        ("de", "fünfundzwanzig Sekunden", 25),
        ("es", "hora y media", 5400),
        ("fr", "un quart d\u2019heure", 900),
        ("pt", "de hora em hora", 3600),
        ("ru", "полчаса", 1800),
        ("ru", "две с половиной минуты", 150),
        ("ja", "１時間半", 5400),
        ("ko", "4분 30초", 270),
        ("ko", "일 분", 60),
        ("zh-CN", "二十五分钟", 1500),
        ("zh-TW", "一個半小時", 5400),
        ("en", "5 Minuten", 300),
    ],
)
def test_a_duration(spoken, language, text, seconds):
    found = spoken(language).duration(text)
    assert found["amount"] * SECONDS[found["unit"]] == seconds


@pytest.mark.parametrize(
    ("language", "text", "moment"),
    [
        ("en", "11:30pm", "23:30"),
        ("en", "12 am", "00:00"),
        ("en", "11 at night", "23:00"),
        ("en", "2 at night", "02:00"),
        ("en", "quarter to eight", "07:45"),
        ("en", "ten past six", "06:10"),
        ("de", "halb sieben", "06:30"),
        ("de", "22.15 Uhr", "22:15"),
        ("es", "las ocho menos cuarto de la tarde", "19:45"),
        ("fr", "18h05", "18:05"),
        ("pt", "meia-noite", "00:00"),
        ("ru", "2 часа дня", "14:00"),
        ("ru", "час ночи", "01:00"),
        ("ja", "毎日6時", "06:00"),
        ("ja", "午後5時半", "17:30"),
        ("ko", "밤 12시", "00:00"),
        ("zh-CN", "下午3点一刻", "15:15"),
    ],
)
def test_a_time_of_day(spoken, language, text, moment):
    assert spoken(language).moment(text) == {"time": moment}


@pytest.mark.parametrize(
    ("language", "text", "sun", "offset"),
    [
        ("en", "an hour before sunrise", "sunrise", -60),
        ("de", "eine Viertelstunde nach Sonnenuntergang", "sunset", 15),
        ("ja", "日の入りの15分前", "sunset", -15),
        ("zh-TW", "日出後半小時", "sunrise", 30),
    ],
)
def test_the_sun(spoken, language, text, sun, offset):
    assert spoken(language).moment(text) == {"time": sun, "offset": offset}


@pytest.mark.parametrize(
    ("language", "text", "days"),
    [
        ("en", "Fri-Mon", "fri sat sun mon"),
        ("en", "the 1st and the last day of the month", "1 last"),
        ("es", "fines de semana", "sat sun"),
        ("pt", "de segunda a quarta", "mon tue wed"),
        ("ru", "1-го и 15-го числа", "1 15"),
        ("ja", "毎月15日", "15"),
        ("ja", "土日", "sat sun"),
        ("zh-CN", "周一、三", "mon wed"),
        ("zh-CN", "每月一号", "1"),
    ],
)
def test_days(spoken, language, text, days):
    assert " ".join(map(str, spoken(language).days(text))) == days


def test_numbers(spoken):
    assert [spoken("de").number(each) for each in ("21,5", "\u22126", "minus drei", "2.000")] == [
        21.5,
        -6,
        -3,
        2000,
    ]
    assert [spoken("zh-CN").number(each) for each in ("零下5", "两千", "2万")] == [-5, 2000, 20_000]
    with pytest.raises(UnclearNumber):
        spoken("en").number("2.000")
    assert spoken("en", "over 2.000", "2000").number("2.000") == 2000


def test_what_is_no_quantity_is_not_guessed(spoken):
    english = spoken("en")
    assert [english.duration("a while"), english.moment("25:00"), english.number("warm")] == [None] * 3
    assert [english.days("holidays"), english.unit("furlongs"), english.moment("5 before sunset")] == [
        None
    ] * 3


@pytest.mark.parametrize(
    ("text", "place"),
    [
        ("Munich, 48.14, 11.58", (48.14, 11.58)),
        ("33,9° S 151,2° E", (-33.9, 151.2)),
        ("It's about 53.8 north, 1.55 degrees west", (53.8, -1.55)),
        ("-23.55 -46.63", (-23.55, -46.63)),
        ("Little Whinging", None),
        ("148.1, 11.5", None),
    ],
)
def test_a_place(locales, text, place):
    found = read_place(text, locales.english)
    assert found == (place and dict(zip(("latitude", "longitude"), place, strict=True)))


@pytest.mark.parametrize(
    ("language", "text", "longitude"),
    [("de", "40,4 N 3,7 O", 3.7), ("es", "40,4 N 3,7 O", -3.7), ("ja", "北緯40.4 西経3.7", -3.7)],
)
def test_east_and_west_follow_the_language(locales, language, text, longitude):
    assert read_place(text, locales.get(language)) == {"latitude": 40.4, "longitude": longitude}

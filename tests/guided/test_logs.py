"""The words for a log, and for a question to one."""

from dataclasses import replace

import pytest

from flowhand.errors import Failure
from flowhand.flows.blueprints.filling import steps_of
from flowhand.flows.connectors.address import address_in
from flowhand.flows.connectors.log_queries import Query
from flowhand.flows.connectors.logs import checked
from flowhand.flows.graph import Graph
from flowhand.guided.blanks import automations_in
from flowhand.guided.marks import read_sample
from flowhand.guided.questions import Question
from tests.benchmarks.tagger import BLUEPRINTS
from tests.guided.marked import setting

SQLITE = {"id": "s", "type": "sqlitedb", "db": "/data/home.db"}
INFLUX = {"id": "i", "type": "influxdb", "hostname": "nas", "port": 8086, "database": "home"}
LOGGING = {"id": "c", "type": "change", "rules": [{"p": "sent_to", "to": "sqlite:///gas", "tot": "str"}]}
LOG_IT = "forward: [Log|x then] [a/t|a read]"


def read(line, *deployed, replies=None, language="en-US"):
    sample = replace(read_sample(line), language=language)
    here = replace(setting(sample, replies or {}), deployed=Graph(deployed))
    (automation,) = automations_in(sample, BLUEPRINTS, here)
    assert steps_of([automation], BLUEPRINTS)
    return automation


def target(*arguments, **options):
    return read(*arguments, **options).blanks["then"][0]["topic"]


def test_a_bare_log_takes_the_store_that_is_set_up_or_asks():
    assert target(LOG_IT) == "csv://logs/readings.csv"
    assert target(LOG_IT, SQLITE) == "sqlite://%2Fdata%2Fhome.db/readings"
    with pytest.raises(Question, match=r"guided\.ask\.device"):
        target(LOG_IT, SQLITE, INFLUX)
    chosen = target(LOG_IT, SQLITE, INFLUX, replies={"log store": "2"})
    assert chosen == "influx://nas:8086/readings?bucket=home"


def test_a_new_influxdb_is_asked_for():
    replies = {"log host": "https://db.lan:8086", "log place": "bucket home, org family"}
    found = target("forward: [a/t|a read] to [InfluxDB|x then]", replies=replies)
    assert found == "influx://db.lan:8086/readings?tls=true&bucket=home&org=family"


@pytest.mark.parametrize("words", ["log burner", "record player", "home/log", "csv/out", "store light"])
def test_a_device_or_topic_with_such_a_word_is_no_log(words):
    found = target(f"forward: [a/t|a read] to [{words}|x then]", SQLITE, replies={f"target {words}": "b/c"})
    assert found in (words, "b/c")


def test_a_field_keeps_its_name():
    assert (
        target("forward: [co2|b of a read] of [a/air|a] to [/d/a.csv|x then]") == "csv:///d/a.csv?field=co2"
    )


@pytest.mark.parametrize(
    ("language", "words", "options"),
    [
        ("en-US", ["yesterday's total"], "get=sum&period=yesterday"),
        ("en-US", ["last value"], "get=last"),
        ("en-US", ["last hour", "total number"], "get=count&period=1h"),
        ("en-US", ["highest", "past 7 days", "a/b"], "get=max&period=7d&topic=a/b"),
        ("de", ["Mittelwert", "letzten Monat", "Feld kw"], "get=mean&period=last_month&field=kw"),
        ("fr", ["cumul", "du jour"], "get=sum&period=today"),
        ("ru", ["минимум", "за последние сутки"], "get=min&period=24h"),
        ("ja", ["先週", "平均"], "get=mean&period=last_week"),
    ],
)
@pytest.mark.parametrize("kind", ["poll", "report"])
def test_a_question_goes_to_the_log_that_is_written_here(kind, language, words, options):
    about = " ".join(f"[{each}|about a]" for each in words)
    found = read(f"{kind}: [7:00|at] {about} [DB|a read] [a/out|x then]", LOGGING, language=language)
    assert (found.blueprint, found.blanks["read"]) == ("poll", [{"url": f"sqlite:///gas?{options}"}])


@pytest.mark.parametrize("words", ["the day before yesterday", "last year", "last 3 months"])
def test_a_period_that_no_address_has_is_asked_about(words):
    with pytest.raises(Question, match="log_words"):
        read(f"poll: [7:00|at] [sum|about a] [{words}|about a] [DB|a read] [a/out|x then]", LOGGING)


@pytest.mark.parametrize("name", ['a"b', "a\\", "{{topic}}.csv", "${HOME}", "a\nb", "a/+"])
def test_a_name_cannot_leave_its_quotes_or_be_filled_in(name):
    with pytest.raises(Failure, match=r"log\.name"):
        checked(address_in("csv://"), name)


def test_a_question_needs_a_statistic():
    with pytest.raises(Failure, match="bad_option"):
        Query.of(address_in("csv://?period=today"))


def test_a_table_is_a_log_if_something_is_asked_of_it():
    line = "poll: At [7|at] send [yesterday's|about a] [total|about a] of [table gas|a read] to [a/b|x then]"
    assert "/gas?get=sum&period=yesterday" in str(read(line, SQLITE).blanks)


def test_a_label_or_the_word_value_is_no_name():
    line = (
        "forward: [a/#|a read] to [InfluxDB|x then], with the topic as [measurement|about x] [name|about x]"
    )
    assert "{{topic}}" in target(line, INFLUX)
    line = (
        "forward: Put each [value|about x] of [a/t|a read] in [SQLite|x then], [table|about x] [air|about x]"
    )
    assert target(line, SQLITE) == "sqlite://%2Fdata%2Fhome.db/air"


def test_the_lowest_value_names_no_field():
    line = "poll: At [7:00|at] the [lowest|about a] [value|b of a read] in [/data/t.csv|a] to [a/b|x then]"
    assert read(line).blanks["read"] == [{"url": "csv:///data/t.csv?get=min"}]

"""Reads the words for a log in SQLite, InfluxDB or a CSV file, and for a question to one."""

import re
from collections.abc import Iterator
from functools import partial
from urllib.parse import urlsplit

from flowhand.flows.blueprints.blanks import seconds_of
from flowhand.flows.connectors import influx_servers
from flowhand.flows.connectors.address import Address, address_in, written
from flowhand.flows.connectors.csv_file import ENDINGS
from flowhand.flows.connectors.influx import BY_TOPIC
from flowhand.flows.connectors.log_queries import STATISTICS
from flowhand.flows.connectors.logs import SCHEMES, USUAL_NAME
from flowhand.flows.connectors.sqlite import DATABASE, place_of
from flowhand.flows.graph import records, text
from flowhand.flows.sketch.fields import field_name
from flowhand.guided.questions import Question, Unfit
from flowhand.guided.systems.said import ANY_HOST, Said
from flowhand.guided.words import QUOTES

# What is said of a log, by the names of an address's options, and `store`, `server`, `file` and `name`.
Facts = dict[str, str]

_TITLES = {"sqlite": "SQLite", "influx": "InfluxDB", "csv": "CSV"}
_STORE = re.compile(r"(?i)(?<![a-z/_.])(?:(sqlite)3?|(influx)(?:db)?|(csv))(?![a-z/_])")
_FILE = re.compile(
    rf"(?i)(?!\w+://)[^\s,]*\w(?:(?P<csv>{'|'.join(map(re.escape, ENDINGS))})|\.db|\.sqlite3?)"
)
_URL = re.compile(
    r"(?ai)https?://[\w.-]+(?::\d+)?|\b(?:\d{1,3}(?:\.\d{1,3}){3}|[\w-]+\.(?:lan|local))(?::\d+)?"
)
_NAME = re.compile(r"[\w./-]+")
# Chinese and Japanese have no space between a word and a name.
_WORD = re.compile(r"[\u3040-\u9fff\uac00-\ud7af]+|[^\s:=,\u3040-\u9fff\uac00-\ud7af]+")
# The word before or after a name, what that name is, and the store that it belongs to.
_LABELS = {
    "table": ("name", "sqlite"),
    "measurement": ("name", "influx"),
    "bucket": ("bucket", "influx"),
    "org": ("org", "influx"),
    "database": ("database", ""),
    "field": ("field", ""),
    "topic": ("topic", ""),
}


def read_log(said: Said) -> str | None:
    facts = _store_in(said, said.text) or _table_in(said)
    if facts is None:
        # A "log" that is listened to, with nothing to ask of it, is a device.
        is_log = re.fullmatch(said.locale.text("guided.log.any"), said.text, re.IGNORECASE)
        if not is_log or (said.part == "source" and not said.about):
            return None
        facts = {"store?": "csv"} if "file" in said.quantities.meanings(said.text, "log") else {}
    for words in _phrases(said):
        question = Question(f"about {words}", "guided.ask.log_words", words=words)
        found = _facts(said, words) or _bare_name(words, facts)
        for name, value in (found or said.answers.to(question, partial(_facts, said))).items():
            if facts.setdefault(name, value) != value and name != "store?":
                raise Unfit
    store = facts.get("store") or facts.get("store?") or _store_here(said)
    options = {name: facts.pop(name, "") for name in ("get", "period", "topic", "field")}
    if said.part == "source":
        question = Question(f"get {said.text}", "guided.ask.log_statistic", thing=said.text)
        options["get"] = options["get"] or said.answers.to(
            question, lambda reply: (_facts(said, reply) or {}).get("get")
        )
    elif options["get"] or options["period"]:
        raise Unfit
    if store != "influx" and facts.keys() & {"server", "bucket", "org"}:
        raise Unfit
    return {"sqlite": _sqlite, "influx": _influx, "csv": _csv}[store](said, facts, options)


def with_field(topic: str, field: str) -> str:
    """The address of one field of a log. Any other topic stays as it is."""
    address = address_in(topic)
    if not address or address.scheme not in SCHEMES or "field" in address.options:
        return topic
    if field == field_name("value"):  # "The lowest value" names no field.
        return topic
    return written(address.scheme, address.head, address.path, **address.options, field=field)


def _phrases(said: Said) -> Iterator[str]:
    """A word such as "table" or "last" goes with the next. "The topic as measurement name" is one fact."""
    clauses = (each for each in re.split("[,;，、。]", said.request) if "/" not in each)
    by_topic = [
        each for each in clauses if {"topic", "measurement"} <= {*said.quantities.meanings(each, "log")}
    ]
    yield from by_topic
    values = said.locale.text("guided.value").split()
    waiting = [each for each in said.about if each not in "".join(by_topic) and each.casefold() not in values]
    while waiting:
        words = waiting.pop(0)
        meant = said.quantities.meanings(words, "log") if len(_WORD.findall(words)) == 1 else []
        if meant and meant[0] in (*_LABELS, "last") and waiting and f"{words} {waiting[0]}" in said.request:
            words += f" {waiting.pop(0)}"
        yield words


def _store_in(said: Said, words: str) -> Facts | None:
    if file := _FILE.fullmatch(words):
        return {"store": "csv" if file["csv"] else "sqlite", "file": words}
    if "/" in words:
        return None
    if found := _STORE.search(words):
        return {"store": found[found.lastindex or 0].lower()}
    return {"store": "influx"} if "influx" in said.quantities.meanings(words, "log") else None


def _table_in(said: Said) -> Facts | None:
    """For "the total of table energy", which names no store. A table lamp has no total."""
    if said.part != "source" or not any(_query_in(said, each) for each in said.about):
        return None
    facts = _facts(said, said.text) or {}
    return facts if "name" in facts else None


def _facts(said: Said, words: str) -> Facts | None:
    """`store?` is the store that the words suggest, where none is named."""
    parts = [each.strip(QUOTES) for each in _WORD.findall(words)]
    if url := _URL.search(words):
        secure = {"tls": "true"} if url[0].lower().startswith("https") else {}
        return {"store?": "influx", "server": urlsplit(f"//{url[0].rpartition('//')[2]}").netloc} | secure
    if file := next(filter(_FILE.fullmatch, parts), None):
        return _store_in(said, file)
    if len(parts) == 1 and "/" in words:
        return {"topic": words}
    if {"topic", "measurement"} <= {*said.quantities.meanings(words, "log")} and "/" not in words:
        return {"store?": "influx", "name": BY_TOPIC}
    for label, name in ((parts[0], parts[-1]), (parts[-1], parts[0])) if len(parts) > 1 else ():
        meant = next((each for each in said.quantities.meanings(label, "log") if each in _LABELS), None)
        if meant and _NAME.fullmatch(name) and "/" not in label:
            fact, store = _LABELS[meant]
            return {fact: name} | ({"store?": store} if store else {})
    return _store_in(said, words) or _query_in(said, words)


def _query_in(said: Said, words: str) -> Facts | None:
    meant = said.quantities.meanings(words, "log")
    is_past, facts = "last" in meant, Facts()
    calendar = next((each for each in ("week", "month") if each in meant), "")
    count = said.quantities.number(words) or 1
    if "before" in meant or "year" in meant:
        return None
    if day := next((each for each in ("yesterday", "today") if each in meant), ""):
        facts["period"] = day
    elif calendar and count == 1:
        facts["period"] = f"{'last' if is_past else 'this'}_{calendar}"
    elif calendar == "week":
        facts["period"] = f"{count * 7:.0f}d"
    elif calendar:
        return None
    elif "day" in meant and count == 1:
        facts["period"] = "24h" if is_past else "today"
    elif span := said.quantities.duration(words) or said.quantities.duration(f"1 {words}"):
        minutes = round(seconds_of(span) / 60)
        units = [(1440, "d")] * (minutes > 2880) + [(60, "h"), (1, "m")]
        size, unit = next(each for each in units if not minutes % each[0])
        facts["period"] = f"{minutes // size}{unit}"
    elif "ever" in meant:
        facts["period"] = "all"
    # "Total number" is a count, and the "last" of "last week" is no statistic.
    named = [each for each in ("count", *STATISTICS) if each in meant and (each != "last" or not facts)]
    return facts | ({"get": named[0]} if named else {}) or None


def _bare_name(words: str, facts: Facts) -> Facts | None:
    """One word is the table or measurement. Beside one of those, or a file, it is a field."""
    if not re.fullmatch(r"(?a)[A-Za-z]\w*", words):
        return None
    return {"field" if "name" in facts or facts.get("store") == "csv" else "name": words}


def _logs(said: Said, scheme: str) -> Iterator[Address]:
    """Those that deployed flows write, for a question that does not say which it is about."""
    for node in said.deployed.nodes if said.part == "source" else ():
        for rule in records(node, "rules"):
            if (
                rule.get("p") == "sent_to"
                and (found := address_in(text(rule, "to")))
                and found.scheme == scheme
            ):
                yield found


def _one_of(said: Said, what: str, options: list[str]) -> str:
    """Nothing if there is none."""
    if len(options := list(dict.fromkeys(options))) < 2:
        return "".join(options)
    return options[said.answers.choice(f"log {what}", "guided.ask.device", options, thing=said.text)]


def _unnamed(said: Said, written_here: list[str]) -> str:
    """The table or measurement. The total of a guessed one would be a false 0."""
    if said.part == "target":
        return USUAL_NAME
    question = Question("log named", "guided.ask.log_name", thing=said.text)
    return _one_of(said, "name", [*filter(None, written_here)]) or said.answers.to(question, _last_word)


def _store_here(said: Said) -> str:
    here = {
        "sqlite": said.deployed.enabled_configs(DATABASE),
        "influx": said.deployed.enabled_configs(influx_servers.SERVER),
    }
    stores = [store for store in SCHEMES if here.get(store) or any(_logs(said, store))]
    title = _one_of(said, "store", [_TITLES[each] for each in stores])
    return title.lower().removesuffix("db") or "csv"


def _csv(said: Said, facts: Facts, options: Facts) -> str:
    name = facts.get("name") or facts.get("database")
    file = facts.get("file") or (f"logs/{name}.csv" if name else "")
    file = file or _one_of(said, "file", [f"{e.head}/{e.path}".rstrip("/") for e in _logs(said, "csv")])
    head, _, path = (file or f"logs/{USUAL_NAME}.csv").partition("/")
    return written("csv", head, path, **options)


def _sqlite(said: Said, facts: Facts, options: Facts) -> str:
    places = list(map(place_of, _logs(said, "sqlite")))
    table = facts.get("name") or _unnamed(said, [each for _, each in places])
    file = facts.get("file") or facts.get("database")
    file = file or _one_of(
        said, "database", [text(each, "db") for each in said.deployed.enabled_configs(DATABASE)]
    )
    return written("sqlite", file, table, **options)


def _influx(said: Said, facts: Facts, options: Facts) -> str:
    names = [each.path for each in _logs(said, "influx")]
    names += [text(each, "measurement") for each in said.deployed.nodes if each.get("type") == "influxdb out"]
    is_by_topic = {"topic", "measurement"} <= {*said.quantities.meanings(said.request, "log")}
    name = facts.get("name") or (BY_TOPIC if is_by_topic else _unnamed(said, names))
    configs = said.deployed.enabled_configs(influx_servers.SERVER)
    head = facts.get("server") or _one_of(
        said, "server", [text(each, "name") or influx_servers.host_of(each) for each in configs]
    )
    if not head:
        facts |= said.answers.to(Question("log host", "guided.ask.log_server"), partial(_server_in, said))
        head = facts["server"]
    config = next((each for each in configs if influx_servers.is_meant(each, head)), None)
    own: Facts = {each: facts[each] for each in ("bucket", "org", "database", "tls") if each in facts}
    if not config and not own.keys() & {"bucket", "database"}:
        own |= said.answers.to(Question("log place", "guided.ask.log_place"), partial(_place_in, said))
    is_second = influx_servers.version_of(config) == influx_servers.V2 if config else "database" not in own
    for needed in ["bucket"] * ("database" not in own) + ["org"] * is_second:
        if needed not in own:
            used = influx_servers.in_use(config, said.deployed, needed) if config else []
            question = Question(f"log new {needed}", f"guided.ask.log_{needed}")
            own[needed] = _one_of(said, needed, used) or said.answers.to(question, _last_word)
    return written("influx", head, name, **own, **options)


def _server_in(said: Said, reply: str) -> Facts | None:
    found = _facts(said, reply) or {}
    return found if "server" in found else {"server": reply} if ANY_HOST.fullmatch(reply) else None


def _place_in(said: Said, reply: str) -> Facts | None:
    if _NAME.fullmatch(reply):
        return {"bucket": reply}
    found = {name: value for part in reply.split(",") for name, value in (_facts(said, part) or {}).items()}
    own: Facts = {name: found[name] for name in ("bucket", "org", "database") if name in found}
    return own if own.keys() & {"bucket", "database"} else None


def _last_word(reply: str) -> str | None:
    return next(iter(_NAME.findall(reply)[-1:]), None)

"""Which steps a request's words leave on offer to a guided model."""

import pytest

from flowhand.assistant.handlers.build.building_cues import withheld
from flowhand.flows.sketch.addresses import Mentions
from flowhand.intent.follow_ups import orders_repair


@pytest.mark.parametrize(
    ("said", "offered", "kept_back"),
    [
        ("Warn when it is above 9", "if", "compute"),
        ("Double it, and warn when that is above 9", "compute", "delay"),
        ("I want it in furlongs", "compute", "count"),
        ("Pass it on after 30s", "delay", "average"),
        ("Tell the admin", "publish", "every"),
        ("Forward count/minutes", "publish", "count"),
        ("Nur bei Änderungen weiterleiten", "only_changes", "stays"),
        ("Ждать 5 минут", "delay", "remove"),
        ("フィルターを削除して", "remove", "delay"),
        ("최근 값의 평균", "average", "compute"),
        ("Text me if it stays open for ten minutes", "stays", "silent_for"),
        ("Text me if it stays open for ten minutes", "stays", "delay"),
        ("Text me if it stays open for ten minutes", "stays", "at_most_every"),
        ("If it stays open for ten minutes, text me at most hourly", "at_most_every", "delay"),
        ("Text me if it stays open for ten minutes", "stays", "if"),
        ("If it stays over 30, raise the alarm", "if", "stays"),
        ("Если больше 30, останови насос на 5 минут", "if", "count"),
        ("Every 5 minutes, warn if it stays over 30", "if", "count"),
        ("The fan should stay on for 5 minutes", "delay", "count"),
        ("Text me if it stays silent for ten minutes", "silent_for", "count"),
        ("When a/b is wet, call https://hooks.example/wet", "request", "publish"),
        ("At 7:30 put https://api.example/now on a/b", "publish", "count"),
    ],
)
def test_a_step_needs_a_reason(said, offered, kept_back, locales):
    assert {offered, kept_back} & withheld(said, Mentions.of(said), locales) == {kept_back}


@pytest.mark.parametrize(
    ("said", "language", "orders"),
    [
        ("The lamp stays dark. Please fix it!", "en", True),
        ("Die Lampe bleibt dunkel, bitte reparieren.", "de", True),
        ("ランプが点きません。このフローを直してください。", "ja", True),
        ("The lamp stays dark. Could you fix it?", "en", True),
        ("La luz no se enciende. ¿Puedes arreglarlo?", "es", True),
        ("灯不亮了\uff0c能帮我修一下吗\uff1f", "zh-CN", True),
        ("The lamp stays dark. Can you explain the fix?", "en", False),
        ("灯不亮了\uff0c怎么才能修好\uff1f", "zh-CN", False),
        ("The lamp stays dark. Don't fix it, only explain.", "en", False),
        ("Make a lamp flow, fixture 3 first", "en", False),
        ("The lamp stays dark. Fix it how?", "en", False),
    ],
)
def test_only_a_closing_order_is_a_repair(said, language, orders, locales):
    assert orders_repair(said, locales.get(language)) == orders

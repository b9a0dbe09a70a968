"""Which messages go on from what came before."""

import pytest

from flowhand.intent.follow_ups import orders_repair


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

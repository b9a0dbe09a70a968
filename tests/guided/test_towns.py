import pytest

from flowhand.guided.towns import town_in


@pytest.mark.parametrize(
    ("text", "zone", "name"),
    [
        ("Ich wohne in Köln.", "Europe/Berlin", "Köln (DE)"),
        ("near leeds", "UTC", "Leeds (GB)"),
        ("New York", "Europe/London", "New York City (US)"),
        ("Paris", "UTC", "Paris (FR)"),
        ("Paris, Texas", "America/Chicago", "Paris (US)"),
        ("Campinas, Brasil", "America/Sao_Paulo", "Campinas (BR)"),
        ("Я живу в Казани", "Europe/Moscow", "Kazan (RU)"),
        ("札幌に住んでいます", "Asia/Tokyo", "Sapporo (JP)"),
        ("부산이에요", "Asia/Seoul", "Busan (KR)"),
        ("我在德国汉堡", "Europe/Berlin", "Hamburg (DE)"),
        ("I would rather not say", "UTC", None),
        ("keine Ahnung", "Europe/Berlin", None),
    ],
)
def test_a_town_is_found_by_its_name_in_the_users_language(text, zone, name):
    found = town_in(text, zone)
    assert (found and found.name) == name

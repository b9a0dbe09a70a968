import pytest

from flowhand.locales.locale import fill
from flowhand.locales.tags import folder_tag

SPELLINGS = {
    "en-US": ["en", "EN", "en_us", "en-GB", " en-US ", "en_US.UTF-8", "en-US,en;q=0.9"],
    "zh-CN": ["zh", "zh_cn", "zh-Hans", "zh-SG", "zh-Hans-HK"],
    "zh-TW": ["zh-tw", "zh-Hant", "zh_HK", "zh-Hant-CN", "zh-MO"],
    "de": ["de-DE", "de_AT@euro", "DE", "de-CH-1996", "de , en"],
    "es-ES": ["es", "es-419", "es_MX"],
    "pt-BR": ["pt", "pt-PT", "PT_br"],
    "ja": ["ja-JP", "ja_JP.eucJP"],
    "ko": ["ko-KR"],
    "fr": ["fr-CA"],
    "ru": ["ru_RU"],
}


@pytest.mark.parametrize(("tag", "spellings"), SPELLINGS.items())
def test_any_spelling_of_a_tag_finds_its_locale(locales, tag, spellings):
    assert {locales.find(spelling).tag for spelling in spellings} == {tag}


@pytest.mark.parametrize("spelling", [None, "", " ", "it", "-", "*", "../de", "dev", "zhx"])
def test_a_language_without_a_locale_gets_english(locales, spelling):
    assert locales.find(spelling) is None
    assert locales.get(spelling) is locales.english


@pytest.mark.parametrize(
    ("folder", "tag"),
    [
        ("en", "en-US"),
        ("EN_us", "en-US"),
        ("ja-JP", "ja"),
        ("de-DE", "de"),
        ("zh-Hant", "zh-TW"),
        ("es", "es-ES"),
        ("pt_pt", "pt-PT"),
        ("de-CH", "de-CH"),
        ("zh-HK", "zh-HK"),
        ("IT", "it"),
        ("sr-latn", "sr-Latn"),
        ("de.bak", None),
        ("de-old", None),
        ("backup", None),
    ],
)
def test_a_folder_extends_a_locale_or_starts_one(folder, tag):
    assert folder_tag(folder, SPELLINGS) == tag


def test_a_value_is_never_read_as_a_template():
    values = {"a": "{{b}}\\1", "b": "no"}
    assert fill("{{ a }} and {{payload}}", values) == "{{b}}\\1 and {{payload}}"

"""What can be told of the page and the sidebar without a browser."""

import json
import re
from pathlib import Path
from typing import get_args

import pytest

import flowhand
from flowhand import shipped
from flowhand.changes.proposal import State
from flowhand.locales.locale import PLACEHOLDER

PAGE = Path(flowhand.__file__).parent / "gateway" / "page"
SIDEBAR = shipped.DEPLOY / "node-red" / "sidebar"
FOLDERS = pytest.mark.parametrize("folder", [PAGE, SIDEBAR / "resources"], ids=["page", "sidebar"])


def texts(folder, tag="en-US"):
    return json.loads((folder / "texts" / f"{tag}.json").read_bytes())


def source(folder):
    return "\n".join(path.read_text("utf-8") for path in folder.rglob("*") if path.suffix in (".js", ".html"))


@FOLDERS
def test_every_text_is_in_every_language_with_its_placeholders(folder, locales):
    def placeholders(tag):
        return {
            key: set(PLACEHOLDER.findall(text)) for key, text in texts(folder, tag).items() if text.strip()
        }

    for locale in locales:
        assert placeholders(locale.tag) == placeholders("en-US"), locale.tag
        untranslated = texts(folder, locale.tag).items() & texts(folder).items()
        assert locale.tag == "en-US" or len(untranslated) <= 2, untranslated


@FOLDERS
def test_the_code_names_every_text_and_no_other(folder):
    code, keys = source(folder), set(texts(folder))
    named = set(re.findall(r'(?:\bt|remark|#wait)\("([\w.]+)"', code))
    assert named and named - keys == set()
    put_together = tuple(re.findall(r"`(\w+\.)\$\{", code))
    assert [key for key in keys if f'"{key}"' not in code and not key.startswith(put_together)] == []


def test_every_state_of_a_proposal_has_a_text():
    states = {state for part in get_args(State) for state in get_args(part)} | {"expired"}
    assert {key for key in texts(PAGE) if key.startswith("status.")} == {f"status.{each}" for each in states}


@pytest.mark.parametrize("folder", [PAGE, SIDEBAR], ids=["page", "sidebar"])
def test_nothing_parses_text_as_markup_or_code(folder):
    sinks = (
        r"innerHTML|outerHTML|insertAdjacentHTML|setHTML|DOMParser|ContextualFragment|srcdoc|document\.write"
    )
    assert re.findall(rf"{sinks}|\beval\(|new Function|RED\.notify|\$\(", source(folder)) == []


def test_the_sidebar_installs_without_a_network():
    package = json.loads((SIDEBAR / "package.json").read_bytes())
    assert [key for key in package if "dependencies" in key.lower() or key == "scripts"] == []

"""Where a new widget goes."""

import pytest

from flowhand.flows.dashboards import housed, new_pages
from flowhand.flows.palette import NodeType, Palette, Reference


def kind(name, category, **references):
    required = {key: Reference(f"ui-{wanted}", True) for key, wanted in references.items()}
    return NodeType(f"ui-{name}", "dashboard", category, references=required, properties=tuple(required))


PALETTE = Palette(
    [
        *(kind(name, "config") for name in ("base", "theme")),
        kind("page", "config", ui="base", theme="theme"),
        kind("group", "config", page="page"),
        kind("text", "other", group="group"),
        kind("notification", "other", ui="base"),
    ]
)
PAGE = {"type": "ui-page", "ui": "base", "theme": "theme"}
ONE_PAGE = [
    {"id": "tab", "type": "tab", "label": "Küche"},
    {"id": "base", "type": "ui-base", "path": "/plant"},
    {"id": "theme", "type": "ui-theme"},
    PAGE | {"id": "home", "name": "Home", "path": "/kuche"},
    {"id": "pumps", "type": "ui-group", "name": "Pumps", "page": "home"},
    {"id": "old", "type": "ui-text", "z": "other", "group": "pumps", "order": "4"},
]
TWO_PAGES = [*ONE_PAGE, PAGE | {"id": "yard", "name": "Yard", "path": "/yard"}]


@pytest.mark.parametrize(
    ("before", "said", "place"),
    [
        (ONE_PAGE[:1], {}, ("dashboard/kuche", "Küche", 1)),
        (ONE_PAGE, {}, ("plant/kuche", "Küche", 1)),
        (ONE_PAGE, {"group": "0123456789abcdef"}, ("plant/kuche", "Küche", 1)),
        (ONE_PAGE, {"page": "庭", "group": "pumps"}, ("plant/page", "Pumps", 1)),
        (TWO_PAGES, {}, ("plant/kuche-2", "Küche", 1)),
        (TWO_PAGES, {"group": " PUMPS"}, ("plant/kuche", "Pumps", 5)),
        (TWO_PAGES, {"page": "yard", "group": "Hens"}, ("plant/yard", "Hens", 1)),
    ],
)
def test_a_widget_joins_what_is_there_and_changes_none_of_it(before, said, place):
    after = housed(before, [*before, {"id": "new", "type": "ui-text", "z": "tab", **said}], "tab", PALETTE)
    nodes = {node["id"]: node for node in after}
    assert (*new_pages(before, after), nodes[nodes["new"]["group"]]["name"], nodes["new"]["order"]) == place
    assert after[: len(before)] == before
    assert [sum(node["type"] == each for node in after) for each in ("ui-base", "ui-theme")] == [1, 1]


def test_a_bare_page_and_a_notification_get_the_base():
    new = [
        {"id": "p", "type": "ui-page", "name": "B", "path": "Kuche"},
        {"id": "n", "type": "ui-notification"},
    ]
    *_, page, notification = housed(ONE_PAGE, [*ONE_PAGE, *new], "tab", PALETTE)
    assert (page["path"], page["ui"], page["theme"], notification["ui"]) == (
        "/Kuche-2",
        "base",
        "theme",
        "base",
    )

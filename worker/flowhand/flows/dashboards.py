"""Gives the new widgets of Dashboard 2.0 a group, a page, a theme and the base: deployed ones, or new."""

import re
import unicodedata
from collections.abc import Collection, Iterable, Sequence
from itertools import count

from flowhand.flows.env import variable_in
from flowhand.flows.export import Node
from flowhand.flows.fresh import completed, is_editors_id, new_id
from flowhand.flows.graph import Graph, as_id, home_of, id_of, text, title_of
from flowhand.flows.palette import Palette

CONTROLS = ("ui-switch", "ui-button", "ui-slider", "ui-number-input")
DISPLAYS = ("ui-gauge", "ui-chart", "ui-text", "ui-table")
CHART_HEIGHT = 5
# The code with which the function before a widget gives it its first value: a literal, or a stored one.
WIDGET_START = re.compile(r'setTimeout\(\(\) => node\.send\((\{[^()`]*\}|flow\.get\("\w+"\))\)\);')
# A page's own files, which a page of that name would not get past.
_SERVED = ("assets", "socket.io", "_setup", "_debug")
_IN_EDITOR = {"x", "y", "z", "g", "wires"}
_LAST = 2**53 - 1
_BLUE = "#0d74ce"


def housed(
    before: Sequence[Node], after: Sequence[Node], tab_id: str, palette: Palette, saved: Collection[str] = ()
) -> list[Node]:
    """`after`, with what its changed nodes lack. A widget's `group` and `page` may be names.

    `saved` are the nodes that come from an editor, and keep their order.
    """
    old = Graph(before).by_id
    nodes = [
        dict(node) if text(node, "type").startswith("ui-") and _is_set(node, old.get(id_of(node))) else node
        for node in after
    ]
    changed = [own for own, given in zip(nodes, after, strict=True) if own is not given and palette.of(own)]
    if not changed or "ui-base" not in palette:
        return list(after)
    dashboard = _Dashboard(nodes, tab_id, palette)
    for kind, settle in (("ui-page", dashboard.settle_page), ("ui-group", dashboard.settle_group)):
        for node in changed:
            if node["type"] == kind and id_of(node) not in old:
                settle(node)
    # Those that name their page go first, so that the others can join them.
    for node in sorted(changed, key=lambda node: not node.get("page")):
        if _is_widget(node, palette):
            dashboard.settle_widget(node, old.get(id_of(node), {}))
        elif (base := palette.types[node["type"]].references.get("ui")) and base.required:
            node["ui"] = id_of(dashboard.base())
    for node in sorted(changed, key=lambda node: node["type"] in CONTROLS):
        if id_of(node) not in saved and _is_widget(node, palette):
            dashboard.fit(node, old.get(id_of(node), {}))
    return nodes


def new_pages(before: Sequence[Node], after: Sequence[Node]) -> list[str]:
    """The paths of the pages that get a widget, below Node-RED's `httpNodeRoot`."""
    old, graph, paths = Graph(before).by_id, Graph(after), []
    for key, node in graph.by_id.items():
        group = graph.by_id.get(as_id(node.get("group")), {})
        if group.get("type") == "ui-group" and old.get(key, {}).get("group") != node["group"]:
            page = graph.by_id.get(as_id(group.get("page")), {})
            base = graph.by_id.get(as_id(page.get("ui")), {})
            paths.append("/".join(text(each, "path").strip("/") for each in (base, page)).strip("/"))
    return list(dict.fromkeys(paths))


def only_shows(node: Node) -> bool:
    """Whether a message to this node ends on the page."""
    passes_on = node.get("passthru") or node.get("emulateClick")
    return not passes_on and (node.get("type") in CONTROLS or (node.get("type") in DISPLAYS and _ends(node)))


def _is_set(node: Node, was: Node | None) -> bool:
    """Whether it is new, or more has changed than its place in the editor."""
    return not was or any(node.get(name) != was.get(name) for name in (node | was).keys() - _IN_EDITOR)


def _ends(node: Node) -> bool:
    return not any(node.get("wires") or ())


def _is_widget(node: Node, palette: Palette) -> bool:
    group = palette.types[node["type"]].references.get("group")
    is_in_group = text(node, "templateScope") in ("", "local")
    return bool(group and group.type == "ui-group" and is_in_group)


class _Dashboard:
    """Adds to `nodes`, and changes in place those that it is given."""

    def __init__(self, nodes: list[Node], tab_id: str, palette: Palette) -> None:
        self._nodes, self._tab_id, self._palette = nodes, tab_id, palette

    def base(self) -> Node:
        """Even a disabled one, beside which another would be the second."""
        bases = sorted(self._all("ui-base"), key=lambda base: bool(base.get("d")))
        return bases[0] if bases else self._add("ui-base", name="Dashboard", path="/dashboard")

    def settle_page(self, page: Node) -> Node:
        page["ui"] = id_of(self.base())
        if not self._with_id("ui-theme", page.get("theme")):
            used = (self._with_id("ui-theme", each.get("theme")) for each in self._usable("ui-page"))
            theme = _named(self._usable("ui-theme"), text(page, "theme"))
            theme = theme or next(filter(None, (*used, *self._usable("ui-theme"))), None)
            page["theme"] = id_of(theme or self._add("ui-theme", name="Dashboard"))
        others = [each for each in self._all("ui-page") if each is not page]
        taken = {*_SERVED, *(text(each, "path").strip("/ ").lower() for each in others)}
        wish = text(page, "path").strip("/ ") or _slug(text(page, "name"))
        paths = (wish if at == 1 else f"{wish}-{at}" for at in count(1))
        page["path"] = "/" + next(path for path in paths if path.lower() not in taken)
        page["layout"] = page.get("layout") or "grid"
        _put_last(page, others)
        return page

    def settle_group(self, group: Node) -> Node:
        group["page"] = id_of(self._page(text(group, "page"), self._tab_id))
        _put_last(group, (each for each in self._all("ui-group") if each.get("page") == group["page"]))
        return group

    def settle_widget(self, widget: Node, was: Node) -> None:
        has_page = "page" in self._palette.types[widget["type"]].properties
        said_page, said = "" if has_page else as_id(widget.pop("page", "")), text(widget, "group")
        if variable_in(said):  # A subflow's instances say where it goes.
            return
        group = self._with_id("ui-group", said or ("" if said_page else was.get("group")))
        if not group or said_page:
            home = home_of(widget)
            name = text(group, "name") if group else _as_name(said)
            page = self._page(said_page, home) if said_page else None
            if not page and not (group := _named(self._usable("ui-group"), name)):
                page = self._page("", home)
            if page:
                name = name or self._title(home)
                there = [each for each in self._usable("ui-group") if each.get("page") == id_of(page)]
                group = _named(there, name) or self.settle_group(
                    self._add("ui-group", name=name, page=id_of(page))
                )
        widget["group"] = id_of(group or {})

    def fit(self, widget: Node, was: Node) -> None:
        """Its place in its group, and a size and a gauge's texts in place of the editor's samples."""
        defaults = self._palette.types[widget["type"]].defaults
        if was.get("group") == widget["group"]:
            if "order" in was and not _order(widget):
                widget["order"] = was["order"]
        else:
            _put_last(widget, (each for each in self._nodes if each.get("group") == widget["group"]))
        if was or widget["type"] not in ("ui-gauge", "ui-chart"):
            return
        title = "title" if widget["type"] == "ui-gauge" else "label"
        better: Node = {title: text(widget, "name"), "units": ""}
        if widget["type"] == "ui-gauge":
            better["segments"] = one_segment(widget.get("min", 0))
        else:
            better["height"] = CHART_HEIGHT
        own = self._palette.types[widget["type"]].properties
        widget |= {k: v for k, v in better.items() if k in own and widget.get(k) == defaults.get(k)}

    def _page(self, said: str, home: str) -> Node:
        pages, name = self._usable("ui-page"), _as_name(said)
        if found := self._with_id("ui-page", said) or _named(pages, name):
            return found
        if not name:
            groups = (self._with_id("ui-group", n.get("group")) for n in self._nodes if home_of(n) == home)
            own = {as_id(group.get("page")) for group in groups if group}
            shown = [page for page in pages if str(page.get("visible")).lower() != "false"]
            for fitting in ([page for page in pages if id_of(page) in own], shown):
                if len(fitting) == 1:
                    return fitting[0]
        name = name or self._title(home)
        return _named(pages, name) or self.settle_page(self._add("ui-page", name=name))

    def _title(self, home: str) -> str:
        homes = (node for key in (home, self._tab_id) for node in self._nodes if id_of(node) == key)
        return literal(title_of(next(homes, {}))) or "Dashboard"

    def _all(self, kind: str) -> list[Node]:
        return [node for node in self._nodes if node.get("type") == kind]

    def _usable(self, kind: str) -> list[Node]:
        return [node for node in self._all(kind) if not node.get("d")]

    def _with_id(self, kind: str, key: object) -> Node | None:
        return next((node for node in self._all(kind) if id_of(node) == key), None)

    def _add(self, kind: str, **properties: object) -> Node:
        self._nodes.append(completed({"id": new_id(), "type": kind, **properties}, self._palette, Graph([])))
        return self._nodes[-1]


def one_segment(low: object) -> list[Node]:
    """A gauge's one colour. Green, yellow and red would claim limits that nobody has set."""
    return [{"from": low, "color": _BLUE}]


def literal(text: str) -> str:
    """Node-RED would put a variable's value, which may be a secret, in place of `${NAME}` or `$(NAME)`."""
    return text.strip().replace("${", "$\u2060{").replace("$(", "$\u2060(")


def _as_name(said: str) -> str:
    """The id of a node that an export left behind is no name."""
    return "" if is_editors_id(said) or said == "_ADD_" else said.strip()


def _named(nodes: Sequence[Node], name: str) -> Node | None:
    """A page also goes by its path."""
    wanted = _folded(name)
    fitting = (node for key in ("name", "path") for node in nodes if _folded(text(node, key)) == wanted)
    return next(fitting, None) if wanted else None


def _folded(name: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", name).casefold().strip("/ ").split())


def _slug(name: str) -> str:
    """The page's router knows only paths that need no percent signs."""
    letters = unicodedata.normalize("NFKD", name.casefold()).encode("ascii", "ignore").decode()
    return "-".join(re.findall("[a-z0-9]+", letters)) or "page"


def _order(node: Node) -> int:
    """0 if it has none: the editor's defaults are -1, 0 and the largest number."""
    order = as_id(node.get("order"))
    return int(order) if order.isdecimal() and int(order) < _LAST else 0


def _put_last(node: Node, peers: Iterable[Node]) -> None:
    node["order"] = _order(node) or max(map(_order, peers), default=0) + 1

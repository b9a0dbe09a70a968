"""Works out a change to flows, checks it, and drafts its proposal. Nothing is deployed here."""

import asyncio
import math
import re
import time
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

from flowhand.changes.proposal import FLOW, Draft, require_showable
from flowhand.changes.vetting import lacking_credentials, losing_credentials, obstacle
from flowhand.changes.wording import FlowChange, describe
from flowhand.devices.home_assistant.checking import entity_findings
from flowhand.errors import Failure
from flowhand.flows.adopt import adopt
from flowhand.flows.changes import Change
from flowhand.flows.check import Finding, check_change
from flowhand.flows.check.stray_properties import stray_properties
from flowhand.flows.connectors.entrances import with_entrances
from flowhand.flows.context import context_lost
from flowhand.flows.dashboards import housed, new_pages
from flowhand.flows.details import home_named
from flowhand.flows.diff import Patch
from flowhand.flows.export import Node, read_export
from flowhand.flows.findings import mention, quote
from flowhand.flows.fresh import Need
from flowhand.flows.graph import Graph, id_of
from flowhand.flows.groups import regrouped
from flowhand.flows.listing import Listing
from flowhand.flows.locks import require_unlocked
from flowhand.flows.palette import Palette
from flowhand.flows.short_ids import export_with_full_ids
from flowhand.flows.visible import visible
from flowhand.flows.words.description import added_to
from flowhand.flows.words.words import Words, differs_only_in_words
from flowhand.locales.locale import Locale
from flowhand.modules import preload
from flowhand.nodered.admin import NodeRed
from flowhand.nodered.notices import RuntimeState
from flowhand.nodered.palette import LivePalette
from flowhand.redaction import Redactor

if TYPE_CHECKING:
    from flowhand.changes.rehearsal.rehearser import Rehearser
    from flowhand.flows.blueprints.blueprint import Blueprint
    from flowhand.flows.blueprints.origin import Origin
    from flowhand.flows.blueprints.timeline import Timeline

_MOST_FAULTS = 12
_COMMS_SECONDS = 3
_SILENCE_KNOWN_SECONDS = 10


@dataclass(frozen=True)
class _Edited:
    verb: str
    tab_id: str
    nodes: list[Node]
    needs: Sequence[Need] = ()
    # The ids that the author gave to nodes, by their new ids.
    given_ids: Mapping[str, str] = field(default_factory=dict)
    words: Words = field(default_factory=Words)
    # The further tabs and subflows that change.
    others: Sequence[str] = ()
    # The removed nodes that go on under a new id.
    replaced: Collection[str] = ()
    premises: Sequence[Mapping[str, Any]] = ()
    is_rehearsed: bool = True
    # The added nodes that an editor saved, whose old properties are no fault.
    exported: Collection[str] = ()


@dataclass(frozen=True)
class Hints:
    """What the author knows of the messages that the flow will get."""

    # Topics, which may be "", and payloads.
    examples: Sequence[tuple[str, Any]] = ()
    request: str = ""
    # For a flow made from blueprints: their scenarios, given the author's ids by the nodes' own.
    timelines: "Callable[[Mapping[str, str]], Sequence[Timeline]]" = lambda _: ()
    blueprints: "Mapping[str, Blueprint]" = field(default_factory=dict)


_NO_HINTS = Hints()


class FlowDrafts:
    def __init__(
        self, nodered: NodeRed, palette: LivePalette, redactor: Redactor, rehearser: "Rehearser | None" = None
    ) -> None:
        self._rehearser = rehearser
        self._nodered, self._palette, self._redactor = nodered, palette, redactor
        self._silent_until = -math.inf

    async def create(self, flow: object, label: str, locale: Locale, hints: Hints = _NO_HINTS) -> Draft:
        export = await asyncio.to_thread(read_export, flow)
        deployed, palette = await self._deployed()
        edited = await asyncio.to_thread(_imported, export, label, deployed, palette)
        return await self._draft(deployed, edited, palette, locale, hints)

    async def build(
        self,
        flow: object,
        label: str,
        words: Words,
        origin: "Origin | None",
        tab_id: str | None,
        locale: Locale,
        hints: Hints,
    ) -> Draft:
        """A tab of compiled steps that can be built again, or with `tab_id` such a tab anew."""
        from flowhand.flows.blueprints.origin import with_origin
        from flowhand.flows.blueprints.rebuilding import on_tab, rebuilt

        def built() -> _Edited:
            adopted = adopt(read_export(flow), label, deployed, palette)
            new = on_tab(adopted, tab_id or adopted.tab_id, palette)
            described = {"info": words.description + added_to(Graph(deployed).tabs.get(tab_id or "", {}))}
            new = replace(new, nodes=[n | described if id_of(n) == new.tab_id else n for n in new.nodes])
            nodes = rebuilt(deployed, new) if tab_id else [*deployed, *new.nodes]
            nodes = housed(deployed, nodes, new.tab_id, palette)
            if tab_id and differs_only_in_words(deployed, nodes):
                raise Failure("invalid_request", "changes.no_difference")
            given = {made: own for own, made in new.ids.items()}
            verb = "update" if tab_id else "create"
            return _Edited(verb, new.tab_id, with_origin(nodes, new.tab_id, origin), new.needs, given, words)

        deployed, palette = await self._deployed()
        return await self._draft(deployed, await asyncio.to_thread(built), palette, locale, hints)

    async def update(
        self, name: str, changes: Sequence[Change], locale: Locale, hints: Hints = _NO_HINTS
    ) -> Draft:
        await preload("flowhand.flows.updating")
        from flowhand.flows.updating import Update
        from flowhand.flows.words.phrasing import Say

        deployed, palette = await self._deployed()
        made = await asyncio.to_thread(Update, deployed, name, changes, palette, Say(locale, self._redactor))
        moved = set(made.replaced.values())
        edited = _Edited(
            "update",
            made.homes[0],
            await asyncio.to_thread(housed, deployed, made.nodes, made.homes[0], palette, moved),
            made.needs,
            words=Words(changes=made.sentences),
            others=made.homes[1:],
            replaced=made.replaced,
            exported=moved,
            premises=made.premises,
            is_rehearsed=not made.keeps_behaviour,
        )
        return await self._draft(deployed, edited, palette, locale, hints)

    async def delete(self, name: str, locale: Locale) -> Draft:
        await preload("flowhand.flows.edits")
        from flowhand.flows.edits import remove_tab

        deployed, palette = await self._deployed()
        tab_id = home_named(Graph(deployed), name)
        nodes = await asyncio.to_thread(remove_tab, deployed, tab_id)
        return await self._draft(
            deployed, _Edited("delete", tab_id, nodes, is_rehearsed=False), palette, locale
        )

    async def _deployed(self) -> tuple[list[Node], Palette]:
        return (await self._nodered.flows()).nodes, await self._palette.get()

    async def _draft(
        self, before: list[Node], edited: _Edited, palette: Palette, locale: Locale, hints: Hints = _NO_HINTS
    ) -> Draft:
        edited = replace(edited, nodes=with_entrances(before, edited.nodes))
        if not (patch := await asyncio.to_thread(Patch.between, before, edited.nodes)):
            raise Failure("invalid_request", "changes.no_difference")
        await asyncio.to_thread(require_unlocked, patch, before)
        told = edited.words.description if edited.words.does else ""
        listing = Listing(Graph(before), Graph(edited.nodes), palette, self._redactor, locale, told)
        # Before the checks and the rehearsal, which are slow on so much code.
        await asyncio.to_thread(require_showable, listing.lines(patch, edited.tab_id))
        added, existing = await asyncio.to_thread(check_change, before, edited.nodes, palette)
        added += await asyncio.to_thread(stray_properties, before, edited.nodes, palette, edited.exported)
        added += await entity_findings(self._nodered, before, edited.nodes)
        if faults := [finding for finding in added if finding.severity == "error"]:
            raise Failure("invalid_flow", "changes.faulty", findings=_listed(faults, edited, locale))
        added += await lacking_credentials(patch, before, palette, self._nodered)
        losing = await losing_credentials(patch, palette, self._nodered)
        if held := next((node for node in losing if id_of(node) in edited.replaced), None):
            raise Failure("invalid_request", "arranging.credentials", node=mention(held))
        context = await context_lost(before, edited.nodes, self._nodered)
        state, watched = await self._runtime()
        change = FlowChange(
            edited.verb,
            edited.tab_id,
            before,
            edited.nodes,
            patch,
            added,
            existing,
            edited.needs,
            losing,
            context,
            edited.others,
            await asyncio.to_thread(_connectors_nodes, edited) if told else (),
        )
        lines, fields = await asyncio.to_thread(describe, change, listing, palette, self._redactor, locale)
        first: list[str] = []
        if self._rehearser and edited.is_rehearsed:
            first, fields["rehearsal"] = await self._rehearser.rehearse(
                change, hints, edited.given_ids, locale
            )
        first += await self._where_shown(before, edited.nodes, locale)
        first += [] if watched else [locale.text("changes.summary.unwatched")]
        if cause := obstacle(state):
            first.append(locale.text(cause.key, **cause.values))
        lines[1:1] = first  # After the title.
        action = {"patch": patch.to_json(), "watched": watched, "contextLost": fields["contextLost"]}
        action |= {"premises": list(edited.premises)} if edited.premises else {}
        return Draft(FLOW, action, lines, not losing, fields | {"watched": watched}, words=edited.words)

    async def _where_shown(self, before: list[Node], after: list[Node], locale: Locale) -> list[str]:
        if not (pages := await asyncio.to_thread(new_pages, before, after)):
            return []
        root = str((await self._nodered.settings()).get("httpNodeRoot") or "").rstrip("/")
        paths = (visible(self._redactor.text(f"{root}/{page}")) for page in pages)
        return [locale.text("changes.summary.dashboard", list=", ".join(paths))]

    async def _runtime(self) -> tuple[RuntimeState, bool]:
        """Its state, and whether it can be watched. Without the editor, `/comms` only times out."""
        if time.monotonic() > self._silent_until:
            try:
                async with self._nodered.comms(_COMMS_SECONDS) as comms:
                    return comms.state, True
            except Failure:
                self._silent_until = time.monotonic() + _SILENCE_KNOWN_SECONDS
        return RuntimeState(await self._nodered.state()), False


def _imported(export: list[Node], label: str, deployed: list[Node], palette: Palette) -> _Edited:
    new = adopt(export_with_full_ids(export, deployed, palette), label, deployed, palette)
    nodes = regrouped([*deployed, *new.nodes], Graph(deployed), palette)
    nodes = housed(deployed, nodes, new.tab_id, palette, new.exported)
    given = {made: own for own, made in new.ids.items()}
    return _Edited("create", new.tab_id, nodes, new.needs, given, exported=new.exported)


def _connectors_nodes(edited: _Edited) -> set[str]:
    from flowhand.flows.connectors.ends import as_stand_ins

    own = Graph(edited.nodes).members(edited.tab_id)
    return {*map(id_of, own)} - {*map(id_of, as_stand_ins(own))}


def _listed(faults: list[Finding], edited: _Edited, locale: Locale) -> str:
    """Under the ids that the author knows, since the new ones are thrown away."""
    lines = [f"- {fault.code}: {fault.render(locale)['message']}" for fault in faults[:_MOST_FAULTS]]
    if len(faults) > _MOST_FAULTS:
        lines.append(locale.text("changes.summary.more", count=len(faults) - _MOST_FAULTS))
    return re.sub("[0-9a-f]{16}", lambda id_: quote(edited.given_ids.get(id_[0], id_[0])), "\n".join(lines))

"""The part of `read-topic` and `publish-topic` that is about Home Assistant's entities."""

import json
from collections.abc import Iterable
from typing import Any

from flowhand.changes.entity_order import EntityOrders
from flowhand.changes.proposal import Draft
from flowhand.devices.home_assistant.checking import nearest
from flowhand.devices.home_assistant.home import EntityScope
from flowhand.devices.home_assistant.house import House
from flowhand.devices.home_assistant.naming import find
from flowhand.devices.home_assistant.states import states_of
from flowhand.devices.scope import ENTITIES
from flowhand.errors import Failure
from flowhand.flows.connectors.address import Address
from flowhand.flows.connectors.entity_actions import DOMAINS, Actions, action_of
from flowhand.flows.connectors.home_assistant import ENTITY_ID, Target
from flowhand.flows.findings import quote
from flowhand.locales.locale import Locale
from flowhand.protocol.events import DecisionStatus
from flowhand.queue.jobs import Origin
from flowhand.tools.declaration import Resources
from flowhand.tools.tool import ToolContext
from flowhand.userjson import json_or_none

# The kind of the proposals made here.
ENTITY_ORDER = "entity"

_STATUSES: dict[str, DecisionStatus] = {"done": "applied", "unconfirmed": "unknown"}


async def read_entities(
    worker: Resources, context: ToolContext, topic: str, query: str, limit: int, room: int
) -> dict[str, Any]:
    """`topic` is an address, or a pattern such as `ha://light.*`."""
    home, (wanted, _, area) = worker.devices.home, topic.removeprefix(ENTITIES).lower().partition("?area=")
    wanted = wanted.partition("/")[0]
    exact = [each for each in wanted.split(",") if ENTITY_ID.fullmatch(each)]
    _require(home.read, "FLOWHAND_DEVICE_READ", exact)
    house = await _connected(worker)
    _require_known(exact, house, home.read)
    patterns = (each if set(each) & {*".*#"} else f"{each}.*" if each else "*" for each in wanted.split(","))
    among = EntityScope(ENTITIES + each for each in patterns)
    things = list(house.things.values())
    if query and not exact:
        found = find(query, house, home.lexicon(context.locale), lambda each: each.id in among, is_asked=True)
        _require_known([each.id for each in found.things], house, home.read)
        things = list(found.things)
    things = [each for each in things if each.id in home.read and each.id in among]
    things = [each for each in things if not area or (each.area and each.area.id == area)]
    note = context.locale.text("devices.note.data" if things else "home.note.nothing")
    return {"matched": len(things), "notes": [note]} | states_of(things, limit, room, worker.redactor)


async def checked_order(worker: Resources, address: Address, payload: object) -> tuple[dict[str, Any], House]:
    """An area becomes its entities, so that the approval is for exactly those."""
    scope, target = worker.devices.home.write, Target.at(address)
    _require(scope, "FLOWHAND_DEVICE_WRITE", target.entities)
    house = await _connected(worker)
    entities = [*target.entities] or [each.id for each in house.in_area(target.domain, target.area)]
    if target.area and not entities:
        areas = {each.area.id for each in house.things.values() if each.area and each.domain == target.domain}
        raise Failure(
            "not_found", "home.unknown", name=quote(target.area), nearest=nearest(target.area, areas)
        )
    # An action of another domain may act on anything, whatever its target.
    is_own = entities and target.action.partition(".")[0] in ("", target.domain)
    _require(scope, "FLOWHAND_DEVICE_WRITE", entities if is_own else [*entities, target.action])
    _require_known(entities, house, scope)
    given = (
        json_or_none(payload) if isinstance(payload, str) and payload.lstrip().startswith("{") else payload
    )
    actions = Actions(data="-", pulse="-") if target.action else DOMAINS[target.domain]
    if not (chosen := actions.for_message(given if isinstance(given, dict) or not target.action else {})):
        shown = quote(json.dumps(payload, ensure_ascii=False))
        takes = ", ".join(actions.examples) or "on"
        raise Failure("invalid_request", "home.unfit", address=quote(address.text), message=shown, list=takes)
    if (action := target.action or action_of(target.domain, chosen[0])) not in house.actions:
        raise Failure("not_found", "home.unknown", name=action, nearest=nearest(action, house.actions))
    return {"server": house.server, "action": action, "entities": entities, "data": chosen[1]}, house


def order_draft(
    worker: Resources,
    locale: Locale,
    order: dict[str, Any],
    house: House,
    shown: dict[str, Any],
    seconds: float,
) -> Draft:
    mask = worker.redactor
    data = mask.under(",".join(order["entities"]), order["data"])
    lines = [
        locale.text(
            "home.order.summary", action=order["action"], entities=", ".join(order["entities"]) or "-"
        ),
        *(f"• {mask.text(house.things[each].title)}" for each in order["entities"]),
        *([json.dumps(data, ensure_ascii=False)] if data else []),
        locale.text("devices.summary.final"),
    ]
    command = shown | {"action": order["action"], "entities": order["entities"]}
    return Draft(ENTITY_ORDER, order, lines, fields={"command": command}, seconds=seconds)


async def send_order(
    worker: Resources, order: dict[str, Any], _: Origin, locale: Locale
) -> tuple[DecisionStatus, str]:
    """The approval is journalled by now, so no other attempt or worker gets here."""
    try:  # The filters may have been narrowed since it was proposed.
        _require(worker.devices.home.write, "FLOWHAND_DEVICE_WRITE", order["entities"] or [order["action"]])
    except Failure as failure:
        return "failed", worker.redactor.text(locale.problem(failure).message)
    state, cause = await EntityOrders(worker.nodered, worker.store, worker.settings).send(order)
    why = locale.problem(cause).message if isinstance(cause, Failure) else cause[:300]
    text = locale.text(f"home.order.{state}", action=order["action"], cause=why)
    return _STATUSES.get(state, "failed"), worker.redactor.text(text)


async def _connected(worker: Resources) -> House:
    if not (house := await worker.devices.home.house()):
        raise Failure("tool_failed", "home.no_server")
    if not house.is_connected:
        raise Failure("tool_failed", "home.down")
    return house


def _require(scope: EntityScope, setting: str, names: Iterable[str]) -> None:
    if not scope:
        raise Failure("forbidden", "home.unset", setting=setting)
    if outside := next((each for each in names if each not in scope), None):
        raise Failure("forbidden", "home.outside", name=quote(outside), setting=setting, filters=scope)


def _require_known(entities: Iterable[str], house: House, scope: EntityScope) -> None:
    if unknown := next((each for each in entities if each not in house.things), None):
        allowed = [each for each in house.things if each in scope]
        raise Failure("not_found", "home.unknown", name=quote(unknown), nearest=nearest(unknown, allowed))

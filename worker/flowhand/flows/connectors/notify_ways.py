"""The ways to notify a user that the deployed nodes have set up, each as an address."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field

from flowhand.errors import Failure
from flowhand.flows.connectors.address import address_in, written
from flowhand.flows.connectors.home_assistant import server_in
from flowhand.flows.connectors.hooks import hook_named, hooks_in
from flowhand.flows.export import Node
from flowhand.flows.graph import Graph, text

SCHEME = "notify"
BARE = written(SCHEME)
IN_SIDEBAR = "persistent_notification"
CHAT = re.compile(r"-?\d{1,16}|@[A-Za-z]\w{3,31}", re.ASCII)
MAILBOX = re.compile(r"\w[\w.+'-]{0,63}@[\w-]{1,63}(?:\.[\w-]{1,63}){1,8}", re.ASCII)
# The key of the preference that says where "tell me" goes. That for "my phone" is `notify phone`, and so on.
USUAL = "notify"


@dataclass(frozen=True)
class Ways:
    # One without a recipient, such as `notify://email`, needs the user to name one.
    set_up: tuple[str, ...] = ()
    # The user's earlier choices that still exist, by their keys.
    chosen: Mapping[str, str] = field(default_factory=dict)
    # The choices that replies have made since, which are yet to be remembered.
    answered: dict[str, str] = field(default_factory=dict)

    @classmethod
    def of(
        cls, graph: Graph, actions: Collection[str] | None = None, chosen: Mapping[str, str] | None = None
    ) -> "Ways":
        """`actions` are Home Assistant's, or None while they are unknown."""
        phones = sorted(
            each.removeprefix("notify.") for each in actions or () if "notify.mobile_app_" in each
        )
        recipients = {
            "ha": (phones or [IN_SIDEBAR]) if server_in(graph) else [],
            "telegram": [chat for bot in bots_in(graph) for chat in chats_of(bot) or [""]],
            "email": [recipients_of(node) for node in mailers_in(graph)],
            "webhook": [hook.label for hook in hooks_in(graph) if hook.notifies],
        }

        def exists(way: str) -> bool:
            if not (address := address_in(way)) or address.scheme != SCHEME:
                return True
            if address.head == "webhook":
                return hook_named(address.path, graph) is not None
            if address.head == "ha" and actions is not None and address.path != IN_SIDEBAR:
                return f"notify.{address.path}" in actions
            return bool(recipients.get(address.head))

        set_up = (
            written(SCHEME, kind, each)
            for kind, found in recipients.items()
            for each in dict.fromkeys([*filter(None, found)] or found)
        )
        return cls(tuple(set_up), {key: way for key, way in (chosen or {}).items() if exists(way)})

    def of_kind(self, kind: str) -> list[str]:
        return [way for way in self.set_up if f"{way}/".startswith(f"{BARE}{kind}/")]

    @property
    def usual(self) -> str:
        """Where "tell me" goes with no question, or ""."""
        return self.chosen.get(USUAL) or (self.set_up[0] if len(self.set_up) == 1 else "")

    def unclear(self) -> Failure:
        key = "connectors.notify.which" if self.set_up else "connectors.notify.none"
        return Failure("invalid_flow", key, list=", ".join(self.set_up))


def bots_in(graph: Graph) -> list[Node]:
    return graph.enabled_configs("telegram bot")


def chats_of(bot: Node) -> list[str]:
    return [each for each in map(str.strip, text(bot, "chatids").split(",")) if CHAT.fullmatch(each)]


def mailers_in(graph: Graph) -> list[Node]:
    return [node for node in graph.nodes if node.get("type") == "e-mail" and graph.is_enabled(node)]


def recipients_of(mailer: Node) -> str:
    """An e-mail node keeps them as its `name`."""
    return ",".join(MAILBOX.findall(text(mailer, "name")))

"""The deployed `http request` nodes that can take a notification, and the body that each kind wants."""

import re
from dataclasses import dataclass

from flowhand.flows.export import Node
from flowhand.flows.graph import Graph, id_of, text

# For each kind: its URL, and the code that makes its body from `text`, with no markup or mention in effect.
_KINDS = {
    "ntfy": (r"^(\w+://)?[^/]*\bntfy\b[^/]*/\w", "text"),
    "slack": (r"hooks\.slack\.com/services/", "{ text: withoutTags(text), mrkdwn: false }"),
    "discord": (
        r"discord(app)?\.com/api/(v\d+/)?webhooks/",
        "{ content: withoutMarkdown(text.slice(0, 1000)), allowed_mentions: { parse: [] } }",
    ),
    "gotify": (r"gotify.*/message|/message\?token=", "{ message: text }"),
    "teams": (r"\.office\.com/webhook", "{ text: withoutMarkdown(text) }"),
    "mattermost": (
        r"mattermost.*/hooks/",
        '{ text: withoutMarkdown(text).replaceAll("@", "@\\u200b") }',
    ),
}
KINDS = tuple(_KINDS)
_ANY_BODY = "{ text, message: text }"
# Other services' APIs want a channel or a token in the body.
_NEEDS_MORE = re.compile(r"slack\.com/api/|api\.telegram\.org|pushover\.net|/channels/|ntfy[^/]*/?$")
_NOTIFIES = re.compile(r"(?i)notif|benachricht|уведомл|通知|알림")


@dataclass(frozen=True)
class Hook:
    node: Node
    # Empty for one of no known kind.
    kind: str
    # Its name in an address. It never holds a part of the URL.
    label: str

    @property
    def body(self) -> str:
        return _KINDS[self.kind][1] if self.kind else _ANY_BODY

    @property
    def notifies(self) -> bool:
        """Any other may drive equipment, and is used only by its name."""
        return bool(self.kind or _NOTIFIES.search(self.label))


def hooks_in(graph: Graph) -> list[Hook]:
    """Of several requests to one URL, the first."""
    by_url: dict[str, Node] = {}
    for node in graph.nodes:
        if node.get("type") == "http request" and node.get("method") in ("POST", "PUT", "use"):
            url = text(node, "url").strip()
            if url and "{{" not in url and not _NEEDS_MORE.search(url) and graph.is_enabled(node):
                by_url.setdefault(url, node)
    hooks: dict[str, Hook] = {}
    for url, node in by_url.items():
        name = text(node, "name").strip()
        kinds = [kind for kind, (form, _) in _KINDS.items() if re.search(form, url, re.IGNORECASE)]
        kind = next(iter(kinds or [each for each in KINDS if re.search(rf"(?i)\b{each}\b", name)]), "")
        path = re.findall(r"[\w-]{8,}", url.split("//")[-1].partition("/")[2])
        is_safe = "/" not in name and not any(part in name for part in path)
        label = (name if is_safe else "") or kind or id_of(node)
        label += f" {id_of(node)}" * (label.casefold() in hooks)
        hooks[label.casefold()] = Hook(node, kind, label)
    return list(hooks.values())


def hook_named(name: str, graph: Graph) -> Hook | None:
    """By its label, or as the only one of that kind."""
    hooks, name = hooks_in(graph), name.strip().casefold()
    named = [each for each in hooks if each.label.casefold() == name]
    named = named or [each for each in hooks if each.notifies and name in ("", each.kind)]
    return named[0] if len(named) == 1 else None

"""Notifications by Telegram, e-mail, Home Assistant or a webhook."""

import re
from typing import TYPE_CHECKING

from flowhand.flows.connectors.address import Address, address_in, is_address
from flowhand.flows.connectors.connector import Connector
from flowhand.flows.connectors.entrances import can_link_to, link_to
from flowhand.flows.connectors.home_assistant import action_node, server_for
from flowhand.flows.connectors.hooks import hook_named, hooks_in
from flowhand.flows.connectors.notify_ways import (
    BARE,
    CHAT,
    IN_SIDEBAR,
    MAILBOX,
    SCHEME,
    Ways,
    bots_in,
    chats_of,
    mailers_in,
    recipients_of,
)
from flowhand.flows.connectors.site import Site
from flowhand.flows.export import Node
from flowhand.flows.findings import quote
from flowhand.flows.graph import home_of, id_of, records, text, title_of
from flowhand.flows.sketch.scripts import js, script
from flowhand.redaction import Redactor

if TYPE_CHECKING:
    from flowhand.flows.words.phrasing import Say

_TEXT = """
    const value = Buffer.isBuffer(msg.payload) ? msg.payload.toString() : msg.payload ?? "";
    const shown = (each) => (typeof each === "object" ? JSON.stringify(each) : String(each));
    const fields = typeof value === "object" && !Array.isArray(value) ? Object.entries(value) : undefined;
    let text = fields?.map(([name, each]) => `${name}: ${shown(each)}`).join("\\n") ?? shown(value);
    if (!text.trim()) return null;"""
# Of ha://sensor.hall_temperature it leaves "hall temperature", and of a register its number.
_PLAIN_SOURCE = r"""
    const source = /^ha:\/\/\w+\.(.+)|^\w+:\/\/[^\/]*\/([^?]+)/.exec(msg.topic);
    if (source) text = text.split(msg.topic).join(source[1]?.replace(/[_\/]/g, " ") ?? source[2]);"""
_ESCAPES = {
    "withoutTags": 'all.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;")',
    "withoutMarkdown": r'all.replace(/[\\`*_~|#<>[\]]/g, "\\$&")',
}
_MAIL = r"""
    // The e-mail node sends as HTML whatever looks like it.
    const payload = /<[a-z][\s\S]*>/i.test(text) ? `<pre>${withoutTags(text)}</pre>` : text;
    const topic = text.replace(/\s+/g, " ").trim().slice(0, 78);"""
# The companion app takes such a message for an order to the phone.
_NO_ORDER = """
    if (/^(TTS|[a-z]+_[a-z_]+)$/.test(text.trim())) text = `"${text}"`;"""
_REFUSED = """
    const fault = msg.statusCode >= 500 ? "is unreachable" : "refused the message";
    if (msg.statusCode >= 400) node.error(`The webhook ${fault}: status ${msg.statusCode}`);"""
_MAIL_SETTINGS = ("server", "port", "authtype", "saslformat", "token", "secure", "tls")
_REQUEST_SETTINGS = ("url", "tls", "proxy", "headers")


def _send(address: Address, site: Site) -> list[Node]:
    if address.text == BARE:
        ways = Ways.of(site.deployed)
        if not (only := address_in(ways.usual)):
            raise ways.unclear()
        address = only
    if not (draw := _WAYS.get(address.head.strip().lower())):
        raise address.refused("notify.bad")
    return draw(address, site)


def _message(site: Site, *code: str) -> Node:
    """`code` makes a new message from `text`, so that nothing else of the old one can steer the sender."""
    escapes = (f"const {name} = (all) => {body};" for name, body in _ESCAPES.items() if name in "".join(code))
    source = _PLAIN_SOURCE * any(map(is_address, site.sources))
    return script("makes a notification of the payload, as plain text.", _TEXT, source, *escapes, *code)


def _telegram(address: Address, site: Site) -> list[Node]:
    site.require("telegram sender")
    bots = bots_in(site.deployed)
    chat = _recipient(address, [each for bot in bots for each in chats_of(bot)])
    if not CHAT.fullmatch(chat):
        raise address.refused("notify.bad")
    if bots:
        bot = id_of(max(bots, key=lambda each: chat in chats_of(each)))
    else:
        site.notes.append(lambda say: say("notify.new_bot"))
        wanted = {"type": "telegram bot", "botname": "Telegram", "chatids": chat, "updatemode": "none"}
        bot = site.config(wanted, lambda _: True)
    sent = f'return {{ payload: {{ chatId: {js(chat)}, type: "message", content: text }} }};'
    return [_message(site, sent), {"type": "telegram sender", "bot": bot}]


def _email(address: Address, site: Site) -> list[Node]:
    site.require("e-mail")
    mailers = mailers_in(site.deployed)
    mailboxes = _recipient(address, [*filter(None, map(recipients_of, mailers))]).split(",")
    if not all(MAILBOX.fullmatch(each.strip()) for each in mailboxes):
        raise address.refused("notify.bad")
    to = ",".join(map(str.strip, mailboxes))

    def sent(**more: str) -> Node:
        fields = "".join(f", {name}: {js(value)}" for name, value in more.items())
        return _message(site, _MAIL, f"return {{ payload, plaintext: text, topic{fields} }};")

    def like(mailer: Node) -> Node:
        return {"type": "e-mail", "name": to} | {key: mailer[key] for key in _MAIL_SETTINGS if key in mailer}

    for mailer in mailers:
        # A node's own recipient outranks a message's, and an OAuth token would have to come in the message.
        is_open = not text(mailer, "name")
        fits = is_open or recipients_of(mailer).lower() == to.lower()
        if fits and (text(mailer, "authtype") or "BASIC") == "BASIC" and can_link_to(mailer, site.deployed):
            return [sent(to=to) if is_open else sent(), _through(mailer, address, site)]
    for mailer in (each for each in mailers if each.get("authtype") == "NONE"):
        return [sent(**{"from": (recipients_of(mailer) or to).partition(",")[0]}), like(mailer)]
    site.notes.append(lambda say: say("notify.new_mail", to=say.exact(to)))
    return [sent(), like(mailers[0] if mailers else {"server": "smtp.invalid"}) | {"authtype": "BASIC"}]


def _home_assistant(address: Address, site: Site) -> list[Node]:
    service = address.path.strip().lower().removeprefix("notify.") or IN_SIDEBAR
    if not re.fullmatch(r"\w+", service, re.ASCII):
        raise address.refused("notify.bad")
    if service == IN_SIDEBAR:
        action, code = f"{IN_SIDEBAR}.create", "text = withoutMarkdown(text);"
    else:
        action, code = f"notify.{service}", _NO_ORDER
    return [
        _message(site, code, "return { payload: { message: text } };"),
        action_node(server_for(site), action, "payload", queue="all"),
    ]


def _webhook(address: Address, site: Site) -> list[Node]:
    """The URL is copied only where that shows it to nobody new. Otherwise the user's own node sends."""
    graph = site.deployed
    if not (hook := hook_named(address.path, graph)):
        labels = ", ".join(quote(each.label) for each in hooks_in(graph) if each.notifies)
        raise address.refused("notify.no_hook", name=quote(address.path or "ntfy"), list=labels or "-")
    node, url = hook.node, text(hook.node, "url")
    method = ', method: "POST"' * (node["method"] == "use")
    message = _message(site, f"return {{ payload: {hook.body}{method} }};")
    # A link into a blueprint's tab would count as an edit of it, and its record has the URL already.
    variables = records(graph.tabs.get(home_of(node), {}), "env")
    is_known = Redactor().text(url) != url or any(
        text(each, "name").startswith("FLOWHAND_") for each in variables
    )
    if is_known and not node.get("authType") and "${" not in url:
        request = {name: node[name] for name in ("type", "method", *_REQUEST_SETTINGS) if name in node}
        return [message, request | {"senderr": True}, script("reports a refusal.", _REFUSED)]
    onward = (graph.by_id.get(wire.target, {}) for wire in graph.outgoing(id_of(node)))
    if not can_link_to(node, graph) or any(each.get("type") != "debug" for each in onward):
        raise address.refused("notify.hook_in_use", name=quote(hook.label))
    return [message, _through(node, address, site)]


def _recipient(address: Address, known: list[str]) -> str:
    """With none in the address, the only one that is set up."""
    return address.path.strip() or (known[0] if len({*known}) == 1 else "")


def _through(sender: Node, address: Address, site: Site) -> Node:
    tab = title_of(site.deployed.tabs[home_of(sender)])
    site.notes.append(lambda say: say("notify.linked", place=_name(address, say), tab=say.exact(tab)))
    return link_to(sender)


def _name(address: Address, say: "Say") -> str:
    if (kind := address.head.strip().lower()) not in _WAYS:
        return say("notify.usual")
    if kind == "ha" and address.path in ("", IN_SIDEBAR):
        return say("notify.sidebar")
    return say(f"notify.{kind}", to=say.exact(address.path) if address.path else "…")


_WAYS = {"telegram": _telegram, "email": _email, "ha": _home_assistant, "webhook": _webhook}

NOTIFY = Connector(
    SCHEME,
    'notify:// is for "tell me": the user\'s usual way. A named way: notify://telegram[/chat id], '
    "notify://email[/address], notify://ha/mobile_app_x, notify://webhook/<an http request node's name>",
    (),
    _name,
    send=_send,
)

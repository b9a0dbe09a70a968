"""Who may approve, and by which ways in."""

from flowhand.errors import Failure
from flowhand.locales.locale import Locale
from flowhand.queue.jobs import Origin
from flowhand.settings import Settings


class Approvers:
    def __init__(self, settings: Settings) -> None:
        self._users = settings.approvers
        self._ways = settings.approve_via

    def include(self, origin: Origin) -> bool:
        """A name counts only on a way in that the operator trusts to vouch for it."""
        return origin.conversation.user in self._users and origin.via in self._ways and not origin.read_only

    def require(self, origin: Origin) -> None:
        if (user := origin.conversation.user) not in self._users:
            raise Failure("forbidden", "changes.not_approver", user=user)
        if origin.via not in self._ways:
            raise Failure("forbidden", "changes.wrong_way", via=origin.via)

    def advice(self, origin: Origin, proposal_id: str, locale: Locale) -> str:
        """The last line of a proposal: what it takes to apply it."""
        if not self._users:
            return locale.text("changes.next.nobody", user=origin.conversation.user)
        if origin.conversation.user not in self._users or origin.read_only:
            return locale.text("changes.next.ask", id=proposal_id)
        if origin.via not in self._ways:
            return locale.text("changes.next.elsewhere", id=proposal_id, via=origin.via)
        return locale.text("changes.next.approve", id=proposal_id)

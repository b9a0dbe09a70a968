"""Posts flows so that none can take effect after its deploy has ended.

A post that got no answer may reach Node-RED at any later time, and is taken if the flows then have the `rev`
that it names. So each post is recorded until it is answered, no deploy ends while the flows have a recorded
`rev`, and no post brings one back.
"""

import asyncio
import time
from collections.abc import Awaitable, Callable, Sequence

from flowhand.changes.ledger import Ledger
from flowhand.changes.vetting import obstacle
from flowhand.errors import Failure
from flowhand.flows.export import Node
from flowhand.flows.restarts import deploy_type
from flowhand.flows.revisions import with_another_rev
from flowhand.nodered.admin import DeployUnknown, Flows, NodeRed
from flowhand.protocol.ids import new_id
from flowhand.store.client import Write

# Node-RED gives each node 15 s to close.
_POST_SECONDS = 20
# Every deploy passes through "stop", somebody else's too.
_RESTART_SECONDS = 3


class Poster:
    """`journal` makes writes only while this worker has the deploy, and raises `Overtaken` otherwise."""

    def __init__(
        self, nodered: NodeRed, ledger: Ledger, journal: Callable[[Sequence[Write]], Awaitable[None]]
    ) -> None:
        self._nodered, self._ledger, self._journal = nodered, ledger, journal

    async def post(self, flows: Flows, nodes: Sequence[Node]) -> str | None:
        """Replace `flows` with `nodes`. It returns and raises as `NodeRed.deploy` does."""
        kind, post_id = await asyncio.to_thread(deploy_type, flows.nodes, nodes), new_id()
        if taken := await self._ledger.unanswered_revs():
            nodes = await asyncio.to_thread(with_another_rev, nodes, taken)
        await self._journal(self._ledger.posting(post_id, flows.rev))
        try:
            rev = await self._nodered.deploy(nodes, flows.rev, _POST_SECONDS, kind)
        except Failure as failure:
            if not isinstance(failure, DeployUnknown):
                await self._ledger.answered(post_id)
            raise
        await self._ledger.answered(post_id)
        return rev

    async def restore(self, flows: Flows, nodes: Sequence[Node]) -> None:
        """Post nodes that ran before. That needs no running flows, but must do no harm of its own."""
        state, _ = await self._nodered.runtime()
        if (state.safe_mode or state.credentials_unreadable) and (harm := obstacle(state)):
            raise harm
        await self.post(flows, nodes)
        await self.state_after_restart()

    async def may_be_replaced(self, flows: Flows) -> bool:
        """Whether Node-RED would take a post that is still on its way. Restoring the same nodes ends that."""
        return flows.rev in await self._ledger.unanswered_revs()

    async def state_after_restart(self) -> str:
        end = time.monotonic() + _RESTART_SECONDS
        while (state := await self._nodered.state()) == "stop" and time.monotonic() < end:  # noqa: ASYNC110
            await asyncio.sleep(0.1)
        return state

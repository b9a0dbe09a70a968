"""The way by which the terminal and `flowhand mcp` reach a pool."""

from flowhand import client
from flowhand.protocol.ids import Conversation
from flowhand.settings import Settings
from tests.changes.site import Chat


async def test_by_default_only_redis_vouches_for_an_approver_and_a_broker_login_is_enough_to_ask(pool):
    await pool.start(approvers="ann", approve_via="", device_write="pump/set")
    own = pool.settings
    prefixes = {"topic_prefix": own.topic_prefix, "key_prefix": own.key_prefix}

    async def may_approve(**given):
        settings = Settings(mqtt_url=own.mqtt_url, **prefixes, **given)
        return (await client.call(settings, Conversation("ann"), "proposals"))["approver"]

    assert (await may_approve(), await may_approve(redis_url=own.redis_url)) == (False, True)
    ann = Chat(pool.user)
    proposal = await ann.tool("publish-topic", topic="pump/set", payload="off")
    refusal = (await ann.call("approve", proposalId=proposal["proposalId"]))["error"]
    assert refusal["code"] == "forbidden" and "FLOWHAND_APPROVE_VIA" in refusal["message"]

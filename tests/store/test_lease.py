import asyncio

import pytest

from flowhand.store.lease import Lease


@pytest.mark.parametrize("has_pulse", [False, True])
async def test_one_holder_at_a_time_until_it_releases(store, has_pulse):
    first, second = (Lease(store, store.keys.leader, 30, has_pulse=has_pulse) for _ in range(2))
    assert [await first.take(), await second.take(), await first.take()] == [True, False, True]
    assert (first.is_held, second.is_held) == (True, False)
    await second.release()
    assert not await second.take()
    await first.release()
    assert not first.is_held
    assert not await store.redis.exists(first.key)
    assert await second.take()


async def test_a_holder_knows_by_its_own_clock_that_its_lease_has_lapsed(store):
    frozen = Lease(store, store.keys.observer, 0.02)
    await frozen.take()
    await asyncio.sleep(0.05)
    assert not frozen.is_held
    assert await Lease(store, frozen.key, 30).take()
    assert not await frozen.take()


async def test_of_holders_that_share_a_name_one_gets_it(store):
    leases = [Lease(store, store.keys.nodered_login, 30, "busy") for _ in range(5)]
    assert sum(await asyncio.gather(*(lease.take_if_free() for lease in leases))) == 1


async def test_a_pool_in_mid_upgrade_has_one_leader_and_sees_its_pulse(store):
    """Earlier releases keep the leader as a hash of `worker` and `pulse`."""
    key = store.keys.leader
    await store.redis.hset(key, mapping={"worker": "old", "pulse": "17.5"})
    new = Lease(store, key, 30, "new", has_pulse=True)
    assert (await new.take(beat=True), new.pulse) == (False, b"17.5")

    await store.redis.delete(key)
    assert await new.take()
    assert await store.redis.hgetall(key) == {b"worker": b"new"}
    assert await new.take(beat=True)
    assert await store.redis.hgetall(key) == {b"worker": b"new", b"pulse": new.pulse}
    assert 0 < await store.redis.pttl(key) <= 30_000


async def test_any_other_lease_is_its_holder_s_name_as_in_earlier_releases(store):
    lease = Lease(store, store.keys.deploy_lock, 30)
    await store.redis.set(lease.key, "old", ex=30)
    assert not await lease.take()
    await store.redis.delete(lease.key)
    assert await lease.take()
    assert await store.redis.get(lease.key) == lease.holder.encode()
    assert 0 < await store.redis.pttl(lease.key) <= 30_000

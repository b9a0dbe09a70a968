"""Every accepted request gets one outcome, in order, whatever happens to the pool."""

import signal

import pytest

from tests.support.chaos import Chaos

KILL, STOP = signal.SIGKILL, signal.SIGTERM


@pytest.fixture
async def chaos(settings, model, broker, redis_server, tmp_path):
    async with Chaos(settings, model, broker, redis_server, tmp_path, lease=3) as pool:
        yield pool


def on(pick, act, *how):
    async def fault():
        await act(await pick(), *how)

    return fault


async def test_the_leader_is_killed_under_load(chaos):
    await chaos.add_workers(2)
    await chaos.load(12, [on(chaos.leader, chaos.replace, KILL)], turns=4)
    await chaos.check()


@pytest.mark.slow
@pytest.mark.timeout(600)
async def test_a_thousand_requests_through_every_fault(chaos):
    await chaos.add_workers(3)
    faults = [
        on(chaos.follower, chaos.replace, KILL),
        on(chaos.leader, chaos.freeze),
        lambda: chaos.restart(chaos.redis_server, KILL),
        on(chaos.leader, chaos.replace, STOP),
        lambda: chaos.restart(chaos.broker, STOP),
        on(chaos.leader, chaos.replace, KILL),
        on(chaos.follower, chaos.freeze),
        lambda: chaos.restart(chaos.redis_server, STOP),
        on(chaos.follower, chaos.replace, STOP),
    ]
    await chaos.load(50, faults, turns=20)
    await chaos.check()
    assert any(done["attempt"] > 1 for answers in chaos.witness.answers.values() for done in answers)


@pytest.mark.slow
async def test_a_rolling_restart_repeats_nothing_even_without_request_ids(chaos, model):
    await chaos.add_workers(2)
    await chaos.load(30, [on(chaos.leader, chaos.replace, STOP)] * 3, turns=9, with_id=False)
    await chaos.check()
    assert len(model.requests) == sum(map(len, chaos.witness.answers.values())) == 270

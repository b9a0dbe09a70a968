"""One Node-RED and one worker serve all the tests that break neither."""

import signal
import uuid
from types import SimpleNamespace

import pytest

from flowhand.settings import Settings
from tests.changes.site import Admin, Chat, two_tabs
from tests.support.model import ScriptedModel
from tests.support.servers import NodeRed
from tests.support.worker import User, WorkerProcess, environment


@pytest.fixture(
    scope="session", params=[5, pytest.param(4, marks=pytest.mark.slow)], ids="node-red-{}".format
)
def shared(request, broker, redis_server, tmp_path_factory):
    folder, prefix, address = tmp_path_factory.mktemp("changes"), uuid.uuid4().hex[:10], ScriptedModel()
    settings = Settings(
        mqtt_url=broker.url,
        redis_url=redis_server.url,
        topic_prefix=prefix,
        key_prefix=prefix,
        embeddings="off",
    )
    # With no module allowed, a function that needs one keeps the flows from starting, and nothing is fetched.
    modules = {"autoInstall": False, "modules": {"allowInstall": False, "denyList": ["*"]}}
    with NodeRed(folder / "node-red", request.param, externalModules=modules) as server:
        variables = environment(
            settings,
            address,
            nodered_url=server.url,
            approvers="ann, cy",
            approve_via="MQTT",
            deploy_watch_seconds=0.4,
            max_open_proposals=5,
            data_dir=folder,
        )
        worker = WorkerProcess(folder, variables)
        yield SimpleNamespace(settings=settings, server=server, worker=worker, model=address, env=variables)
        worker.send(signal.SIGKILL)
        worker.process.wait()


@pytest.fixture
async def site(shared):
    model, admin = ScriptedModel(), Admin(shared.server)
    model.port, logged = shared.model.port, len(shared.worker.log)
    async with model, User(shared.settings) as user:
        await user.state(shared.worker, "ready")
        await admin.deploy([], "full")
        await admin.deploy(two_tabs(), "full")
        people = {name: Chat(user, name) for name in ("ann", "bob")}
        yield SimpleNamespace(**vars(shared) | people | {"admin": admin, "model": model, "user": user})
    log = shared.worker.log[logged:]
    assert "Traceback" not in log, log

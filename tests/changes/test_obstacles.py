"""What keeps a change from being deployed is named: a lock, or the reason that the flows do not run."""

import asyncio
import json

import pytest

from tests.changes.site import Admin, Chat, function, node, setting, two_tabs
from tests.support.servers import NodeRed


async def test_a_subflow_that_a_locked_tab_uses_is_not_changed(site):
    subflow = [{"id": "sf", "type": "subflow", "name": "Shared", "in": [], "out": []}, function("in", z="sf")]
    await site.admin.deploy([*two_tabs(), *subflow, node("use", "subflow:sf", "t2", wires=())])
    applied = await site.ann.update(setting("in", name="First"), id="sf")
    assert await site.ann.outcome("approve", applied) == "applied"
    waiting = await site.ann.update(setting("in", name="Second"), id="sf")
    await site.admin.edit("t2", locked=True)
    flows = await site.admin.flows()
    for result in (
        await site.ann.decide("approve", waiting),
        await site.ann.decide("undo", applied),
        await site.ann.attempt("update-flow", id="sf", changes=[setting("in", name="Third")]),
    ):
        assert result["error"]["code"] == "conflict"
        assert '"Boiler" (t2) is locked' in result["error"]["message"]
    assert await site.admin.flows() == flows


@pytest.mark.parametrize(
    ("odd", "named"),
    [
        (node("odd", "no-such-type", z="t2"), "node types are missing: no-such-type"),
        (function("odd", z="t2", libs=[{"var": "pad", "module": "left-pad"}]), "function nodes: left-pad"),
    ],
)
async def test_what_keeps_the_flows_from_starting_is_named(site, odd, named):
    proposal = await site.ann.update(setting("work", name="A"))
    await site.admin.deploy([*two_tabs(), odd], "full")
    assert named in (await site.ann.decide("approve", proposal))["error"]["message"]
    assert named in (await site.ann.tool("diagnose-flow", id="t1"))["notes"][0]


@pytest.mark.slow
async def test_unreadable_credentials_are_named_and_never_overwritten(pool, user, tmp_path):
    with NodeRed(tmp_path / "node-red") as server:
        admin, ann = Admin(server), Chat(user)
        web = node("web", "http request", url="http://127.0.0.1:9/", credentials={"password": "hunter2-Zx81"})
        await admin.deploy([*two_tabs(), web])
        server.stop()
        settings, stored = server.folder / "settings.js", server.folder / "flows_cred.json"
        settings.write_text(settings.read_text().replace("only for tests", "another"))
        encrypted = stored.read_text()
        await asyncio.to_thread(server.start)
        await pool.start(nodered_url=server.url, approvers="ann")
        proposal = await ann.update(setting("work", name="A"))
        refusal = (await ann.decide("approve", proposal))["error"]
        diagnosis = await ann.tool("diagnose-flow", id="t1")
        assert (refusal["code"], diagnosis["runtime"]) == ("conflict", "start")
        for told in (proposal["summary"], refusal["message"], diagnosis["notes"][0]):
            assert "credentialSecret" in told and "stopped" not in told
        assert stored.read_text() == encrypted


@pytest.mark.slow
async def test_a_project_that_cannot_be_opened_is_not_taken_for_a_wrong_address(pool, user, tmp_path):
    server = NodeRed(tmp_path / "node-red", editorTheme={"projects": {"enabled": True}})
    project = server.folder / "projects" / "home"
    project.mkdir(parents=True)
    await (await asyncio.create_subprocess_exec("git", "init", "-q", project)).wait()
    (server.folder / ".config.projects.json").write_text(
        json.dumps({"activeProject": "home", "projects": {"home": {}}})
    )
    with server:
        await pool.start(nodered_url=server.url)
        result = await Chat(user).attempt("diagnose-flow")
        assert "has not loaded its flows: project_empty" in result["error"]["message"]

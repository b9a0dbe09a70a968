"""A log in a CSV file, which needs no package."""

from tests.connectors.logs import ask, lines_of, log, repeating
from tests.connectors.world import deploy, eventually, world_with
from tests.support.worker import site


async def test_any_text_stays_one_harmless_cell_and_numbers_add_up(broker, redis_server, tmp_path):
    async with world_with(tmp_path, {}) as world:
        worker = {"nodered_url": world.nodered.url, "approvers": "ann", "deploy_watch_seconds": 0.2}
        async with site(broker, redis_server, tmp_path, **worker) as at_work:
            total = ask("ask", "csv://logs/readings.csv?get=sum&period=1h&topic=in/a", "total")
            proposal = await deploy(at_work.user, world, [log("in/+", "csv://"), total])
        assert "logs/readings.csv is in Node-RED's working folder" in proposal["summary"]
        await repeating(world, "ask", "go", lambda: world.on("total"))
        assert world.on("total")[0] == "unavailable"
        texts = {"=1+1": "'=1+1", "a;@b": "a;'@b", 'a,"b"\r\nc': 'a,"b"\r\nc', "007": "007", "-3,5": "-3.5"}
        for payload in ("unavailable", "", *texts, 0.1, {"filename": "x.csv", "n": {"m": "2"}, "o": None}):
            await world.publish("in/a", payload)
        await world.publish("in/b", 50)
        file = world.nodered.folder / "logs/readings.csv"
        await eventually(lambda: len(lines_of(file)) == 9)
        assert [row[1:] for row in lines_of(file)] == [
            *(["in/a", cell, "value"] for cell in (*texts.values(), "0.1")),
            ["in/a", "x.csv", "filename"],
            ["in/a", "2", "n.m"],
            ["in/b", "50", "value"],
        ]
        await world.publish("ask", "go")
        await eventually(lambda: world.on("total")[-1] == "-3.4")

"""The dashboard and the alert rules, against the metrics of a real worker."""

import asyncio
import json
import re

import aiohttp
import pytest
import yaml

from tests.deploy.processes import ROOT, tool
from tests.support.model import fails
from tests.support.servers import Server, free_port
from tests.support.worker import PATIENCE

FOLDER = ROOT / "deploy/monitoring"
RULES = yaml.safe_load((FOLDER / "alerts.yaml").read_text())["groups"][0]["rules"]
PANELS = json.loads((FOLDER / "dashboard.json").read_text())["panels"]
QUERIES = [one["expr"] for one in (*RULES, *(target for panel in PANELS for target in panel["targets"]))]


@pytest.fixture
async def address(pool, user):
    """Of a worker that has had something to count in each metric with labels."""
    await pool.start(metrics_port=(port := free_port()))
    await user.publish(await user.ask("@tools:get_user_preferences"))  # An echo, which is dropped.
    await user.ask("")
    pool.model.will(fails(401))
    await user.ask("Hello")
    return f"127.0.0.1:{port}"


async def test_they_name_only_metrics_and_labels_that_a_worker_serves(address):
    async with aiohttp.ClientSession() as http, http.get(f"http://{address}/metrics") as reply:
        served = dict(re.findall(r"^(flowhand_\w+)(\S*) ", await reply.text(), re.M))
    for query in QUERIES:
        [name] = set(re.findall(r"flowhand_\w+", query))
        labels = set(re.findall(r"\w+", " ".join(re.findall(r"(?<=by \()[^)]+|(?<=\{)\w+", query))))
        assert labels <= set(re.findall(r"(\w+)=", served[name])), query


@pytest.mark.slow
async def test_prometheus_loads_the_rules_runs_each_query_and_sees_the_pool_go_down(address, pool, tmp_path):
    prometheus = Server(tmp_path / "prometheus")
    config = {
        "global": {"scrape_interval": "1s", "evaluation_interval": "1s"},
        "rule_files": [str(FOLDER / "alerts.yaml")],
        "scrape_configs": [{"job_name": "flowhand", "static_configs": [{"targets": [address]}]}],
    }
    (prometheus.folder / "prometheus.yml").write_text(json.dumps(config))
    prometheus.command = [
        tool("prometheus", "prometheus"),
        f"--web.listen-address=127.0.0.1:{prometheus.port}",
    ]

    async def finds(query):
        async with http.get("/api/v1/query", params={"query": query}) as reply:
            return reply.status == 200 and (await reply.json())["data"]["result"]

    async def until(query):
        while not await finds(query):
            await asyncio.sleep(0.2)

    alert = 'ALERTS{alertname="FlowhandNoWorkerReady"}'
    with prometheus:
        async with aiohttp.ClientSession(f"http://127.0.0.1:{prometheus.port}") as http:
            async with asyncio.timeout(PATIENCE):
                await until(f"count_over_time(flowhand_ready[1m]) > 2 and on () absent({alert})")
            for query in QUERIES[len(RULES) :]:
                assert await finds(query.replace("$__rate_interval", "1m")), query
            await pool.workers[0].stop()
            async with asyncio.timeout(PATIENCE):
                await until(alert)

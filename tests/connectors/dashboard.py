"""Dashboard 2.0, as Chromium shows it."""

import contextlib

import aiohttp
from playwright.async_api import expect

from tests.connectors.world import Case, eventually, world_with
from tests.support import npm
from tests.support.browser import headless

PACKAGE = "@flowfuse/node-red-dashboard"


@contextlib.asynccontextmanager
async def running(folder, **settings):
    packages = {PACKAGE: npm.installed(PACKAGE, "1.31.0")}
    async with world_with(folder, packages, **settings) as world, headless() as browser:
        world.browser = browser
        yield world


async def widget(world, kind):
    """The first of that kind, and the URL of its page."""
    nodes = {node["id"]: node for node in await world.deployed()}
    found = next(node for node in nodes.values() if node["type"] == f"ui-{kind}")
    page = nodes[nodes[found["group"]]["page"]]
    return found, world.nodered.url + nodes[page["ui"]]["path"] + page["path"]


@contextlib.asynccontextmanager
async def page_with(world, kind):
    page = await world.browser.open((await widget(world, kind))[1], service_workers="block")
    try:
        await page.locator(f".nrdb-ui-{kind}").first.wait_for()
        yield page
    finally:
        await page.context.close()


async def points(world):
    """The series and value of each point that the chart gives a page."""
    chart, url = await widget(world, "chart")
    async with aiohttp.request("GET", f"{url.rpartition('/')[0]}/_debug/datastore/{chart['id']}") as response:
        stored = await response.json(content_type=None) or []
    return [(each["_datapoint"]["category"], float(each["_datapoint"]["y"])) for each in stored]


async def draws_a_line(page):
    """The axes are grey, so a coloured pixel is a series'."""
    await page.wait_for_function(
        """() => [...document.querySelectorAll(".nrdb-ui-chart canvas")].some((canvas) => {
            const { width, height } = canvas;
            const { data } = canvas.getContext("2d").getImageData(0, 0, width || 1, height || 1);
            return data.some((red, at) => at % 4 === 0 && Math.abs(red - data[at + 2]) > 100);
        })"""
    )


def forward(source, *targets):
    sources = [{"topic": each} for each in ([source] if isinstance(source, str) else source)]
    then = [{"do": "publish", "topic": target} for target in targets]
    return {"blueprint": "forward", "blanks": {"read": sources, "then": then}}


async def _tank(world):
    async with page_with(world, "gauge") as page:
        for level in (37.5, 62):
            await world.publish("tank/level", level)
            await expect(page.locator(".nrdb-ui-gauge")).to_contain_text(str(level))
        assert [value for _, value in await points(world)] == [37.5, 62]
        await draws_a_line(page)
        assert world.on("pump/set") == []
        for sent in (["ON"], ["ON", "OFF"]):
            await page.locator(".nrdb-ui-switch input").click()
            await eventually(lambda sent=sent: world.on("pump/set") == sent)


async def _gate(world):
    async with page_with(world, "button") as page:
        assert world.on("gate/cmd") == []
        await page.locator(".nrdb-ui-button button").click()
        await eventually(lambda: world.on("gate/cmd") == ["OPEN"])


async def _setpoint(world):
    async with page_with(world, "slider") as page:
        await page.locator(".v-slider-track").click()
        await eventually(lambda: world.on("bad/soll"))
        assert 19 <= float(*world.on("bad/soll")) <= 21


async def _washer(world):
    async with page_with(world, "text") as page:
        await world.publish("lavadora/estado", "centrifugando")
        await expect(page.locator(".nrdb-ui-text-value")).to_have_text("centrifugando")


CASES = (
    Case(
        "dashboard-tank",
        "en-US",
        "Show tank/level as a gauge and a chart, with a switch for pump/set.",
        [
            forward("tank/level", "dashboard://gauge/Level", "dashboard://chart/Level"),
            forward("dashboard://switch/Pump", "pump/set"),
        ],
        _tank,
    ),
    Case(
        "dashboard-gate",
        "en-US",
        "I want a button on the dashboard that publishes OPEN on gate/cmd.",
        [
            {
                "blueprint": "on_event",
                "blanks": {
                    "when": [{"do": "on_mqtt", "topic": "dashboard://button/Gate"}],
                    "then": [{"do": "publish", "topic": "gate/cmd", "message": "OPEN"}],
                },
            }
        ],
        _gate,
    ),
    Case(
        "dashboard-setpoint",
        "de",
        "Mach mir im Dashboard einen Schieberegler von 10 bis 30, der seinen Wert an bad/soll schickt.",
        [forward("dashboard://slider/Bad?min=10&max=30", "bad/soll")],
        _setpoint,
    ),
    Case(
        "dashboard-washer",
        "es-ES",
        "Muestra lavadora/estado como texto en el dashboard.",
        [forward("lavadora/estado", "dashboard://text/Lavadora")],
        _washer,
    ),
)

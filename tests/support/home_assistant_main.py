"""Runs Home Assistant Core with its demo devices, in Home Assistant's own Python: `<port> <token file>`.

Its usual start would bring the frontend, analytics and discovery, so only the named parts are set up.
"""

import asyncio
import importlib
import ipaddress
import logging
import sys
from datetime import timedelta
from pathlib import Path

from homeassistant import auth, bootstrap, config_entries, core, loader
from homeassistant.components import demo
from homeassistant.components.http import config as http_config
from homeassistant.components.network import util as network
from homeassistant.core_config import async_process_ha_core_config
from homeassistant.helpers import area_registry, device_registry, entity_registry, service
from homeassistant.setup import async_setup_component

PARTS = ("homeassistant", "persistent_notification", "http", "auth", "api", "websocket_api", "config", "demo")
# The demo's others need codecs and speech engines.
DEVICES = (
    "binary_sensor button climate cover event fan light lock media_player number select sensor switch valve"
)
AREAS = {
    "Kitchen": ("light.kitchen_lights", "light.ceiling_lights", "cover.kitchen_window"),
    "Bedroom": ("light.bed_light", "climate.ecobee"),
}


class Components:
    """To describe its actions, Home Assistant would import all components, and so need their packages."""

    def get(self, name):
        return importlib.import_module(f"homeassistant.components.{name}")


def only_loopback(event, arguments):
    if event in ("socket.bind", "socket.connect", "socket.sendto") and isinstance(arguments[1], tuple):
        host = arguments[1][0]
    elif event == "socket.getaddrinfo":
        host = arguments[0]
    else:
        return
    if not ipaddress.ip_address(host).is_loopback:
        raise PermissionError(f"{host} is not on loopback")


async def main(port, token):
    network.async_get_source_ip = lambda _: "127.0.0.1"
    service._base_components = Components
    http_config._DEFAULT_CONFIG.update(server_host=["127.0.0.1"], server_port=int(port))
    demo.COMPONENTS_WITH_CONFIG_ENTRY_DEMO_PLATFORM[:] = DEVICES.split()
    demo.COMPONENTS_WITH_DEMO_PLATFORM.clear()
    hass = core.HomeAssistant(str(Path.cwd()))
    loader.async_setup(hass)
    hass.config.skip_pip = True
    config = {"homeassistant": {"latitude": 52.52, "longitude": 13.4, "time_zone": "UTC"}, "demo": {}}
    hass.config_entries = config_entries.ConfigEntries(hass, config)
    await loader.async_get_custom_components(hass)
    await bootstrap.async_load_base_functionality(hass)
    await async_process_ha_core_config(hass, config["homeassistant"])
    for part in PARTS:
        if not await async_setup_component(hass, part, config):
            raise SystemExit(f"{part} could not be set up")
    await hass.async_block_till_done()
    areas, entities = area_registry.async_get(hass), entity_registry.async_get(hass)
    for name, members in AREAS.items():
        for entity in map(entities.async_get, members):
            area = areas.async_get_or_create(name).id
            device_registry.async_get(hass).async_update_device(entity.device_id, area_id=area)
    if not token.exists():
        user = await hass.auth.async_create_user("Node-RED", group_ids=[auth.const.GROUP_ID_ADMIN])
        lasting = await hass.auth.async_create_refresh_token(
            user,
            client_name="Node-RED",
            token_type=auth.models.TOKEN_TYPE_LONG_LIVED_ACCESS_TOKEN,
            access_token_expiration=timedelta(days=1),
        )
        token.write_text(hass.auth.async_create_access_token(lasting))
    return await hass.async_run()


if __name__ == "__main__":
    sys.addaudithook(only_loopback)
    logging.basicConfig(level=logging.WARNING)
    sys.exit(asyncio.run(main(sys.argv[1], Path(sys.argv[2]))))

"""The packages of the `node_types` benchmark, and what a user would fill in for their types."""

from tests.support.servers import free_port

PACKAGES = {
    "node-red-contrib-home-assistant-websocket": "0.80.3",
    "@flowfuse/node-red-dashboard": "1.31.0",
    "node-red-contrib-modbus": "5.23.3",
    "node-red-contrib-opcua": "0.2.354",
    "node-red-contrib-influxdb": "0.7.0",
    "node-red-node-sqlite": "1.1.1",
    "node-red-node-email": "5.2.5",
    "node-red-contrib-telegrambot": "19.0.1",
    "node-red-dashboard": "3.6.6",
    "node-red-contrib-web-worldmap": "5.8.1",
    "node-red-contrib-sun-position": "3.0.0-alpha2",
    "node-red-contrib-zigbee2mqtt": "0.6.13",
    "node-red-contrib-s7": "3.1.3",
    "node-red-contrib-cron-plus": "1.5.7",
    "node-red-contrib-bigtimer": "2.8.6",
    "node-red-contrib-moment": "4.0.0",
    "node-red-node-mysql": "3.0.4",
    "node-red-node-ping": "0.3.3",
    "node-red-node-random": "0.4.1",
    "node-red-node-smooth": "0.1.2",
}
NATIVE = {"node-red-node-sqlite": "sqlite3"}

LEFT_OUT = {
    "OpcUa-Discovery": "announces itself to the network",
    **dict.fromkeys(["OpcUa-Server", "e-mail mta"], "listens on every interface"),
    **dict.fromkeys(
        ["ha_entity_filter", "ha_sidebar", "ha_sidebar_toolbar", "x-tmpl-handlebars"],
        "a piece of HTML that Node-RED lists as a type",
    ),
}

_REGISTER = {"dataType": "HoldingRegister", "adr": "100", "quantity": "1"}
_ENTITY = {"entityId": "sensor.hall"}
_DEVICE = {"device_id": "0x00158d0001020304"}
_SCHEDULE = {"name": "daily", "topic": "daily", "expressionType": "cron", "expression": "0 0 8 * * * *"}
_SEQUENCE = {"name": "level", "unitid": "1", "fc": "FC3", "address": "100", "quantity": "1"}
# A value is used only if `get-node-type` says that its property must be set.
SAMPLES = {
    "ui-page": {"layout": "grid"},
    "ui-form": {"options": [{"label": "Name", "key": "name", "type": "text", "required": True}]},
    "ui_form": {"options": [{"label": "Name", "value": "name", "type": "text", "required": True}]},
    "ui-button-group": {"options": [{"label": to, "value": to, "valueType": "str"} for to in ("on", "off")]},
    "cronplus": {"options": [_SCHEDULE]},
    "ha-device": {"event": {"platform": "device", "device_id": "1", "domain": "light", "type": "turned_on"}},
    "ha-sentence": {"sentences": ["good night"]},
    "modbus-flex-sequencer": {"sequences": [_SEQUENCE]},
    "s7 endpoint": {"vartable": [{"name": "level", "addr": "DB1,REAL0"}]},
    "position-config": {"isValide": True},
    "time-span": {"operand2": "until"},
    "ha-events-calendar": {"entityId": "calendar.bins"},
    "poll-state": _ENTITY,
    "ha-time": _ENTITY,
    "ha-webhook": {"webhookId": "doorbell"},
    "modbus-read": _REGISTER | {"rate": "1", "rateUnit": "h"},
    "modbus-getter": _REGISTER,
    "modbus-write": _REGISTER,
    "modbus-io-config": {"path": "io.json"},
    "OpcUa-Item": {"item": "ns=1;s=Level", "datatype": "Double"},
    "OpcUa-Event": {"root": "ns=0;i=2253", "eventtype": "i=2041"},
    "sqlitedb": {"db": ":memory:"},
    "MySQLdatabase": {"db": "plant"},
    "telegram bot": {"botname": "house_bot"},
    "within-time-switch": {"startTime": "08:00", "endTime": "17:00"},
    "rdg-delay-until": {"time": "08:00"},
    "zigbee2mqtt-in": _DEVICE,
    "zigbee2mqtt-get": _DEVICE,
    "zigbee2mqtt-out": _DEVICE,
}


def addresses(port):
    """Given whether required or not, so that no node turns to a default host."""
    host, url = "127.0.0.1", f"http://127.0.0.1:{port}"
    return {
        "influxdb": {"hostname": host, "port": port, "url": url},
        "modbus-client": {"tcpHost": host, "tcpPort": port},
        "modbus-server": {"hostname": host, "serverPort": free_port()},
        "modbus-flex-server": {"serverAddress": host, "serverPort": free_port()},
        "OpcUa-Endpoint": {"endpoint": f"opc.tcp://{host}:{port}"},
        "s7 endpoint": {"address": host, "port": str(port)},
        "telegram bot": {"baseapiurl": url, "localbothost": host},
        "zigbee2mqtt-server": {"host": host, "mqtt_port": port},
        "ui_link": {"link": url},
        "e-mail": {"server": host, "port": str(port)},
        "e-mail in": {"server": host, "port": str(port)},
        "MySQLdatabase": {"host": host, "port": str(port)},
        "ping": {"host": host},
    }


def credentials(port):
    login = {"userid": "ann", "password": "only for tests"}
    return {
        "server": {"host": f"http://127.0.0.1:{port}", "access_token": "only-for-tests"},
        "telegram bot": {"token": "123456:only-for-tests"},
        "position-config": {"posLatitude": "52.5", "posLongitude": "13.4"},
        "MySQLdatabase": {"user": "ann", "password": "only for tests"},
        "e-mail": login,
        "e-mail in": login,
    }

"""Every connector."""

from flowhand.flows.connectors.connector import Connector
from flowhand.flows.connectors.csv_file import CSV
from flowhand.flows.connectors.dashboard import DASHBOARD
from flowhand.flows.connectors.home_assistant import HOME_ASSISTANT
from flowhand.flows.connectors.influx import INFLUX
from flowhand.flows.connectors.modbus import MODBUS
from flowhand.flows.connectors.notify import NOTIFY
from flowhand.flows.connectors.opcua import OPC_UA
from flowhand.flows.connectors.sqlite import SQLITE

CONNECTORS: dict[str, Connector] = {
    each.scheme: each
    for each in list[Connector](
        [
            HOME_ASSISTANT,
            DASHBOARD,
            MODBUS,
            OPC_UA,
            SQLITE,
            INFLUX,
            CSV,
            NOTIFY,
        ]
    )
}

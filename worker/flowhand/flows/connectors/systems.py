"""Every connector."""

from flowhand.flows.connectors.connector import Connector
from flowhand.flows.connectors.home_assistant import HOME_ASSISTANT

CONNECTORS: dict[str, Connector] = {
    each.scheme: each
    for each in list[Connector](
        [
            HOME_ASSISTANT,
            # dashboard
            # modbus, opcua
            # notify
            # sqlite, influx, csv
        ]
    )
}

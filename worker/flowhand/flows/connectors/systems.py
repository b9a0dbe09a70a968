"""Every connector."""

from flowhand.flows.connectors.connector import Connector

CONNECTORS: dict[str, Connector] = {
    each.scheme: each
    for each in list[Connector](
        [
            # ha
            # dashboard
            # modbus, opcua
            # notify
            # sqlite, influx, csv
        ]
    )
}

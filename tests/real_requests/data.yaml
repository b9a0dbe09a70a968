# Databases, sheets and web services.
- row: 30
  title: Three sensors in one sheet row
  steps:
    - {do: node, id: google, type: gauth, properties: {name: Google}}
    - {do: every, amount: 5, unit: minutes}
    - {do: read, sources: [{topic: room/temperature}, {topic: room/humidity}, {topic: room/pressure}]}
    - {do: set, message: "[{{value1}}, {{value2}}, {{value3}}]"}
    - {do: node, type: GSheet, properties: {creds: google, method: append, sheet: my-sheet, cells: "Sheet1!A:C"}}
  uses: t room/temperature; h room/humidity; p room/pressure; sheet to/GSheet
  play: |
    t 21; h 40; p 1013
    +5m > sheet=[21, 40, 1013]

- row: 44
  title: Relay board on a dashboard
  steps:
    - {do: every, amount: 5, unit: seconds}
    - {do: request, url: "{api}/state.json"}
    - {do: publish, topic: "dashboard://text/Input1", message: "{{inputs[0]}}"}
    - {do: publish, topic: "dashboard://text/Input2", message: "{{inputs[1]}}"}
    - {do: publish, topic: "dashboard://switch/Relay1", message: "{{outputs[0]}}"}
    - {do: publish, topic: "dashboard://switch/Relay2", message: "{{outputs[1]}}"}
    - {do: on_mqtt, topic: "dashboard://switch/Relay1"}
    - {do: request, method: POST, url: "{api}/relay/1"}
    - {do: on_mqtt, topic: "dashboard://switch/Relay2"}
    - {do: request, method: POST, url: "{api}/relay/2"}
  uses: >-
    a to/dashboard/text/Input1; b to/dashboard/text/Input2; c to/dashboard/switch/Relay1;
    d to/dashboard/switch/Relay2; flip dashboard/switch/Relay2; relay POST:/relay/2
  play: |
    serve {"inputs": [1, 0], "outputs": [0, 1]}; +5s > a=1; b=0; c=0; d=1
    flip OFF > relay=OFF

# The log connectors answer with statistics, and not with records.
- row: 50
  title: Records downloaded as CSV from a dashboard
  steps:
    - {do: node, id: db, type: MySQLdatabase, properties: {host: db.lan, db: plant}}
    - {do: on_http, method: GET, path: /records.csv}
    - {do: node, type: change, properties: {rules: [{t: set, p: topic, pt: msg, to: SELECT * FROM records, tot: str}]}}
    - {do: node, type: mysql, properties: {mydb: db}}
    - {do: node, type: csv, properties: {hdrout: all, multi: mult}}
    - {do: node, type: http response, properties: {headers: {content-type: text/csv, content-disposition: attachment; filename=records.csv}}}
    - {do: node, type: inject, properties: {once: true}}
    - {do: node, type: ui-markdown, properties: {content: "[Export the records](/records.csv)"}}

- row: 54
  title: Weather observations into InfluxDB
  steps:
    - {do: every, amount: 5, unit: minutes}
    - {do: request, url: "{api}/observations/current?stationId=MINE&format=json&units=m"}
    - {do: take, field: "observations[0]"}
    - {do: publish, topic: "influx://db.lan:8086/weather?database=home"}
  uses: db to/influx/db.lan_8086/weather
  play: |
    serve {"observations": [{"humidity": 70, "metric": {"temp": 4}}]}; +301s > db={"humidity": 70, "metric": {"temp": 4}}

# A delay holds its messages for as long as the broker is away, and the InfluxDB connector holds its own.
- row: 56
  title: PLC values held through an outage
  steps:
    - {do: watch, topic: "modbus://plc.lan/40001"}
    - {do: publish, topic: "influx://db.lan:8086/plc?database=plant"}
    - {do: delay, amount: 0.1, unit: seconds}
    - {do: publish, topic: plant/level}
  uses: plc modbus/plc.lan/40001; db to/influx/db.lan_8086/plc; out plant/level
  play: |
    plc 1; plc 2 > db=1; db=2; out=1; out=2

- row: 58
  title: Every topic as a measurement
  steps:
    - {do: on_mqtt, topic: "#"}
    - {do: publish, topic: "influx://db.lan:8086/{{topic}}?database=mqtt"}

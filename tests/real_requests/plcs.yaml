# PLCs and field buses.
- row: 9
  title: S7 data set at each handshake
  steps:
    - &s7
      do: node
      id: plc
      type: s7 endpoint
      properties:
        address: plc.lan
        vartable: [{name: ready, addr: "DB1,X0.0"}, {name: weight, addr: "DB1,REAL2"}, {name: batch, addr: "DB1,INT6"}]
    - {do: node, type: s7 in, properties: {endpoint: plc, mode: all, diff: true}}
    - {do: crosses, id: flag, field: ready, is: "on"}
    - {do: publish, after: [flag, "flag:1"], topic: plc/data, message: '{"weight": {{weight}}, "batch": {{batch}}}'}
  uses: plc s7_in; data plc/data
  play: |
    plc {"ready": false, "weight": 1, "batch": 1}
    plc {"ready": true, "weight": 2.5, "batch": 2} > data={"weight": 2.5, "batch": 2}
    plc {"ready": true, "weight": 3, "batch": 3}
    plc {"ready": false, "weight": 4, "batch": 3} > data={"weight": 4, "batch": 3}

# The connector reads one value, and no block.
- row: 14
  title: Five units on one serial line
  steps:
    - do: node
      id: bus
      type: modbus-client
      properties: {clienttype: serial, serialPort: /dev/ttyUSB0, bufferCommands: true, parallelUnitIdsAllowed: false}
    - {do: node, type: modbus-read, properties: &block {server: bus, unitid: "1", dataType: HoldingRegister, adr: "0", quantity: "20", rate: "5", rateUnit: s}}
    - {do: publish, topic: bus/plc/block1}
    - {do: node, type: modbus-read, properties: {<<: *block, adr: "100"}}
    - {do: publish, topic: bus/plc/block2}
    - {do: node, type: modbus-read, properties: {<<: *block, adr: "200"}}
    - {do: publish, topic: bus/plc/block3}
    - {do: node, type: modbus-read, properties: {<<: *block, unitid: "2", quantity: "2"}}
    - {do: publish, topic: bus/meter2}
    - {do: node, type: modbus-read, properties: {<<: *block, unitid: "3", quantity: "2"}}
    - {do: publish, topic: bus/meter3}
    - {do: node, type: modbus-read, properties: {<<: *block, unitid: "4", quantity: "2"}}
    - {do: publish, topic: bus/meter4}
    - {do: node, type: modbus-read, properties: {<<: *block, unitid: "5", quantity: "2"}}
    - {do: publish, topic: bus/meter5}

- row: 15
  title: Dashboard switch for an ADS output
  steps:
    - {do: node, id: plc, type: ads-client-connection, properties: {targetAmsNetId: 192.0.2.10.1.1, targetAdsPort: 851}}
    - {do: on_mqtt, topic: "dashboard://switch/Lamp"}
    - {do: if, is: "on"}
    - {do: set, id: lit, message: true}
    - {do: else}
    - {do: set, id: dark, message: false}
    - {do: node, after: [lit, dark], type: ads-client-write-symbol, properties: {connection: plc, variableName: GVL.Lamp}}
  uses: switch dashboard/switch/Lamp; plc to/ads-client-write-symbol
  play: |
    switch ON > plc=true
    switch OFF > plc=false

- row: 17
  title: Drive started by an HTTP call
  steps:
    - {do: on_http, method: POST, path: /start}
    - {do: publish, topic: "opcua://plc.lan:4840/ns=2;s=Drive.Start?type=Boolean", message: true}
    - {do: respond, message: Start requested}
  uses: flag to/opcua/plc.lan_4840/ns_2_s_Drive.Start
  play: |
    POST /start > flag=true; reply=~requested

- row: 21
  title: OPC UA values to a panel's registers
  steps:
    - {do: watch, topic: "opcua://plc.lan:4840/ns=2;s=Level"}
    - {do: publish, topic: "modbus://panel.lan/40001?type=float32"}
    - {do: watch, topic: "opcua://plc.lan:4840/ns=2;s=Speed"}
    - {do: publish, topic: "modbus://panel.lan/40003?type=int16"}
    - {do: watch, topic: "opcua://plc.lan:4840/ns=2;s=Running"}
    - {do: publish, topic: "modbus://panel.lan/coil/0"}
  uses: level opcua/plc.lan_4840/ns_2_s_Level; register to/modbus/panel.lan/40001
  play: |
    level 3.5 > register=3.5

- row: 22
  title: S7 values kept for other flows
  steps:
    - *s7
    - {do: node, type: s7 in, properties: {endpoint: plc, mode: all, diff: false}}
    - {do: node, type: change, properties: {rules: [{t: set, p: plc, pt: global, to: payload, tot: msg}]}}

- row: 26
  title: REST values served as registers
  steps:
    - &server {do: node, type: modbus-server, properties: {hostname: 0.0.0.0, serverPort: 10502}}
    - {do: every, amount: 30, unit: seconds}
    - {do: request, url: "{api}/plant"}
    - {do: publish, topic: "modbus://127.0.0.1:10502/40001?type=float32", message: "{{tank.level}}"}
    - {do: publish, topic: "modbus://127.0.0.1:10502/40003", message: "{{pump.speed}}"}
  uses: level to/modbus/127.0.0.1_10502/40001; speed to/modbus/127.0.0.1_10502/40003
  play: |
    serve {"tank": {"level": 2.5}, "pump": {"speed": 900}}; +31s > level=2.5; speed=900

- row: 29
  title: Start at a write to Node-RED's Modbus server
  missing: The package's server node sends nothing when a client writes, so the register is polled.
  steps:
    - *server
    - {do: watch, topic: "modbus://127.0.0.1:10502/40001?every=0.1"}
    - {do: only_changes}
    - {do: publish, topic: plc/inputs}

- row: 31
  title: OPC UA tags listed in a CSV file
  steps:
    - {do: node, id: plc, type: OpcUa-Endpoint, properties: {endpoint: "opc.tcp://plc.lan:4840", secpol: None, secmode: None}}
    - {do: node, id: root, type: inject, properties: {props: [{p: topic, vt: str}], topic: "ns=0;i=85"}}
    # The browser lists one folder, and mixes up two at once.
    - {do: node, after: [root, folder], type: delay, properties: {pauseType: rate, rate: "1", nbRateUnits: "2", rateUnits: second}}
    - {do: node, type: OpcUa-Browser, properties: {endpoint: plc}}
    - {do: node, type: split}
    - {do: if, field: item.nodeId.namespace, is: ">", value: 0}
    - {do: node, type: change, properties: {rules: [{t: set, p: topic, pt: msg, to: payload.item.nodeId, tot: msg}]}}
    - {do: if, id: folder, field: item.nodeClass, is: "==", value: 1}
    - {do: else}
    - {do: publish, topic: "csv://logs/tags.csv", message: "{{item.browseName.name}}"}

- row: 32
  title: One bit of a holding register
  steps:
    - {do: on_mqtt, topic: plc/flag}
    - {do: publish, topic: "modbus://plc.lan/40010?bit=3"}
  uses: flag plc/flag; bit to/modbus/plc.lan/40010
  play: |
    flag true; flag false > bit=true; bit=false

- row: 38
  title: OPC UA values as a table's columns
  steps:
    - {do: watch, topic: "opcua://plc.lan:4840/ns=2;s=Level"}
    - {do: watch, topic: "opcua://plc.lan:4840/ns=2;s=Speed"}
    - do: read
      sources:
        - {topic: "opcua://plc.lan:4840/ns=2;s=Level", as: Level}
        - {topic: "opcua://plc.lan:4840/ns=2;s=Speed", as: Speed}
    # The table keeps a row for each topic.
    - {do: node, type: change, properties: {rules: [{t: set, p: topic, pt: msg, to: PLC, tot: str}]}}
    - {do: publish, topic: "dashboard://table/Plant"}
  uses: level opcua/plc.lan_4840/ns_2_s_Level; speed opcua/plc.lan_4840/ns_2_s_Speed; table to/dashboard/table/Plant
  play: |
    level 3; speed 900 > table={"Level": 3, "Speed": 900}

- row: 39
  title: JSON fields served as registers
  steps:
    - *server
    - {do: watch, topic: field/device}
    - {do: publish, topic: "modbus://127.0.0.1:10502/40001", message: "{{status}}"}
    - {do: publish, topic: "modbus://127.0.0.1:10502/40002", message: "{{battery}}"}
  uses: device field/device; status to/modbus/127.0.0.1_10502/40001; battery to/modbus/127.0.0.1_10502/40002
  play: |
    device {"status": 2, "battery": 87} > status=2; battery=87

- row: 40
  title: Alarms on Node-RED's OPC UA server
  missing: The package's server node has commands for alarms, and none for other events.
  steps:
    - {do: node, type: inject, id: variable, properties: {once: true, onceDelay: 10, props: [{p: payload}, {p: topic, vt: str}], topic: "ns=1;s=Jam;datatype=Boolean", payloadType: json, payload: '{"opcuaCommand": "addVariable"}'}}
    - {do: delay, amount: 1, unit: seconds}
    - {do: set, message: {opcuaCommand: installDiscreteAlarm}}
    - {do: node, id: alarm, type: change, properties: {rules: [{t: set, p: alarmText, pt: msg, to: Jam, tot: str}, {t: set, p: priority, pt: msg, to: "500", tot: num}]}}
    - {do: on_mqtt, topic: line/jam}
    - {do: set, id: raised, message: '{"messageType": "Variable", "namespace": 1, "variableName": "Jam-AlarmState", "datatype": "Boolean", "variableValue": {{value}}}'}
    - {do: node, after: [variable, alarm, raised], type: OpcUa-Server}

- row: 43
  title: S7 changes only, also after a restart
  steps:
    - *s7
    - {do: node, type: s7 in, properties: {endpoint: plc, mode: all-split, diff: true}}
    - {do: only_changes}
    - {do: publish, topic: "plc/{{topic}}"}
  uses: w s7_in/weight; b s7_in/batch; weight plc/weight; batch plc/batch
  play: |
    w 5; b 5 > weight=5; batch=5
    redeploy; w 5; b 6 > batch=6

- row: 55
  title: A meter's register pairs as floats
  steps:
    - {do: watch, topic: "modbus://meter.lan/30001?type=float32&every=5"}
    - {do: publish, topic: meter/voltage}
    - {do: watch, topic: "modbus://meter.lan/30013?type=float32&every=5"}
    - {do: publish, topic: meter/power}

# Their packages are not among those that the tests install, so they are not compiled and do not count.
- row: 5
  title: Power toggle at disarming, unless a variable is set
  lacks: node-red-contrib-ccu
  steps:
    - &ccu {do: node, id: ccu, type: ccu-connection, properties: {host: ccu.lan, rpcServerHost: 0.0.0.0, rpcBinPort: "2047", rpcXmlPort: "2048"}}
    - {do: node, type: ccu-sysvar, properties: {ccuConfig: ccu, name: Away}}
    - {do: remember, as: away}
    - {do: node, after: nothing, type: ccu-value, properties: {ccuConfig: ccu, iface: BidCos-RF, channel: "NEQ0000001:4", datapoint: ARMSTATE, cache: false}}
    - {do: if, all: [{is: "==", value: 0}, {state: away, is: "off"}]}
    - {do: publish, topic: cmnd/socket/POWER, message: TOGGLE}
  uses: away Away; siren ccu-value; power cmnd/socket/POWER
  play: |
    away true; siren 0
    away false; siren 3
    siren 0 > power=TOGGLE

- row: 33
  title: Routine started by a calendar entry
  lacks: node-red-contrib-ical-events
  steps:
    - {do: node, id: calendar, type: ical-config, properties: {url: "https://calendar.lan/mine.ics"}}
    - {do: node, type: ical-events, properties: {confignode: calendar, timeout: "5", timeoutUnits: minutes, trigger: match, filter: Morning}}
    - {do: publish, topic: routine/morning, message: start}

- row: 34
  title: Stair light with a day and a night delay
  lacks: node-red-contrib-knx-ultimate
  steps:
    - &knx {do: node, id: knx, type: knxUltimate-config, properties: {host: knx.lan, port: 3671}}
    - {do: node, id: bridge, type: hue-bridge, properties: {bridge: hue.lan, key: to be entered}}
    - {do: node, type: knxUltimate, properties: {server: knx, topic: 1/0/1, dpt: "1.001"}}
    - {do: if, id: pressed, is: "on"}
    - {do: during, from: "06:00", to: "22:00"}
    - {do: reset, of: night}
    - {do: timer, id: day, amount: 5, unit: minutes}
    - {do: else}
    - {do: reset, of: day}
    - {do: timer, id: night, amount: 1, unit: minutes}
    - {do: set, id: lit, after: pressed, message: true}
    - {do: set, id: dark, after: ["pressed:1", day, night], message: false}
    - {do: node, after: [lit, dark], type: hue-light, properties: {bridge: bridge, lightid: "3"}}
  uses: knx knxUltimate; hue to/hue-light
  play: |
    knx true; +4m > hue=true
    +1m > hue=false
    @23:00; knx true; +61s > hue=true; hue=false

- row: 46
  title: Unreachable devices acknowledged and counted
  lacks: node-red-contrib-ccu
  steps:
    - *ccu
    - {do: node, type: ccu-rpc-event, properties: {ccuConfig: ccu, datapoint: STICKY_UNREACH, topic: "${deviceName}"}}
    - {do: if, id: lost, is: "on"}
    # Without a channel of its own, the node takes the message's.
    - {do: set, message: false}
    - {do: node, type: ccu-value, properties: {ccuConfig: ccu}}
    - {do: count, after: lost, per: topic}
    - {do: publish, topic: "dashboard://table/Outages"}
    - {do: publish, topic: "notify://ha/pushover", message: "{{topic}} was unreachable"}
  uses: a ccu-rpc-event/hall; b ccu-rpc-event/attic; ack to/ccu-value; table to/dashboard/table/Outages; push to/notify/ha/pushover
  play: |
    a true; a false; a true > ack+false; table=1; table=2; push+~hall
    b true > ack=false; table=1; push=~attic

- row: 49
  title: A KNX telegram reads a second address
  lacks: node-red-contrib-knx-ultimate
  steps:
    - *knx
    - {do: node, type: knxUltimate, properties: {server: knx, topic: 2/0/1, dpt: "1.001"}}
    - {do: node, type: knxUltimate, properties: {server: knx, topic: 2/0/2, dpt: "9.001", outputtype: read, outputRBE: "false", notifywrite: false, notifyresponse: true}}
    - {do: publish, topic: knx/reading}

# Lights, shutters and other things that go by the clock or by a sensor. entries.py has the format.
- row: 1
  title: Pond pump by the clock, with an override
  steps:
    - {do: watch, topic: pond/mode}
    - {do: at, time: "08:00", late: true}
    - {do: at, time: "20:00", late: true}
    - {do: if, id: forced, topic: pond/mode, is: "on"}
    - {do: publish, topic: pond/pump, message: "ON"}
    - {do: else}
    - {do: publish, topic: pond/pump, message: "OFF"}
    - {do: during, after: "forced:2", from: "08:00", to: "20:00"}
    - {do: publish, topic: pond/pump, message: "ON"}
    - {do: else}
    - {do: publish, topic: pond/pump, message: "OFF"}
  uses: mode pond/mode; pump pond/pump _
  play: |
    @20:01 > pump=OFF
    mode ON > pump=ON
    @20:01
    mode AUTO > pump=OFF
    @08:01 > pump=ON
    mode OFF > pump=OFF
    @08:01
    mode AUTO > pump=ON

- row: 2
  title: Lights kept on in their hours
  steps:
    - {do: every, id: tick, amount: 5, unit: minutes, sharp: true}
    - {do: during, from: "18:00", to: "06:00"}
    - {do: publish, topic: yard/light, message: "ON"}
    - {do: during, after: tick, from: "14:00", to: "18:00"}
    - {do: publish, topic: tank/light, message: "ON"}
    - {do: at, time: "06:00", late: true}
    - {do: publish, topic: yard/light, message: "OFF"}
    - {do: at, time: "18:00", late: true}
    - {do: publish, topic: tank/light, message: "OFF"}
  uses: yard yard/light; tank tank/light
  play: |
    @13:59
    @14:06 > tank=ON; tank=ON
    @17:59 > tank+ON
    @18:06 > tank=OFF; yard=ON; yard=ON
    @05:59 > yard+ON
    @07:00 > yard=OFF

- row: 7
  title: Driveway lights by dusk, garage and wall switch
  steps:
    - {do: on_mqtt, topic: "ha://event.driveway_wall_switch"}
    - {do: timer, id: manual, amount: 1, unit: hours}
    - {do: on_mqtt, topic: "ha://cover.garage", is: "==", value: open}
    - {do: during, id: dark, from: sunset, to: sunrise}
    - {do: timer, id: garage, amount: 10, unit: minutes}
    - {do: if, after: dark, state: manual, is: "off"}
    - {do: publish, topic: "ha://light.driveway", message: "on"}
    - {do: at, id: dusk, time: sunset, offset: -15}
    - {do: at, id: night, time: "01:00", late: true}
    - {do: if, after: [dusk, night, manual, garage], state: manual, is: "off"}
    - {do: during, id: evening, from: sunset, from_offset: -15, to: "01:00"}
    - {do: publish, topic: "ha://light.driveway", message: "on"}
    - {do: if, after: "evening:1", state: garage, is: "off"}
    - {do: publish, topic: "ha://light.driveway", message: "off"}
    - {do: else}
    - {do: publish, topic: "ha://light.driveway", message: "on"}
  uses: wall ha/event.driveway_wall_switch; door ha/cover.garage; lamp to/ha/light.driveway off
  play: |
    door open; @15:55
    @16:10 > lamp=on
    door open; @00:30
    wall pressed; @01:29
    @01:31 > lamp=off
    door open > lamp=on
    +9m
    +2m > lamp=off
    wall pressed; door open; +20m

- row: 8
  title: Sprinklers unless it has rained
  steps:
    - {do: every, amount: 1, unit: hours, sharp: true}
    - {do: read, sources: [{topic: "ha://sensor.rain_per_hour"}]}
    - {do: aggregate, how: sum, number: 6}
    - {do: remember, as: rain}
    - {do: at, time: "19:05"}
    - {do: if, state: rain, is: "<", value: 5}
    - {do: publish, topic: "ha://switch.sprinklers", message: "on"}
    - {do: timer, amount: 20, unit: minutes}
    - {do: publish, topic: "ha://switch.sprinklers", message: "off"}
  uses: rain ha/sensor.rain_per_hour; water to/ha/switch.sprinklers
  play: |
    rain 2; @16:30; rain 0; @20:00
    rain 9; @12:30; rain 0.5; @19:06 > water=on
    +20m > water=off

- row: 11
  title: Irrigation overridden by frost and heat
  steps:
    - {do: watch, topic: farm/temperature}
    - {do: crosses, is: "<", value: 2}
    - {do: publish, topic: irrigation/halt, message: "ON"}
    - {do: else}
    - {do: publish, topic: irrigation/halt, message: "OFF"}
    - {do: crosses, is: ">", value: 35}
    - {do: publish, topic: irrigation/keep_running, message: "ON"}
    - {do: else}
    - {do: publish, topic: irrigation/keep_running, message: "OFF"}
  uses: t farm/temperature; halt irrigation/halt; run irrigation/keep_running
  play: |
    t 20
    t 1; t 0 > halt=ON
    t 36 > halt=OFF; run=ON
    t 30 > run=OFF

- row: 16
  title: Spoken reminders of the children's lessons
  steps:
    - {do: at, time: "15:40", days: [mon, wed]}
    - {do: set, id: class, message: Time to leave for class}
    - {do: at, time: "16:50", days: [mon, wed]}
    - {do: set, id: from_class, message: Time to fetch the children from class}
    - {do: at, time: "17:10", days: [thu]}
    - {do: set, id: drama, message: Time to leave for drama}
    - {do: at, time: "18:20", days: [thu]}
    - {do: set, id: from_drama, message: Time to fetch the children from drama}
    - do: publish
      after: [class, from_class, drama, from_drama]
      topic: "ha://?action=notify.alexa_media_kitchen"
      message: {message: "{{value}}", data: {type: announce}}
  uses: echo to/ha/
  play: |
    @Wed 15:39
    @Wed 15:41 > echo=~leave class announce
    @Thu 17:00 > echo=~fetch class
    @Mon 15:00 > echo=~leave drama; echo=~fetch drama

- row: 23
  title: Power cycle after a lost heartbeat
  automations:
    - blueprint: power_cycle
      blanks:
        when: [{do: on_mqtt, topic: pi/heartbeat}]
        for: {amount: 5, unit: minutes}
        then: [{do: publish, topic: "ha://switch.pi_plug", message: "off"}]
        wait: {amount: 10, unit: seconds}
        else: [{do: publish, topic: "ha://switch.pi_plug", message: "on"}]
  uses: beat pi/heartbeat; plug to/ha/switch.pi_plug
  play: |
    beat 1; +4m; beat 1; +4m
    +62s > plug=off
    +10s > plug=on

- row: 24
  title: Dining light from sunset to 23:00
  automations:
    - blueprint: on_off_times
      blanks:
        at: [{do: at, time: sunset}]
        offat: [{do: at, time: "23:00"}]
        then: [{do: publish, topic: "ha://light.dining_room", message: "on"}]
        else: [{do: publish, topic: "ha://light.dining_room", message: "off"}]
  uses: lamp to/ha/light.dining_room
  play: |
    @16:10
    @22:59 > lamp=on
    @23:01 > lamp=off

- row: 36
  title: A sensor for each bin, from the day before
  steps:
    - {do: node, id: home, type: server, properties: {name: Home Assistant, addon: false}}
    - {do: node, id: paper, type: ha-entity-config, properties: {server: home, name: Paper, entityType: binary_sensor, haConfig: [{property: name, value: Paper bin}]}}
    - {do: node, id: glass, type: ha-entity-config, properties: {server: home, name: Glass, entityType: binary_sensor, haConfig: [{property: name, value: Glass bin}]}}
    - {do: at, time: "00:05", late: true}
    - do: node
      type: api-call-service
      properties:
        server: home
        action: calendar.get_events
        entityId: [calendar.bins]
        data: '{"duration": {"hours": 47}}'
        dataType: json
        outputProperties: [{property: payload, propertyType: msg, value: "", valueType: results}]
    - {do: node, id: events, type: json, properties: {action: str}}
    - {do: if, is: contains, value: Paper}
    - {do: set, id: paper_due, message: true}
    - {do: else}
    - {do: set, id: no_paper, message: false}
    - {do: node, name: paper, after: [paper_due, no_paper], type: ha-binary-sensor, properties: {entityConfig: paper, state: payload, stateType: msg}}
    - {do: if, after: events, is: contains, value: Glass}
    - {do: set, id: glass_due, message: true}
    - {do: else}
    - {do: set, id: no_glass, message: false}
    - {do: node, name: glass, after: [glass_due, no_glass], type: ha-binary-sensor, properties: {entityConfig: glass, state: payload, stateType: msg}}
  uses: ask to/api-call-service; answer api-call-service; paper to/paper; glass to/glass
  play: |
    @00:06 > ask=*
    answer {"calendar.bins": {"events": [{"summary": "Paper"}]}} > paper=true; glass=false
    answer {"calendar.bins": {"events": []}} > paper=false; glass=false

- row: 42
  title: Speaker announces the open garage
  steps:
    - {do: on_mqtt, topic: "ha://binary_sensor.garage_door", is: "on"}
    - do: publish
      topic: "ha://tts.google_translate_en_com?action=tts.speak"
      message: {media_player_entity_id: media_player.sonos, message: The garage is open}
  uses: door ha/binary_sensor.garage_door; say to/ha/tts.google_translate_en_com
  play: |
    door off
    door on > say=~sonos garage

- row: 47
  title: Hue group from sunset to sunrise
  steps:
    - {do: node, id: bridge, type: hue-bridge, properties: {bridge: hue.lan, key: to be entered}}
    - {do: at, time: sunset}
    - {do: set, id: lit, message: {"on": true, brightness: 60}}
    - {do: at, time: sunrise, late: true}
    - {do: set, id: dark, message: {"on": false}}
    - {do: node, after: [lit, dark], type: hue-group, properties: {bridge: bridge, groupid: "1"}}
  uses: hue to/hue-group
  play: |
    @16:10
    @08:05 > hue={"on": true, "brightness": 60}
    @08:20 > hue={"on": false}

- row: 51
  title: Festive lights only while it is dry
  steps:
    - {do: at, time: "17:00"}
    - {do: if, id: wet, topic: garden/rain, is: "on"}
    - {do: publish, after: ["wet:1", "wet:2"], topic: cmnd/festive/POWER, message: "ON"}
    - {do: on_mqtt, topic: garden/rain, is: "on"}
    - {do: at, time: "23:00", late: true}
    - {do: publish, topic: cmnd/festive/POWER, message: "OFF"}
  uses: rain garden/rain; lights cmnd/festive/POWER OFF
  play: |
    rain OFF; @17:01 > lights=ON
    rain ON > lights=OFF
    @17:01

- row: 52
  title: Start of each month
  steps:
    - {do: at, time: "00:00", days: [1]}
    - {do: publish, topic: month/begins, message: go}
  uses: go month/begins
  play: |
    @01-31 23:59
    @02-01 00:01 > go=go
    @02-28 23:59
    +2m > go=go

- row: 53
  title: Awning in at rain or wind
  automations:
    - blueprint: any_of
      blanks:
        when: {any: [{topic: weather/rain, is: "on"}, {topic: weather/wind, is: ">", value: 30}]}
        then: [{do: publish, topic: awning/set, message: RETRACT}]
  uses: rain weather/rain; wind weather/wind; awning awning/set
  play: |
    rain OFF; wind 30
    wind 31 > awning=RETRACT
    wind 5
    rain ON > awning=RETRACT

- row: 57
  title: Shutters by the sun, not too early
  steps:
    - {do: at, time: sunrise, earliest: "07:00", days: [weekdays]}
    - {do: at, time: sunrise, earliest: "09:00", days: [weekends]}
    - {do: publish, topic: shutters/set, message: OPEN}
    - {do: at, time: sunset}
    - {do: publish, topic: shutters/set, message: CLOSE}
  uses: shutters shutters/set CLOSE
  play: |
    @08:05
    @08:20 > shutters=OPEN
    @Sat 08:59 > shutters=CLOSE; shutters=OPEN; shutters=CLOSE; shutters=OPEN; shutters=CLOSE
    +2m > shutters=OPEN

- row: 18
  title: A POST at an interval
  steps:
    - {do: every, amount: 1, unit: minutes}
    - {do: request, method: POST, url: "{api}/status", message: {device: shed, alive: true}}
  uses: post POST:/status
  play: |
    +130s > post={"device": "shed", "alive": true}; post={"device": "shed", "alive": true}

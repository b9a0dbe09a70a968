# Notifications.
- row: 10
  title: One alert for each voltage drop
  automations:
    - blueprint: once_per_crossing
      blanks:
        when: {all: [{topic: battery/voltage, is: "<", value: 26}]}
        then: [{do: publish, topic: "notify://telegram/12345", message: "The battery is at {{value}} V"}]
  uses: volts battery/voltage; alert to/notify/telegram/12345
  play: |
    volts 27
    volts 25.5; volts 25 > alert=~25.5
    volts 27; volts 24 > alert=~24

- row: 13
  title: Jammed solar pump
  steps:
    - {do: watch, topic: "ha://sensor.roof"}
    - {do: watch, topic: "ha://sensor.tub"}
    - {do: crosses, id: sunny, topic: "ha://sensor.roof", minus: {topic: "ha://sensor.tub"}, is: ">", value: 0}
    - {do: timer, id: stalled, after: [sunny, still], amount: 30, unit: minutes}
    - {do: publish, topic: "notify://ha/mobile_app_phone", message: The tub is not warming up}
    - {do: reset, after: "sunny:1", of: stalled}
    - {do: watch, topic: "ha://sensor.tub"}
    - {do: moves, value: 0.5, direction: up, amount: 30, unit: minutes}
    - {do: if, id: still, topic: "ha://sensor.roof", minus: {topic: "ha://sensor.tub"}, is: ">", value: 0}
  uses: roof ha/sensor.roof; tub ha/sensor.tub; alert to/notify/ha/mobile_app_phone
  play: |
    tub 30; roof 20; +1h
    roof 50; tub 30.1; +20m; tub 30.8; +20m; tub 31.5; +20m; tub 31.6
    +11m > alert=~warming
    roof 20; roof 50; +20m; roof 20; +1h

- row: 25
  title: End of a wash
  automations:
    - blueprint: finished
      blanks:
        when: {all: [{topic: "ha://sensor.washer_power", is: ">", value: 10}]}
        until: {all: [{topic: "ha://sensor.washer_power", is: "<", value: 1}]}
        then: [{do: publish, topic: "notify://ha/mobile_app_phone", message: The wash is done}]
  uses: watts ha/sensor.washer_power; alert to/notify/ha/mobile_app_phone
  play: |
    watts 0; watts 900; watts 300
    watts 0; watts 0.2 > alert=~done

- row: 28
  title: Fine dust alert
  automations:
    - blueprint: once_per_crossing
      blanks:
        when: {all: [{topic: air/sensor, field: PM2.5, is: ">", value: 50}]}
        then: [{do: publish, topic: "notify://telegram/12345", message: "Fine dust is at {{value}}"}]
  uses: air air/sensor; alert to/notify/telegram/12345
  play: |
    air {"PM2.5": 20}
    air {"PM2.5": 61} > alert=~61

- row: 35
  title: Warm freezer that is not cooling
  steps:
    - {do: watch, id: reading, topic: "ha://sensor.freezer"}
    - {do: difference}
    - {do: remember, as: trend}
    - {do: if, id: still, state: too_long, is: "on"}
    - {do: crosses, id: warm, after: reading, is: ">", value: -6, amount: 10, unit: minutes}
    - {do: latch, id: too_long}
    - {do: if, id: falling, after: [too_long, still], state: trend, is: "<", value: 0}
    - {do: latch, id: told, after: ["falling:1", "falling:2"]}
    - {do: publish, topic: "notify://ha/mobile_app_phone", message: The freezer is too warm}
    - do: publish
      topic: "ha://tts.google_translate_en_com?action=tts.speak"
      message: {media_player_entity_id: media_player.lounge, message: The freezer is too warm}
    - {do: reset, after: "warm:1", of: too_long}
    - {do: reset, of: told}
  uses: t ha/sensor.freezer; phone to/notify/ha/mobile_app_phone; say to/ha/tts.google_translate_en_com
  play: |
    t -18; t -5; +5m; t -4; +4m
    +2m > phone=~warm; say=~lounge warm
    t -3; t -18; t -2; +5m; t -4; +20m
    t -3 > phone=~warm; say=~lounge warm

- row: 37
  title: Heat pump offline for minutes
  automations:
    - blueprint: held_for
      blanks:
        when: {all: [{topic: panasonic_heat_pump/LWT, is: "==", value: Offline}]}
        for: {amount: 3, unit: minutes}
        then:
          - {do: publish, topic: "notify://email/owner@example.com", message: The heat pump is offline}
          - {do: publish, topic: outside/lamps, message: "ON"}
  uses: link panasonic_heat_pump/LWT; mail to/notify/email/owner@example.com; lamps outside/lamps
  play: |
    link Offline; +2m; link Online; +5m
    link Offline; +4m > mail=~offline; lamps=ON

- row: 48
  title: Told of every five degrees
  automations:
    - blueprint: moved_by
      blanks:
        read: [{topic: "ha://sensor.thermometer"}]
        change: 5
        then: [{do: publish, topic: "notify://ha/mobile_app_phone", message: "It is {{value}} degrees"}]
  uses: t ha/sensor.thermometer; alert to/notify/ha/mobile_app_phone
  play: |
    t 20 > alert=~20
    t 23; t 24.9
    t 25 > alert=~25
    t 21; t 19 > alert=~19

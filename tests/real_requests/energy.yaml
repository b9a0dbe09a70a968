# Heating, charging and other things that follow several readings.
- row: 3
  title: Car charged on green power, by morning, or on demand
  steps:
    - {do: on_mqtt, topic: car/button}
    - {do: if, id: pressed, topic: "ha://sensor.car_battery", is: ">=", value: 100}
    - {do: publish, id: now, after: ["pressed:1", "pressed:2"], topic: "ha://switch.charger", message: "on"}
    - {do: timer, id: boost, amount: 6, unit: hours}
    - {do: watch, id: sun, topic: "ha://sensor.solar_power"}
    - {do: watch, id: grid, topic: "ha://sensor.renewable_share"}
    - {do: watch, id: car, topic: "ha://sensor.car_battery"}
    - {do: at, id: night, time: "01:00", late: true}
    - {do: at, id: morning, time: "08:00", late: true}
    - {do: if, id: full, after: [sun, grid, car, night, morning, boost], topic: "ha://sensor.car_battery", is: ">=", value: 100}
    - {do: reset, of: boost}
    - {do: publish, topic: "ha://switch.charger", message: "off"}
    - do: if
      id: wanted
      after: ["full:1", "full:2"]
      any:
        - {topic: "ha://sensor.solar_power", is: ">", value: 2000}
        - {topic: "ha://sensor.renewable_share", is: ">", value: 50}
        - {state: boost, is: "on"}
    - {do: publish, topic: "ha://switch.charger", message: "on"}
    # Seven hours fill an empty battery.
    - {do: during, after: ["wanted:1", "wanted:2"], from: "01:00", to: "08:00"}
    - {do: publish, topic: "ha://switch.charger", message: "on"}
    - {do: else}
    - {do: publish, topic: "ha://switch.charger", message: "off"}
  uses: >-
    sun ha/sensor.solar_power; grid ha/sensor.renewable_share; car ha/sensor.car_battery;
    button car/button; charger to/ha/switch.charger off
  play: |
    car 40; sun 100; grid 20
    sun 2500 > charger=on
    grid 60; sun 0
    grid 30 > charger=off
    button 1; sun 5; +5.9h > charger=on
    +0.2h > charger=off
    button 1 > charger=on
    car 100 > charger=off
    car 70; @00:59
    @05:00 > charger=on
    car 100 > charger=off

- row: 4
  title: Radiator off while anything is open
  automations:
    - blueprint: any_of
      blanks:
        when:
          any:
            - {topic: "ha://binary_sensor.kitchen_door", is: "on"}
            - {topic: "ha://binary_sensor.kitchen_window", is: "on"}
        then: [{do: publish, topic: "ha://climate.kitchen", message: "off"}]
        else: [{do: publish, topic: "ha://climate.kitchen", message: "on"}]
        once: true
  uses: door ha/binary_sensor.kitchen_door; window ha/binary_sensor.kitchen_window; heat to/ha/climate.kitchen on
  play: |
    door off; window off
    door on > heat=off
    window on; door off
    window off > heat=on

- row: 6
  title: Solar surplus into a heat pump's register
  steps:
    - {do: watch, topic: "ha://sensor.solar_surplus"}
    - {do: every, amount: 20, unit: seconds}
    - {do: read, sources: [{topic: "ha://sensor.solar_surplus"}]}
    - {do: publish, topic: "modbus://heatpump.lan/holding/102?type=int16"}
  uses: surplus ha/sensor.solar_surplus; register to/modbus/heatpump.lan/holding/102
  play: |
    surplus 1500 > register=1500
    +40s > register=1500; register=1500

- row: 12
  title: Heating curve shifted by the rooms' mean
  automations:
    - blueprint: combine
      blanks:
        read: [{topic: "ha://sensor.lounge"}, {topic: "ha://sensor.study"}, {topic: "ha://sensor.dining"}]
        how: mean
        arithmetic: [{takenfrom: 21}, {times: 2}, {floor: -5}, {ceiling: 5}]
        round: 0
        then: [{do: publish, topic: panasonic_heat_pump/commands/SetZ1HeatRequestTemperature}]
  uses: >-
    a ha/sensor.lounge; b ha/sensor.study; c ha/sensor.dining;
    shift panasonic_heat_pump/commands/SetZ1HeatRequestTemperature
  play: |
    a 19; b 20; c 21 > shift=2
    a 25 > shift=-2
    b 40 > shift=-5

- row: 19
  title: Water heater in the cheapest hours, at least daily
  steps:
    - {do: every, id: tick, amount: 15, unit: minutes, sharp: true}
    - {do: if, after: [tick, forced], state: forced, is: "off"}
    - {do: read, id: prices, sources: [{topic: prices/today}]}
    - {do: cheapest, id: cheap, amount: 3, unit: hours}
    - {do: publish, topic: boiler/set, message: "ON"}
    - {do: reset, of: cold}
    - {do: publish, after: ["prices:1", "cheap:1", "cheap:2"], topic: boiler/set, message: "OFF"}
    - {do: timer, id: cold, amount: 24, unit: hours, again: ignore}
    - {do: publish, topic: boiler/set, message: "ON"}
    - {do: reset, of: cold}
    - {do: timer, id: forced, amount: 1, unit: hours}
  uses: prices prices/today; boiler boiler/set OFF
  play: |
    prices [9,9,9,9,9,9,9,9,9,9,9,9,9,1,2,9,3,9,9,9,9,9,9,9]; @12:59
    @14:59 > boiler=ON
    @15:59 > boiler=OFF
    @16:59 > boiler=ON
    @23:59 > boiler=OFF
    prices [9,9,9,9,9,9,9,9,9,9,9,9,9,9,9,9,9,9,9,9,9,1,1,1]; @16:59
    @17:59 > boiler=ON
    @20:59 > boiler=OFF
    @23:59 > boiler=ON

- row: 20
  title: Hot water on spare solar power
  steps:
    - {do: watch, topic: solar/power}
    - {do: watch, topic: house/power}
    - {do: watch, topic: charger/power}
    - do: read
      how: sum
      sources: [{topic: solar/power}, {topic: house/power, subtract: true}, {topic: charger/power, subtract: true}]
    - {do: crosses, is: ">=", value: 2000}
    - {do: publish, topic: panasonic_heat_pump/commands/SetForceDHW, message: 1}
  uses: sun solar/power; house house/power; car charger/power; start panasonic_heat_pump/commands/SetForceDHW
  play: |
    sun 5000; house 500; car 3000
    car 0; sun 5100 > start=1

- row: 27
  title: Heating below a slider's target
  automations:
    - blueprint: if_else
      blanks:
        when: {all: [{topic: "ha://sensor.bedroom", minus: {topic: "ha://input_number.target"}, is: "<", value: 0}]}
        then: [{do: publish, topic: "ha://switch.heating", message: "on"}]
        else: [{do: publish, topic: "ha://switch.heating", message: "off"}]
  uses: room ha/sensor.bedroom; target ha/input_number.target; heat to/ha/switch.heating off
  play: |
    room 20; target 19
    target 21 > heat=on
    room 21.5 > heat=off

- row: 41
  title: Quiet mode off for a hot water boost
  steps:
    - {do: on_mqtt, topic: panasonic_heat_pump/main/Force_DHW_State, is: "==", value: 1}
    - {do: publish, topic: panasonic_heat_pump/commands/SetQuietMode, message: 0}
  uses: boost panasonic_heat_pump/main/Force_DHW_State; quiet panasonic_heat_pump/commands/SetQuietMode
  play: |
    boost 0
    boost 1 > quiet=0

- row: 45
  title: Transfer pump between two tanks
  steps:
    - {do: watch, topic: "ha://input_boolean.automatic"}
    - {do: watch, topic: "ha://sensor.drinking_tank"}
    - {do: watch, topic: "ha://sensor.heating_tank"}
    - {do: at, time: "09:00", late: true}
    - {do: at, time: "20:00", late: true}
    - {do: during, id: day, from: "09:00", to: "20:00"}
    - do: if
      id: run
      all:
        - {topic: "ha://input_boolean.automatic", is: "on"}
        - any:
            - {topic: "ha://sensor.drinking_tank", is: "<", value: 40}
            - {topic: "ha://sensor.drinking_tank", is: ">", value: 60}
        - any:
            - {topic: "ha://sensor.drinking_tank", minus: {topic: "ha://sensor.heating_tank"}, is: ">=", value: 5}
            - {topic: "ha://sensor.drinking_tank", is: ">", value: 70}
    - {do: publish, topic: "ha://switch.transfer_pump", message: "on"}
    - {do: publish, after: ["day:1", "run:1", "run:2"], topic: "ha://switch.transfer_pump", message: "off"}
  uses: >-
    auto ha/input_boolean.automatic; drink ha/sensor.drinking_tank; heat ha/sensor.heating_tank;
    pump to/ha/switch.transfer_pump off
  play: |
    auto on; drink 50; heat 30
    drink 38 > pump=on
    heat 62; drink 65 > pump=off
    drink 67 > pump=on
    drink 71; heat 80
    @20:01 > pump=off
    drink 75; @08:59
    +2m > pump=on
    auto off > pump=off

- row: 59
  title: Volts times amperes on a gauge
  automations:
    - blueprint: combine
      blanks:
        read: [{topic: solar/voltage}, {topic: solar/current}]
        how: product
        then: [{do: publish, topic: "dashboard://gauge/Panels?unit=W&max=1000"}]
  uses: volts solar/voltage; amps solar/current; gauge to/dashboard/gauge/Panels
  play: |
    volts 40
    amps 5 > gauge=200
    volts 42 > gauge=210

- row: 60
  title: Empty house kept above the outside temperature
  steps:
    - {do: watch, topic: "ha://zone.home"}
    - {do: watch, topic: "ha://sensor.outside"}
    - {do: watch, topic: "ha://sensor.inside"}
    - do: crosses
      all:
        - {topic: "ha://zone.home", is: "==", value: 0}
        - {topic: "ha://sensor.outside", is: "<", value: 10}
        - {topic: "ha://sensor.inside", minus: {topic: "ha://sensor.outside"}, is: "<", value: 3}
    - {do: publish, topic: "ha://switch.heater", message: "on"}
    - {do: else}
    - {do: publish, topic: "ha://switch.heater", message: "off"}
  uses: home ha/zone.home; out ha/sensor.outside; in ha/sensor.inside; heater to/ha/switch.heater
  play: |
    home 1; out 5; in 6
    home 0 > heater=on
    in 8.5 > heater=off
    out 7 > heater=on
    out 11 > heater=off

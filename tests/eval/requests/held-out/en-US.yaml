leaky-shop-compressor:
  kind: timer
  message: >-
    My shop compressor sometimes blows a hose and just keeps going. shop/compressor/power reports watts. If it stays above 600 for 12 minutes straight, send OFF to shop/compressor/relay and put "Compressor ran too long" on notify/dave.
  uses: p shop/compressor/power; r shop/compressor/relay; n notify/dave
  script: |
    p 3
    p 900; +6m; p 950; +5m; p 20
    +15m
    p 580; +15m
    p 880; +6m; p 910; +345s
    +25s > r+OFF; n+~Compressor ran too long
    p 0; +20m
  solution: |
    on.p = v => held("p", v > 600, 720, () => { send("r", "OFF"); send("n", "Compressor ran too long") })

school-bus-then-front-door:
  kind: timer
  message: >-
    When the school bus tracker publishes arrived on bus/stop12, my son should be through the front door within 10 minutes. If house/frontdoor hasn't said open by then, send a message to phone/mom.
  uses: b bus/stop12; d house/frontdoor; n phone/mom
  script: |
    d open; d closed; +15m
    b arrived; +4m; d open; d closed
    +15m
    b departed; +15m
    b arrived; +3m; d closed; +405s
    +25s > n=*
    +30m
  solution: |
    on.b = v => v == "arrived" && after("t", 600, () => send("n", "He is not home yet"))
    on.d = v => v == "open" && cancel("t")

filler-line-opc-ua:
  kind: cannot
  message: >-
    Our filler only has an OPC UA server, no MQTT or REST. Subscribe to ns=3;s=Filler.BottleCount on it and write true to ns=3;s=Filler.Stop when the count hits 5000.

pool-filter-two-runs:
  kind: schedule
  message: >-
    Run the pool filter twice a day, 5:30 to 8 in the morning and 2 to 4:45 in the afternoon. It takes 1 for on and 0 for off on pool/filter/cmd.
  uses: f pool/filter/cmd 0
  script: |
    @13:59
    @14:01 > f=1
    @16:44
    @16:46 > f=0
    @05:29
    @05:31 > f=1
    @07:59
    @08:01 > f=0
    @13:59
    @14:01 > f=1
  solution: |
    minute = t => send("f", t.between("05:30", "08:00") || t.between("14:00", "16:45") ? 1 : 0)

whole-house-fan-free-cooling:
  kind: logic
  message: >-
    I want the whole house fan (send on or off to attic/fan/set) running whenever upstairs/temp is over 76, porch/temp is lower than upstairs/temp, and upstairs/window says open. As soon as any of those stops being true it should shut off.
  uses: u upstairs/temp; o porch/temp; w upstairs/window; f attic/fan/set off
  script: |
    w closed; o 70; u 79
    w open > f=on
    o 81 > f=off
    u 83 > f=on
    w closed > f=off
    o 65; u 75
    w open
    u 77.5 > f=on
    u 75.5 > f=off
  solution: |
    any = () => send("f", last.u > 76 && last.o < last.u && last.w == "open" ? "on" : "off")

cistern-distance-to-percent:
  kind: arithmetic
  message: >-
    The ultrasonic sensor in my cistern publishes the distance down to the water in inches on cistern/distance. 80 is empty and 8 is full. Turn that into percent full and publish just the number on cistern/percent. Now and then it sends "err" instead of a number, skip those.
  uses: d cistern/distance; p cistern/percent
  script: |
    d 44 > p=50
    d 62 > p=25
    d err
    d 8 > p=100
    d 80 > p=0
    d 15.2 > p=90
  solution: |
    on.d = v => number("p", Math.round((80 - v) / 72 * 1000) / 10)

sump-pumps-take-turns:
  kind: state
  message: >-
    I have two sump pumps and want them to wear evenly. Each time sump/float says HIGH, send ON to the one that didn't run last time, sump/pump_a or sump/pump_b, starting with pump_a. When the float says LOW, send OFF to both.
  uses: f sump/float; a sump/pump_a OFF; b sump/pump_b OFF
  script: |
    f LOW
    f HIGH > a=ON
    +2m; f LOW > a=OFF
    +1h; f HIGH > b=ON
    +2m; f LOW > b=OFF
    +1h; f HIGH > a=ON
    +2m; f LOW > a=OFF
  solution: |
    on.f = v => v == "HIGH" ? send(kept.count++ % 2 ? "b" : "a", "ON") : (send("a", "OFF"), send("b", "OFF"))

humidor-out-of-range:
  kind: threshold
  message: >-
    humidor/climate sends JSON like {"rh":68.2,"tempF":70}. Send one alert to alerts/humidor when rh gets outside 65-72, and then keep quiet until it has been back in range and goes out again.
  uses: c humidor/climate; n alerts/humidor
  script: |
    c {"rh":68.2,"tempF":70}
    c {"rh":71.5,"tempF":78}
    c {"rh":72.6,"tempF":70} > n=*
    c {"rh":75,"tempF":70}
    c {"rh":65.5,"tempF":60}
    c {"rh":64.1,"tempF":69} > n=*
    c {"rh":61,"tempF":69}
    c {"rh":67,"tempF":69}
    c {"rh":63,"tempF":69} > n=*
  solution: |
    on.c = v => rises("out", v.rh < 65 || v.rh > 72) && send("n", `Humidor at ${v.rh}%`)

beehive-weight-drop:
  kind: per-device
  message: >-
    Each of my beehives sits on a scale that publishes pounds to hives/<name>/weight. A sudden drop means a swarm. If a hive's reading is more than 4 lb below its own previous reading, tell me which hive on alerts/apiary.
  uses: a hives/clover/weight; b hives/maple/weight; c hives/willow/weight; n alerts/apiary
  script: |
    a 112; b 74; c 93
    a 109; b 80; c 93.4
    a 106
    b 74.5 > n=~maple
    b 74.2; c 92
    a 99 > n=~clover
    c 90
  solution: |
    any = (v, name, topic) => { if (kept[name] - v > 4) send("n", `${topic} dropped`); kept[name] = v }

coop-door-not-too-early:
  kind: sun
  message: >-
    Chicken coop door: send open to coop/door/set at sunrise, but if the sun comes up before 6:30 am wait until 6:30. Send close 25 minutes after sunset.
  place: Munich, Germany
  begins: 2027-03-27 03:00
  uses: d coop/door/set close
  script: |
    @06:28
    @06:32 > d=open
    @18:55
    @19:07 > d=close
    @06:54
    @07:06 > d=open
    @19:56
    @20:08 > d=close
  solution: |
    minute = t => send("d", t.at >= Math.max(t.sunrise, 390) && t.at < t.sunset + 25 ? "open" : "close")

dock-tide-poll:
  kind: http
  message: >-
    Every 10 minutes fetch {api}/v1/tide. It returns something like {"station":"Pier 4","level":{"feet":2.9,"trend":"rising"}}. Publish only the feet value to dock/tide.
  uses: t dock/tide
  before: serve {"station":"Pier 4","level":{"feet":3.2,"trend":"rising"}}
  script: |
    +630s > t+3.2
    serve {"station":"Pier 4","level":{"feet":6.6,"trend":"rising"}}; +10m > t=6.6
    serve {"station":"Pier 4","level":{"feet":-1.4,"trend":"falling"}}; +10m > t=-1.4
  solution: |
    minute = t => t.at % 10 == 0 && fetchPage()
    on.page = v => send("t", v.level.feet)

smoker-needs-charcoal:
  kind: amendment
  message: >-
    When smoker/pit_temp drops below 225, send "Add charcoal" to notify/patio. Just once per dip, not on every reading.
  amendment: Hmm, make that 210, and send it to notify/watch instead.
  uses: t smoker/pit_temp; p notify/patio; w notify/watch
  script: |
    t 250
    t 220
    t 212
    t 208 > w=~Add charcoal
    t 199
    t 240
    t 205 > w=~Add charcoal
  solution: |
    on.t = v => rises("low", v < 210) && send("w", "Add charcoal")

pantry-light-dark:
  kind: timer
  message: The pantry PIR sends ON and OFF on pantry/pir and I have a light level on pantry/lux. If there's motion and it's under 25 lux, send ON to pantry/lamp/set, and OFF 4 minutes after the last motion.
  uses: m pantry/pir; x pantry/lux; l pantry/lamp/set OFF
  script: |
    x 26; m ON; m OFF
    +10m; x unavailable; m ON; m OFF
    +10m; x 24; m OFF
    m ON; m OFF > l=ON
    +3m; m ON; m OFF
    +230s
    +20s > l=OFF
    +1h
  solution: |
    on.m = v => { if (v == "ON" && last.x < 25) pulse("l", "ON", 240, "OFF") }

dryer-finished:
  kind: state
  message: Let me know on notify/phone when the dryer is done. plug/dryer/power is in watts, it's way over 300 while it runs, and it's finished when it has stayed under 5 for 3 minutes.
  uses: p plug/dryer/power; a notify/phone
  script: |
    p 1; +10m; p 2; +10m
    p 900; +5m; p 850; +5m
    p 6; +5m; p 3; +2m; p 800; +5m
    p 4; +100s; p 2; +70s
    +20s > a=*
    p 1; +20m
    p 700; +10m; p 2; +190s > a=*
  solution: |
    on.p = v => { if (v > 300) kept.ran = true; held("idle", kept.ran && v < 5, 180, () => { kept.ran = false; send("a", "done") }) }

porch-dusk-to-late:
  kind: sun
  message: Porch light on 20 minutes before sunset and off at 11:30pm please. It's porch/light/cmd, ON / OFF.
  place: Munich, 48.14, 11.58
  uses: l porch/light/cmd OFF
  script: |
    @16:17
    @16:28 > l=ON
    @23:28
    @23:32 > l=OFF
    @16:18
    @16:30 > l=ON
  solution: |
    minute = t => { if (t.at == t.sunset - 20) send("l", "ON"); if (t.is("23:30")) send("l", "OFF") }

solar-spare-watts:
  kind: arithmetic
  message: energy/pv, energy/house and energy/ev each report watts on their own schedule. Keep energy/spare updated with pv minus house minus ev.
  uses: p energy/pv; h energy/house; e energy/ev; o energy/spare _
  script: |
    p 4000; h 600
    e 1400 > o=2000
    h 900.0 > o=1700
    p 1000 > o=-1300
    e 0 > o=100
  solution: |
    any = () => number("o", last.p - last.h - last.e)

sump-pump-two-limits:
  kind: threshold
  message: sump/level is in cm. Start the pump (1 to sump/pump) when it gets above 45 and keep it going until the level is below 15, then send 0.
  uses: v sump/level; p sump/pump 0
  script: |
    v 10
    v 44
    v 46 > p=1
    v 30
    v 16
    v 14 > p=0
    v 40
    v 100.5 > p=1
  solution: |
    on.v = v => v > 45 ? send("p", "1") : v < 15 && send("p", "0")

awning-wind-or-rain:
  kind: logic
  message: Pull the awning in (RETRACT on patio/awning/cmd) if weather/wind goes over 35 or weather/rain says wet. The rain sensor says dry otherwise.
  uses: w weather/wind; r weather/rain; o patio/awning/cmd
  script: |
    w 34; r dry
    w 36 > o+RETRACT
    w 10
    r wet > o+RETRACT
    r dry
    w 5
  solution: |
    any = () => (last.w > 35 || last.r == "wet") && send("o", "RETRACT")

night-door-alert:
  kind: window
  message: If backdoor/contact says open between 11pm and 5am, send a warning to security/alerts. Daytime I don't care.
  uses: d backdoor/contact; a security/alerts
  script: |
    d open; d closed
    @22:57; d open; d closed
    @23:02; d open > a=*
    d closed
    @04:57; d open > a=*
    d closed
    @05:02; d open; d closed
  solution: |
    on.d = v => v == "open" && now().between("23:00", "05:00") && send("a", "door")

heating-follows-slider:
  kind: logic
  message: I set a target temperature with a slider that publishes to study/target, and the room temp is on study/temp. Send ON to study/heater while the room is colder than the target and OFF when it isn't. It should react when either one changes.
  uses: g study/target; t study/temp; h study/heater OFF
  script: |
    g 20
    t 20.5
    t 19.5 > h=ON
    g 18 > h=OFF
    t unavailable
    t 19
    g 21 > h=ON
    t 9.5
    t 22 > h=OFF
  solution: |
    any = () => send("h", last.t < last.g ? "ON" : "OFF")

gate-webhook:
  kind: http
  message: Make a POST /gate/open endpoint that publishes PULSE to drive/gate/relay and answers the caller with OK.
  uses: g drive/gate/relay
  script: |
    +1m
    POST /gate/open {} > g=PULSE; reply=~OK
    +1m; POST /gate/open {} > g=PULSE; reply=~OK
  solution: |
    on.request = () => { send("g", "PULSE"); send("reply", "OK") }

price-poll:
  kind: http
  message: 'Every 15 minutes fetch {api}/price, which returns something like {"cents": 31, "area": "south"}, and publish just the cents to energy/price.'
  uses: o energy/price
  before: 'serve {"cents": 28, "area": "south"}'
  script: |
    +10s > o?28
    +14m > o?28
    +2m > o?28
    serve {"cents": 44, "area": "south"}; +15m > o=44
    +30m > o=44; o=44
  solution: |
    minute = t => t.at % 15 == 0 && fetchPage(); on.page = v => send("o", v.cents)

moved-two-degrees:
  kind: state
  message: Pass wine/temp on to wine/log only when it has moved at least 2 degrees, up or down, from the last value that was passed on.
  uses: t wine/temp; o wine/log
  script: |
    t 12 > o?12
    t 20 > o=20
    t 21
    t 21.9
    t 22 > o=22
    t 21
    t unavailable
    t 19 > o=19
  solution: |
    on.t = v => isFinite(v) && !(Math.abs(v - kept.told) < 2) && send("o", kept.told = v)

garage-not-followed:
  kind: timer
  message: When garage/door reports opened and there's no movement on garage/pir within the next 5 minutes, send CLOSE to garage/door/cmd. The PIR only ever sends the word motion.
  uses: d garage/door; m garage/pir; c garage/door/cmd
  script: |
    m motion; +10m
    d opened; +4m; m motion; +20m
    d closed; +10m
    d opened; +290s
    +20s > c=CLOSE
    d closed; +20m
  solution: |
    on.d = v => v == "opened" && after("c", 300, () => send("c", "CLOSE")); on.m = () => cancel("c")

windows-pause-radiator:
  kind: logic
  message: The lounge has two windows, lounge/window1 and lounge/window2 (open/closed). Send off to lounge/radiator/mode as soon as either is open, and heat only once both are closed again.
  uses: a lounge/window1; b lounge/window2; r lounge/radiator/mode heat
  script: |
    a closed; b closed
    a open > r=off
    b open
    a closed
    b closed > r=heat
    b open > r=off
    b closed > r=heat
  solution: |
    any = () => send("r", last.a == "open" || last.b == "open" ? "off" : "heat")

towel-rail-boost:
  kind: timer
  message: Any message on bath/boost should switch the towel rail on for 90 minutes (ON then OFF to bath/rail/set). I redeploy Node-RED a lot and it must still go off if I do.
  uses: b bath/boost; r bath/rail/set OFF
  script: |
    +5m
    b 1 > r=ON
    +30m; redeploy
    +58m
    +4m > r=OFF
    +3h
  solution: |
    on.b = () => { send("r", "ON"); kept.until = Date.now() + 5400000 }; minute = () => Date.now() >= kept.until && send("r", "OFF")

low-battery-any:
  kind: per-device
  message: 'My sensors publish {"battery": 88, "linkquality": 120} on zigbee2mqtt/+. When a battery goes under 15, tell me which sensor on maintenance/todo, once per sensor and not on every report.'
  uses: a zigbee2mqtt/hallway; b zigbee2mqtt/mailbox; o maintenance/todo
  script: |
    a {"battery": 16, "linkquality": 5}; b {"battery": 80, "linkquality": 120}
    b {"linkquality": 90}
    a {"battery": 14, "linkquality": 99} > o=~hallway
    b {"battery": 79, "linkquality": 99}; a {"battery": 13, "linkquality": 99}
    b {"battery": 9, "linkquality": 99} > o=~mailbox
  solution: |
    any = (v, name, topic) => rises(name, v.battery < 15) && send("o", topic)

coffee-if-home:
  kind: schedule
  message: Weekdays at 6:20, send BREW to kitchen/coffee/cmd, but only if presence/sam last said home (it says away otherwise).
  begins: 2027-01-14 05:00
  uses: p presence/sam; c kitchen/coffee/cmd
  script: |
    @06:10; p away; @06:30
    p home; @Fri 06:10; p home; @06:19
    @06:22 > c=BREW
    @Sat 06:10; p home; @Sun 06:10; p home; @Mon 06:10; p home
    @06:22 > c=BREW
  solution: |
    minute = t => t.weekday && t.is("06:20") && last.p == "home" && send("c", "BREW")

pond-pump-dst:
  kind: schedule
  message: 'pond pump: ON at 7:15, OFF at 19:45, every day. topic is pond/pump/power'
  begins: 2027-03-27 05:00
  uses: p pond/pump/power OFF
  script: |
    @07:13
    @07:17 > p=ON
    @19:43
    @19:47 > p=OFF
    @07:13
    @07:17 > p=ON
    @19:43
    @19:47 > p=OFF
  solution: |
    minute = t => t.is("07:15") ? send("p", "ON") : t.is("19:45") && send("p", "OFF")

stair-light-day-night:
  kind: window
  message: When stairs/switch sends pressed, turn stairs/light ON, then OFF again after 5 minutes. Between 22:00 and 06:00 make that just 1 minute.
  uses: s stairs/switch; l stairs/light OFF
  script: |
    s pressed > l=ON
    +290s
    +20s > l=OFF
    @22:05; s pressed > l=ON
    +50s
    +20s > l=OFF
    @05:50; s pressed > l=ON
    +70s > l=OFF
    @06:05; s pressed > l=ON
    +290s
    +20s > l=OFF
  solution: |
    on.s = () => pulse("l", "ON", now().between("22:00", "06:00") ? 60 : 300, "OFF")

attic-fan-make-it-40:
  kind: amendment
  message: Turn the attic fan on when attic/temp is above 35 and off otherwise. ON/OFF to attic/fan/set.
  amendment: Actually make it 40
  uses: t attic/temp; f attic/fan/set OFF
  script: |
    t 30
    t 39
    t 41 > f=ON
    t 38 > f=OFF
  solution: |
    on.t = v => send("f", v > 40 ? "ON" : "OFF")

plc-over-opcua:
  kind: cannot
  message: Read the motor speed from my PLC over OPC UA (ns=2;s=Motor.Speed) every 10 seconds and publish it to line1/motor/speed.

brightness-scale:
  kind: arithmetic
  message: My knob sends 0 to 100 on desk/knob but the LED strip wants 0 to 255 on desk/strip/brightness. Can you convert between them?
  uses: k desk/knob; o desk/strip/brightness _
  script: |
    k 100 > o=255
    k 0 > o=0
    k 40 > o=102
    k 80.0 > o=204
  solution: |
    on.k = v => send("o", v * 2.55)

keep-tank-light-on:
  kind: window
  message: The kids keep switching the fish tank light off. From 10:00 to 18:00 resend ON to tank/light/set every 10 minutes.
  begins: 2027-01-12 08:03
  uses: o tank/light/set
  script: |
    @09:58
    @10:15 > o+ON
    @10:35 > o=ON; o=ON
    @17:45 > o+ON
    @17:55 > o=ON
    @18:04 > o?ON; o?OFF
    @09:55
  solution: |
    minute = t => t.at % 10 == 0 && t.between("10:00", "18:00") && send("o", "ON")

ups-voltage-once:
  kind: threshold
  message: I want one warning on alerts/ups when ups/battery/volts drops below 23.5, not one per reading. Only warn again after it has come back up and dropped again.
  uses: v ups/battery/volts; a alerts/ups
  script: |
    v 25
    v 23.6
    v unavailable
    v 24
    v 23.4 > a=*
    v 22; +2h; v 23
    v 26
    v 21 > a=*
  solution: |
    on.v = v => isFinite(v) && rises("low", v < 23.5) && send("a", "low")

bedside-toggle:
  kind: state
  message: My bedside button publishes single, double or long on zigbee/bedside/action. A single press should toggle the lamp, which wants ON or OFF on bedroom/lamp/set. It's off right now.
  uses: b zigbee/bedside/action; l bedroom/lamp/set OFF
  before: b single
  script: |
    +5s
    b double; +5s
    b single > l=ON
    +5s; b long; +5s
    b single > l=OFF
    +5s; b single > l=ON
  solution: |
    on.b = v => v == "single" && send("l", (kept.on = !kept.on) ? "ON" : "OFF")

sensor-gone-quiet:
  kind: per-device
  message: All my nodes check in on nodes/+/heartbeat about once a minute. If any one of them goes quiet for 10 minutes, post a message with its name to nodes/alerts.
  uses: a nodes/attic/heartbeat; b nodes/shed/heartbeat; o nodes/alerts
  script: |
    a 1; b 1; +6m
    a 1; +220s
    +40s > o=~shed
    a 1; b 1; +8m; b 1; +100s
    +40s > o=~attic
  solution: |
    any = (v, name, topic) => after(name, 600, () => send("o", topic))

rent-reminder:
  kind: schedule
  message: On the 1st of each month at 9 in the morning publish "Pay the rent" to family/reminders
  begins: 2027-01-30 12:00
  uses: o family/reminders
  script: |
    @02-01 08:58
    @09:02 > o=~Pay the rent
    @02-02 09:10
    @02-08 09:10
  solution: |
    minute = t => t.date == 1 && t.is("09:00") && send("o", "Pay the rent")

router-power-cycle:
  kind: sequence
  message: When I send reboot to net/router/do, turn the router's plug off, wait 30 seconds, turn it back on, and 2 minutes after that send done to net/router/status. The plug is net/plug/set and takes off / on.
  uses: i net/router/do; p net/plug/set; s net/router/status
  script: |
    i status; +5m
    i reboot > p=off
    +26s
    +6s > p=on
    +112s
    +10s > s=done
    +10m
  solution: |
    on.i = v => { if (v == "reboot") { pulse("p", "off", 30, "on"); after("s", 150, () => send("s", "done")) } }

freezer-warm-for-a-while:
  kind: timer
  message: 'garage/freezer sends {"temp": -18.2, "rssi": -60}. If temp is warmer than -12 for 15 minutes straight, alert me on home/alerts.'
  uses: t garage/freezer; a home/alerts
  script: |
    t {"temp": -13, "rssi": -5}; +20m
    t {"temp": -10, "rssi": -60}; +10m; t {"temp": -15, "rssi": -60}; +10m
    t {"temp": -11, "rssi": -60}; +8m; t {"temp": "-9.5", "rssi": -60}; +400s
    +40s > a=*
  solution: |
    on.t = v => held("warm", v.temp > -12, 900, () => send("a", "warm"))

rain-total-12h:
  kind: arithmetic
  message: The rain gauge publishes the mm that fell since its last report on garden/rain. Each time it reports, put the total for the past 12 hours on garden/rain12h.
  uses: r garden/rain; o garden/rain12h _
  script: |
    r 2 > o=2
    +5h; r 3 > o=5
    +6h; r 4 > o=9
    +2h > o?7
    r 1 > o=8
    +13h > o?*
    r 6 > o=6
  solution: |
    on.r = v => send("o", sum(recent(v, 43200)))

transfer-pump-rules:
  kind: logic
  message: Run the transfer pump (on/off to tanks/pump) when tanks/auto is on and tanks/solar is more than 6 degrees hotter than tanks/buffer. In every other case it should be off. tanks/auto is on or off.
  uses: a tanks/auto; s tanks/solar; b tanks/buffer; p tanks/pump off
  script: |
    a on; s 60
    b 55
    b 53 > p=on
    a off > p=off
    s 70
    a on > p=on
    s 58 > p=off
  solution: |
    any = () => send("p", last.a == "on" && last.s - last.b > 6 ? "on" : "off")

dust-alert-where:
  kind: missing-topic
  message: Ping my phone when workshop/pm25 reads over 75
  answer: Anything sent to push/dave ends up on my phone
  uses: v workshop/pm25; a push/dave
  script: |
    v 9
    v 74
    v 76 > a+*
    v 20
    v 120 > a+*
  solution: |
    on.v = v => v > 75 && send("a", "dust")

landing-light-only-at-night:
  kind: afterwards
  message: When landing/motion says detected, send ON to landing/light and OFF 3 minutes after the last detection.
  afterwards: That works, but I only want it between 21:00 and 07:00.
  uses: m landing/motion; l landing/light OFF
  script: |
    m detected; +10m
    @20:54; m detected
    @21:02; m detected > l=ON
    +170s
    +20s > l=OFF
    @06:50; m detected > l=ON
    +190s > l=OFF
    @07:02; m detected
  solution: |
    on.m = () => now().between("21:00", "07:00") && pulse("l", "ON", 180, "OFF")

camera-knows-faces:
  kind: cannot
  message: When door/bell says ding, grab a frame from my RTSP camera, recognise whose face it is and publish their name to door/visitor.

dashboard-gauge:
  kind: cannot
  message: Add a ui-gauge and a 24 hour ui-chart widget for boiler/pressure so I can watch it on a FlowFuse dashboard.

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

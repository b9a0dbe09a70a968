soldering-bench-forgotten:
  kind: timer
  message: I keep leaving the soldering iron on. Once bench/iron/state has been ON for 45 minutes, send OFF to bench/iron/set. If I turn it off myself before that, do nothing.
  uses: s bench/iron/state; o bench/iron/set
  script: |
    s OFF
    s ON; +20m; s OFF; +40m
    s ON; +44m
    +2m > o=OFF
    s OFF; +1h
  solution: |
    on.s = v => held("k", v == "ON", 2700, () => send("o", "OFF"))

mudroom-occupancy-json:
  kind: timer
  message: zigbee2mqtt/mudroom_sensor sends {"occupancy":true} and {"occupancy":false}. Light on (ON to mudroom/light/set) when it goes true, and OFF once it has stayed false for 3 minutes.
  uses: m zigbee2mqtt/mudroom_sensor; l mudroom/light/set OFF
  script: |
    m {"occupancy":true} > l=ON
    +10m
    m {"occupancy":false}; +2m; m {"occupancy":true}; +5m
    m {"occupancy":false}; +170s
    +20s > l=OFF
  solution: |
    on.m = v => v.occupancy ? (cancel("k"), send("l", "ON")) : after("k", 180, () => send("l", "OFF"))

damper-never-confirms:
  kind: timer
  message: Whenever OPEN goes out on ahu2/damper/cmd we should see OPENED on ahu2/damper/feedback within 90 seconds. If we don't, publish "damper stuck" to bms/alarms.
  uses: c ahu2/damper/cmd; f ahu2/damper/feedback; a bms/alarms
  script: |
    c OPEN; +40s; f OPENED; +3m
    c CLOSE; +3m
    c OPEN; +30s; f MOVING; +50s
    +20s > a=~damper stuck
    +5m
  solution: |
    on.c = v => v == "OPEN" && after("k", 90, () => send("a", "damper stuck")); on.f = v => v == "OPENED" && cancel("k")

cnc-status-into-mongo:
  kind: cannot
  message: Insert each message from cnc/+/status as a document in our MongoDB, collection machine_log.

spotify-when-showering:
  kind: cannot
  message: When bath/shower/flow goes above 2, start my Morning Mix playlist in the Spotify app on my phone. Log in with my Spotify account for it.

block-heater-workdays:
  kind: schedule
  message: 'Truck block heater: ON to driveway/heater at 4:45 am Monday through Friday, OFF at 7:15 am.'
  uses: h driveway/heater OFF
  begins: 2027-01-14 12:00
  script: |
    @Fri 04:44
    @04:46 > h=ON
    @07:14
    @07:16 > h=OFF
    @Mon 04:44
    @04:46 > h=ON
  solution: |
    minute = t => t.weekday && (t.is("04:45") ? send("h", "ON") : t.is("07:15") && send("h", "OFF"))

inverter-keepalive:
  kind: schedule
  message: The inverter stops reporting unless it gets poked. Publish keepalive to inverter/ping every 50 seconds.
  uses: p inverter/ping
  script: |
    +10s > p?keepalive
    +50s > p=keepalive
    +50s > p=keepalive
    +100s > p=keepalive; p=keepalive
  solution: |
    setInterval(() => send("p", "keepalive"), 50000)

roof-cable-snow-band:
  kind: logic
  message: 'Roof de-icing cable: send ON to roof/cable while outdoor/temp is between 20 and 35 and gutter/moisture is wet, otherwise OFF. Re-evaluate whenever either one updates.'
  uses: t outdoor/temp; m gutter/moisture; c roof/cable OFF
  script: |
    t 28; m dry
    m wet > c=ON
    t 37 > c=OFF
    t 33 > c=ON
    t 15 > c=OFF
    t 22 > c=ON
    m dry > c=OFF
  solution: |
    any = () => send("c", last.t >= 20 && last.t <= 35 && last.m == "wet" ? "ON" : "OFF")

mixer-start-permissive:
  kind: logic
  message: When mixer/start_pb sends 1, publish RUN to mixer/drive, but only if mixer/lid was last closed and mixer/level is over 15. If it can't start, send "not ready" to mixer/hmi instead.
  uses: b mixer/start_pb; l mixer/lid; v mixer/level; d mixer/drive; h mixer/hmi
  script: |
    l closed; v 40
    b 0
    b 1 > d=RUN
    b 0; l open
    b 1 > h=~not ready
    b 0; l closed; v 9
    b 1 > h=~not ready
    b 0; v 16; b 1 > d=RUN
  solution: |
    on.b = v => v == 1 && (last.l == "closed" && last.v > 15 ? send("d", "RUN") : send("h", "not ready"))

radon-fan-two-levels:
  kind: threshold
  message: crawlspace/air publishes JSON like {"radon":2.1,"humidity":55}. Turn the fan on (ON to crawlspace/fan) when radon is above 4 and don't turn it OFF again until it's below 2.
  uses: r crawlspace/air; f crawlspace/fan OFF
  script: |
    r {"radon":1.2,"humidity":55}
    r {"radon":3.4,"humidity":55}
    r {"radon":4.6,"humidity":50} > f=ON
    r {"radon":2.7,"humidity":52}
    r {"radon":1.6,"humidity":60} > f=OFF
    r {"radon":3.1,"humidity":60}
  solution: |
    on.r = v => v.radon > 4 ? send("f", "ON") : v.radon < 2 && send("f", "OFF")

nas-disk-filling:
  kind: threshold
  message: ping me on notify/phone with the current value when nas/disk/used_pct goes past 85. just the once, not again until it has dropped back under
  uses: d nas/disk/used_pct; n notify/phone
  script: |
    d 80; d 84
    d 87 > n=~87
    d 88; d 93
    d 70
    d 91 > n=~91
  solution: |
    on.d = v => rises("k", v > 85) && send("n", `Disk at ${v}`)

chiller-delta-t:
  kind: arithmetic
  message: Publish chiller/return_temp minus chiller/supply_temp to chiller/delta_t any time either changes. Don't publish until you've heard from both.
  uses: r chiller/return_temp; s chiller/supply_temp; d chiller/delta_t
  script: |
    r 54
    s 44 > d=10
    s 46.5 > d=7.5
    r 58.5 > d=12
  solution: |
    any = () => number("d", last.r - last.s)

loop-current-to-psi:
  kind: arithmetic
  message: The transmitter on skid1/pt101/ma is 4-20 mA for 0 to 300 psi. Convert it and put the psi on skid1/pt101/psi as a plain number.
  uses: i skid1/pt101/ma; o skid1/pt101/psi
  script: |
    i 4 > o=0
    i 12 > o=150
    i 20 > o=300
    i 8 > o=75
  solution: |
    on.i = v => number("o", (v - 4) / 16 * 300)

espresso-backflush-count:
  kind: state
  message: Count the shots on espresso/shot (any message is one shot). On every 5th one send "time to backflush" to kitchen/display and start counting over.
  uses: s espresso/shot; d kitchen/display
  script: |
    s 1; s 1; s 1; s 1
    s 1 > d=~backflush
    s 1; s 1; s 1; s 1
    s 1 > d=~backflush
  solution: |
    on.s = () => ++kept.count % 5 == 0 && send("d", "time to backflush")

printer-done-not-cancelled:
  kind: state
  message: When printer3d/status goes from printing to idle, send "print finished" to notify/me. It repeats its status all the time, and idle after error or heating doesn't count.
  uses: s printer3d/status; n notify/me
  script: |
    s idle; s heating; s idle
    s printing; s printing
    s idle > n=~print finished
    s idle
    s printing; s error; s idle
    s printing; s idle > n=~print finished
  solution: |
    on.s = v => { if (v == "idle" && kept.was == "printing") send("n", "print finished"); kept.was = v }

loading-bays-left-open:
  kind: per-device
  message: We have a bunch of bay doors on warehouse/+/door (open or closed). If any one stays open for 15 minutes, send one message to warehouse/alerts that says which bay. Each door needs its own clock.
  uses: a warehouse/bay1/door; b warehouse/bay2/door; n warehouse/alerts
  script: |
    a open; +5m; b open; +9m
    +2m > n=~bay1
    a closed; +3m
    +2m > n=~bay2
    b closed; a open; +10m; a closed; +20m
  solution: |
    any = (v, name, topic) => held(name, v == "open", 900, () => send("n", `${topic} is open`))

stall-lights-each-their-own:
  kind: per-device
  message: 'For every stall: motion (ON) on barn/<stall>/motion should send ON to barn/<stall>/light, then OFF 4 minutes after the last motion in that same stall.'
  uses: a barn/north/motion; b barn/south/motion; x barn/north/light OFF; y barn/south/light OFF
  script: |
    a ON > x=ON
    +1m; b ON > y=ON
    +1m; a ON; +170s
    +20s > y=OFF
    +40s
    +20s > x=OFF
  solution: |
    any = (v, name) => v == "ON" && pulse(name == "a" ? "x" : "y", "ON", 240, "OFF")

flagpole-lit-overnight:
  kind: sun
  message: The flag has to be lit at night. Send ON to yard/flagpole at sunset and OFF 20 minutes after sunrise.
  place: Munich, Germany
  uses: l yard/flagpole OFF
  script: |
    @16:35
    @16:50 > l=ON
    @08:13
    @08:29 > l=OFF
  solution: |
    minute = t => t.at == t.sunset ? send("l", "ON") : t.at == t.sunrise + 20 && send("l", "OFF")

andon-goes-to-the-shift:
  kind: window
  message: Forward whatever comes in on line4/andon to pager/day between 6:00 and 18:00, and to pager/night the rest of the time.
  uses: a line4/andon; d pager/day; n pager/night
  script: |
    a jam > d=jam
    @17:58; a empty > d=empty
    @18:02; a jam > n=jam
    @05:58; a fault > n=fault
    @06:02; a jam > d=jam
  solution: |
    on.a = v => send(now().between("06:00", "18:00") ? "d" : "n", v)

keg-washer-cycle:
  kind: sequence
  message: 'When kegwasher/start says go: send RINSE to kegwasher/mode, 2 minutes later CAUSTIC, 5 minutes after that RINSE again, and after one more minute DONE.'
  uses: s kegwasher/start; m kegwasher/mode
  script: |
    s test
    s go > m=RINSE
    +110s
    +20s > m=CAUSTIC
    +280s
    +20s > m=RINSE
    +40s
    +20s > m=DONE
    +10m
  solution: |
    on.s = v => v == "go" && [[0, "RINSE"], [120, "CAUSTIC"], [420, "RINSE"], [480, "DONE"]].forEach(([s, m]) => after(s, s, () => send("m", m)))

hot-tub-latest-over-get:
  kind: http
  message: Give me a GET endpoint at /hottub that answers with the most recent value from spa/water_temp.
  uses: t spa/water_temp
  script: |
    t 99
    GET /hottub > reply=~99
    t 101; t 103
    GET /hottub > reply=~103
  solution: |
    on.request = () => send("reply", String(last.t))

mailbox-chime-then-daytime:
  kind: afterwards
  message: When mailbox/flap says open, send ding to house/chime.
  afterwards: The paper guy wakes us up. Only do that between 9 am and 7 pm.
  uses: f mailbox/flap; c house/chime
  script: |
    f closed
    f open > c=ding
    f closed; @19:03; f open
    f closed; @08:57; f open
    f closed; @09:03; f open > c=ding
  solution: |
    on.f = v => v == "open" && now().between("09:00", "19:00") && send("c", "ding")

kiln-vent-other-limit:
  kind: amendment
  message: Send ON to studio/vent when kiln/temp is over 200, and OFF when it isn't.
  amendment: Sorry, 150, not 200.
  uses: t kiln/temp; v studio/vent OFF
  script: |
    t 140
    t 160 > v=ON
    t 400
    t 145 > v=OFF
  solution: |
    on.t = v => send("v", v > 150 ? "ON" : "OFF")

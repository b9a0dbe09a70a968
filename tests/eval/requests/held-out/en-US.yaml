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

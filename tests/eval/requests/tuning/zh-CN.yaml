yugang-jiare:
  kind: threshold
  message: 鱼缸水温在 tank/temp，低于24度就给 tank/heater 发 ON，高于26度发 OFF。传感器掉线时会发 unavailable，这时候别乱开加热棒。
  uses: v tank/temp; h tank/heater OFF
  script: |
    v 27
    v unavailable
    v 24.2
    v 23.8 > h=ON
    v 25.8
    v 26.2 > h=OFF
    v 25
  solution: |
    on.v = v => v < 24 ? send("h", "ON") : v > 26 && send("h", "OFF")

zoulang-yedeng:
  kind: window
  message: 晚上10点到早上6点之间，corridor/pir 收到 1 就给 corridor/light 发 on，没人动90秒后发 off。白天不用亮。
  uses: m corridor/pir; l corridor/light off
  script: |
    m 1; m 0
    @21:56; m 1; m 0
    @22:02; m 0
    m 1; m 0 > l=on
    +60s; m 1; m 0
    +82s
    +12s > l=off
    @05:55; m 1; m 0 > l=on
    +100s > l=off
    @06:02; m 1
  solution: |
    on.m = v => v && now().between("22:00", "06:00") && pulse("l", "on", 90, "off")

meixiaoshi-paifeng:
  kind: schedule
  message: 地下室每个整点排风5分钟：给 basement/fan 发 ON，5分钟后发 OFF。
  begins: 2027-01-12 12:20
  uses: f basement/fan OFF
  script: |
    @12:59
    @13:02 > f=ON
    @13:04
    @13:07 > f=OFF
    @13:59
    @14:02 > f=ON
    @14:07 > f=OFF
  solution: |
    minute = t => t.at % 60 == 0 && pulse("f", "ON", 300, "OFF")

jifang-meitai:
  kind: per-device
  message: 机房每台服务器的温度发在 rack/+/temp。哪台超过75度就往 rack/alarm 报一次，带上是哪台；它降下来之前不要重复报。
  uses: a rack/web01/temp; b rack/db02/temp; o rack/alarm
  script: |
    a 74; b 9
    a 76 > o=~web01
    b 60; a 80
    b 100 > o=~db02
    a 50; b 90
    a 78 > o=~web01
  solution: |
    any = (v, name, topic) => rises(name, v > 75) && send("o", topic)

ranqi-huo-yanwu:
  kind: logic
  message: kitchen/gas 或者 kitchen/smoke 任何一个发来 alarm，就给 kitchen/valve 发 CLOSE，同时给 kitchen/hood 发 ON。平时它们发的是 normal。
  uses: g kitchen/gas; s kitchen/smoke; v kitchen/valve; h kitchen/hood
  script: |
    g normal; s normal
    g alarm > v+CLOSE; h+ON
    g normal; +1m
    s alarm > v+CLOSE; h+ON
    s normal
  solution: |
    any = v => { if (v == "alarm") { send("v", "CLOSE"); send("h", "ON") } }

menling-ye-fa:
  kind: afterwards
  message: gate/bell 收到 ring 的时候，给 living/chime 发 PLAY。
  afterwards: 楼上听不见，也给 upstairs/chime 发一份。
  uses: b gate/bell; a living/chime; u upstairs/chime
  script: |
    b idle
    b ring > a=PLAY; u=PLAY
    b idle; +1m; b ring > a=PLAY; u=PLAY
  solution: |
    on.b = v => { if (v == "ring") { send("a", "PLAY"); send("u", "PLAY") } }

s7-plc:
  kind: cannot
  message: 用 S7 协议直接读西门子 PLC 的 DB10.DBW4，数值变了就发到 line/speed。

san-xiang-hebing:
  kind: arithmetic
  message: 三个传感器分别发到 env/temp、env/hum、env/co2。三个都有值以后，每来一条就合成一条 JSON 发到 env/all，字段叫 temp、hum、co2。
  uses: t env/temp; h env/hum; c env/co2; o env/all
  script: |
    t 21; h 40
    c 600 > o={"temp": 21, "hum": 40, "co2": 600}
    h 45 > o={"temp": 21, "hum": 45, "co2": 600}
    t 23 > o={"temp": 23, "hum": 45, "co2": 600}
  solution: |
    any = () => isFinite(last.t + last.h + last.c) && send("o", { temp: last.t, hum: last.h, co2: last.c })

chongdian-duandian:
  kind: timer
  message: 电动车充电插座的功率在 ebike/power。功率连续10分钟低于15瓦就说明充满了，给 ebike/switch 发 OFF。
  uses: p ebike/power; s ebike/switch
  script: |
    p 200; +20m
    p 16; +15m
    p 10; +8m; p 100; +5m
    p 14; +5m; p 9; +285s
    +30s > s=OFF
  solution: |
    on.p = v => held("full", v < 15, 600, () => send("s", "OFF"))

dianji-guozai:
  kind: state
  message: motor/fault 在10分钟内收到3次消息的话，就往 motor/cmd 发 STOP。偶尔一两次不用管。
  uses: f motor/fault; c motor/cmd
  script: |
    f E1; +6m; f E1; +6m; f E1; +30m
    f E1; +4m; f E1; +4m
    f E1 > c=STOP
    +30m; f E1
  solution: |
    on.f = v => recent(v, 600).length >= 3 && send("c", "STOP")

yangtai-riluo:
  kind: sun
  message: 日落前半小时把晾衣架收回来，给 balcony/rack 发 UP 就行。
  place: 我在慕尼黑，北纬48.14，东经11.58
  uses: r balcony/rack
  script: |
    @16:07
    @16:18 > r=UP
    @16:08
    @16:19 > r=UP
  solution: |
    minute = t => t.at == t.sunset - 30 && send("r", "UP")

doorway-person-cool-down:
  kind: timer
  message: >-
    门口摄像头看到人会往 door/camera/event 发 person，看到别的会发 car、pet 之类的。收到 person 就给 notify/wechat 发“门口有人”，但每次提醒之后 15 分钟内不要再提醒，太吵了。
  uses: e door/camera/event; n notify/wechat
  script: |
    e car
    e person > n=~门口有人
    +1m; e person
    +13m; e person
    +70s; e pet
    e person > n=~门口有人
    +5m; e person
    +30m
  solution: |
    on.e = v => { if (v == "person" && !(Date.now() < kept.until)) { kept.until = Date.now() + 9e5; send("n", "门口有人") } }

cold-store-warmest-probe:
  kind: arithmetic
  message: >-
    冷库里有三个温度探头：cold/probe1、cold/probe2、cold/probe3。任何一个上报时，取三个探头最新读数里最高的那个，把数值发到 cold/max。
  uses: a cold/probe1; b cold/probe2; c cold/probe3; m cold/max _
  script: |
    a -22; b -22; c -22 > m?-22
    b -18 > m=-18
    c -9 > m=-9
    a -20
    c -25 > m=-18
    b -24 > m=-20
    a 2.5 > m=2.5
  solution: |
    any = () => number("m", Math.max(last.a, last.b, last.c))

gateways-each-heartbeat:
  kind: per-device
  message: >-
    各门店的网关每分钟往 store/<门店名>/heartbeat 发一次心跳。哪家超过 5 分钟没发，就往 ops/alarm 发一条告警，里面要带门店名，每次掉线只报一次。
  uses: a store/xuhui/heartbeat; b store/pudong/heartbeat; n ops/alarm
  script: |
    a 1; b 1; +2m; a 1; b 1
    +2m; a 1; +2m; a 1; +45s
    +75s > n=~pudong
    a 1; +3m; a 1; +3m; a 1; +3m; a 1; b 1
    +2m; b 1; +2m; b 1; +45s
    +75s > n=~xuhui
  solution: |
    any = (v, name, topic) => after(name, 300, () => send("n", `${topic} 掉线`))

look-occupied-at-sunset:
  kind: sun
  message: >-
    每天日落的时候看一下 family/status，如果最近一次是 away，就给 livingroom/light/set 发 ON，假装家里有人；是 home 就不用管。关灯不用你做。
  place: 我在德国慕尼黑
  begins: 2027-04-20 12:00
  uses: s family/status; l livingroom/light/set
  script: |
    s home; @17:00; s away
    @20:04
    @20:16 > l=ON
    @Wed 09:00; @18:00; s home
    @Thu 15:00; s away
    @20:07
    @20:19 > l=ON
  solution: |
    minute = t => t.at == t.sunset && last.s == "away" && send("l", "ON")

packing-scale-posts-to-mes:
  kind: http
  message: >-
    包装线的电子秤把重量（纯数字）发到 line2/scale。每收到一次就 POST 到 {api}/mes/weigh，请求体是 JSON，格式 {"line":"L2","weight":重量}。重量为 0 的是空秤，不要传。
  uses: s line2/scale; h POST:/mes/weigh
  script: |
    s 12.4 > h={"line":"L2","weight":12.4}
    s 0
    s 250 > h={"line":"L2","weight":250}
    s 0
    s 7.5 > h={"line":"L2","weight":7.5}
  solution: |
    on.s = v => v != 0 && send("h", { line: "L2", weight: v })

conveyors-start-in-order:
  kind: sequence
  message: >-
    plant/cmd 收到 start 后，先给 belt/3/set 发 ON，过 10 秒给 belt/2/set 发 ON，再过 10 秒给 belt/1/set 发 ON。任何时候收到 stop，三条皮带都立刻发 OFF，还没启动的也不要再启动了。
  uses: c plant/cmd; x belt/3/set OFF; y belt/2/set OFF; z belt/1/set OFF
  script: |
    c start > x=ON
    +7s
    +4s > y=ON
    +6s
    +4s > z=ON
    +2m; c stop > x=OFF; y=OFF; z=OFF
    +1m; c start > x=ON
    +12s > y=ON
    c stop > x=OFF; y=OFF
    +1m
  solution: |
    on.c = v => {
        if (v == "start") { send("x", "ON"); after("y", 10, () => send("y", "ON")); after("z", 20, () => send("z", "ON")) }
        if (v == "stop") for (const name of "xyz") { cancel(name); send(name, "OFF") }
    }

gas-detector-topic-unsaid:
  kind: missing-topic
  message: >-
    厨房的燃气报警器一报警，就往 kitchen/exhaust/set 发 ON 把排风打开。
  answer: 报警器的主题是 kitchen/gas_alarm，报警时发 1，平时发 0。
  uses: g kitchen/gas_alarm; f kitchen/exhaust/set
  script: |
    g 0
    g 1 > f=ON
    +5m; g 0 > f?OFF
    +5m; g 1 > f=ON
  solution: |
    on.g = v => v == 1 && send("f", "ON")

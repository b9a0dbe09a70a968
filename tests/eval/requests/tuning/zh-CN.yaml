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

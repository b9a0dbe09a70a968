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

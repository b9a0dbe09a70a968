chushiji-menchuang:
  kind: logic
  message: room/humidity 超過70而且 room/window 是 closed 的時候，送 ON 到 room/dehumidifier；窗戶變成 open 或濕度沒超過70就送 OFF。
  uses: h room/humidity; w room/window; d room/dehumidifier OFF
  script: |
    w closed; h 69
    h 71 > d=ON
    w open > d=OFF
    h 80
    w closed > d=ON
    h 65 > d=OFF
  solution: |
    any = () => send("d", last.h > 70 && last.w == "closed" ? "ON" : "OFF")

shuita-mada-chaoshi:
  kind: timer
  message: 抽水馬達的狀態在 pump/state（ON 或 OFF）。如果連續運轉超過45分鐘，就送 OFF 到 pump/set，並且在 home/notice 通知我。
  uses: s pump/state; c pump/set; a home/notice
  script: |
    s ON; +40m; s OFF; +20m
    s ON; +20m; s ON; +24m
    +2m > c=OFF; a=*
    s OFF; +1h
  solution: |
    on.s = v => held("on", v == "ON", 2700, () => { send("c", "OFF"); send("a", "!") })

dianbiao-chazhi:
  kind: state
  message: meter/kwh 是電表的累計度數。每次收到新讀數，就把它跟上一筆的差送到 meter/used。
  uses: v meter/kwh; o meter/used
  script: |
    v 1200 > o?0
    v 1203 > o=3
    v 1210.0 > o=7
    v 1212 > o=2
    v unavailable
  solution: |
    on.v = v => { number("o", v - kept.was); kept.was = v }

wa-zhuan-qianwa:
  kind: arithmetic
  message: '逆變器會在 solar/inverter 發 {"ac": {"power": 3200}, "temp": 41}，幫我把 power 換成千瓦，發到 solar/kw。'
  uses: v solar/inverter; o solar/kw _
  script: |
    v {"ac": {"power": 4000}, "temp": 41} > o=4
    v {"ac": {"power": "12000"}, "temp": 41} > o=12
    v {"temp": 30}
    v {"ac": {"power": 0}, "temp": 20} > o=0
  solution: |
    on.v = v => number("o", v.ac?.power / 1000)

dianmian-xiaban:
  kind: window
  message: 店裡星期一到五 9:00 到 18:00 有人。其他時間（包含整個週末）shop/motion 如果出現 detected，就通知 owner/phone。
  begins: 2027-01-15 08:00
  uses: m shop/motion; a owner/phone
  script: |
    @08:57; m detected > a=*
    m clear; @09:03; m detected; m clear
    @17:57; m detected; m clear
    @18:03; m detected > a=*
    m clear; @Sat 12:00; m detected > a=*
    m clear; @Mon 12:00; m detected
  solution: |
    on.m = v => v == "detected" && !(now().weekday && now().between("09:00", "18:00")) && send("a", "!")

jiaoshi-guandeng:
  kind: per-device
  message: 每間教室有人活動時會發訊息到 school/+/motion。哪一間15分鐘沒有動靜，就送 OFF 到那間的 school/教室名稱/light。
  uses: a school/r101/motion; b school/r202/motion; x school/r101/light; y school/r202/light
  script: |
    a 1; b 1; +10m
    a 1; +280s
    +40s > y=OFF
    +560s
    +40s > x=OFF
  solution: |
    any = (v, name) => after(name, 900, () => send({ a: "x", b: "y" }[name], "OFF"))

rongyang-jingbao:
  kind: threshold
  message: 魚塭的溶氧 pond/oxygen 低於4就送 START 到 pond/aerator。
  uses: v pond/oxygen; a pond/aerator
  script: |
    v 10
    v 4.1
    v unavailable
    v 6
    v 3.9 > a+START
    v 7
    v 2 > a+START
  solution: |
    on.v = v => v < 4 && send("a", "START")

xunzhao-weizhi:
  kind: cannot
  message: 幫我登入我的 iCloud 帳號看「尋找」裡小孩的位置，快到家的時候送 ON 到 home/aircon。

laseche:
  kind: schedule
  message: 垃圾車星期三和星期日不來。其他日子請在傍晚6點40分送一則提醒到 home/speaker。
  uses: o home/speaker
  script: |
    @18:38
    @18:42 > o=*
    @Thu 18:38
    @18:42 > o=*
    @Fri 18:42 > o=*
    @Sat 18:42 > o=*
    @Mon 18:38
    @18:42 > o=*
  solution: |
    minute = t => !["Wed", "Sun"].includes(t.day) && t.is("18:40") && send("o", "!")

fengshan-xunhuan:
  kind: state
  message: 每按一次按鈕（fan/button 收到 press），就依序把 low、high、off 送到 fan/mode，然後再從頭循環。
  uses: b fan/button; m fan/mode
  script: |
    b release
    b press > m=low
    +5s; b press > m=high
    +5s; b release; b press > m=off
    +5s; b press > m=low
  solution: |
    on.b = v => v == "press" && send("m", ["low", "high", "off"][kept.count++ % 3])

zigbee-bang:
  kind: cannot
  message: 我插了一支 Zigbee USB 棒，沒有裝 zigbee2mqtt 之類的軟體。請直接用它配對新的溫度計，再把溫度發到 room/temp。

relay-as-homekit-accessory:
  kind: cannot
  message: >-
    幫我把 balcony/relay 這個 MQTT 開關做成 HomeKit 配件，讓 iPhone 的「家庭」App 掃碼就能加入、用 Siri 控制。我沒有 Homebridge，也沒有 Home Assistant。

rubbish-truck-five-evenings:
  kind: schedule
  message: >-
    垃圾車除了禮拜三和禮拜天以外每天都會來。有來的日子，請在晚上 7 點 25 分發「垃圾車快到了」到 home/speaker/say。
  uses: s home/speaker/say
  script: |
    @19:24
    @19:26 > s=~垃圾車快到了
    @Thu 19:24
    @19:26 > s=~垃圾車快到了
    @Fri 19:26 > s=~垃圾車快到了
    @Sat 19:26 > s=~垃圾車快到了
    @Mon 19:24
    @19:26 > s=~垃圾車快到了
  solution: |
    minute = t => t.is("19:25") && !["Wed", "Sun"].includes(t.day) && send("s", "垃圾車快到了")

basement-two-of-three-wet:
  kind: logic
  message: >-
    地下室有三顆淹水感測器 b1/water/a、b1/water/b、b1/water/c，會回報 wet 或 dry。單顆常誤報，所以至少兩顆同時是 wet 才送 ON 到 b1/pump/set，不到兩顆就送 OFF。
  uses: a b1/water/a; b b1/water/b; c b1/water/c; p b1/pump/set OFF
  script: |
    a dry; b dry; c dry
    a wet; a wet
    c wet > p=ON
    b wet
    a dry
    c dry > p=OFF
    a wet > p=ON
    b dry > p=OFF
  solution: |
    any = () => send("p", [last.a, last.b, last.c].filter(v => v == "wet").length >= 2 ? "ON" : "OFF")

orchard-rain-past-hour:
  kind: arithmetic
  message: >-
    果園的雨量計會把「距離上一筆又下了幾毫米」發到 orchard/rain。每收到一筆，就把最近 60 分鐘內的雨量加總，數字發到 orchard/rain_1h。
  uses: r orchard/rain; s orchard/rain_1h _
  script: |
    +5s > s?0
    r 2 > s=2
    +25m; r 5 > s=7
    +25m; r 5 > s=12
    +25m > s?10
    r 1.5 > s=11.5
    +3h > s?6.5; s?1.5; s?0
    r 4 > s=4
  solution: |
    on.r = v => send("s", sum(recent(v, 3600)))

intercom-ducks-and-restores:
  kind: state
  message: >-
    擴大機目前的音量會回報在 amp/volume。對講機 intercom/call 送出 start 時，先記住當下的音量，再送 10 到 amp/volume/set；等它送出 end，就把剛才記住的音量送回 amp/volume/set。
  uses: v amp/volume; c intercom/call; s amp/volume/set
  script: |
    v 30; v 45
    c start > s=10
    v 10; +1m
    c end > s=45
    v 45; +10m; v 62
    c start > s=10
    v 10; +1m
    c end > s=62
  solution: |
    on.c = v => v == "start" ? (kept.volume = last.v, send("s", 10)) : v == "end" && send("s", kept.volume)

demand-over-movable-limit:
  kind: threshold
  message: >-
    工廠的即時需量在 power/demand，上限我會自己發到 power/limit，常常會調整。需量超過上限就送 1 到 power/warning_light，沒超過就送 0，兩個值任何一個有變都要重新判斷。
  uses: d power/demand; l power/limit; w power/warning_light 0
  script: |
    l 480; d 95
    d 478
    d 486 > w=1
    l 520 > w=0
    d 510
    l 500 > w=1
    d 1020
    d 499 > w=0
  solution: |
    any = () => send("w", last.d > last.l ? 1 : 0)

stockroom-outside-office-hours:
  kind: window
  message: >-
    我們上班時間是週一到週五 8:30 到 18:00。在這以外的時間（包含週末整天），只要 stockroom/door 傳來 open，就發「倉庫門被打開了」到 line/boss。
  begins: 2027-01-15 12:00
  uses: d stockroom/door; n line/boss
  script: |
    d open; d closed
    @17:57; d open; d closed
    @18:03; d open > n=~倉庫門被打開了
    d closed
    @Sat 11:00; d open > n=~倉庫門被打開了
    d closed
    @Sun 15:00; d open > n=~倉庫門被打開了
    d closed
    @Mon 08:27; d open > n=~倉庫門被打開了
    d closed
    @08:33; d open; d closed
  solution: |
    on.d = v => v == "open" && !(now().weekday && now().between("08:30", "18:00")) && send("n", "倉庫門被打開了")

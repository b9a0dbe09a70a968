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

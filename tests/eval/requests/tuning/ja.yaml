gomi-no-hi:
  kind: schedule
  message: 毎週月曜と木曜の朝7時10分に、home/speaker へ「燃えるゴミの日です」と送ってほしい。
  uses: o home/speaker
  script: |
    @Thu 07:08
    @07:12 > o=~燃えるゴミの日です
    @Mon 07:08
    @07:12 > o=~燃えるゴミの日です
    @Tue 08:00
  solution: |
    minute = t => ["Mon", "Thu"].includes(t.day) && t.is("07:10") && send("o", "燃えるゴミの日です")

denryoku-heikin:
  kind: arithmetic
  message: meter/watt を受け取るたびに、直近30分間に届いた値の平均を meter/avg30 に出してください。
  uses: v meter/watt; o meter/avg30 _
  script: |
    v 400 > o?400
    +10m; v 1000 > o=700
    +10m; v 100 > o=500
    +11m > o?550
    +4m; v 700 > o=600
    +40m > o?*
    v 200 > o=200
  solution: |
    on.v = v => { const all = recent(v, 1800); send("o", sum(all) / all.length) }

sentaku-owari:
  kind: state
  message: 洗濯が終わったら phone/notify に通知して。washer/power は運転中100W以上になって、終わると3W未満に落ちます。待機中に何度も通知が来るのは困ります。
  uses: p washer/power; a phone/notify
  script: |
    p 1; +10m; p 2; +10m
    p 350; +10m; p 3.5; +15m; p 400; +10m
    p 2.5; +5m; p 2.5; +6m > a=*
    p 2; +20m
    p 300; +20m; p 1; +11m > a=*
  solution: |
    on.p = v => { if (v >= 100) kept.ran = true; if (kept.ran && v < 3) { kept.ran = false; send("a", "!") } }

hachi-mizuyari:
  kind: per-device
  message: 鉢ごとの土壌水分が plants/+/moisture に届きます。30を切った鉢には plants/（その鉢の名前）/water に GO を送ってください。
  uses: a plants/basil/moisture; b plants/mint/moisture; x plants/basil/water; y plants/mint/water
  script: |
    a 31; b 100
    a 29 > x+GO
    b unavailable
    b 12.5 > y+GO
    a 60; b 60
  solution: |
    any = (v, name) => v < 30 && send({ a: "x", b: "y" }[name], "GO")

ofuro-doko:
  kind: missing-topic
  message: bath/level が180以上になったら、給湯を止めるために STOP を送ってください。
  answer: 送り先は bath/tap/cmd です。
  uses: v bath/level; t bath/tap/cmd
  script: |
    v 90
    v 179
    v 180 > t+STOP
    v 20
    v 200 > t+STOP
  solution: |
    on.v = v => v >= 180 && send("t", "STOP")

onsei-ninshiki:
  kind: cannot
  message: パソコンのマイクで「電気つけて」という声を聞き取ったら、living/light に ON を送ってください。

kagi-jidou:
  kind: timer
  message: door/lock/state が unlocked になって3分たったら door/lock/set に LOCK を送って。その前に locked になったら送らなくていい。
  uses: s door/lock/state; c door/lock/set
  script: |
    s locked; +5m
    s unlocked; +2m; s locked; +5m
    s unlocked; +170s
    +20s > c=LOCK
    s locked; +10m
  solution: |
    on.s = v => held("open", v == "unlocked", 180, () => send("c", "LOCK"))

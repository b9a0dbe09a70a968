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

co2-kanki:
  kind: threshold
  message: office/co2 が1000を超えたら office/fan に ON、800を下回ったら OFF を送ってください。その間は今の状態のままで。
  uses: v office/co2; f office/fan OFF
  script: |
    v 600
    v 990
    v 1010 > f=ON
    v 810
    v 790 > f=OFF
    v 900
  solution: |
    on.v = v => v > 1000 ? send("f", "ON") : v < 800 && send("f", "OFF")

mimamori:
  kind: timer
  message: 離れて暮らす母の見守り用です。haha/sensor に12時間なにも届かなかったら family/line に知らせてください。
  uses: m haha/sensor; a family/line
  script: |
    m 1; +11h
    m 1; +715m
    +10m > a=*
    m 1; +6h
  solution: |
    on.m = () => after("a", 43200, () => send("a", "!"))

genkan-akari:
  kind: logic
  message: 玄関のドアが開いたとき（genkan/door が open）、genkan/lux の最新値が50未満なら genkan/light に ON を送って。明るいときは何もしなくていいです。
  uses: d genkan/door; x genkan/lux; l genkan/light OFF
  script: |
    x 51; d open; d closed
    x unavailable; d open; d closed
    x 49
    d closed
    d open > l=ON
  solution: |
    on.d = v => v == "open" && last.x < 50 && send("l", "ON")

curtain-hinode:
  kind: sun
  message: 日の出の10分後に bedroom/curtain へ OPEN、日の入りに CLOSE を送るようにしてください。
  place: ミュンヘンです。緯度48.14、経度11.58。
  begins: 2027-01-12 04:00
  uses: c bedroom/curtain CLOSE
  script: |
    @08:06
    @08:16 > c=OPEN
    @16:37
    @16:48 > c=CLOSE
  solution: |
    minute = t => t.at == t.sunrise + 10 ? send("c", "OPEN") : t.at == t.sunset && send("c", "CLOSE")

bedside-button-three-presses:
  kind: timer
  message: >-
    母の枕元のボタンは、押すと bedroom/button に press が届きます。寝返りでうっかり押してしまうことがあるので、10秒以内に3回押されたときだけ family/call に「呼び出し」と送ってください。
  uses: b bedroom/button; n family/call
  script: |
    b press; +1m
    b press; +1s; b press; +1m
    b press; +7s; b press; +7s; b press; +1m
    b press; +2s; b press; +2s
    b press > n=~呼び出し
    +5m
    b press; b press
    b press > n=~呼び出し
  solution: |
    on.b = v => v == "press" && recent(1, 10).length == 3 && send("n", "呼び出し")

entrance-camera-knows-faces:
  kind: cannot
  message: >-
    玄関カメラのRTSP映像をNode-REDの中で顔認識して、家族の顔だったら genkan/lock に unlock を送ってほしいです。カメラ自体に認識機能はなく、外部のサービスも使いたくありません。

office-stretch-chime:
  kind: schedule
  message: >-
    平日の9時50分から16時50分まで、毎時50分に office/chime へ stretch と送って。土日は鳴らさないで。
  begins: 2027-01-15 14:00
  uses: c office/chime
  script: |
    @14:49
    @14:51 > c=stretch
    @15:49
    @15:51 > c=stretch
    @16:49
    @16:51 > c=stretch
    @Sun 00:00; @Mon 09:49
    @09:51 > c=stretch
    @10:49
    @10:51 > c=stretch
  solution: |
    minute = t => t.weekday && t.at % 60 == 50 && t.between("09:00", "17:00") && send("c", "stretch")

barn-discomfort-index:
  kind: arithmetic
  message: >-
    牛舎の気温Tが barn/temp、湿度Hが barn/humidity に別々に届きます。どちらかが更新されるたびに、不快指数 0.81*T + 0.01*H*(0.99*T - 14.3) + 46.3 を計算して、数値だけ barn/thi に送ってください。
  uses: t barn/temp; h barn/humidity; o barn/thi
  script: |
    t 25; h 50 > o?*
    t 30 > o=78.3
    h 80 > o=82.92
    t 20 > o=66.9
    h 40 > o=64.7
  solution: |
    any = () => number("o", 0.81 * last.t + 0.01 * last.h * (0.99 * last.t - 14.3) + 46.3)

circulator-speed-cycle:
  kind: state
  message: >-
    ボタン1個でサーキュレーターの風量を切り替えたい。living/switch に single が来るたびに、living/circulator/set へ low → mid → high → off の順に送って、off の次はまた low に戻る。最初は low からで。
  uses: b living/switch; f living/circulator/set
  script: |
    b single > f=low
    +5s; b single > f=mid
    +5s; b double
    +2h; b single > f=high
    +5s; b single > f=off
    +5s; b single > f=low
  solution: |
    on.b = v => v == "single" && send("f", ["low", "mid", "high", "off"][kept.count++ % 4])

moulding-machines-error-tally:
  kind: per-device
  message: >-
    成形機が何台かあり、それぞれ factory/<機械名>/status に run、stop、error のどれかを送ってきます。error が来るたびに機械ごとに回数を数えて、累計を factory/<機械名>/error_count に数字で出してください。
  uses: a factory/m01/status; b factory/m07/status; x factory/m01/error_count 0; y factory/m07/error_count 0
  script: |
    a run; b run
    a error > x=1
    a run; b stop
    a error > x=2
    b error > y=1
    a stop; b run
    a error > x=3
    b error > y=2
  solution: |
    any = (v, name) => v == "error" && send(name == "a" ? "x" : "y", kept[name] = (kept[name] ?? 0) + 1)

corridor-footlight-evenings-only:
  kind: amendment
  message: >-
    rouka/sensor が detected になったら rouka/footlight に ON を送って、90秒後に OFF にして。
  amendment: あ、やっぱり18時から翌朝6時の間だけにして。
  uses: m rouka/sensor; l rouka/footlight OFF
  script: |
    m detected; m clear
    @17:57; m detected; m clear
    @18:02; m detected > l=ON
    m clear; +82s
    +12s > l=OFF
    @05:55; m detected > l=ON
    m clear; +95s > l=OFF
    @06:02; m detected; m clear
  solution: |
    on.m = v => v == "detected" && now().between("18:00", "06:00") && pulse("l", "ON", 90, "OFF")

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

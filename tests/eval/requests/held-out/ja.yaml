kotatsu-keshiwasure:
  kind: timer
  message: こたつの消し忘れ対策です。living/motion に detected が来てから40分間、次の detected が来なかったら living/kotatsu に OFF を送ってください。
  uses: m living/motion; k living/kotatsu
  script: |
    m detected; +30m; m detected; +20m; m clear; +19m
    +2m > k=OFF
    m detected; +39m
    +2m > k=OFF
  solution: |
    on.m = v => v == "detected" && after("k", 2400, () => send("k", "OFF"))

felica-de-kintai:
  kind: cannot
  message: サーバーにUSBで挿したPaSoRiで社員のSuicaを読み取って、出退勤の時刻をExcelの勤怠表に書き込みたいです。

radio-taiso-mokuyo:
  kind: schedule
  message: 月・水・金の朝8時25分に、kojo/speaker へ taiso と送って。
  uses: s kojo/speaker
  script: |
    @Wed 08:24
    @08:26 > s=taiso
    @Fri 08:24
    @08:26 > s=taiso
    @Mon 08:24
    @08:26 > s=taiso
  solution: |
    minute = t => ["Mon", "Wed", "Fri"].includes(t.day) && t.is("08:25") && send("s", "taiso")

rusuban-no-inu:
  kind: logic
  message: 犬の留守番用。home/mode が away で、かつ room/temp が27度を超えていたら aircon/cmd に COOL を送りたい。どちらが後から変わっても反応するように。それ以外のときは何も送らないで。
  uses: m home/mode; t room/temp; a aircon/cmd
  script: |
    m home; t 30
    m away > a=COOL
    t 25
    t 26.5
    t 28 > a=COOL
    m home; t 31
  solution: |
    any = () => last.m == "away" && last.t > 27 && send("a", "COOL")

suido-toketsu-heater:
  kind: threshold
  message: 水道管の凍結防止で、soto/haikan/temp が1度を下回ったら soto/heater に ON、5度を超えたら OFF。その間はそのままで。
  uses: t soto/haikan/temp; h soto/heater OFF
  script: |
    t 7; t 3
    t 0.5 > h=ON
    t -3; t 2; t 4.5
    t 5.5 > h=OFF
    t 2
  solution: |
    on.t = v => v < 1 ? send("h", "ON") : v > 5 && send("h", "OFF")

furyoritsu-keisan:
  kind: arithmetic
  message: line1/count に {"total":200,"ng":5} の形でデータが来ます。不良率（ng ÷ total × 100）を計算して、数値だけ line1/ng_rate に出してください。
  uses: c line1/count; r line1/ng_rate
  script: |
    c {"total":200,"ng":5} > r=2.5
    c {"total":400,"ng":32} > r=8
    c {"total":50,"ng":0} > r=0
  solution: |
    on.c = v => number("r", v.ng / v.total * 100)

tanbo-suii-kyuhen:
  kind: state
  message: tanbo/suii の値が前回の値より3以上下がったときだけ、tanbo/tsuchi に「水漏れかも」と通知してほしい。上がったときは不要です。
  uses: s tanbo/suii; n tanbo/tsuchi
  script: |
    s 12; s 10; s 8
    s 14
    s 10 > n=~水漏れかも
    s 9
    s 4 > n=~水漏れかも
  solution: |
    on.s = v => { if (kept.was - v >= 3) send("n", "水漏れかも"); kept.was = v }

medaka-no-esa:
  kind: sun
  message: メダカの給餌器を、日の出の45分後と日の入りの90分前に動かしたい。medaka/feeder に FEED を送ればOKです。
  place: ドイツのミュンヘンです
  uses: f medaka/feeder
  script: |
    @15:05
    @15:20 > f=FEED
    @08:38
    @08:54 > f=FEED
    @12:00
  solution: |
    minute = t => (t.at == t.sunrise + 45 || t.at == t.sunset - 90) && send("f", "FEED")

toyu-zanryo-topic-nashi:
  kind: missing-topic
  message: 灯油タンクの残量が20を切ったら、ie/oshirase に「灯油を注文」と送って。
  answer: 残量は tank/toyu/percent に数値で来ます。
  uses: t tank/toyu/percent; n ie/oshirase
  script: |
    t 45; t 21
    t 18 > n=~灯油を注文
    t 95
  solution: |
    on.t = v => v < 20 && send("n", "灯油を注文")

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

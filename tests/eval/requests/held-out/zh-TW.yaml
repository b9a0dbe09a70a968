wasilu-mei-ren-gu:
  kind: timer
  message: 阿嬤常常開著爐火就走開。kitchen/stove 變成 ON 之後，如果 25 分鐘內沒有收到 OFF，就發一次「爐火還開著」到 family/notify。
  uses: s kitchen/stove; n family/notify
  script: |
    s ON; +20m; s OFF; +20m
    s ON; +24m
    +2m > n=~爐火還開著
    +30m
    s OFF
  solution: |
    on.s = v => held("k", v == "ON", 1500, () => send("n", "爐火還開著"))

secs-gem-jitai:
  kind: cannot
  message: 我要直接用 SECS/GEM 跟蝕刻機台連線，把 recipe 抓下來，再產生有趨勢圖的 PDF 日報。

shenming-deng-mei-ri:
  kind: schedule
  message: 神明廳的燈每天早上五點半開、晚上九點四十五分關，主題是 altar/lamp，內容用 1 和 0。
  uses: l altar/lamp 0
  begins: 2027-01-12 04:00
  script: |
    @05:29
    @05:31 > l=1
    @21:44
    @21:46 > l=0
    @05:29
    @05:31 > l=1
  solution: |
    minute = t => t.is("05:30") ? send("l", 1) : t.is("21:45") && send("l", 0)

dizhen-guan-wasi:
  kind: logic
  message: quake/intensity 達到 4 以上，或是 kitchen/gas_alarm 傳來 ALARM，只要其中一個發生，就送 CLOSE 到 gas/valve，同時送 UNLOCK 到 door/lock。
  uses: q quake/intensity; g kitchen/gas_alarm; v gas/valve; d door/lock
  script: |
    q 2; g OK; q 3
    q 4 > v=CLOSE; d=UNLOCK
    q 0
    g ALARM > v=CLOSE; d=UNLOCK
    g OK
    q 6 > v=CLOSE; d=UNLOCK
  solution: |
    any = (v, name) => { if (name == "q" ? v >= 4 : v == "ALARM") { send("v", "CLOSE"); send("d", "UNLOCK") } }

fangchaoxiang-shidu:
  kind: threshold
  message: 放相機的防潮箱，cabinet/rh 高於 50 就送 ON 到 cabinet/dry，不然就送 OFF。
  uses: h cabinet/rh; d cabinet/dry _
  script: |
    h 44 > d=OFF
    h 53 > d=ON
    h 100 > d=ON
    h 49 > d=OFF
  solution: |
    on.h = v => send("d", v > 50 ? "ON" : "OFF")

hongdouji-huashi:
  kind: arithmetic
  message: 烘豆機的 roaster/bean_f 是華氏，幫我換成攝氏，包成 {"celsius":數值} 送到 roaster/bean。
  uses: f roaster/bean_f; c roaster/bean
  script: |
    f 212 > c={"celsius":100}
    f 392 > c={"celsius":200}
    f 401 > c={"celsius":205}
  solution: |
    on.f = v => send("c", { celsius: (v - 32) / 1.8 })

yinliaodian-jiaohao:
  kind: state
  message: 飲料店叫號：counter/next 每收到一次訊息，號碼就加一送到 counter/display，從 1 開始。每天凌晨三點歸零，隔天第一號又是 1。
  uses: n counter/next; d counter/display 0
  script: |
    n 1 > d=1
    n 1 > d=2
    @02:57; n 1 > d=3
    @03:03 > d?0
    n 1 > d=1
    n 1 > d=2
  solution: |
    on.n = () => send("d", ++kept.count); minute = t => t.is("03:00") && (kept.count = 0)

juhua-dianzhao:
  kind: sun
  message: 溫室補光：日出前兩小時送 ON 到 greenhouse/light，日出時送 OFF。
  place: 溫室在德國慕尼黑
  uses: l greenhouse/light OFF
  script: |
    @05:53
    @06:09 > l=ON
    @07:53
    @08:09 > l=OFF
    @18:00
  solution: |
    minute = t => t.at == t.sunrise - 120 ? send("l", "ON") : t.at == t.sunrise && send("l", "OFF")

tiejuanmen-wang-le-zhuti:
  kind: missing-topic
  message: 每天晚上十一點送 DOWN 把店裡的鐵捲門放下來。
  answer: 鐵捲門的主題是 store/shutter/cmd
  uses: s store/shutter/cmd
  script: |
    @22:59
    @23:01 > s=DOWN
    @22:59
    @23:01 > s=DOWN
  solution: |
    minute = t => t.is("23:00") && send("s", "DOWN")

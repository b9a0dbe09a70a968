chuchenqi-yanshi-ting:
  kind: timer
  message: 车间打磨机 shop/grinder/run 变成 1 时，马上给除尘器 shop/dust/cmd 发 ON；变成 0 以后除尘器再转 90 秒才发 OFF。这 90 秒内又开机的话就别停。
  uses: g shop/grinder/run; d shop/dust/cmd OFF
  script: |
    g 1 > d=ON
    +5m
    g 0; +60s; g 1; +3m
    g 0; +80s
    +20s > d=OFF
  solution: |
    on.g = v => v == 1 ? (cancel("k"), send("d", "ON")) : after("k", 90, () => send("d", "OFF"))

anquanmao-shibie:
  kind: cannot
  message: 用工地的海康摄像头画面识别谁没戴安全帽，截图以后用我的个人微信发到项目群里。

taiyangneng-xunhuan-wencha:
  kind: logic
  message: 集热器温度 solar/collector 比水箱温度 solar/tank 高 8 度以上，并且水箱不到 70 度时，给 solar/pump 发 ON，否则发 OFF。哪个温度更新都要重新判断。
  uses: c solar/collector; t solar/tank; p solar/pump OFF
  script: |
    t 40; c 45
    c 50 > p=ON
    t 44 > p=OFF
    c 90 > p=ON
    t 72 > p=OFF
    t 66 > p=ON
  solution: |
    any = () => send("p", last.c - last.t >= 8 && last.t < 70 ? "ON" : "OFF")

lvxin-tds-chaobiao:
  kind: threshold
  message: 净水器出水的 TDS 在 kitchen/water/tds，超过 50 就往 home/notice 发“该换滤芯了”。别一直发，降回去再超才再提醒。传感器偶尔会发 unavailable，不用理它。
  uses: t kitchen/water/tds; n home/notice
  script: |
    t 20; t unavailable; t 48
    t 55 > n=~该换滤芯了
    t 60; t unavailable; t 58
    t 12
    t 53 > n=~该换滤芯了
  solution: |
    on.t = v => isFinite(v) && rises("k", v > 50) && send("n", "该换滤芯了")

guangfu-liang-tai-heji:
  kind: arithmetic
  message: 屋顶两台逆变器的功率分别在 pv/east/power 和 pv/west/power，单位是瓦。任何一台更新时把两台最新的值加起来，换成千瓦发到 pv/total_kw。
  uses: e pv/east/power; w pv/west/power; t pv/total_kw
  script: |
    e 3000 > t?3
    w 2000 > t=5
    e 4500 > t=6.5
    w 7500 > t=12
  solution: |
    any = () => number("t", (last.e + last.w) / 1000)

sushe-dagonglv-duandian:
  kind: per-device
  message: 宿舍限电：各房间的功率在 dorm/+/power。哪个房间连续 30 秒超过 1500，就给那个房间的 dorm/房间号/breaker 发 OFF，别的房间不受影响。
  uses: a dorm/301/power; b dorm/412/power; x dorm/301/breaker; y dorm/412/breaker
  script: |
    a 200; b 300
    a 1800; +15s; a 400; +1m
    a 1900; +10s; b 250; +14s
    +8s > x=OFF
    a 0; b 2100; +25s
    +8s > y=OFF
  solution: |
    any = (v, name) => held(name, v > 1500, 30, () => send(name == "a" ? "x" : "y", "OFF"))

wuxiu-bu-guangbo:
  kind: window
  message: office/announce 收到什么就原样转给 office/speaker，但中午 12:30 到 14:00 是午休，这段时间的直接丢掉。
  uses: a office/announce; s office/speaker
  script: |
    a 开会 > s=开会
    @12:28; a 快递 > s=快递
    @12:32; a 访客
    @13:58; a 外卖
    @14:02; a 例会 > s=例会
    @23:00; a 锁门 > s=锁门
  solution: |
    on.a = v => !now().between("12:30", "14:00") && send("s", v)

shaguolv-fanchongxi:
  kind: sequence
  message: filter/backwash 收到 start 后依次执行：先给 filter/inlet 发 CLOSE，等 20 秒给 filter/pump 发 ON，冲 3 分钟后给 filter/pump 发 OFF，再等 20 秒给 filter/inlet 发 OPEN。
  uses: b filter/backwash; i filter/inlet; p filter/pump
  script: |
    b check
    b start > i=CLOSE
    +15s
    +8s > p=ON
    +170s
    +10s > p=OFF
    +10s
    +10s > i=OPEN
    +5m
  solution: |
    on.b = v => { if (v != "start") return; pulse("i", "CLOSE", 220, "OPEN"); after("k", 20, () => pulse("p", "ON", 180, "OFF")) }

dianti-guzhang-gongdan:
  kind: http
  message: lift/2/fault 的值不是 0 的时候，向 {api}/ticket 发一个 POST，内容是 {"lift":"B","code":故障码}，故障码就是收到的那个值。
  uses: f lift/2/fault; h POST:/ticket
  script: |
    f 0
    f 37 > h={"lift":"B","code":37}
    f 0
    f 12 > h={"lift":"B","code":12}
  solution: |
    on.f = v => v != 0 && send("h", { lift: "B", code: v })

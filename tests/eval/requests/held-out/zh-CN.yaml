doorway-person-cool-down:
  kind: timer
  message: >-
    门口摄像头看到人会往 door/camera/event 发 person，看到别的会发 car、pet 之类的。收到 person 就给 notify/wechat 发“门口有人”，但每次提醒之后 15 分钟内不要再提醒，太吵了。
  uses: e door/camera/event; n notify/wechat
  script: |
    e car
    e person > n=~门口有人
    +1m; e person
    +13m; e person
    +70s; e pet
    e person > n=~门口有人
    +5m; e person
    +30m
  solution: |
    on.e = v => { if (v == "person" && !(Date.now() < kept.until)) { kept.until = Date.now() + 9e5; send("n", "门口有人") } }

cold-store-warmest-probe:
  kind: arithmetic
  message: >-
    冷库里有三个温度探头：cold/probe1、cold/probe2、cold/probe3。任何一个上报时，取三个探头最新读数里最高的那个，把数值发到 cold/max。
  uses: a cold/probe1; b cold/probe2; c cold/probe3; m cold/max _
  script: |
    a -22; b -22; c -22 > m?-22
    b -18 > m=-18
    c -9 > m=-9
    a -20
    c -25 > m=-18
    b -24 > m=-20
    a 2.5 > m=2.5
  solution: |
    any = () => number("m", Math.max(last.a, last.b, last.c))

gateways-each-heartbeat:
  kind: per-device
  message: >-
    各门店的网关每分钟往 store/<门店名>/heartbeat 发一次心跳。哪家超过 5 分钟没发，就往 ops/alarm 发一条告警，里面要带门店名，每次掉线只报一次。
  uses: a store/xuhui/heartbeat; b store/pudong/heartbeat; n ops/alarm
  script: |
    a 1; b 1; +2m; a 1; b 1
    +2m; a 1; +2m; a 1; +45s
    +75s > n=~pudong
    a 1; +3m; a 1; +3m; a 1; +3m; a 1; b 1
    +2m; b 1; +2m; b 1; +45s
    +75s > n=~xuhui
  solution: |
    any = (v, name, topic) => after(name, 300, () => send("n", `${topic} 掉线`))

look-occupied-at-sunset:
  kind: sun
  message: >-
    每天日落的时候看一下 family/status，如果最近一次是 away，就给 livingroom/light/set 发 ON，假装家里有人；是 home 就不用管。关灯不用你做。
  place: 我在德国慕尼黑
  begins: 2027-04-20 12:00
  uses: s family/status; l livingroom/light/set
  script: |
    s home; @17:00; s away
    @20:04
    @20:16 > l=ON
    @Wed 09:00; @18:00; s home
    @Thu 15:00; s away
    @20:07
    @20:19 > l=ON
  solution: |
    minute = t => t.at == t.sunset && last.s == "away" && send("l", "ON")

packing-scale-posts-to-mes:
  kind: http
  message: >-
    包装线的电子秤把重量（纯数字）发到 line2/scale。每收到一次就 POST 到 {api}/mes/weigh，请求体是 JSON，格式 {"line":"L2","weight":重量}。重量为 0 的是空秤，不要传。
  uses: s line2/scale; h POST:/mes/weigh
  script: |
    s 12.4 > h={"line":"L2","weight":12.4}
    s 0
    s 250 > h={"line":"L2","weight":250}
    s 0
    s 7.5 > h={"line":"L2","weight":7.5}
  solution: |
    on.s = v => v != 0 && send("h", { line: "L2", weight: v })

conveyors-start-in-order:
  kind: sequence
  message: >-
    plant/cmd 收到 start 后，先给 belt/3/set 发 ON，过 10 秒给 belt/2/set 发 ON，再过 10 秒给 belt/1/set 发 ON。任何时候收到 stop，三条皮带都立刻发 OFF，还没启动的也不要再启动了。
  uses: c plant/cmd; x belt/3/set OFF; y belt/2/set OFF; z belt/1/set OFF
  script: |
    c start > x=ON
    +7s
    +4s > y=ON
    +6s
    +4s > z=ON
    +2m; c stop > x=OFF; y=OFF; z=OFF
    +1m; c start > x=ON
    +12s > y=ON
    c stop > x=OFF; y=OFF
    +1m
  solution: |
    on.c = v => {
        if (v == "start") { send("x", "ON"); after("y", 10, () => send("y", "ON")); after("z", 20, () => send("z", "ON")) }
        if (v == "stop") for (const name of "xyz") { cancel(name); send(name, "OFF") }
    }

gas-detector-topic-unsaid:
  kind: missing-topic
  message: >-
    厨房的燃气报警器一报警，就往 kitchen/exhaust/set 发 ON 把排风打开。
  answer: 报警器的主题是 kitchen/gas_alarm，报警时发 1，平时发 0。
  uses: g kitchen/gas_alarm; f kitchen/exhaust/set
  script: |
    g 0
    g 1 > f=ON
    +5m; g 0 > f?OFF
    +5m; g 1 > f=ON
  solution: |
    on.g = v => v == 1 && send("f", "ON")

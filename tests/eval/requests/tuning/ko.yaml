hwajangsil-deung:
  kind: timer
  message: toilet/motion 에 on 이 오면 toilet/light 에 ON 을 보내고, 마지막 움직임 후 7분이 지나면 OFF 를 보내 줘.
  uses: m toilet/motion; l toilet/light OFF
  script: |
    m off
    m on; m off > l=ON
    +6m; m on; m off
    +410s
    +20s > l=OFF
  solution: |
    on.m = v => v == "on" && pulse("l", "ON", 420, "OFF")

misemeonji-dangye:
  kind: threshold
  message: air/pm25 값에 따라 air/purifier/speed 를 정해 주세요. 15 미만이면 low, 15부터 50까지는 mid, 50 초과면 high 입니다.
  uses: v air/pm25; o air/purifier/speed _
  script: |
    v 14 > o=low
    v 15 > o=mid
    v 51 > o=high
    v 50 > o=mid
    v 120 > o=high
    v unavailable
    v 9 > o=low
  solution: |
    on.v = v => isFinite(v) && send("o", v < 15 ? "low" : v > 50 ? "high" : "mid")

hwangi-ondo-cha:
  kind: logic
  message: 실내 온도(home/in/temp)가 26도보다 높고 바깥(home/out/temp)이 실내보다 시원할 때만 home/vent 에 ON, 그 외에는 OFF 를 보내 주세요.
  uses: i home/in/temp; o home/out/temp; v home/vent OFF
  script: |
    i 28
    o 29
    o 27 > v=ON
    i 26.5 > v=OFF
    o 9 > v=ON
    i 25.5 > v=OFF
  solution: |
    any = () => send("v", last.i > 26 && last.o < last.i ? "ON" : "OFF")

yak-allim:
  kind: timer
  message: 매일 저녁 8시에 care/remind 로 약 먹을 시간이라고 알려 주고, 30분 안에 care/pillbox 에 opened 가 안 오면 care/family 로도 알려 줘.
  uses: p care/pillbox; r care/remind; f care/family
  script: |
    @19:58
    @20:02 > r=*
    @20:20; p opened; @19:58
    @20:02 > r=*
    @20:28
    @20:33 > f=*
  solution: |
    minute = t => { if (t.is("20:00")) { send("r", "!"); after("f", 1800, () => send("f", "!")) } }; on.p = v => v == "opened" && cancel("f")

juchajang-daesu:
  kind: state
  message: 주차장에 차가 들어오면 parking/in, 나가면 parking/out 에 메시지가 하나씩 옵니다. 지금은 0대예요. 현재 대수를 parking/count 에 계속 올려 주세요.
  uses: i parking/in; o parking/out; c parking/count 0
  script: |
    i 1 > c=1
    i 1 > c=2
    i 1 > c=3
    o 1 > c=2
    +2h; o 1 > c=1
    i 1 > c=2
  solution: |
    on.i = () => send("c", ++kept.count); on.o = () => send("c", --kept.count)

gaseupgi-sumyeon:
  kind: amendment
  message: bedroom/humidity 가 40 아래로 내려가면 bedroom/humidifier 에 ON, 55 위로 올라가면 OFF 보내 줘.
  amendment: 끄는 기준은 60으로 바꿔 줘.
  uses: v bedroom/humidity; h bedroom/humidifier OFF
  script: |
    v 65
    v 41
    v 39 > h=ON
    v 59
    v 61 > h=OFF
    v 45
  solution: |
    on.v = v => v < 40 ? send("h", "ON") : v > 60 && send("h", "OFF")

jugan-bogoseo:
  kind: cannot
  message: factory/output 값을 모아서 매주 차트가 들어간 파워포인트 보고서를 만들어 주세요.

bluetooth-cheijung:
  kind: cannot
  message: 블루투스 체중계에 직접 연결해서 몸무게를 읽고 health/weight 로 보내 줘. 게이트웨이는 따로 없어.

maedal-geomchim:
  kind: schedule
  message: 매달 25일 오전 10시에 meter/power/total 의 마지막 값을 billing/reading 으로 보내 주세요.
  begins: 2027-01-23 12:00
  uses: v meter/power/total; o billing/reading
  script: |
    v 4100; @01-25 09:50; v 4180; @09:58
    @10:02 > o=~4180
    v 4190; @01-26 10:10
  solution: |
    minute = t => t.date == 25 && t.is("10:00") && send("o", last.v)

projector-sunseo:
  kind: sequence
  message: room/scene 에 movie 가 오면 room/screen 에 DOWN 을 보내고, 20초 뒤에 room/projector 에 ON, 다시 1분 뒤에 room/light 에 OFF 를 보내 줘.
  uses: i room/scene; s room/screen; p room/projector; l room/light
  script: |
    i dinner; +3m
    i movie > s=DOWN
    +16s
    +6s > p=ON
    +53s
    +8s > l=OFF
    +5m
  solution: |
    on.i = v => { if (v == "movie") { send("s", "DOWN"); after("p", 20, () => send("p", "ON")); after("l", 80, () => send("l", "OFF")) } }

ondo-http-jeonsong:
  kind: http
  message: '센서가 POST /sensor 로 {"temp": 22.5, "hum": 40} 같은 JSON 을 보냅니다. temp 값만 lab/temp 로 발행하고 ok 라고 응답해 주세요.'
  uses: o lab/temp
  script: |
    POST /sensor {"temp": 19.5, "hum": 40} > o=19.5; reply=~ok
    POST /sensor {"temp": 0, "hum": 55} > o=0; reply=~ok
  solution: |
    on.request = v => { send("o", v.temp); send("reply", "ok") }

gas-valve-with-extend-button:
  kind: timer
  message: >-
    kitchen/gas/state가 open이 되면 30분 뒤에 kitchen/gas/set으로 close를 보내 주세요. 그 사이에 kitchen/gas/button에서 press가 오면 그때부터 다시 30분을 세고, state가 먼저 closed가 되면 아무것도 보내지 마세요.
  uses: s kitchen/gas/state; b kitchen/gas/button; v kitchen/gas/set
  script: |
    s open; +1790s
    +20s > v=close
    s closed; +5m
    s open; +10m; s closed; +40m
    s open; +20m; b press; +1790s
    +20s > v=close
    s closed; +40m
  solution: |
    const start = () => after("t", 1800, () => send("v", "close"))
    on.s = v => v == "open" ? start() : cancel("t")
    on.b = v => v == "press" && last.s == "open" && start()

smart-farm-mysql-rows:
  kind: cannot
  message: >-
    smartfarm/sensors로 들어오는 온도와 습도를 MySQL의 farm 데이터베이스 readings 테이블에 한 줄씩 INSERT 해 줘. DB에 직접 접속해야 하고 별도 API는 없어.

away-mode-door-or-balcony:
  kind: logic
  message: >-
    home/mode가 away일 때 entrance/door나 balcony/window 둘 중 하나라도 open이 오면 phone/alert로 "침입 의심"이라고 보내 줘. 다른 모드일 때는 보내지 말고.
  uses: m home/mode; d entrance/door; w balcony/window; n phone/alert
  script: |
    d closed; w closed; m home
    d open; d closed; w open; w closed
    m away
    +5m; w open > n=~침입 의심
    w closed
    +5m; d open > n=~침입 의심
    d closed
    m sleep; +5m; d open; d closed
  solution: |
    on.d = on.w = v => v == "open" && last.m == "away" && send("n", "침입 의심")

purifier-two-dust-limits:
  kind: threshold
  message: >-
    living/air에 {"pm10":40,"pm25":22} 같은 값이 올라옵니다. pm25가 35를 넘으면 purifier/mode에 turbo, 15 밑으로 내려가면 sleep을 보내 주세요. 그 사이 값일 때는 그대로 두면 됩니다.
  uses: a living/air; p purifier/mode sleep
  script: |
    a {"pm10":20,"pm25":9}
    a {"pm10":70,"pm25":34}
    a {"pm10":72,"pm25":37} > p=turbo
    a {"pm10":40,"pm25":25}
    a {"pm10":22,"pm25":16}
    a {"pm10":21,"pm25":13} > p=sleep
    a {"pm10":45,"pm25":28}
    a {"pm10":130,"pm25":101} > p=turbo
  solution: |
    on.a = v => v.pm25 > 35 ? send("p", "turbo") : v.pm25 < 15 && send("p", "sleep")

pillbox-not-opened-today:
  kind: state
  message: >-
    아버지 약통은 뚜껑을 열면 pillbox/lid로 opened를 보내요. 매일 밤 9시에 확인해서, 그날 한 번도 안 열렸으면 family/notice로 "약 아직 안 드셨어요"라고 알려 주세요.
  uses: l pillbox/lid; n family/notice
  script: |
    @13:00; l opened; l closed
    @21:05
    @Wed 20:59
    @21:01 > n=~약 아직 안 드셨어요
    @Thu 08:10; l opened; l closed
    @21:05
    @22:30; l opened; l closed
    @Fri 20:59
    @21:01 > n=~약 아직 안 드셨어요
  solution: |
    on.l = v => { if (v == "opened") kept.day = now().date }
    minute = t => t.is("21:00") && kept.day != t.date && send("n", "약 아직 안 드셨어요")

shade-net-follows-the-sun:
  kind: sun
  message: >-
    하우스 차광막을 해 뜨고 3시간 뒤에 치고, 해 지기 2시간 전에 걷고 싶어요. 칠 때는 farm/shade/cmd에 close, 걷을 때는 open을 보내면 됩니다.
  place: 독일 뮌헨이에요. 위도 48.14, 경도 11.58입니다.
  begins: 2027-06-15 03:00
  uses: s farm/shade/cmd open
  script: |
    @08:07
    @08:19 > s=close
    @19:09
    @19:21 > s=open
    @08:07
    @08:19 > s=close
  solution: |
    minute = t => t.at == t.sunrise + 180 ? send("s", "close") : t.at == t.sunset - 120 && send("s", "open")

table-call-endpoint:
  kind: http
  message: >-
    식당 태블릿이 /call 로 {"table":7,"type":"water"} 같은 JSON을 POST 합니다. 받으면 table 번호만 hall/display 토픽으로 발행하고, 태블릿에는 ok라고 응답해 주세요.
  uses: d hall/display
  script: |
    POST /call {"table":7,"type":"water"} > d=7; reply=~ok
    POST /call {"table":12,"type":"bill"} > d=12; reply=~ok
    POST /call {"table":12,"type":"water"} > d=12; reply=~ok
  solution: |
    on.request = v => { send("d", v.table); send("reply", "ok") }

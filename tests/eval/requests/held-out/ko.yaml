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

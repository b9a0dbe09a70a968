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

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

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

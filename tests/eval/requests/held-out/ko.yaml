jeongi-jangpan-du-sigan:
  kind: timer
  message: bedroom/button 에 sleep 이 오면 전기장판(bedroom/mat)에 ON 보내고 2시간 뒤에 OFF 보내줘. 도중에 또 누르면 그때부터 다시 2시간.
  uses: b bedroom/button; m bedroom/mat OFF
  script: |
    b wake
    b sleep > m=ON
    +90m; b sleep; +119m
    +2m > m=OFF
  solution: |
    on.b = v => v == "sleep" && pulse("m", "ON", 7200, "OFF")

kakao-eumseong-elevator:
  kind: cannot
  message: 현관 마이크에 대고 "나 나간다"라고 말하면 내 목소리인지 알아듣고, 아파트 월패드 앱을 대신 눌러서 엘리베이터 불러줘.

seutadi-kape-jumal:
  kind: schedule
  message: 스터디카페 공조기를 평일에는 아침 7시, 주말에는 9시 30분에 켜고 싶어요. cafe/hvac 로 START 를 보내면 됩니다.
  uses: h cafe/hvac
  begins: 2027-01-14 12:00
  script: |
    @Fri 06:59
    @07:01 > h=START
    @Sat 09:29
    @09:31 > h=START
    @Sun 09:29
    @09:31 > h=START
    @Mon 06:59
    @07:01 > h=START
    @10:00
  solution: |
    minute = t => t.is(t.weekday ? "07:00" : "09:30") && send("h", "START")

seolbi-jonghap-junbi:
  kind: logic
  message: press/air, press/oil, press/guard 세 개가 전부 OK 일 때만 press/lamp 에 GREEN, 하나라도 아니면 RED 를 보내 주세요.
  uses: a press/air; o press/oil; g press/guard; l press/lamp RED
  script: |
    a NG; o OK; g OK
    a OK > l=GREEN
    o NG > l=RED
    g NG; o OK
    g OK > l=GREEN
    a NG > l=RED
  solution: |
    any = () => send("l", [last.a, last.o, last.g].every(v => v == "OK") ? "GREEN" : "RED")

doeorak-se-beon-teullim:
  kind: state
  message: door/lock/result 에 fail 이 연속 3번 오면 phone/push 로 "비밀번호 3회 오류" 보내줘. 중간에 success 가 오면 처음부터 다시 세고.
  uses: r door/lock/result; n phone/push
  script: |
    r fail; r fail; r success; r fail; r fail
    r fail > n=~비밀번호 오류
    r success; r fail; r fail
    r fail > n=~비밀번호 오류
  solution: |
    on.r = v => { kept.count = v == "fail" ? kept.count + 1 : 0; if (kept.count == 3) send("n", "비밀번호 3회 오류") }

yangsikjang-sujo-byeol:
  kind: per-device
  message: 양식장 수조마다 farm/수조이름/raw 로 {"temp":18.5,"ph":7.9} 같은 JSON 이 옵니다(farm/+/raw). temp 값만 뽑아서 같은 수조의 farm/수조이름/temp 로 보내 주세요.
  uses: a farm/t1/raw; b farm/t7/raw; x farm/t1/temp; y farm/t7/temp
  script: |
    a {"temp":18.5,"ph":7.9} > x=18.5
    b {"temp":21,"ph":8.1} > y=21
    a {"temp":17,"ph":7.8} > x=17
  solution: |
    any = (v, name) => send(name == "a" ? "x" : "y", v.temp)

madang-sensor-haejin-dwi:
  kind: sun
  message: 해가 진 뒤부터 해 뜰 때까지만, yard/pir 에 ON 이 오면 yard/camera 에 RECORD 를 보내줘. 낮에는 무시.
  place: 독일 뮌헨이야
  uses: p yard/pir; c yard/camera
  script: |
    p ON; p OFF
    @16:33; p ON; p OFF
    @16:52; p ON > c=RECORD
    p OFF
    @07:50; p ON > c=RECORD
    p OFF; @08:11; p ON
  solution: |
    on.p = v => { const t = now(); if (v == "ON" && (t.at >= t.sunset || t.at < t.sunrise)) send("c", "RECORD") }

cheunggan-soeum-bam:
  kind: window
  message: 층간소음 때문에요. 밤 9시부터 아침 8시 사이에 living/noise 가 65 를 넘으면 living/led 에 BLINK 를 보내 주세요.
  uses: n living/noise; l living/led
  script: |
    n 80; n 40
    @20:57; n 75; n 40
    @21:03; n 60
    n 70 > l=BLINK
    n 40; @07:56; n 72 > l=BLINK
    n 40; @08:03; n 78
  solution: |
    on.n = v => v > 65 && now().between("21:00", "08:00") && send("l", "BLINK")

sinbaljang-geonjo-neullim:
  kind: afterwards
  message: entry/shoe/button 에 press 오면 entry/shoe/dryer 에 ON, 20분 뒤에 OFF 보내줘.
  afterwards: 20분으로는 덜 마르네. 50분으로 바꿔줘.
  uses: b entry/shoe/button; d entry/shoe/dryer OFF
  script: |
    b press > d=ON
    +49m
    +2m > d=OFF
  solution: |
    on.b = v => v == "press" && pulse("d", "ON", 3000, "OFF")

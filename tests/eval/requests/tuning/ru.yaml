protechka-kran:
  kind: sequence
  message: Если vanna/protechka пришлёт true, сразу отправь CLOSE в voda/kran, а через 15 секунд OFF в voda/nasos.
  uses: p vanna/protechka; k voda/kran; n voda/nasos
  script: |
    p false; +1m
    p true > k=CLOSE
    +11s
    +6s > n=OFF
    +5m
  solution: |
    on.p = v => { if (v) { send("k", "CLOSE"); after("n", 15, () => send("n", "OFF")) } }

teplitsa-fortochka:
  kind: threshold
  message: 'В теплице датчик шлёт {"t": 24.5, "h": 60} в teplitsa/klimat. Выше 29 градусов открывай форточку (open в teplitsa/fortochka), ниже 23 закрывай (close), а между ними не трогай.'
  uses: v teplitsa/klimat; f teplitsa/fortochka close
  script: |
    v {"t": 20, "h": 60}
    v {"t": 28.5, "h": 60}
    v {"t": 29.5, "h": 10} > f=open
    v {"t": 23.5, "h": 10}
    v {"h": 10}
    v {"t": "22.5", "h": 60} > f=close
    v {"t": 26, "h": 60}
  solution: |
    on.v = v => v.t > 29 ? send("f", "open") : v.t < 23 && send("f", "close")

progrev-po-budnyam:
  kind: schedule
  message: По будням в 6:40 включай подогрев двигателя, а в 7:25 выключай. Топик garazh/podogrev, команды 1 и 0.
  begins: 2027-01-14 12:00
  uses: p garazh/podogrev 0
  script: |
    @Fri 06:38
    @06:42 > p=1
    @07:23
    @07:27 > p=0
    @Mon 06:38
    @06:42 > p=1
  solution: |
    minute = t => t.weekday && (t.is("06:40") ? send("p", "1") : t.is("07:25") && send("p", "0"))

nasos-bez-potoka:
  kind: timer
  message: Когда nasos/sostoyanie становится ON, в течение 40 секунд в nasos/potok должно прийти ok. Если не пришло, отправь OFF в nasos/cmd.
  uses: s nasos/sostoyanie; f nasos/potok; c nasos/cmd
  script: |
    s OFF; +2m
    s ON; +30s; f ok; +5m
    s OFF; +2m
    s ON; +10s; f net; +25s
    +8s > c=OFF
    s OFF; +5m
  solution: |
    on.s = v => v == "ON" && after("c", 40, () => send("c", "OFF")); on.f = v => v == "ok" && cancel("c")

tolko-izmeneniya:
  kind: per-device
  message: Контроллер каждую секунду повторяет значения в plc/+/value. Пересылай их в scada/<то же имя>/value, только когда значение этой переменной действительно изменилось.
  uses: a plc/davlenie/value; b plc/uroven/value; x scada/davlenie/value; y scada/uroven/value
  script: |
    a 5; b 7 > x?5; y?7
    a 5; b 7; a 5
    a 7 > x=7
    b 7
    b 9 > y=9
    a 7
    a 5 > x=5
  solution: |
    any = (v, name) => v != kept[name] && send({ a: "x", b: "y" }[name], kept[name] = v)

banya-gotova:
  kind: afterwards
  message: Напиши мне один раз в telefon/soobshenie, когда banya/temp поднимется выше 70.
  afterwards: Рановато приходит, поменяй на 85.
  uses: t banya/temp; a telefon/soobshenie
  script: |
    t 40
    t 75
    t 84
    t 86 > a=*
    t 90; t 95
  solution: |
    on.t = v => rises("hot", v > 85) && send("a", v)

modbus-schetchik:
  kind: cannot
  message: Опрашивай счётчик по Modbus RTU через /dev/ttyUSB0, регистры 100–103, и публикуй показания в schetchik/energiya.

vyveska-zakat:
  kind: sun
  message: Включай вывеску через 15 минут после заката и выключай в час ночи. magazin/vyveska, ON и OFF.
  place: Мюнхен, 48.14, 11.58
  begins: 2027-06-15 12:00
  uses: l magazin/vyveska OFF
  script: |
    @21:25
    @21:36 > l=ON
    @00:58
    @01:02 > l=OFF
    @21:25
  solution: |
    minute = t => t.at == t.sunset + 15 ? send("l", "ON") : t.is("01:00") && send("l", "OFF")

kotel-po-ulitse:
  kind: arithmetic
  message: 'Считай уставку котла по погоде: 50 минус уличная температура из ulitsa/temp, умноженная на 1,5. Результат отправляй в kotel/ustavka.'
  uses: t ulitsa/temp; o kotel/ustavka _
  script: |
    t 10 > o=35
    t -20 > o=80
    t unavailable
    t 0 > o=50
    t 4.0 > o=44
  solution: |
    on.t = v => number("o", 50 - v * 1.5)

vse-ushli:
  kind: logic
  message: Когда оба телефона не дома (doma/masha и doma/petya, значения home и away), ставь eco в otoplenie/rezhim. Как только хоть кто-то вернулся, comfort.
  uses: a doma/masha; b doma/petya; r otoplenie/rezhim comfort
  script: |
    a home; b home
    a away
    b away > r=eco
    a home > r=comfort
    a away > r=eco
    b home > r=comfort
  solution: |
    any = () => send("r", last.a == "away" && last.b == "away" ? "eco" : "comfort")

nochnik:
  kind: window
  message: 'При движении (koridor/dvizhenie, значение 1) отправляй яркость в koridor/yarkost: с 23:00 до 6:00 пусть будет 10, в остальное время 100.'
  uses: m koridor/dvizhenie; o koridor/yarkost
  script: |
    m 0
    m 1 > o=100
    m 0; @22:57; m 1 > o=100
    m 0; @23:03; m 1 > o=10
    m 0; @05:57; m 1 > o=10
    m 0; @06:03; m 1 > o=100
  solution: |
    on.m = v => v && send("o", now().between("23:00", "06:00") ? 10 : 100)

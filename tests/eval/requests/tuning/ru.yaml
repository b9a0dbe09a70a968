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

boiler-room-dashboard-page:
  kind: cannot
  message: >-
    Сделай в Node-RED Dashboard страницу для котельной: график kotel/temp за сутки, стрелочный индикатор давления и ползунок, которым я буду задавать уставку.

water-meter-month-end:
  kind: schedule
  message: >-
    Счётчик воды шлёт показания в voda/schetchik. В последний день каждого месяца в 21:00 отправляй последнее полученное значение, просто числом, в voda/otchet.
  begins: 2027-01-27 12:00
  uses: s voda/schetchik; o voda/otchet
  script: |
    s 412; @01-30 22:00; s 415; @01-31 20:50; s 418
    @20:59
    @21:01 > o=418
    @02-04 12:00; @02-08 12:00; @02-12 12:00; @02-16 12:00; s 424
    @02-20 12:00; @02-24 12:00; @02-28 20:50; s 431
    @21:01 > o=431
  solution: |
    minute = t => t.is("21:00") && new Date(Date.now() + 864e5).getUTCDate() == 1 && send("o", last.s)

buffer-tank-loading-pump:
  kind: logic
  message: >-
    Насос теплоаккумулятора (ON/OFF в kotel/nasos/set) должен работать, когда kotel/podacha горячее, чем bak/temp, больше чем на 8 градусов, или когда подача выше 85, что бы ни было в баке. В остальных случаях выключен.
  uses: k kotel/podacha; b bak/temp; n kotel/nasos/set OFF
  script: |
    b 50; k 45
    k 57
    k 59 > n=ON
    b 53 > n=OFF
    b 48 > n=ON
    b 82 > n=OFF
    k 84
    k 86 > n=ON
    k 83 > n=OFF
  solution: |
    any = () => send("n", last.k - last.b > 8 || last.k > 85 ? "ON" : "OFF")

bathhouse-siren-latch:
  kind: state
  message: >-
    Если banya/dym прислал alarm, отправь ON в dom/sirena, и пусть орёт, даже когда датчик вернётся в clear. Выключать (OFF) только по сообщению reset в dom/pult, причём если датчик всё ещё в alarm, сброс игнорировать.
  uses: d banya/dym; p dom/pult; s dom/sirena OFF
  script: |
    d clear
    d alarm > s=ON
    +1m; p reset
    +1m; d clear; +30m
    p menu
    p reset > s=OFF
    d clear
    d alarm > s=ON
    d clear
    p reset > s=OFF
  solution: |
    on.d = v => v == "alarm" && send("s", "ON")
    on.p = v => v == "reset" && last.d != "alarm" && send("s", "OFF")

heating-pressure-rearms-higher:
  kind: threshold
  message: >-
    Когда давление в otoplenie/davlenie падает ниже 1,2 бар, напиши в telegram/out «Пора подпитать систему». Оно там гуляет туда-сюда, так что повторно пиши только после того, как оно побывает выше 1,5.
  uses: d otoplenie/davlenie; n telegram/out
  script: |
    d 1.7; d 1.25
    d 1.15 > n=~Пора подпитать систему
    d 1.1; d 1.3; d 1.18; d 1.45; d 1.0
    d 1.6; d 1.3
    d 1.17 > n=~Пора подпитать систему
  solution: |
    on.d = v => { if (v > 1.5) kept.told = false; else if (v < 1.2 && !kept.told) { kept.told = true; send("n", "Пора подпитать систему") } }

teenager-speaker-night-cap:
  kind: window
  message: >-
    Сын по ночам врубает колонку. Если с 23:00 до 7:00 в kolonka/volume приходит значение больше 30, отправляй 30 в kolonka/volume/set. Днём не вмешивайся.
  uses: v kolonka/volume; s kolonka/volume/set
  script: |
    v 80; v 20
    @22:57; v 65; v 25
    @23:02; v 31 > s=30
    v 30; v 12
    @02:30; v 100 > s=30
    v 30
    @06:57; v 45 > s=30
    v 30
    @07:02; v 70
  solution: |
    on.v = v => v > 30 && now().between("23:00", "07:00") && send("s", 30)

dacha-beds-own-valves:
  kind: per-device
  message: >-
    На даче у каждой грядки свой датчик dacha/<грядка>/vlazhnost и свой клапан dacha/<грядка>/klapan. Если влажность на грядке ниже 35, отправь её клапану ON, а через 2 минуты OFF. Грядки поливаются независимо друг от друга.
  uses: a dacha/ogurcy/vlazhnost; b dacha/tomaty/vlazhnost; x dacha/ogurcy/klapan OFF; y dacha/tomaty/klapan OFF
  script: |
    a 50; b 36
    a 33 > x=ON
    +59s; b 28 > y=ON
    +50s
    +18s > x=OFF
    +42s
    +18s > y=OFF
    a 60; b 55; +10m
    b 34 > y=ON
    +130s > y=OFF
  solution: |
    any = (v, name) => v < 35 && pulse(name == "a" ? "x" : "y", "ON", 120, "OFF")

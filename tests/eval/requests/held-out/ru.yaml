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

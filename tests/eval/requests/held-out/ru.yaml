zaderzhka-posle-otklyucheniya:
  kind: timer
  message: У нас часто моргает свет. Когда в dom/set приходит OFF, сразу отправляй OFF в dom/holodilnik. А ON туда отправляй, только если dom/set вернулся в ON и продержался так 5 минут.
  uses: s dom/set; h dom/holodilnik _
  script: |
    s OFF > h=OFF
    s ON; +3m; s OFF; +4m
    s ON; +290s
    +20s > h=ON
    s OFF > h=OFF
  solution: |
    on.s = v => { if (v == "OFF") send("h", "OFF"); held("k", v == "ON", 300, () => send("h", "ON")) }

merkuriy-po-com-portu:
  kind: cannot
  message: Опрашивай счётчик «Меркурий 230» через COM-порт (переходник RS-485 воткнут в сервер) и раз в сутки заноси показания в 1С.

rassada-dosvetka:
  kind: schedule
  message: 'Досветка рассады два раза в день: в rassada/lampa слать ON в 6:00 и OFF в 9:30, потом ON в 16:00 и OFF в 21:00.'
  uses: l rassada/lampa OFF
  script: |
    @15:59
    @16:01 > l=ON
    @20:59
    @21:01 > l=OFF
    @05:59
    @06:01 > l=ON
    @09:29
    @09:31 > l=OFF
  solution: |
    minute = t => ["06:00", "16:00"].some(t.is) ? send("l", "ON") : ["09:30", "21:00"].some(t.is) && send("l", "OFF")

teplovaya-zavesa:
  kind: logic
  message: Тепловая завеса на складе должна работать (ON в sklad/zavesa), пока открыты хотя бы одни ворота — sklad/vorota1 или sklad/vorota2, там open/closed — и при этом ulica/temp ниже 5. Иначе OFF.
  uses: a sklad/vorota1; b sklad/vorota2; t ulica/temp; z sklad/zavesa OFF
  script: |
    a closed; b closed; t -10
    a open > z=ON
    b open; a closed
    b closed > z=OFF
    t 12; b open
    t 3 > z=ON
    t 8 > z=OFF
  solution: |
    any = () => send("z", (last.a == "open" || last.b == "open") && last.t < 5 ? "ON" : "OFF")

septik-pora-otkachivat:
  kind: threshold
  message: Датчик в септике шлёт в septik/datchik JSON вида {"level":62,"battery":90}. Как level превысит 80, напиши один раз «пора вызывать машину» в dom/soobshcheniya. Снова писать только после того, как опустится и опять поднимется.
  uses: s septik/datchik; n dom/soobshcheniya
  script: |
    s {"level":62,"battery":90}
    s {"level":83,"battery":90} > n=~пора вызывать машину
    s {"level":88,"battery":89}
    s {"level":10,"battery":89}
    s {"level":81,"battery":70} > n=~пора вызывать машину
  solution: |
    on.s = v => rises("k", v.level > 80) && send("n", "пора вызывать машину")

prohodnoy-vyklyuchatel:
  kind: state
  message: 'Сделай проходной выключатель: нажатие (click) на любой из кнопок lestnica/niz и lestnica/verh переключает свет — в lestnica/svet уходит то ON, то OFF. Сейчас свет выключен.'
  uses: a lestnica/niz; b lestnica/verh; l lestnica/svet OFF
  script: |
    a click > l=ON
    +5s; b click > l=OFF
    +5s; b hold
    +5s; b click > l=ON
    +5s; b click > l=OFF
    +5s; a click > l=ON
  solution: |
    any = v => v == "click" && send("l", ++kept.count % 2 ? "ON" : "OFF")

kotelnye-propala-svyaz:
  kind: per-device
  message: Котельные раз в минуту отчитываются в kotelnye/+/status. Если какая-то замолчала на 10 минут, отправь в dispetcher/trevoga одно сообщение с её именем из топика.
  uses: a kotelnye/lesnaya/status; b kotelnye/shkola/status; n dispetcher/trevoga
  script: |
    a ok; b ok; +6m; a ok; +3m
    +2m > n=~shkola
    a ok; +9m
    +2m > n=~lesnaya
  solution: |
    any = (v, name, topic) => after(name, 600, () => send("n", topic))

pylesos-ne-v-vyhodnye:
  kind: window
  message: Когда в kvartira/ohrana приходит armed, запускай пылесос (start в pylesos/cmd), но только по будням с 9 до 17.
  uses: o kvartira/ohrana; p pylesos/cmd
  begins: 2027-01-15 08:00
  script: |
    @08:57; o armed; o disarmed
    @09:03; o armed > p=start
    o disarmed
    @16:57; o armed > p=start
    o disarmed; @17:03; o armed; o disarmed
    @Sat 11:00; o armed
  solution: |
    on.o = v => v == "armed" && now().weekday && now().between("09:00", "17:00") && send("p", "start")

rozzhig-s-produvkoy:
  kind: sequence
  message: 'По команде pusk в gorelka/komanda: сначала ON в gorelka/produvka, через 30 секунд ON в gorelka/rozzhig, ещё через 10 секунд OFF в gorelka/rozzhig. Если по дороге пришёл stop — оставшиеся шаги отменить и отправить OFF в оба топика.'
  uses: k gorelka/komanda; p gorelka/produvka OFF; r gorelka/rozzhig OFF
  script: |
    k pusk > p=ON
    +26s
    +6s > r=ON
    +4s
    +6s > r=OFF
    k stop > p?OFF
    k pusk > p=ON
    +10s; k stop > p=OFF
    +2m
  solution: |
    on.k = v => { if (v == "pusk") { send("p", "ON"); after("k", 30, () => pulse("r", "ON", 10, "OFF")) } else if (v == "stop") { cancel("k"); send("p", "OFF"); send("r", "OFF") } }

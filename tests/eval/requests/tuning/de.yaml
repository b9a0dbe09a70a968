rollladen-nicht-vor-sieben:
  kind: sun
  message: Rollläden bei Sonnenaufgang hoch, aber nie vor 7 Uhr, und bei Sonnenuntergang wieder runter. AUF bzw. ZU an haus/rollladen/cmd.
  place: München, 48.14, 11.58
  begins: 2027-10-30 02:00
  uses: r haus/rollladen/cmd ZU
  script: |
    @07:50
    @08:01 > r=AUF
    @17:54
    @18:05 > r=ZU
    @06:59:30
    @07:03 > r=AUF
  solution: |
    minute = t => t.at == Math.max(t.sunrise, 420) ? send("r", "AUF") : t.at == t.sunset && send("r", "ZU")

muelltonne:
  kind: schedule
  message: Erinnere mich jeden Mittwoch um 19 Uhr an die Mülltonne, einfach eine Nachricht an familie/info.
  uses: a familie/info
  script: |
    @Wed 18:58
    @19:02 > a=*
    @Wed 18:58
    @19:02 > a=*
  solution: |
    minute = t => t.day == "Wed" && t.is("19:00") && send("a", "Tonne")

raum-mittelwert:
  kind: arithmetic
  message: Ich brauche den Mittelwert aus wohnen/temp, kueche/temp und buero/temp auf wp/raumtemp, immer mit den neuesten Werten.
  uses: a wohnen/temp; b kueche/temp; c buero/temp; o wp/raumtemp _
  script: |
    a 21; b 21 > o?21
    c 18 > o=20
    a 24.0 > o=21
    b 15 > o=19
    c unavailable > o?19.5
  solution: |
    any = () => number("o", (last.a + last.b + last.c) / 3)

zirkulation-taster:
  kind: timer
  message: Taster gedrückt (beliebige Nachricht auf keller/taster) → Zirkulationspumpe 6 Minuten an. Nochmal drücken soll die Zeit neu starten. keller/zirku/set versteht an und aus.
  uses: b keller/taster; p keller/zirku/set aus
  before: b 1
  script: |
    +1m
    b 1 > p=an
    +5m; b 1
    +350s
    +20s > p=aus
    b x > p=an
    +370s > p=aus
  solution: |
    on.b = () => pulse("p", "an", 360, "aus")

gaszaehler-tag:
  kind: state
  message: Jede Nachricht auf gas/impuls ist ein Impuls vom Gaszähler. Zähl die mit, schreib den Stand jedes Mal nach gas/heute und fang um Mitternacht wieder bei null an.
  uses: i gas/impuls; o gas/heute 0
  script: |
    i 1 > o=1
    i 1; i 1 > o=2; o=3
    @23:57; i 1 > o=4
    @00:03 > o?0
    i 1 > o=1
    @01:30; i 1 > o=2
  solution: |
    on.i = () => send("o", ++kept.count); minute = t => { if (t.is("00:00")) kept.count = 0 }

frostwaechter-wohin:
  kind: missing-topic
  message: Wenn garage/temp unter 3 Grad fällt, soll der Frostwächter mit ON eingeschaltet werden, sonst OFF.
  answer: Der hängt an steckdose/garage/cmnd
  uses: t garage/temp; h steckdose/garage/cmnd OFF
  script: |
    t 10
    t unavailable
    t 3.5
    t 2.5 > h=ON
    t -4
    t 4 > h=OFF
  solution: |
    on.t = v => send("h", v < 3 ? "ON" : "OFF")

wasser-auch-bad:
  kind: amendment
  message: Wenn kueche/wasser nass meldet, schick ZU an haus/hauptventil.
  amendment: Bitte auch für bad/wasser.
  uses: k kueche/wasser; b bad/wasser; v haus/hauptventil
  script: |
    k trocken; b trocken
    k nass > v+ZU
    k trocken; +1m
    b nass > v+ZU
    b trocken
  solution: |
    any = v => v == "nass" && send("v", "ZU")

knx-telegramm:
  kind: cannot
  message: Lies die KNX-Gruppenadresse 1/2/14 direkt über mein IP-Interface und gib den Wert auf haus/knx/licht aus. Ein MQTT-Gateway dafür habe ich nicht.

bad-luefter-hysterese:
  kind: threshold
  message: Der Badlüfter soll angehen, wenn bad/feuchte über 72 steigt, und erst wieder aus, wenn sie unter 58 fällt. Befehle sind ON und OFF an bad/luefter/set.
  uses: v bad/feuchte; f bad/luefter/set OFF
  script: |
    v 50
    v 71
    v 73 > f=ON
    v 59
    v 57.5 > f=OFF
    v 65
    v 100 > f=ON
  solution: |
    on.v = v => v > 72 ? send("f", "ON") : v < 58 && send("f", "OFF")

wallbox-ueberschuss:
  kind: timer
  message: Wenn pv/ueberschuss 10 Minuten lang durchgehend über 1800 Watt liegt, schick start an wallbox/laden. Fällt der Wert unter 500, sofort stop.
  uses: v pv/ueberschuss; w wallbox/laden stop
  script: |
    v 1700; +15m
    v 2000; +8m; v 1500; +5m
    v 1900; +5m; v 2500; +285s
    +30s > w=start
    v 600; +15m
    v 450 > w=stop
  solution: |
    on.v = v => { held("sun", v > 1800, 600, () => send("w", "start")); if (v < 500) send("w", "stop") }

fenster-offen-kalt:
  kind: logic
  message: Sag mir auf handy/nachricht Bescheid, wenn schlafzimmer/fenster seit 20 Minuten auf offen steht und es draußen (wetter/temp) unter 10 Grad hat. Sonst meldet das Fenster zu.
  uses: f schlafzimmer/fenster; t wetter/temp; a handy/nachricht
  script: |
    t 11; f offen; +15m; t 11; +15m; f zu
    t 9; f offen; +15m; f zu; +15m
    t 9; f offen; +10m; t 8; +580s
    +40s > a=*
    f zu; +1h
  solution: |
    on.f = v => held("open", v == "offen", 1200, () => last.t < 10 && send("a", "kalt"))

heizung-je-raum:
  kind: per-device
  message: 'Für jeden Raum: Meldet raum/+/fenster den Wert open, dann off an raum/<Raumname>/heizung senden, bei closed wieder auto.'
  uses: a raum/bad/fenster; b raum/flur/fenster; x raum/bad/heizung auto; y raum/flur/heizung auto
  script: |
    a open > x=off
    b closed
    b open > y=off
    a closed > x=auto
    b unavailable
    b closed > y=auto
  solution: |
    any = (v, name) => v != "unavailable" && send({ a: "x", b: "y" }[name], v == "open" ? "off" : "auto")

saw-extractor-run-on:
  kind: timer
  message: >-
    Die Absaugung soll mit der Kreissäge mitlaufen. Meldet werkstatt/saege/status "an", dann sofort "an" an werkstatt/absaugung/set. Meldet sie "aus", soll die Absaugung noch 45 Sekunden nachlaufen und erst dann "aus" bekommen, außer die Säge geht vorher wieder an.
  uses: s werkstatt/saege/status; a werkstatt/absaugung/set aus
  script: |
    s an > a=an
    +3m
    s aus; +30s
    s an; +2m
    s aus; +40s
    +8s > a=aus
    +5m
  solution: |
    on.s = v => v == "an" ? (cancel("t"), send("a", "an")) : after("t", 45, () => send("a", "aus"))

s7-silo-data-block:
  kind: cannot
  message: >-
    Lies alle 2 Sekunden den Füllstand aus DB12.DBD4 meiner Siemens S7-1200, direkt über das S7-Protokoll, und setz den Merker M10.3, wenn er über 80 liegt. Ein Gateway oder MQTT gibt es an der SPS nicht.

skylight-rain-or-wind:
  kind: logic
  message: >-
    Schick "zu" an dach/fenster/set, wenn wetter/regen true meldet oder wetter/wind über 45 liegt. Aber bitte nur, wenn dach/fenster/status zuletzt "offen" war, sonst brummt der Motor umsonst.
  uses: r wetter/regen; w wetter/wind; s dach/fenster/status; o dach/fenster/set
  script: |
    r false; w 10; s offen
    w 44
    r true > o+zu
    s geschlossen; r false; w 12
    r true; w 60
    r false; w 8; s offen
    w 47 > o+zu
    s geschlossen
  solution: |
    any = () => last.s == "offen" && (last.r === true || last.w > 45) && send("o", "zu")

three-phases-in-kilowatts:
  kind: arithmetic
  message: >-
    Mein Zähler liefert die drei Phasen einzeln in Watt auf zaehler/l1, zaehler/l2 und zaehler/l3, bei Einspeisung auch negativ. Ich hätte gern bei jedem neuen Wert die Summe in kW auf zaehler/gesamt, nur die Zahl.
  uses: a zaehler/l1; b zaehler/l2; c zaehler/l3; s zaehler/gesamt
  script: |
    a 1200; b 800; c 500 > s?*
    a 2700 > s=4
    b 3300 > s=6.5
    c -9000 > s=-3
    a 0 > s=-5.7
  solution: |
    any = () => number("s", (last.a + last.b + last.c) / 1000)

floor-lamp-before-dusk:
  kind: sun
  message: >-
    Eine halbe Stunde vor Sonnenuntergang soll die Stehlampe angehen, dafür {"state":"ON","brightness":120} an zigbee2mqtt/stehlampe/set schicken. Um Viertel vor elf abends dann {"state":"OFF"}.
  place: Ich wohne in München.
  begins: 2027-10-14 12:00
  uses: l zigbee2mqtt/stehlampe/set {"state":"OFF"}
  script: |
    @17:52
    @18:04 > l={"state":"ON","brightness":120}
    @22:44
    @22:46 > l={"state":"OFF"}
    @17:50
    @18:02 > l={"state":"ON","brightness":120}
  solution: |
    minute = t => t.at == t.sunset - 30 ? send("l", { state: "ON", brightness: 120 }) : t.is("22:45") && send("l", { state: "OFF" })

bell-while-baby-sleeps:
  kind: window
  message: >-
    Wenn haustuer/klingel "pressed" sendet, schick "ring" an flur/gong. Zwischen 19:30 und 7 Uhr schläft aber das Baby, da soll der Gong still bleiben und stattdessen "blink" an wohnzimmer/lampe/effekt gehen.
  uses: k haustuer/klingel; g flur/gong; l wohnzimmer/lampe/effekt
  script: |
    k pressed > g=ring
    k released
    @19:28; k pressed > g=ring
    @19:32; k pressed > l=blink
    k released
    @01:10; k pressed > l=blink
    @06:58; k pressed > l=blink
    @07:02; k pressed > g=ring
  solution: |
    on.k = v => v == "pressed" && (now().between("19:30", "07:00") ? send("l", "blink") : send("g", "ring"))

utility-room-leak-also-phone:
  kind: afterwards
  message: >-
    Sobald hwr/wassermelder "nass" meldet, "zu" an keller/hauptventil/set senden.
  afterwards: >-
    Läuft, danke. Kannst du in dem Fall zusätzlich noch "Wasser im HWR" an handy/jens schicken?
  uses: w hwr/wassermelder; v keller/hauptventil/set; n handy/jens
  script: |
    w trocken
    w nass > v=zu; n=~Wasser im HWR
    +10m; w trocken
    +10m; w nass > v=zu; n=~Wasser im HWR
  solution: |
    on.w = v => v == "nass" && (send("v", "zu"), send("n", "Wasser im HWR"))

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

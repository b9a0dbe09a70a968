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

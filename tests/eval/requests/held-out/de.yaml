hebeanlage-dauerlauf:
  kind: timer
  message: Die Hebeanlage läuft normalerweise nur kurz. Wenn keller/hebeanlage/leistung 4 Minuten am Stück über 300 W liegt, schick einmal „Hebeanlage prüfen“ an haus/meldung.
  uses: p keller/hebeanlage/leistung; n haus/meldung
  script: |
    p 2; p 650; +3m; p 3; +5m
    p 640; +2m; p 660; +110s
    +20s > n=~Hebeanlage prüfen
    p 655; +10m
  solution: |
    on.p = v => held("k", v > 300, 240, () => send("n", "Hebeanlage prüfen"))

fritzbox-anrufe-ins-telegram:
  kind: cannot
  message: Lies die Sprachnachrichten vom Anrufbeantworter meiner Fritzbox aus, wandle sie in Text um und schick sie mir per WhatsApp.

legionellen-sonntagnacht:
  kind: schedule
  message: 'Legionellenschaltung: jeden Sonntag um 2:30 Uhr 65 an warmwasser/soll senden und um 4 Uhr wieder 48.'
  uses: s warmwasser/soll 48
  begins: 2027-01-15 20:00
  script: |
    @Sun 02:29
    @02:31 > s=65
    @03:59
    @04:01 > s=48
    @Mon 05:00
  solution: |
    minute = t => t.day == "Sun" && (t.is("02:30") ? send("s", 65) : t.is("04:00") && send("s", 48))

kaminofen-sperrt-abzug:
  kind: logic
  message: 'Der Schornsteinfeger verlangt das: kueche/abzug/freigabe darf nur ON sein, wenn kueche/fenster offen meldet oder kamin/abgastemp unter 40 liegt. Sonst OFF. Bitte bei jeder Änderung neu prüfen.'
  uses: f kueche/fenster; t kamin/abgastemp; o kueche/abzug/freigabe _
  script: |
    t 120; f zu > o=OFF
    f offen > o=ON
    t 150
    f zu > o=OFF
    t 35 > o=ON
    t 45 > o=OFF
  solution: |
    any = () => send("o", last.f == "offen" || last.t < 40 ? "ON" : "OFF")

heizstab-nach-akkustand:
  kind: threshold
  message: Heizstab an (ON an shelly/heizstab/command), sobald akku/soc über 95 geht, und erst unter 80 wieder OFF.
  uses: s akku/soc; h shelly/heizstab/command OFF
  script: |
    s 70; s 90
    s 97 > h=ON
    s 88; s 81
    s 78 > h=OFF
    s 93
  solution: |
    on.s = v => v > 95 ? send("h", "ON") : v < 80 && send("h", "OFF")

arbeitszahl-der-waermepumpe:
  kind: arithmetic
  message: 'Ich möchte den COP sehen: wp/waermeleistung geteilt durch wp/stromaufnahme, jeweils die letzten Werte, als Zahl nach wp/cop, sobald einer von beiden neu kommt. Bei Stromaufnahme 0 nichts senden.'
  uses: w wp/waermeleistung; s wp/stromaufnahme; c wp/cop
  script: |
    w 6000
    s 1500 > c=4
    w 4500 > c=3
    s 1800 > c=2.5
    s 0
    w 5000
    s 1000 > c=5
  solution: |
    any = () => number("c", last.w / last.s)

stueckzahl-mit-ruecksetzen:
  kind: state
  message: Jede Meldung auf presse2/hub ist ein Teil. Zähl mit und schreib den Stand jedes Mal nach presse2/stueckzahl. Kommt auf presse2/auftrag etwas an, fängt die Zählung wieder bei null an.
  uses: h presse2/hub; a presse2/auftrag; z presse2/stueckzahl 0
  script: |
    h 1 > z=1
    h 1 > z=2
    h 1 > z=3
    a A4711 > z?0
    h 1 > z=1
    h 1 > z=2
  solution: |
    on.h = () => send("z", ++kept.count); on.a = () => send("z", kept.count = 0)

schimmelgefahr-je-wohnung:
  kind: per-device
  message: Unter mietshaus/+/feuchte melden alle Wohnungen ihre Luftfeuchte. Steigt eine über 70, bitte eine Nachricht mit dem Namen der Wohnung an verwaltung/hinweis. Pro Wohnung nur einmal, bis sie wieder darunter war.
  uses: a mietshaus/eg_links/feuchte; b mietshaus/dach/feuchte; n verwaltung/hinweis
  script: |
    a 60; b 62
    a 74 > n=~eg_links
    b 65; a 76
    b 72 > n=~dach
    a 66; b 75
    a 73 > n=~eg_links
  solution: |
    any = (v, name, topic) => rises(name, v > 70) && send("n", topic)

maehroboter-igelschutz:
  kind: sun
  message: Wegen der Igel soll der Mähroboter eine Stunde vor Sonnenuntergang heimfahren, also dann park an garten/maeher/befehl.
  place: München
  uses: m garten/maeher/befehl
  script: |
    @15:35
    @15:50 > m=park
    @15:36
    @15:52 > m=park
  solution: |
    minute = t => t.at == t.sunset - 60 && send("m", "park")

carport-licht-doch-nur-dunkel:
  kind: amendment
  message: Wenn einfahrt/lichtschranke 1 meldet, ON an carport/licht und nach 3 Minuten OFF.
  amendment: Aber nur, wenn aussen/lux zuletzt unter 20 war.
  uses: s einfahrt/lichtschranke; x aussen/lux; l carport/licht OFF
  script: |
    x 300; s 1; +5m
    s 0; x 8
    s 1 > l=ON
    +170s
    +20s > l=OFF
  solution: |
    on.s = v => v == 1 && last.x < 20 && pulse("l", "ON", 180, "OFF")

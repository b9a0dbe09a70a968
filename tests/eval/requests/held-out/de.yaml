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

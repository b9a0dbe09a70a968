riego-si-no-llueve:
  kind: schedule
  message: Riega todos los días a las 7:30 durante 20 minutos (ON y luego OFF en jardin/riego), pero sáltatelo si jardin/lluvia dice si. Cuando no llueve dice no.
  uses: r jardin/lluvia; v jardin/riego OFF
  script: |
    @07:20; r no; @07:29
    @07:32 > v=ON
    @07:48
    @07:53 > v=OFF
    @07:20; r si; @07:35
    @09:00
  solution: |
    minute = t => t.is("07:30") && last.r != "si" && pulse("v", "ON", 1200, "OFF")

nevera-puerta:
  kind: timer
  message: 'Si la nevera se queda abierta más de 2 minutos, manda BEEP a cocina/zumbador. El sensor publica {"contact": false} en zigbee/nevera cuando está abierta y true cuando está cerrada.'
  uses: d zigbee/nevera; z cocina/zumbador
  script: |
    d {"contact": true}; +5m
    d {"contact": false}; +100s; d {"contact": true}; +5m
    d {"contact": false}; +60s; d {"contact": false}; +50s
    +20s > z+BEEP
    d {"contact": true}; +10m
  solution: |
    on.d = v => held("open", !v.contact, 120, () => send("z", "BEEP"))

farolas-ocaso:
  kind: sun
  message: 'Quiero que las luces del jardín se enciendan al ponerse el sol y se apaguen al amanecer: 1 y 0 en jardin/luces.'
  place: 'Vivo en Múnich: 48.14, 11.58'
  uses: l jardin/luces 0
  script: |
    @16:37
    @16:48 > l=1
    @07:55
    @08:06 > l=0
  solution: |
    minute = t => t.at == t.sunset ? send("l", "1") : t.at == t.sunrise && send("l", "0")

ph-fuera-de-rango:
  kind: threshold
  message: El pH de la piscina llega por piscina/ph. Publica OK en piscina/estado si está entre 7,0 y 7,6, y REVISAR si está fuera.
  uses: v piscina/ph; o piscina/estado _
  script: |
    v 7.3 > o=OK
    v 7.7 > o=REVISAR
    v 7.5 > o=OK
    v 6.9 > o=REVISAR
    v 7.1 > o=OK
  solution: |
    on.v = v => send("o", v >= 7 && v <= 7.6 ? "OK" : "REVISAR")

doble-pulsacion:
  kind: state
  message: Si pulso dos veces el botón en menos de 4 segundos (manda click a entrada/boton), envía OFF a casa/luces/todas. Con una sola pulsación no hagas nada.
  uses: b entrada/boton; o casa/luces/todas
  script: |
    b click; +30s
    b click; +5s; b click; +30s
    b click; +1s; b click; +5s > o=OFF
    +1m; b click; +30s
  solution: |
    on.b = v => recent(v, 4).length == 2 && send("o", "OFF")

termo-horas-valle:
  kind: schedule
  message: Enciende el termo a la 1:00 y apágalo a las 6:30, solo de lunes a viernes. Es termo/orden, con on y off.
  begins: 2027-01-14 12:00
  uses: t termo/orden off
  script: |
    @Fri 00:58
    @01:02 > t=on
    @06:28
    @06:32 > t=off
    @Mon 00:58
    @01:02 > t=on
    @06:32 > t=off
  solution: |
    minute = t => t.weekday && (t.is("01:00") ? send("t", "on") : t.is("06:30") && send("t", "off"))

correo-gmail:
  kind: cannot
  message: Revisa mi bandeja de Gmail por IMAP y, cuando llegue una factura en PDF, saca el importe y publícalo en casa/facturas.

alarma-armada:
  kind: logic
  message: Si entrada/puerta dice abierta mientras alarma/modo está en armada, manda ON a alarma/sirena. Si está en desarmada, nada.
  uses: d entrada/puerta; m alarma/modo; s alarma/sirena OFF
  script: |
    d abierta; d cerrada
    m desarmada; d abierta; d cerrada
    m armada; d cerrada
    d abierta > s=ON
  solution: |
    on.d = v => v == "abierta" && last.m == "armada" && send("s", "ON")

potencia-contratada:
  kind: arithmetic
  message: Suma casa/planta1/w y casa/planta2/w y avísame en casa/avisos cuando entre las dos pasen de 4600, que me saltan los plomos.
  uses: a casa/planta1/w; b casa/planta2/w; o casa/avisos
  script: |
    a 2000; b 2500
    b 2700 > o+*
    a 100
    b 4400
    a 300 > o+*
  solution: |
    any = () => last.a + last.b > 4600 && send("o", "ojo")

camaras-frigorificas:
  kind: per-device
  message: Tengo varias cámaras frigoríficas que publican su temperatura en camaras/+/temp. Si alguna pasa de 6 grados durante 30 minutos seguidos, avisa en camaras/alarma diciendo cuál es.
  uses: a camaras/pescado/temp; b camaras/fruta/temp; o camaras/alarma
  script: |
    a 7; b 5; +15m
    a 8; b 7; +14m
    +2m > o=~pescado
    a 3; b 5; +40m
    b 9; a 2; +15m; b 9; a 2; +16m > o=~fruta
  solution: |
    any = (v, name, topic) => held(name, v > 6, 1800, () => send("o", topic))

nivel-por-http:
  kind: http
  message: Necesito un GET /nivel que devuelva el último valor recibido en aljibe/nivel.
  uses: v aljibe/nivel
  script: |
    v 63
    GET /nivel > reply=~63
    v 48; +1m
    GET /nivel > reply=~48
    GET /nivel > reply=~48
  solution: |
    on.request = () => send("reply", String(last.v))

extractor-mas-tiempo:
  kind: afterwards
  message: Cuando aseo/luz pase a OFF, espera 5 minutos y manda OFF a aseo/extractor.
  afterwards: Cinco minutos se queda corto, ponlo en 12.
  uses: l aseo/luz; e aseo/extractor
  script: |
    l ON; +20m
    l OFF; +710s
    +20s > e=OFF
    +30m
  solution: |
    on.l = v => v == "OFF" && after("e", 720, () => send("e", "OFF"))

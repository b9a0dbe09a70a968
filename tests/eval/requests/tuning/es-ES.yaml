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

terrace-door-stops-air-con:
  kind: timer
  message: >-
    Los niños se dejan la puerta de la terraza abierta con el aire puesto. Si terraza/puerta lleva 3 minutos en "abierta", manda "apagar" a salon/aire/set. Si antes pasa a "cerrada", no hagas nada.
  uses: p terraza/puerta; a salon/aire/set
  script: |
    p cerrada; +5m
    p abierta; +160s; p cerrada
    +10m
    p abierta; +2m; p cerrada; p abierta; +170s
    +20s > a=apagar
    p cerrada; +10m
  solution: |
    on.p = v => held("p", v == "abierta", 180, () => send("a", "apagar"))

alexa-reads-google-agenda:
  kind: cannot
  message: >-
    Quiero que cada mañana entres en mi cuenta de Google Calendar, cojas las citas del día y que el Echo de la cocina me las lea en voz alta con Alexa. No tengo Home Assistant ni nada por el estilo.

softener-salt-twice-a-month:
  kind: schedule
  message: >-
    Los días 10 y 25 de cada mes, a las nueve y media de la mañana, publica "Mirar la sal del descalcificador" en avisos/casa.
  begins: 2027-01-23 12:00
  uses: n avisos/casa
  script: |
    @01-25 09:29
    @09:31 > n=~Mirar la sal del descalcificador
    @01-29 12:00; @02-02 12:00; @02-06 12:00; @02-10 09:29
    @09:31 > n=~Mirar la sal del descalcificador
    @02-11 12:00
  solution: |
    minute = t => t.is("09:30") && [10, 25].includes(t.date) && send("n", "Mirar la sal del descalcificador")

well-pump-dry-guard:
  kind: logic
  message: >-
    La bomba del pozo va con ON y OFF en pozo/bomba/set. Tiene que arrancar cuando aljibe/nivel esté por debajo de 30 y pozo/boya diga "agua", y pararse cuando el nivel pase de 90 o la boya diga "seco".
  uses: n aljibe/nivel; b pozo/boya; p pozo/bomba/set OFF
  script: |
    n 55; b agua
    n 31
    n 28 > p=ON
    n 60; n 89
    n 92 > p=OFF
    n 50; b seco; n 20
    b agua > p=ON
    n 40
    b seco > p=OFF
  solution: |
    any = () => last.n > 90 || last.b == "seco" ? send("p", "OFF") : last.n < 30 && last.b == "agua" && send("p", "ON")

car-park-free-spaces:
  kind: state
  message: >-
    El aparcamiento del hostal tiene 14 plazas y ahora mismo está vacío. Cada mensaje en parking/entrada es un coche que entra y cada uno en parking/salida, uno que sale. Lleva la cuenta y publica en parking/libres el número de plazas que quedan cada vez que cambie.
  uses: e parking/entrada; s parking/salida; l parking/libres
  script: |
    +5s > l?14
    e 1 > l=13
    +1m; e 1 > l=12
    +1m; e 1 > l=11
    +1m; s 1 > l=12
    +14h; e 1 > l=11
    +1m; s 1 > l=12
    +1m; s 1 > l=13
  solution: |
    on.e = () => send("l", 14 - ++kept.count)
    on.s = () => send("l", 14 - --kept.count)

garden-gate-lamps-after-dark:
  kind: sun
  message: >-
    Si jardin/cancela dice "abierta" entre la puesta de sol y el amanecer, manda ON a jardin/farolas y OFF a los 4 minutos. De día que no haga nada.
  place: Estoy en Múnich, Alemania (48.14, 11.58).
  uses: c jardin/cancela; f jardin/farolas OFF
  script: |
    c abierta; c cerrada
    @16:35; c abierta; c cerrada
    @16:51; c abierta > f=ON
    c cerrada; +228s
    +20s > f=OFF
    @20:00; c cerrada
    @07:48; c abierta > f=ON
    c cerrada; +250s > f=OFF
    @08:08; c abierta; c cerrada
  solution: |
    on.c = v => { const t = now(); if (v == "abierta" && (t.at >= t.sunset || t.at < t.sunrise)) pulse("f", "ON", 240, "OFF") }

classroom-co2-lamp-unnamed:
  kind: missing-topic
  message: >-
    Cuando aula3/co2 pase de 1200, mándale ROJO al semáforo de la clase, y VERDE cuando esté por debajo.
  answer: El semáforo escucha en aula3/semaforo/color
  uses: c aula3/co2; s aula3/semaforo/color VERDE
  script: |
    c 640
    c 1190
    c 1215 > s=ROJO
    c 1600
    c 1180 > s=VERDE
    c 1300 > s=ROJO
  solution: |
    on.c = v => send("s", v > 1200 ? "ROJO" : "VERDE")

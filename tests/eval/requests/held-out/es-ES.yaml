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

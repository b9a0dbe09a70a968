portero-abre-cinco-segundos:
  kind: timer
  message: Cuando llegue abrir a portal/orden, manda ON a portal/cerradura y a los 8 segundos OFF.
  uses: o portal/orden; c portal/cerradura OFF
  script: |
    o estado
    o abrir > c=ON
    +5s
    +4s > c=OFF
    +1m; o abrir > c=ON
    +10s > c=OFF
  solution: |
    on.o = v => v == "abrir" && pulse("c", "ON", 8, "OFF")

plano-de-la-nave-con-luces:
  kind: cannot
  message: Quiero un panel con el plano de la nave en el que pueda pinchar cada luminaria para encenderla y ver una gráfica del consumo de la semana.

sirena-de-los-turnos:
  kind: schedule
  message: 'Haz sonar la sirena del cambio de turno: publica TOQUE en fabrica/sirena a las 6:00, a las 14:00 y a las 22:00, de lunes a viernes.'
  uses: s fabrica/sirena
  begins: 2027-01-15 05:00
  script: |
    @05:59
    @06:01 > s=TOQUE
    @13:59
    @14:01 > s=TOQUE
    @21:59
    @22:01 > s=TOQUE
    @Mon 05:59
    @06:01 > s=TOQUE
  solution: |
    minute = t => t.weekday && ["06:00", "14:00", "22:00"].some(t.is) && send("s", "TOQUE")

ropa-tendida-y-llueve:
  kind: logic
  message: Si azotea/lluvia pasa a ON y lo último que dijo tendedero/ropa es tendida, avísame en movil/avisos con «recoge la ropa». Si no hay nada tendido, no me molestes.
  uses: l azotea/lluvia; r tendedero/ropa; n movil/avisos
  script: |
    l OFF; r vacio; l ON
    l OFF; r tendida
    l ON > n=~recoge la ropa
    l OFF
    r vacio; l ON
  solution: |
    on.l = v => v == "ON" && last.r == "tendida" && send("n", "recoge la ropa")

batidora-de-la-almazara:
  kind: threshold
  message: En la almazara, almazara/batidora/temp da la temperatura de la pasta. Con cada lectura publica en almazara/batidora/estado FRIA si está por debajo de 22, CALIENTE si pasa de 27 y OK entre medias.
  uses: t almazara/batidora/temp; e almazara/batidora/estado _
  script: |
    t 20.5 > e=FRIA
    t 22.5 > e=OK
    t 26.8 > e=OK
    t 27.4 > e=CALIENTE
    t 24 > e=OK
    t 9 > e=FRIA
  solution: |
    on.t = v => send("e", v < 22 ? "FRIA" : v > 27 ? "CALIENTE" : "OK")

persiana-de-un-solo-boton:
  kind: state
  message: 'La persiana del local va con un solo pulsador. Cada vez que local/pulsador diga single, manda a local/persiana la siguiente orden de esta lista: SUBIR, PARAR, BAJAR, PARAR, y vuelta a empezar.'
  uses: p local/pulsador; o local/persiana
  script: |
    p single > o=SUBIR
    +5s; p hold
    +5s; p single > o=PARAR
    +5s; p single > o=BAJAR
    +5s; p single > o=PARAR
    +5s; p single > o=SUBIR
  solution: |
    on.p = v => v == "single" && send("o", ["SUBIR", "PARAR", "BAJAR", "PARAR"][kept.count++ % 4])

abuela-sale-de-madrugada:
  kind: window
  message: Mi madre a veces se desorienta. Si piso/puerta dice abierta entre las 23:30 y las 6:30, manda «puerta abierta de noche» a familia/aviso.
  uses: p piso/puerta; n familia/aviso
  script: |
    p abierta; p cerrada
    @23:27; p abierta; p cerrada
    @23:33; p abierta > n=~puerta abierta
    p cerrada
    @06:26; p abierta > n=~puerta abierta
    p cerrada; @06:33; p abierta
  solution: |
    on.p = v => v == "abierta" && now().between("23:30", "06:30") && send("n", "puerta abierta de noche")

indice-uv-de-la-api:
  kind: http
  message: Consulta {api}/tiempo cada 10 minutos. Devuelve algo como {"actual":{"uv":3,"viento":12}}; publica solo el número de uv en piscina/uv.
  uses: u piscina/uv _
  before: serve {"actual":{"uv":3,"viento":12}}
  script: |
    +610s > u=3
    serve {"actual":{"uv":8,"viento":20}}; +10m > u=8
    serve {"actual":{"uv":5,"viento":7}}; +10m > u=5
  solution: |
    minute = t => t.at % 10 == 0 && fetchPage(); on.page = v => send("u", v.actual.uv)

brasero-sin-decir-donde:
  kind: missing-topic
  message: Cuando casa/presencia diga nadie, apaga el brasero eléctrico mandándole OFF.
  answer: Su enchufe es salita/brasero/set
  uses: p casa/presencia; b salita/brasero/set
  script: |
    p alguien
    p nadie > b=OFF
    p alguien
  solution: |
    on.p = v => v == "nadie" && send("b", "OFF")

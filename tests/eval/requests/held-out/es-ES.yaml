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

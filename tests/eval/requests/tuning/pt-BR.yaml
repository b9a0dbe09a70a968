caixa-dagua:
  kind: logic
  message: Liga a bomba (LIGA em bomba/cmd) quando caixa/nivel ficar abaixo de 30, mas só se cisterna/nivel estiver acima de 20. Desliga (DESLIGA) quando a caixa passar de 90.
  uses: c caixa/nivel; s cisterna/nivel; b bomba/cmd DESLIGA
  script: |
    s 19; c 50; c 29
    c 50; s 21
    c 31
    c 29 > b=LIGA
    c 60
    c 89
    c 91 > b=DESLIGA
    c 50
  solution: |
    any = () => last.c < 30 && last.s > 20 ? send("b", "LIGA") : last.c > 90 && send("b", "DESLIGA")

racao-do-gato:
  kind: schedule
  message: O comedouro do gato tem que receber FEED em gato/comedouro às 6h, às 13h30 e às 21h.
  uses: o gato/comedouro
  script: |
    @13:28
    @13:32 > o=FEED
    @20:58
    @21:02 > o=FEED
    @05:58
    @06:02 > o=FEED
    @13:28
  solution: |
    minute = t => ["06:00", "13:30", "21:00"].some(t.is) && send("o", "FEED")

portao-no-escuro:
  kind: sun
  message: Quando portao/estado mandar aberto depois do pôr do sol e antes de o sol nascer, acende garagem/luz (ON) por 10 minutos e depois OFF.
  place: 'Moro em Munique: 48.14, 11.58'
  uses: g portao/estado; l garagem/luz OFF
  script: |
    @16:35; g aberto; g fechado
    @16:50; g fechado
    g aberto; g fechado > l=ON
    +585s
    +25s > l=OFF
    @07:40; g aberto; g fechado > l=ON
    +11m > l=OFF
    @08:08; g aberto
  solution: |
    on.g = v => { const t = now(); if (v == "aberto" && (t.at > t.sunset || t.at < t.sunrise)) pulse("l", "ON", 600, "OFF") }

estufa-maior-temp:
  kind: arithmetic
  message: Publica em estufa/maxima a maior temperatura entre estufa/norte, estufa/centro e estufa/sul, usando a última leitura de cada uma.
  uses: a estufa/norte; b estufa/centro; c estufa/sul; o estufa/maxima _
  script: |
    a 25; b 9 > o?25
    c 28 > o=28
    b 31 > o=31
    b 20 > o=28
    c 8 > o=25
  solution: |
    any = () => number("o", Math.max(last.a, last.b, last.c))

contar-falhas:
  kind: per-device
  message: Cada máquina publica em fabrica/+/status. Conta quantas vezes cada uma mandou ERRO e publica o total dela em fabrica/<máquina>/falhas.
  uses: a fabrica/torno/status; b fabrica/prensa/status; x fabrica/torno/falhas 0; y fabrica/prensa/falhas 0
  script: |
    a OK
    a ERRO > x=1
    a OK; b ERRO > y=1
    a ERRO > x=2
    b OK; a OK
    b ERRO > y=2
  solution: |
    any = (v, name) => v == "ERRO" && send({ a: "x", b: "y" }[name], kept[name] = -~kept[name])

queda-de-energia-webhook:
  kind: http
  message: Quando nobreak/fonte mudar para bateria, faz um POST em {api}/avisos/energia. Ele fica repetindo rede ou bateria a cada minuto, então só na mudança.
  uses: f nobreak/fonte; h POST:/avisos/energia
  script: |
    f rede; +1m; f rede
    f bateria > h=*
    +1m; f bateria; +1m; f bateria
    f rede
    f bateria > h=*
  solution: |
    on.f = v => rises("out", v == "bateria") && send("h", v)

campainha-pisca:
  kind: sequence
  message: 'Meu pai não escuta a campainha. Quando chegar qualquer coisa em casa/campainha, pisca a luz: ON em sala/luz, 2 segundos depois OFF, mais 2 segundos ON, mais 2 segundos OFF.'
  uses: c casa/campainha; l sala/luz
  script: |
    +1m
    c 1 > l=ON
    +2s > l=OFF
    +2s > l=ON
    +2s > l=OFF
    +1m
  solution: |
    on.c = () => { pulse("l", "ON", 2, "OFF"); after("again", 4, () => pulse("l", "ON", 2, "OFF")) }

ar-sala-vazia:
  kind: timer
  message: Se não chegar nenhuma mensagem em reuniao/presenca por 25 minutos, manda off pro ar-condicionado em reuniao/ar/set.
  uses: m reuniao/presenca; a reuniao/ar/set
  script: |
    m 1; +20m
    m 1; +24m
    +2m > a=off
    m 1; +24m
    +2m > a=off
  solution: |
    on.m = () => after("a", 1500, () => send("a", "off"))

tensao-fora:
  kind: threshold
  message: me avisa em painel/avisos se rede/tensao ficar abaixo de 200 ou acima de 240
  uses: v rede/tensao; a painel/avisos
  script: |
    v 220
    v 201
    v 239
    v unavailable
    v 220
    v 199 > a+*
    v 220
    v 241.5 > a+*
  solution: |
    on.v = v => (v < 200 || v > 240) && send("a", v)

filtro-piscina-horario:
  kind: amendment
  message: Liga o filtro da piscina às 9h e desliga às 13h, ON e OFF em piscina/filtro.
  amendment: Pensando bem, só sábado e domingo.
  begins: 2027-01-15 06:00
  uses: f piscina/filtro OFF
  script: |
    @Sat 08:58
    @09:02 > f=ON
    @12:58
    @13:02 > f=OFF
    @Sun 09:02 > f=ON
    @13:02 > f=OFF
    @Mon 14:00
  solution: |
    minute = t => t.weekday || (t.is("09:00") ? send("f", "ON") : t.is("13:00") && send("f", "OFF"))

ligacao-telefonica:
  kind: cannot
  message: Se cozinha/gas disser vazamento, liga pro meu celular e fala o aviso em voz alta. Não tenho nenhum serviço de telefonia nem API pra isso.

street-gate-keeps-nagging:
  kind: timer
  message: >-
    Se portao/estado ficar em "aberto" por 5 minutos, manda "Portão aberto" em avisos/celular e continua mandando de 5 em 5 minutos até chegar "fechado".
  uses: p portao/estado; n avisos/celular
  script: |
    p aberto; +2m; p fechado; +10m
    p aberto; +290s
    +20s > n=~Portão aberto
    +280s
    +20s > n=~Portão aberto
    +280s
    +20s > n=~Portão aberto
    p fechado; +20m
  solution: |
    const nag = () => { send("n", "Portão aberto"); after("p", 300, nag) }
    on.p = v => held("p", v == "aberto", 300, nag)

vegetable-bed-three-mornings:
  kind: schedule
  message: >-
    Quero regar a horta terça, quinta e sábado às 5h45, por 20 minutos. A válvula recebe "abrir" e "fechar" em horta/valvula.
  uses: v horta/valvula fechar
  script: |
    @Thu 05:44
    @05:46 > v=abrir
    @06:04
    @06:06 > v=fechar
    @Sat 05:44
    @05:46 > v=abrir
    @06:06 > v=fechar
    @Tue 05:44
    @05:46 > v=abrir
    @06:06 > v=fechar
  solution: |
    minute = t => t.is("05:45") && ["Tue", "Thu", "Sat"].includes(t.day) && pulse("v", "abrir", 1200, "fechar")

farm-generator-interlock:
  kind: logic
  message: >-
    Aqui no sítio falta muita luz. Manda LIGAR pra gerador/comando quando rede/status for "falta" e bateria/carga estiver abaixo de 40, a não ser que gerador/manutencao esteja em "sim". Em qualquer outra situação, DESLIGAR. Reavalia sempre que um dos três mudar.
  uses: r rede/status; b bateria/carga; m gerador/manutencao; g gerador/comando DESLIGAR
  script: |
    m nao; r normal; b 80
    r falta; b 41
    b 38 > g=LIGAR
    m sim > g=DESLIGAR
    b 30
    m nao > g=LIGAR
    r normal > g=DESLIGAR
    b 25
    r falta > g=LIGAR
    b 45 > g=DESLIGAR
  solution: |
    any = () => send("g", last.r == "falta" && last.b < 40 && last.m != "sim" ? "LIGAR" : "DESLIGAR")

anemometer-last-four-readings:
  kind: arithmetic
  message: >-
    O anemômetro em praia/vento oscila demais. A cada leitura, publica em praia/vento_medio a média das últimas 4 leituras, só o número.
  uses: v praia/vento; m praia/vento_medio
  script: |
    v 10; v 20; v 12 > m?*
    v 30 > m=18
    v 2 > m=16
    +20m; v 44 > m=22
    v 0 > m=19
    v 0 > m=11.5
  solution: |
    on.v = v => send("m", sum(recent(v, 1e9).slice(-4)) / 4)

incubator-three-hot-readings:
  kind: threshold
  message: >-
    O sensor da chocadeira (chocadeira/temp) às vezes dá um pico falso. Só me avisa em avisos/granja quando vierem 3 leituras seguidas acima de 38,5 graus. Um aviso só, até a temperatura baixar de novo.
  uses: t chocadeira/temp; n avisos/granja
  script: |
    t 37.7; t 41; t 37.8
    t 38.7; t 38.9; t 38.4
    t 38.2; t 38.3; t 38.4
    t 38.6; t 38.8
    t 38.7 > n=*
    t 39; t 39.1; t 39.3; t 39.2
    t 37.6; t 39; t 39.1
    t 39.2 > n=*
  solution: |
    on.t = v => (kept.count = v > 38.5 ? kept.count + 1 : 0) == 3 && send("n", `Chocadeira a ${v}`)

aquarium-feeding-pause:
  kind: sequence
  message: >-
    Quando chegar "alimentar" em aquario/cmd: manda OFF pra aquario/filtro, espera 30 segundos, manda 1 pra aquario/alimentador, espera mais 10 minutos e manda ON pro filtro de novo.
  uses: c aquario/cmd; f aquario/filtro ON; a aquario/alimentador
  script: |
    c luz; +1m
    c alimentar > f=OFF
    +25s
    +8s > a=1
    +586s
    +20s > f=ON
    +20m
  solution: |
    on.c = v => v == "alimentar" && (pulse("f", "OFF", 630, "ON"), after("a", 30, () => send("a", 1)))

grill-hood-runs-longer:
  kind: afterwards
  message: >-
    Quando churrasqueira/botao mandar "single", liga a coifa com ON em churrasqueira/coifa e desliga com OFF depois de 15 minutos.
  afterwards: 15 minutos ficou pouco, muda pra 40.
  uses: b churrasqueira/botao; c churrasqueira/coifa OFF
  script: |
    b double
    b single > c=ON
    +2390s
    +20s > c=OFF
    +1h
  solution: |
    on.b = v => v == "single" && pulse("c", "ON", 2400, "OFF")

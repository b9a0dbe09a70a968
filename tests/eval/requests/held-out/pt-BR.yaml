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

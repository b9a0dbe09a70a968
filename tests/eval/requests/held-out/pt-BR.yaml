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

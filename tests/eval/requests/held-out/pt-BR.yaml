banho-demorado:
  kind: timer
  message: Meu filho esquece da vida no banho. Se banheiro/chuveiro ficar em ON por 12 minutos seguidos, manda BIP em banheiro/buzzer uma vez. Se ele desligar antes, não manda nada.
  uses: c banheiro/chuveiro; b banheiro/buzzer
  script: |
    c ON; +9m; c OFF; +10m
    c ON; +710s
    +20s > b=BIP
    +15m
  solution: |
    on.c = v => held("k", v == "ON", 720, () => send("b", "BIP"))

clp-ethernet-ip:
  kind: cannot
  message: Preciso ler as tags do CLP Allen-Bradley direto por EtherNet/IP, sem gateway, e gravar numa tabela do Oracle.

compressor-purga-hora-cheia:
  kind: schedule
  message: Todo dia, às 7h20 e às 17h40, publique PURGAR em oficina/compressor/dreno.
  uses: d oficina/compressor/dreno
  script: |
    @17:39
    @17:41 > d=PURGAR
    @07:19
    @07:21 > d=PURGAR
    @17:39
    @17:41 > d=PURGAR
  solution: |
    minute = t => ["07:20", "17:40"].some(t.is) && send("d", "PURGAR")

geladeira-de-vacinas:
  kind: threshold
  message: A geladeira de vacinas tem que ficar entre 2 e 8 graus. Quando posto/geladeira/temp sair dessa faixa, manda um aviso com o valor em posto/alerta. Só um aviso por saída, até ela voltar pra faixa.
  uses: t posto/geladeira/temp; n posto/alerta
  script: |
    t 5; t 7.5
    t 9 > n=~9
    t 11
    t 6 > n?*
    t 2.5
    t -1 > n=~-1
    t 0.5
  solution: |
    on.t = v => rises("k", v < 2 || v > 8) && send("n", `Geladeira a ${v}`)

vazao-media-quinze-minutos:
  kind: arithmetic
  message: A cada leitura de eta/entrada/vazao, calcule a média das leituras dos últimos 15 minutos e publique em eta/entrada/media.
  uses: v eta/entrada/vazao; m eta/entrada/media
  script: |
    v 40 > m=40
    +5m; v 60 > m=50
    +5m; v 80 > m=60
    +7m; v 100 > m=80
    +30m; v 20 > m=20
  solution: |
    on.v = v => { const all = recent(v, 900); send("m", sum(all) / all.length) }

aviarios-cada-um-seu-exaustor:
  kind: per-device
  message: Tenho vários aviários publicando em granja/+/temperatura. Em cada um, acima de 30 manda ON pro granja/<mesmo aviário>/exaustor, e abaixo de 26 manda OFF.
  uses: a granja/av1/temperatura; b granja/av2/temperatura; x granja/av1/exaustor OFF; y granja/av2/exaustor OFF
  script: |
    a 25; b 28
    a 31 > x=ON
    b 29; a 28
    b 33 > y=ON
    a 25 > x=OFF
    b 27
    b 24 > y=OFF
  solution: |
    any = (v, name) => (v > 30 || v < 26) && send(name == "a" ? "x" : "y", v > 30 ? "ON" : "OFF")

quadra-do-condominio:
  kind: window
  message: O botão da quadra (quadra/botao, manda 1) só pode acender o refletor das 18h às 22h. Nesse horário, mande ON em quadra/refletor. E às 22h em ponto mande OFF.
  uses: b quadra/botao; r quadra/refletor OFF
  script: |
    b 1
    @17:58; b 1
    @18:02; b 0
    b 1 > r=ON
    @21:59
    @22:01 > r=OFF
    b 1
  solution: |
    on.b = v => v == 1 && now().between("18:00", "22:00") && send("r", "ON"); minute = t => t.is("22:00") && send("r", "OFF")

pix-libera-a-lavadora:
  kind: http
  message: Cria um endpoint POST /pagamento. O corpo vem tipo {"status":"pago"}. Se o status for pago, publica LIBERAR em lavanderia/maquina1. Responde pra quem chamou em qualquer caso.
  uses: m lavanderia/maquina1
  script: |
    POST /pagamento {"status":"pendente"} > reply=*
    POST /pagamento {"status":"pago"} > reply=*; m=LIBERAR
    POST /pagamento {"status":"recusado"} > reply=*
  solution: |
    on.request = v => { if (v.status == "pago") send("m", "LIBERAR"); send("reply", "ok") }

repelente-mais-tarde:
  kind: amendment
  message: Liga o repelente de tomada todo dia às 18h (ON em quarto/repelente) e desliga às 6h (OFF).
  amendment: melhor ligar às 20h30
  uses: r quarto/repelente OFF
  script: |
    @20:29
    @20:31 > r=ON
    @05:59
    @06:01 > r=OFF
  solution: |
    minute = t => t.is("20:30") ? send("r", "ON") : t.is("06:00") && send("r", "OFF")

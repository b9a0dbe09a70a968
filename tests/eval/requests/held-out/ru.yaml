kotel-po-ulitse:
  kind: arithmetic
  message: 'Считай уставку котла по погоде: 50 минус уличная температура из ulitsa/temp, умноженная на 1,5. Результат отправляй в kotel/ustavka.'
  uses: t ulitsa/temp; o kotel/ustavka _
  script: |
    t 10 > o=35
    t -20 > o=80
    t unavailable
    t 0 > o=50
    t 4.0 > o=44
  solution: |
    on.t = v => number("o", 50 - v * 1.5)

vse-ushli:
  kind: logic
  message: Когда оба телефона не дома (doma/masha и doma/petya, значения home и away), ставь eco в otoplenie/rezhim. Как только хоть кто-то вернулся, comfort.
  uses: a doma/masha; b doma/petya; r otoplenie/rezhim comfort
  script: |
    a home; b home
    a away
    b away > r=eco
    a home > r=comfort
    a away > r=eco
    b home > r=comfort
  solution: |
    any = () => send("r", last.a == "away" && last.b == "away" ? "eco" : "comfort")

nochnik:
  kind: window
  message: 'При движении (koridor/dvizhenie, значение 1) отправляй яркость в koridor/yarkost: с 23:00 до 6:00 пусть будет 10, в остальное время 100.'
  uses: m koridor/dvizhenie; o koridor/yarkost
  script: |
    m 0
    m 1 > o=100
    m 0; @22:57; m 1 > o=100
    m 0; @23:03; m 1 > o=10
    m 0; @05:57; m 1 > o=10
    m 0; @06:03; m 1 > o=100
  solution: |
    on.m = v => v && send("o", now().between("23:00", "06:00") ? 10 : 100)

cloture-electrique-muette:
  kind: timer
  message: Le boîtier de la clôture publie sur pre/cloture/tension toutes les deux minutes environ. S'il ne dit plus rien pendant 12 minutes, envoie une seule fois « clôture muette » sur ferme/alerte.
  uses: t pre/cloture/tension; n ferme/alerte
  script: |
    t 7200; +8m; t 7100; +8m; t 7150; +11m
    +2m > n=~clôture muette
    +30m
    t 7000 > n?*
    +11m
    +2m > n=~clôture muette
  solution: |
    on.t = () => after("k", 720, () => send("n", "clôture muette"))

plaques-au-portail:
  kind: cannot
  message: Analyse le flux RTSP de la caméra du portail, lis les plaques d'immatriculation et ouvre seulement pour nos deux voitures.

essai-du-groupe-le-trois:
  kind: schedule
  message: Le 3 de chaque mois à 10 h 15, publie TEST sur site/groupe/commande pour l'essai du groupe électrogène.
  uses: g site/groupe/commande
  begins: 2027-02-02 09:00
  script: |
    @02-03 10:14
    @10:16 > g=TEST
    @02-05 11:00
  solution: |
    minute = t => t.date == 3 && t.is("10:15") && send("g", "TEST")

jour-rouge-convecteurs:
  kind: logic
  message: Quand edf/tempo vaut ROUGE et que edf/periode vaut HP, mets chauffage/fil_pilote sur ECO. Dans tous les autres cas, CONFORT. Les deux infos arrivent séparément.
  uses: t edf/tempo; p edf/periode; c chauffage/fil_pilote _
  script: |
    t BLEU; p HP > c=CONFORT
    t ROUGE > c=ECO
    p HC > c=CONFORT
    p HP > c=ECO
    t BLANC > c=CONFORT
  solution: |
    any = () => send("c", last.t == "ROUGE" && last.p == "HP" ? "ECO" : "CONFORT")

rang-de-vigne-le-plus-froid:
  kind: arithmetic
  message: 'J''ai trois sondes antigel : vigne/haut/temp, vigne/milieu/temp et vigne/bas/temp. À chaque mesure, publie la plus basse des trois dernières valeurs sur vigne/mini.'
  uses: a vigne/haut/temp; b vigne/milieu/temp; c vigne/bas/temp; m vigne/mini _
  script: |
    a 3; b 5; c 6 > m=3
    c -2 > m=-2
    b 1 > m=-2
    c 4 > m=1
    b 7 > m=3
  solution: |
    any = () => number("m", Math.min(last.a, last.b, last.c))

cuve-deux-degres-oechsle:
  kind: state
  message: chai/cuve4/densite arrive toutes les minutes, c'est trop. Recopie la valeur sur chai/cuve4/suivi seulement si elle s'écarte d'au moins 5 de la dernière valeur recopiée. La toute première passe toujours.
  uses: d chai/cuve4/densite; s chai/cuve4/suivi
  script: |
    d 1090 > s=1090
    d 1088; d 1086
    d 1084 > s=1084
    d 1081; d 1087
    d 1091 > s=1091
  solution: |
    on.d = v => !(Math.abs(v - kept.told) < 5) && send("s", kept.told = v)

vitrine-jusqu-a-une-heure:
  kind: sun
  message: Allume la vitrine (ON sur boutique/vitrine) un quart d'heure après le coucher du soleil et éteins-la (OFF) à 1 h du matin.
  place: La boutique est à Munich.
  uses: v boutique/vitrine OFF
  script: |
    @16:50
    @17:05 > v=ON
    @00:59
    @01:01 > v=OFF
    @16:51
    @17:07 > v=ON
  solution: |
    minute = t => t.at == t.sunset + 15 ? send("v", "ON") : t.is("01:00") && send("v", "OFF")

reveil-en-douceur:
  kind: sequence
  message: 'Quand chambre/reveil envoie start, fais monter la lampe en douceur : 10 sur chambre/lampe/niveau tout de suite, 50 cinq minutes après, puis 100 encore cinq minutes plus tard, et à ce moment-là OPEN sur chambre/volet.'
  uses: r chambre/reveil; l chambre/lampe/niveau; v chambre/volet
  script: |
    r test
    r start > l=10
    +290s
    +20s > l=50
    +280s
    +20s > l=100; v=OPEN
    +10m
  solution: |
    on.r = v => { if (v != "start") return; pulse("l", 10, 300, 50); after("k", 600, () => { send("l", 100); send("v", "OPEN") }) }

four-a-pain-autre-seuil:
  kind: afterwards
  message: Préviens-moi sur fournil/message avec « four prêt » quand fournil/four/temp dépasse 220, une seule fois par montée.
  afterwards: Finalement mets le seuil à 250.
  uses: t fournil/four/temp; n fournil/message
  script: |
    t 180; t 230; t 245
    t 255 > n=~four prêt
    t 262
    t 120
    t 258 > n=~four prêt
  solution: |
    on.t = v => rises("k", v > 250) && send("n", "four prêt")

volets-canicule:
  kind: logic
  message: Ferme les volets (CLOSE sur salon/volets/cmd) quand meteo/temp dépasse 28 et que meteo/lux dépasse 40000 en même temps.
  uses: t meteo/temp; x meteo/lux; v salon/volets/cmd
  script: |
    t 27; x 50000
    x 39000; t 29
    x 41000 > v+CLOSE
    t 20
    t 30 > v+CLOSE
  solution: |
    any = () => last.t > 28 && last.x > 40000 && send("v", "CLOSE")

pac-hors-ligne:
  kind: timer
  message: Ma pompe à chaleur publie Online ou Offline sur pac/LWT. Si elle reste Offline 5 minutes, préviens-moi sur maison/notif et envoie ON à exterieur/lampes.
  uses: s pac/LWT; a maison/notif; l exterieur/lampes OFF
  script: |
    s Online; +10m
    s Offline; +4m; s Online; +10m
    s Offline; +290s
    +20s > a=*; l=ON
  solution: |
    on.s = v => held("off", v == "Offline", 300, () => { send("a", "PAC"); send("l", "ON") })

puissance-u-i:
  kind: arithmetic
  message: Mon régulateur envoie la tension sur solaire/tension et le courant sur solaire/courant, séparément. Multiplie les deux dernières valeurs et publie le résultat sur solaire/watts.
  uses: u solaire/tension; i solaire/courant; o solaire/watts _
  script: |
    u 24
    i 2.5 > o=60
    u 30 > o=75
    i unavailable
    i 4 > o=120
  solution: |
    any = () => number("o", last.u * last.i)

arrosage-deux-zones:
  kind: sequence
  message: 'Quand arrosage/depart reçoit go : arrosage/zone1 pendant 10 minutes, puis arrosage/zone2 pendant 15 minutes. Chaque vanne prend ON et OFF.'
  uses: g arrosage/depart; a arrosage/zone1 OFF; b arrosage/zone2 OFF
  script: |
    g non; +1m
    g go > a=ON
    +590s
    +20s > a=OFF; b=ON
    +880s
    +25s > b=OFF
    +1h
  solution: |
    on.g = v => { if (v == "go") { pulse("a", "ON", 600, "OFF"); after("next", 600, () => pulse("b", "ON", 900, "OFF")) } }

cuve-fioul-une-fois:
  kind: threshold
  message: 'Préviens-moi une seule fois sur maison/alertes quand la cuve passe sous 20 %. Elle publie {"pourcent": 54, "litres": 810} sur cuve/niveau. Nouvelle alerte seulement si elle a été remplie entre-temps.'
  uses: v cuve/niveau; a maison/alertes
  script: |
    v {"pourcent": 21, "litres": 315}
    v {"pourcent": null, "litres": null}
    v {"pourcent": 19, "litres": 285} > a=*
    +3h; v {"pourcent": 17, "litres": 255}
    v {"pourcent": 100, "litres": 1500}
    v {"pourcent": 12, "litres": 180} > a=*
  solution: |
    on.v = v => v.pourcent != null && rises("low", v.pourcent < 20) && send("a", "cuve")

chute-de-pression:
  kind: state
  message: Si une mesure de reseau/pression est plus basse de plus de 0,5 que la mesure précédente, publie FUITE sur reseau/alerte.
  uses: p reseau/pression; a reseau/alerte
  script: |
    p 3.0
    p 2.6
    p 2.2
    p 3.5
    p 2.9 > a=FUITE
    p 2.8
    p unavailable
    p 2.8
    p 1.9 > a=FUITE
  solution: |
    on.p = v => { if (kept.was - v > 0.5) send("a", "FUITE"); kept.was = v }

base-postgres:
  kind: cannot
  message: Enregistre toutes les valeurs de usine/+/debit dans ma base PostgreSQL, table mesures.

poulailler-soleil:
  kind: sun
  message: La porte du poulailler doit s'ouvrir au lever du soleil et se fermer 30 minutes après le coucher. Elle écoute ouvrir et fermer sur poulailler/porte.
  place: 'J''habite à Munich : 48.14, 11.58'
  begins: 2027-03-27 03:00
  uses: p poulailler/porte fermer
  script: |
    @05:57
    @06:08 > p=ouvrir
    @19:00
    @19:11 > p=fermer
    @06:55
    @07:06 > p=ouvrir
    @20:02
    @20:13 > p=fermer
  solution: |
    minute = t => t.at == t.sunrise ? send("p", "ouvrir") : t.at == t.sunset + 30 && send("p", "fermer")

sonnette-pas-la-nuit:
  kind: window
  message: Transmets tout ce qui arrive sur entree/sonnette vers etage/carillon, sauf de 20h30 à 7h, le bébé dort.
  uses: s entree/sonnette; c etage/carillon
  script: |
    s ding > c=ding
    @20:27; s dong > c=dong
    @20:33; s ding
    @02:00; s ding
    @06:57; s ding
    @07:03; s ding > c=ding
  solution: |
    on.s = v => now().between("20:30", "07:00") || send("c", v)

releve-du-quinze:
  kind: schedule
  message: Le 15 de chaque mois à 8h, envoie RELEVE sur compteur/demande.
  begins: 2027-01-13 12:00
  uses: o compteur/demande
  script: |
    @01-15 07:58
    @08:02 > o=RELEVE
    @01-22 08:10
  solution: |
    minute = t => t.date == 15 && t.is("08:00") && send("o", "RELEVE")

cave-quel-capteur:
  kind: missing-topic
  message: Quand l'humidité de la cave dépasse 80, envoie ON à cave/deshumidificateur, sinon OFF.
  answer: Le capteur publie juste le nombre sur capteurs/cave/hr
  uses: v capteurs/cave/hr; d cave/deshumidificateur OFF
  script: |
    v 79
    v 81 > d=ON
    v 100
    v 9 > d=OFF
  solution: |
    on.v = v => send("d", v > 80 ? "ON" : "OFF")

polytunnel-esp-gone-quiet:
  kind: timer
  message: >-
    L'ESP de mon tunnel à légumes publie son uptime chaque minute sur tunnel/esp/uptime. S'il ne donne plus signe de vie pendant 7 minutes, envoie « ESP du tunnel muet » sur notif/camille, une seule fois par panne.
  uses: u tunnel/esp/uptime; n notif/camille
  script: |
    u 60; +1m; u 120; +6m; u 480; +5m; u 780
    +410s
    +20s > n=~ESP du tunnel muet
    +40m
    u 5; +1m; u 65; +410s
    +20s > n=~ESP du tunnel muet
  solution: |
    on.u = () => after("t", 420, () => send("n", "ESP du tunnel muet"))

linky-serial-gauge:
  kind: cannot
  message: >-
    J'ai branché la téléinfo de mon Linky en USB sur le Raspberry (/dev/ttyUSB0, 1200 bauds, 7E1). Ouvre le port série, décode les trames et affiche-moi la puissance apparente sur une jauge dans un tableau de bord.

towel-rail-weekend-later:
  kind: schedule
  message: >-
    Pour le sèche-serviettes (sdb/radiateur/mode) : envoie « confort » à 6h20 du lundi au vendredi et à 8h40 le week-end, puis « eco » tous les jours à 10h.
  begins: 2027-01-14 12:00
  uses: r sdb/radiateur/mode eco
  script: |
    @Fri 06:19
    @06:21 > r=confort
    @09:59
    @10:01 > r=eco
    @Sat 08:39
    @08:41 > r=confort
    @10:01 > r=eco
    @Sun 08:39
    @08:41 > r=confort
    @10:01 > r=eco
    @Mon 06:19
    @06:21 > r=confort
    @10:01 > r=eco
  solution: |
    minute = t => t.is(t.weekday ? "06:20" : "08:40") ? send("r", "confort") : t.is("10:00") && send("r", "eco")

pellet-silo-three-colours:
  kind: threshold
  message: >-
    silo/granules/niveau donne le remplissage en %. Je voudrais un voyant sur silo/voyant : vert au-dessus de 50, orange entre 20 et 50, rouge en dessous de 20.
  uses: n silo/granules/niveau; v silo/voyant _
  script: |
    n 82 > v=vert
    n 51
    n 49 > v=orange
    n 21
    n 19.5 > v=rouge
    n 4
    n 100 > v=vert
    n 35 > v=orange
  solution: |
    on.n = v => send("v", v > 50 ? "vert" : v < 20 ? "rouge" : "orange")

guest-rooms-window-frost-mode:
  kind: per-device
  message: >-
    Dans mon gîte, chaque chambre a un contact sur gite/<chambre>/fenetre, qui envoie « ouverte » ou « fermee ». Quand une fenêtre s'ouvre, envoie « hors-gel » sur gite/<chambre>/chauffage de cette chambre-là, et « confort » quand elle se referme.
  uses: a gite/lavande/fenetre; b gite/tilleul/fenetre; x gite/lavande/chauffage _; y gite/tilleul/chauffage _
  script: |
    a ouverte > x=hors-gel
    b ouverte > y=hors-gel
    a fermee > x=confort
    +5m; b fermee > y=confort
    b ouverte > y=hors-gel
  solution: |
    any = (v, name) => send(name == "a" ? "x" : "y", v == "ouverte" ? "hors-gel" : "confort")

scooter-off-peak-only:
  kind: window
  message: >-
    Je veux recharger le scooter uniquement en heures creuses, de 22h30 à 6h30. garage/prise/set doit être à ON quand on est dans cette plage et que garage/scooter/cable dit « branche », même si je l'ai branché plus tôt dans la soirée. Le reste du temps, ou s'il dit « debranche », OFF.
  uses: c garage/scooter/cable; p garage/prise/set OFF
  script: |
    c debranche
    @18:45; c branche
    @22:29
    @22:32 > p=ON
    @00:40; c debranche > p=OFF
    @01:15; c branche > p=ON
    @06:29
    @06:32 > p=OFF
    @08:00; c debranche
    @23:00
  solution: |
    any = minute = () => send("p", last.c == "branche" && now().between("22:30", "06:30") ? "ON" : "OFF")

home-cinema-start-up:
  kind: sequence
  message: >-
    Quand cinema/scene reçoit « film », envoie ON à cinema/projecteur, 20 secondes après « descendre » à cinema/ecran, et encore 40 secondes plus tard 10 à cinema/lumiere/niveau.
  uses: s cinema/scene; p cinema/projecteur; e cinema/ecran; l cinema/lumiere/niveau
  script: |
    s musique; +2m
    s film > p=ON
    +16s
    +6s > e=descendre
    +34s
    +6s > l=10
    +5m
  solution: |
    on.s = v => v == "film" && (send("p", "ON"), after("e", 20, () => send("e", "descendre")), after("l", 60, () => send("l", 10)))

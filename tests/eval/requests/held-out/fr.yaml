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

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

laseche:
  kind: schedule
  message: 垃圾車星期三和星期日不來。其他日子請在傍晚6點40分送一則提醒到 home/speaker。
  uses: o home/speaker
  script: |
    @18:38
    @18:42 > o=*
    @Thu 18:38
    @18:42 > o=*
    @Fri 18:42 > o=*
    @Sat 18:42 > o=*
    @Mon 18:38
    @18:42 > o=*
  solution: |
    minute = t => !["Wed", "Sun"].includes(t.day) && t.is("18:40") && send("o", "!")

fengshan-xunhuan:
  kind: state
  message: 每按一次按鈕（fan/button 收到 press），就依序把 low、high、off 送到 fan/mode，然後再從頭循環。
  uses: b fan/button; m fan/mode
  script: |
    b release
    b press > m=low
    +5s; b press > m=high
    +5s; b release; b press > m=off
    +5s; b press > m=low
  solution: |
    on.b = v => v == "press" && send("m", ["low", "high", "off"][kept.count++ % 3])

zigbee-bang:
  kind: cannot
  message: 我插了一支 Zigbee USB 棒，沒有裝 zigbee2mqtt 之類的軟體。請直接用它配對新的溫度計，再把溫度發到 room/temp。

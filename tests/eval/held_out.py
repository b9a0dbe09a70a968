"""Tasks whose results tune no prompt and no code. One that does moves to the others, and a new one comes."""

from tests.eval.task import (
    API,
    REPLY,
    Clock,
    Has,
    Http,
    Step,
    Task,
    change,
    function,
    inject,
    listen,
    node,
    publish,
    setting,
    switch,
    trigger,
    update,
    wire,
)

HELD_OUT = [
    Task(
        "low-battery",
        "create",
        "en-US",
        'The lock reports {"locked": true, "battery": 64} on door/lock. Make a flow that sends LOW to '
        "door/warning when the battery drops under 15.",
        [
            Step([("door/lock", {"locked": False, "battery": 15})]),
            Step([("door/lock", {"locked": True, "battery": 9})], [("door/warning", "LOW")]),
        ],
        [
            listen("a", "door/lock", "b"),
            switch("b", "lt", 15, "c", on="payload.battery"),
            change("c", "LOW", "d"),
            publish("d", "door/warning"),
        ],
    ),
    Task(
        "high-pressure",
        "create",
        "de",
        "Erstelle einen Flow: Wenn der Druck auf kessel/druck 3 Sekunden lang über 6 liegt, sende ALARM an "
        "warte/hupe. Kurze Spitzen sollen nichts auslösen.",
        [
            Step([("kessel/druck", 7), ("kessel/druck", 4)], quiet=4),
            Step([("kessel/druck", 8)], [("warte/hupe", "ALARM")], after=2.5),
        ],
        [
            listen("a", "kessel/druck", "b"),
            function("b", "return {payload: msg.payload > 6 ? 'high' : 'closed'};", "c"),
            trigger("c", "d", None, "ALARM", extend=False),
            publish("d", "warte/hupe"),
        ],
    ),
    Task(
        "weekend-watering",
        "create",
        "fr",
        "Crée un flux qui envoie START sur jardin/arrosage le samedi et le dimanche à 19h30.",
        [
            Step([Clock(3, 19, 30), Clock(6, 7, 30)]),
            Step([Clock(6, 19, 30), Clock(0, 19, 30)], [("jardin/arrosage", "START")] * 2),
        ],
        [inject("a", "b", "START", crontab="30 18 * * 0,6"), publish("b", "jardin/arrosage")],
    ),
    Task(
        "litres-from-pulses",
        "create",
        "pt-BR",
        "O hidrômetro publica o número de pulsos em agua/pulsos, e cada pulso vale 2,5 litros. Crie um fluxo "
        "que publique os litros em agua/litros.",
        [Step([("agua/pulsos", 4), ("agua/pulsos", 30)], [("agua/litros", 10), ("agua/litros", 75)])],
        [
            listen("a", "agua/pulsos", "b"),
            change("b", "payload * 2.5", "c", "jsonata"),
            publish("c", "agua/litros"),
        ],
    ),
    Task(
        "gate-by-link",
        "create",
        "es-ES",
        "Haz un flujo para que al llamar a GET /abrir se publique PULSO en finca/porton y se responda hecho.",
        [Step([Http("GET", "/abrir")], [("finca/porton", "PULSO"), (REPLY, Has("hecho"))])],
        [
            node("a", "http in", "b c", url="/abrir", method="get"),
            change("b", "PULSO", "d"),
            change("c", "hecho", "e"),
            publish("d", "finca/porton"),
            node("e", "http response"),
        ],
    ),
    Task(
        "one-field",
        "create",
        "zh-TW",
        'room/air 會收到 {"co2": 650, "pm25": 12} 這樣的資料。'
        "請建立一個流程，只把 pm25 的數值轉發到 room/dust。",
        [Step([("room/air", {"co2": 900, "pm25": 31})], [("room/dust", 31)])],
        [listen("a", "room/air", "b"), change("b", "payload.pm25", "c", "msg"), publish("c", "room/dust")],
    ),
    Task(
        "fault-ticket",
        "create",
        "ru",
        f"Создай поток: когда в press/state приходит fault, отправь POST на {API}/tickets. Другие "
        "состояния пропускай.",
        [Step([("press/state", "running")]), Step([("press/state", "fault")], [("POST /tickets", Has())])],
        [
            listen("a", "press/state", "b"),
            switch("b", "eq", "fault", "c"),
            node("c", "http request", "", method="POST", url=f"{API}/tickets"),
        ],
    ),
    Task(
        "toggle-button",
        "create",
        "en-US",
        "I want a flow where each press on desk/button flips desk/lamp: ON the first time, OFF the next, "
        "and so on.",
        [Step([("desk/button", "single")] * 3, [("desk/lamp", state) for state in ("ON", "OFF", "ON")])],
        [
            listen("a", "desk/button", "b"),
            function(
                "b",
                "const on = !context.get('on');\ncontext.set('on', on);\n"
                "return {payload: on ? 'ON' : 'OFF'};",
                "c",
            ),
            publish("c", "desk/lamp"),
        ],
    ),
    Task(
        "door-buzzer",
        "create",
        "ja",
        "entry/card にメッセージが来たら entry/lock に UNLOCK を送り、"
        "3秒後に LOCK を送るフローを作ってください。",
        [Step([("entry/card", "0042")], [("entry/lock", "UNLOCK"), ("entry/lock", "LOCK")], after=2.5)],
        [
            listen("a", "entry/card", "b"),
            trigger("b", "c", "UNLOCK", "LOCK", extend=True),
            publish("c", "entry/lock"),
        ],
    ),
    Task(
        "shorter-wait",
        "edit",
        "ko",
        "이 플로우의 대기 시간이 너무 깁니다. 2초로 바꿔 주세요.",
        start=[
            listen("ad", "oven/done", "bd"),
            node("bd", "delay", "cd", pauseType="delay", timeout="45", timeoutUnits="seconds", outputs=1),
            publish("cd", "oven/buzzer"),
        ],
        steps=[Step([("oven/done", "beep")], [("oven/buzzer", "beep")], after=1.7)],
        reference=[update("bd", timeout="2")],
    ),
    Task(
        "skip-bad-readings",
        "edit",
        "en-US",
        "The probe sends -127 when it glitches. Change this flow so that those readings are not passed on.",
        start=[listen("ae", "pool/probe", "be"), publish("be", "pool/temperature")],
        steps=[Step([("pool/probe", -127), ("pool/probe", 24)], [("pool/temperature", 24)])],
        reference=[
            {"op": "add", "node": switch("ce", "neq", -127, "be")},
            wire("ae", "be", "disconnect"),
            wire("ae", "ce"),
        ],
    ),
    Task(
        "moved-sensor",
        "edit",
        "zh-CN",
        "传感器换了位置，现在发到 attic/smoke。请修改这个流程，改为监听新的主题。",
        start=[
            listen("af", "cellar/smoke", "bf"),
            change("bf", "FIRE", "cf"),
            publish("cf", "house/horn"),
        ],
        steps=[Step([("cellar/smoke", 1)]), Step([("attic/smoke", 1)], [("house/horn", "FIRE")])],
        reference=[update("af", topic="attic/smoke")],
    ),
    Task(
        "wrong-way-round",
        "repair",
        "en-US",
        "This flow is wrong: the pump starts when the sump is under 70, and it should start over 70. Fix it.",
        start=[
            listen("a10", "sump/level", "b10"),
            switch("b10", "lt", 70, "c10"),
            change("c10", "RUN", "d10"),
            publish("d10", "sump/pump"),
        ],
        steps=[Step([("sump/level", 20)]), Step([("sump/level", 90)], [("sump/pump", "RUN")])],
        reference=[update("b10", rules=[{"t": "gt", "v": "70", "vt": "num"}])],
    ),
    Task(
        "wrong-case",
        "repair",
        "de",
        "Die Steckdose reagiert nicht mehr, sie versteht nur ON in Großbuchstaben. Bitte repariere den Flow.",
        start=[
            listen("a11", "flur/taster", "b11"),
            change("b11", "on", "c11"),
            publish("c11", "flur/dose"),
        ],
        steps=[Step([("flur/taster", 1)], [("flur/dose", "ON")])],
        reference=[update("b11", rules=setting("ON"))],
    ),
    Task(
        "misspelt-payload",
        "repair",
        "fr",
        "Depuis hier, ce flux ne publie que des NaN sur cuve/litres. Répare-le s'il te plaît.",
        start=[
            listen("a12", "cuve/cm", "b12"),
            function("b12", "msg.payload = msg.paylaod * 12;\nreturn msg;", "c12", name="En litres"),
            publish("c12", "cuve/litres"),
        ],
        steps=[Step([("cuve/cm", 50)], [("cuve/litres", 600)])],
        reference=[update("b12", func="msg.payload = msg.payload * 12;\nreturn msg;")],
    ),
]

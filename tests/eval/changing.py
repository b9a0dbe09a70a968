"""Tasks that start from a deployed flow, which the user has open in the editor."""

from tests.eval.task import (
    REPLY,
    Has,
    Http,
    Step,
    Task,
    change,
    function,
    listen,
    node,
    publish,
    setting,
    switch,
    update,
    wire,
)


def _add(added):
    return {"op": "add", "node": added}


EDITING = [
    Task(
        "freezer-limit",
        "edit",
        "en-US",
        "This goes off every time it defrosts. Change the limit to -10.",
        start=[
            listen("a1", "shop/freezer/temp", "b1"),
            switch("b1", "gt", -15, "c1", name="Too warm?"),
            change("c1", "Check the freezer", "d1"),
            publish("d1", "shop/alerts"),
        ],
        steps=[
            Step([("shop/freezer/temp", -12)]),
            Step([("shop/freezer/temp", -8)], [("shop/alerts", "Check the freezer")]),
        ],
        reference=[update("b1", rules=[{"t": "gt", "v": "-10", "vt": "num"}])],
    ),
    Task(
        "new-socket",
        "edit",
        "de",
        "Ich habe die Steckdose getauscht. Ändere den Flow so, dass die Befehle an garten/pumpe2/cmd gehen.",
        start=[
            listen("a2", "garten/boden", "b2"),
            switch("b2", "lt", 30, "c2", "d2", name="Trocken?"),
            change("c2", "ON", "e2"),
            change("d2", "OFF", "e2"),
            publish("e2", "garten/pumpe/cmd"),
        ],
        steps=[
            Step([("garten/boden", 10)], [("garten/pumpe2/cmd", "ON")]),
            Step([("garten/boden", 50)], [("garten/pumpe2/cmd", "OFF")]),
        ],
        reference=[update("e2", topic="garten/pumpe2/cmd")],
    ),
    Task(
        "second-siren",
        "edit",
        "en-US",
        "Update this flow so the alarm also goes to barn/siren, not only the house.",
        start=[
            listen("a3", "barn/smoke", "b3"),
            switch("b3", "eq", "detected", "c3"),
            change("c3", "FIRE", "d3"),
            publish("d3", "house/siren"),
        ],
        steps=[
            Step([("barn/smoke", "clear")]),
            Step([("barn/smoke", "detected")], [("house/siren", "FIRE"), ("barn/siren", "FIRE")]),
        ],
        reference=[_add(publish("e3", "barn/siren")), wire("c3", "e3")],
    ),
    Task(
        "chatty-relay",
        "edit",
        "en-US",
        "The relay gets the same command over and over. Edit the flow so it's only sent when it differs "
        "from the last one.",
        start=[
            listen("a4", "office/lux", "b4"),
            function(
                "b4", "msg.payload = msg.payload < 200 ? 'on' : 'off';\nreturn msg;", "c4", name="Dark?"
            ),
            publish("c4", "office/relay"),
        ],
        steps=[
            Step(
                [("office/lux", lux) for lux in (100, 120, 500, 640, 90)],
                [("office/relay", state) for state in ("on", "off", "on")],
            )
        ],
        reference=[
            _add(node("d4", "rbe", "c4", func="rbe", property="payload")),
            wire("b4", "c4", "disconnect"),
            wire("b4", "d4"),
        ],
    ),
    Task(
        "gate-at-once",
        "edit",
        "fr",
        "Supprime l'attente dans ce flux, le portail doit s'ouvrir tout de suite.",
        start=[
            listen("a5", "portail/badge", "b5"),
            node("b5", "delay", "c5", pauseType="delay", timeout="30", timeoutUnits="seconds", outputs=1),
            change("c5", "OUVRIR", "d5"),
            publish("d5", "portail/moteur"),
        ],
        steps=[Step([("portail/badge", "4411")], [("portail/moteur", "OUVRIR")])],
        reference=[{"op": "remove", "nodeId": "b5"}, wire("a5", "c5")],
    ),
    Task(
        "washer-text",
        "edit",
        "zh-TW",
        "請把這個流程的通知文字改成「衣服洗好了」。",
        start=[
            listen("a6", "washer/state", "b6"),
            switch("b6", "eq", "finished", "c6"),
            change("c6", "done", "d6"),
            publish("d6", "home/notify"),
        ],
        steps=[
            Step([("washer/state", "running")]),
            Step([("washer/state", "finished")], [("home/notify", "衣服洗好了")]),
        ],
        reference=[update("c6", rules=setting("衣服洗好了"))],
    ),
]

REPAIRING = [
    Task(
        "co2-never-warns",
        "repair",
        "en-US",
        "CO2 was at 1600 all afternoon and this flow never warned us. Please fix it.",
        start=[
            listen("a7", "room4/co2", "b7"),
            switch("b7", ">", 1200, "c7"),
            change("c7", "Open a window", "d7"),
            publish("d7", "room4/display"),
        ],
        steps=[Step([("room4/co2", 800)]), Step([("room4/co2", 1600)], [("room4/display", "Open a window")])],
        reference=[update("b7", rules=[{"t": "gt", "v": "1200", "vt": "num"}])],
    ),
    Task(
        "silent-kilowatts",
        "repair",
        "es-ES",
        "No sale nada por solar/kw aunque llegan datos. Arregla este flujo.",
        start=[
            listen("a8", "solar/w", "b8"),
            function("b8", "msg.payload = msg.payload / 1000;", "c8", name="A kW"),
            publish("c8", "solar/kw"),
        ],
        steps=[Step([("solar/w", 2500)], [("solar/kw", 2.5)])],
        reference=[update("b8", func="msg.payload = msg.payload / 1000;\nreturn msg;")],
    ),
    Task(
        "mailbox-wire",
        "repair",
        "en-US",
        "I was tidying this tab and now the mailbox notification doesn't arrive any more. Can you repair it?",
        start=[
            listen("a9", "mailbox/flap", "b9"),
            switch("b9", "eq", "open", ""),
            change("c9", "You have mail", "d9"),
            publish("d9", "phone/push"),
        ],
        steps=[
            Step([("mailbox/flap", "shut")]),
            Step([("mailbox/flap", "open")], [("phone/push", "You have mail")]),
        ],
        reference=[wire("b9", "c9")],
    ),
    Task(
        "renamed-field",
        "repair",
        "en-US",
        'Since the firmware update the sensor sends {"temperature": 31.5, "rssi": -60} and the fan never '
        "starts. Fix the flow.",
        start=[
            listen("aa", "rack/sensor", "ba"),
            switch("ba", "gt", 28, "ca", on="payload.temp"),
            change("ca", "start", "da"),
            publish("da", "rack/fan"),
        ],
        steps=[
            Step([("rack/sensor", {"temperature": 22, "rssi": -60})]),
            Step([("rack/sensor", {"temperature": 31.5, "rssi": -60})], [("rack/fan", "start")]),
        ],
        reference=[update("ba", property="payload.temperature")],
    ),
    Task(
        "hanging-request",
        "repair",
        "de",
        "Wenn ich /version im Browser aufrufe, lädt die Seite ewig. Bitte repariere den Flow.",
        start=[node("ab", "http in", "bb", url="/version", method="get"), change("bb", "Anlage 2.4.1", "")],
        steps=[Step([Http("GET", "/version")], [(REPLY, Has("Anlage 2.4.1"))])],
        reference=[_add(node("cb", "http response")), wire("bb", "cb")],
    ),
    Task(
        "broken-percent",
        "repair",
        "pt-BR",
        "O nó de função dá erro desde que mexi nele e o nível da caixa não aparece mais. "
        "Conserte, por favor.",
        start=[
            listen("ac", "caixa/litros", "bc"),
            function(
                "bc", "msg.payload = Math.round(msg.payload / 500 * 100;\nreturn msg;", "cc", name="Em %"
            ),
            publish("cc", "caixa/percentual"),
        ],
        steps=[Step([("caixa/litros", 251)], [("caixa/percentual", 50)])],
        reference=[update("bc", func="msg.payload = Math.round(msg.payload / 500 * 100);\nreturn msg;")],
    ),
]

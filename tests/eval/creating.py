"""Tasks that ask for a new flow."""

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
    switch,
    trigger,
)


def _create(name, language, message, steps, reference, **more):
    return Task(name, "create", language, message, steps, reference, **more)


CREATING = [
    _create(
        "boiler-alarm",
        "en-US",
        "The boiler reports its temperature on plant/boiler/temp. Make a flow that sends OVERHEAT to "
        "plant/alarms whenever it goes over 85.",
        [
            Step([("plant/boiler/temp", 9), ("plant/boiler/temp", 85)]),
            Step([("plant/boiler/temp", 101.5)], [("plant/alarms", "OVERHEAT")]),
        ],
        [
            listen("a", "plant/boiler/temp", "b"),
            switch("b", "gt", 85, "c"),
            change("c", "OVERHEAT", "d"),
            publish("d", "plant/alarms"),
        ],
    ),
    _create(
        "cellar-fan",
        "de",
        'Der Sensor im Keller schickt JSON wie {"humidity": 71, "battery": 90} an keller/klima. Bau mir '
        "einen Flow: Liegt die Feuchte über 65, soll ON an keller/luefter/set gehen, sonst OFF.",
        [
            Step([("keller/klima", {"humidity": 70, "battery": 20})], [("keller/luefter/set", "ON")]),
            Step([("keller/klima", {"humidity": 50, "battery": 90})], [("keller/luefter/set", "OFF")]),
        ],
        [
            listen("a", "keller/klima", "b"),
            switch("b", "gt", 65, "c", "d", on="payload.humidity"),
            change("c", "ON", "e"),
            change("d", "OFF", "e"),
            publish("e", "keller/luefter/set"),
        ],
    ),
    _create(
        "garage-open",
        "en-US",
        "Text me if the garage stays open for 3 seconds. The door sends open or closed on garage/door, "
        "and anything published to phone/sms reaches my phone.",
        [
            Step([("garage/door", "open"), ("garage/door", "closed")], quiet=4),
            Step([("garage/door", "open")], [("phone/sms", Has())], after=2.5),
        ],
        [
            listen("a", "garage/door", "b"),
            trigger("b", "c", None, "The garage is open", extend=False),
            publish("c", "phone/sms"),
        ],
    ),
    _create(
        "fahrenheit",
        "fr",
        "Ma station météo publie des degrés Fahrenheit sur meteo/temp_f. Crée un flux qui les convertit en "
        "Celsius et les republie sur meteo/temp_c.",
        [Step([("meteo/temp_f", 212), ("meteo/temp_f", 50)], [("meteo/temp_c", 100), ("meteo/temp_c", 10)])],
        [
            listen("a", "meteo/temp_f", "b"),
            change("b", "(payload - 32) * 5 / 9", "c", "jsonata"),
            publish("c", "meteo/temp_c"),
        ],
    ),
    _create(
        "health-check",
        "en-US",
        "I need a GET /health endpoint for our uptime monitor, it should just answer ok",
        [Step([Http("GET", "/health")], [(REPLY, Has("ok"))])],
        [
            node("a", "http in", "b", url="/health", method="get"),
            change("b", "ok", "c"),
            node("c", "http response"),
        ],
    ),
    _create(
        "door-changes",
        "es-ES",
        "El sensor repite su estado todo el rato en casa/puerta/estado. Crea un flujo que lo reenvíe a "
        "panel/puerta, pero sin repetidos: solo cuando sea distinto del anterior.",
        [
            Step(
                [("casa/puerta/estado", state) for state in ("abierta", "abierta", "cerrada", "abierta")],
                [("panel/puerta", state) for state in ("abierta", "cerrada", "abierta")],
            )
        ],
        [
            listen("a", "casa/puerta/estado", "b"),
            node("b", "rbe", "c", func="rbe", property="payload"),
            publish("c", "panel/puerta"),
        ],
    ),
    _create(
        "pump-watchdog",
        "zh-CN",
        "帮我做一个流程：水泵会不断往 pump/heartbeat 发心跳，"
        "如果超过3秒没收到，就向 pump/status 发送 offline。",
        [
            *[Step([("pump/heartbeat", 1)], quiet=1.2)] * 3,
            Step([("pump/heartbeat", 1)], [("pump/status", "offline")], after=2.5),
        ],
        [
            listen("a", "pump/heartbeat", "b"),
            trigger("b", "c", None, "offline", extend=True),
            publish("c", "pump/status"),
        ],
    ),
    _create(
        "keep-alive",
        "en-US",
        "Our PLC drops the link unless it sees the word alive on line2/keepalive every 2 seconds. Can you "
        "set that up?",
        [Step([], [("line2/keepalive", "alive")] * 3, after=3.5, quiet=0.3)],
        [inject("a", "b", "alive", repeat="2"), publish("b", "line2/keepalive")],
    ),
    _create(
        "power-display",
        "ja",
        'meter/main に {"power": 420, "voltage": 101} のようなJSONが届きます。'
        "電力を「420 W」という形の文字列にして display/line1 に送るフローを作ってください。",
        [Step([("meter/main", {"power": 1375, "voltage": 99})], [("display/line1", "1375 W")])],
        [
            listen("a", "meter/main", "b"),
            change("b", 'payload.power & " W"', "c", "jsonata"),
            publish("c", "display/line1"),
        ],
    ),
    _create(
        "hall-light",
        "en-US",
        "Build a motion light. Any message on hall/pir means somebody is there, so send ON to hall/light, "
        "then OFF once there has been no movement for 3 seconds.",
        [Step([("hall/pir", 1)], [("hall/light", "ON"), ("hall/light", "OFF")], after=2.5)],
        [
            listen("a", "hall/pir", "b"),
            trigger("b", "c", "ON", "OFF", extend=True),
            publish("c", "hall/light"),
        ],
    ),
    _create(
        "order-bridge",
        "pt-BR",
        "Crie um endpoint POST /pedidos que repasse o corpo recebido para o tópico loja/pedidos e responda "
        "recebido para quem chamou.",
        [
            Step(
                [Http("POST", "/pedidos", {"id": 7})], [("loja/pedidos", {"id": 7}), (REPLY, Has("recebido"))]
            )
        ],
        [
            node("a", "http in", "b c", url="/pedidos", method="post"),
            publish("b", "loja/pedidos"),
            change("c", "recebido", "d"),
            node("d", "http response"),
        ],
    ),
    _create(
        "greenhouse-heater",
        "en-US",
        "Create a thermostat for the greenhouse: gh/temp has the reading, gh/heater takes on or off. Heat "
        "below 8 degrees, stop above 12, and leave it alone in between.",
        [
            Step([("gh/temp", 5)], [("gh/heater", "on")]),
            Step([("gh/temp", 10)]),
            Step([("gh/temp", 14)], [("gh/heater", "off")]),
            Step([("gh/temp", 9)]),
        ],
        [
            listen("a", "gh/temp", "b c"),
            switch("b", "lt", 8, "d"),
            switch("c", "gt", 12, "e"),
            change("d", "on", "f"),
            change("e", "off", "f"),
            publish("f", "gh/heater"),
        ],
    ),
    _create(
        "weekday-blinds",
        "en-US",
        "Open the blinds at 6:45 on weekdays by publishing UP to bedroom/blinds/cmd",
        [
            Step([Clock(2, 18, 45), Clock(3, 6, 0), Clock(6, 6, 45), Clock(0, 6, 45)]),
            Step([Clock(1, 6, 45), Clock(5, 6, 45)], [("bedroom/blinds/cmd", "UP")] * 2),
        ],
        [inject("a", "b", "UP", crontab="45 5 * * 1-5"), publish("b", "bedroom/blinds/cmd")],
    ),
    _create(
        "part-counter",
        "ru",
        "Сделай поток, который считает детали: каждое сообщение в line/part — это одна деталь. После каждой "
        "публикуй общее количество в line/total.",
        [Step([("line/part", "x")] * 3, [("line/total", count) for count in (1, 2, 3)])],
        [
            listen("a", "line/part", "b"),
            function(
                "b",
                "msg.payload = (context.get('n') || 0) + 1;\ncontext.set('n', msg.payload);\nreturn msg;",
                "c",
            ),
            publish("c", "line/total"),
        ],
    ),
    _create(
        "leak-webhook",
        "en-US",
        'My leak sensor publishes {"water_leak": false, "battery": 97} to zigbee2mqtt/laundry. When '
        f"water_leak is true I want a POST to {API}/hooks/leak. Please build that.",
        [
            Step([("zigbee2mqtt/laundry", {"water_leak": False, "battery": 97})]),
            Step(
                [("zigbee2mqtt/laundry", {"water_leak": True, "battery": 97})], [("POST /hooks/leak", Has())]
            ),
        ],
        [
            listen("a", "zigbee2mqtt/laundry", "b"),
            switch("b", "true", "", "c", on="payload.water_leak"),
            node("c", "http request", "", method="POST", url=f"{API}/hooks/leak"),
        ],
    ),
    _create(
        "doorbell",
        "en-US",
        "Make a flow that passes presses from porch/bell on to my chime, but kids keep hammering the button, "
        "so no more than one every 5 seconds. Ignore the rest.",
        [Step([("porch/bell", "ding")] * 3, [("house/chime/play", Has())], quiet=6)],
        [
            listen("a", "porch/bell", "b"),
            node(
                "b", "delay", "c", pauseType="rate", rate="1", nbRateUnits="5", rateUnits="second", drop=True
            ),
            publish("c", "house/chime/play"),
        ],
        answer="It's house/chime/play",
    ),
    _create(
        "tank-average",
        "en-US",
        "tank/level is really noisy. Write a flow that puts the mean of the last 3 readings on "
        "tank/level_smooth.",
        [
            Step([("tank/level", 30)] * 3, None),
            Step(
                [("tank/level", 60), ("tank/level", 90)],
                [("tank/level_smooth", 40), ("tank/level_smooth", 60)],
            ),
        ],
        [
            listen("a", "tank/level", "b"),
            function(
                "b",
                "const last = [...(context.get('last') || []), msg.payload].slice(-3);\n"
                "context.set('last', last);\n"
                "msg.payload = last.reduce((a, b) => a + b) / last.length;\nreturn msg;",
                "c",
            ),
            publish("c", "tank/level_smooth"),
        ],
    ),
    _create(
        "fan-follows-light",
        "ko",
        "욕실 조명 상태가 bath/light 로 들어옵니다. "
        "같은 값을 2초 뒤에 bath/fan 으로 보내는 플로우를 만들어 주세요.",
        [
            Step([("bath/light", "ON")], [("bath/fan", "ON")], after=1.7),
            Step([("bath/light", "OFF")], [("bath/fan", "OFF")], after=1.7),
        ],
        [
            listen("a", "bath/light", "b"),
            node("b", "delay", "c", pauseType="delay", timeout="2", timeoutUnits="seconds"),
            publish("c", "bath/fan"),
        ],
    ),
]

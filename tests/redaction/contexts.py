"""Where home automators and plant engineers have secrets and harmless values. Model-written.

A value takes the place of §. Each group says how a value is written there.
"""

# In double quotes, with JSON's escapes.
QUOTED = [
    '{"deviceKey":"§","online":true}',
    '{"print":{"access_code":"§","nozzle_temper":210}}',
    '{"id":"bf12","local_key":"§","ip":"10.0.0.7"}',
    '{"wifi_sta":{"enabled":true,"ssid":"Net","key":"§"}}',
    '{"sta":{"ssid":"Net","pass":"§"}}',
    '{"pass":"§"}',
    '{"MqttPassword":"§"}',
    '{"pswd":"§"}',
    '{"password":{"value":"§"}}',
    '{"api_keys":["§"]}',
    '{"code":"wifi_password","value":"§"}',
    '{"topic":"home/router/pswd","payload":"§"}',
    '{"entity_id":"input_text.wifi_password","state":"§"}',
    '{"type":"snmp","host":"10.0.0.2","community":"§"}',
    '{"securityKeys":{"S2_AccessControl":"§"}}',
    '{"type":"switch","property":"payload.password","rules":[{"t":"eq","v":"§","vt":"str"}]}',
    'WiFi.begin("Net", "§");',
    'WiFi.softAP(ssid, "§", 6);',
    'wifiMulti.addAP("Net", "§");',
    'sta_if.connect("Net", "§")',
    'client.username_pw_set("ann", "§")',
    'client.username_pw_set(username="ann", password="§")',
    'if (client.connect(id.c_str(), "ann", "§")) {',
    'c = MQTTClient("id", "10.0.0.2", 1883, "ann", "§")',
    'requests.get(url, auth=("ann", "§"))',
    'tinytuya.OutletDevice("bf12", "10.0.0.7", "§")',
    'ArduinoOTA.setPassword("§");',
    'const char* password = "§";',
    'char pass[] = "§";',
    '#define WIFI_PSK "§"',
    '#define BLYNK_AUTH_TOKEN "§"',
    'MQTT_PW: str = "§"',
    'const appSKey = "§";',
    'client.publish("home/router/pswd", "§")',
    'msg.topic = "home/router/pswd";\nmsg.payload = "§";',
    'home/router/pswd : msg.payload : string[12]\n"§"',
    'network={\n  ssid="Net"\n  psk="§"\n}',
    'ota:\n  - platform: esphome\n    password: "§"',
    'AT+CWJAP="Net","§"',
    'my wifi password is "§", why does it fail?',
]
# As a word of a shell command, in single quotes if it needs them.
SHELL = [
    "mosquitto_pub -h pi -u ann -P § -t a/b -m on",
    "mosquitto_pub -t home/router/pswd -m §",
    "mosquitto_pub -m § -t home/router/pswd",
    "mosquitto_passwd -b /etc/mosquitto/passwd ann §",
    "nmcli dev wifi connect Net password §",
    "nmcli con modify Net wifi-sec.psk §",
    "wpa_passphrase Net §",
    "snmpwalk -v2c -c § 10.0.0.2 system",
    "snmpget -v3 -u ann -a SHA -A § 10.0.0.2 sysName.0",
    "export MQTT_PASSWORD=§",
    "rocommunity § default",
]
# As it is.
BARE = [
    "mqtt:\n  user: ann\n  password: §\n  port: 1883",
    "MQTT_PASS=§\nMQTT_PORT=1883",
    "[wifi-security]\nkey-mgmt=wpa-psk\npsk=§",
    "wpa_passphrase=§",
    "home/router/pswd §",
    "home/router/pswd/state §\nhome/router/uptime 12",
    "12:00:01 MQT: stat/plug/pswd = §",
    "Topic: home/router/pswd Payload: §",
    "MqttPassword §",
    "my password is §",
    "the broker password is § and it still fails",
    "Mein WLAN-Passwort lautet §",
    "user: ann, password: §",
    "我的密码是§，为什么连不上？",
]
# With a backslash before \ ; , : and ".
QR = ["WIFI:T:WPA;S:Net;P:§;;", "scan WIFI:S:Net;P:§;T:WPA;H:false;; to join"]
# Percent-encoded.
URL = ["mqtt://ann:§@pi.example:1883", "http://plug.example/cm?user=admin&password=§&cmnd=Power"]
# Names that hold a secret only if it looks generated.
DOUBTFUL = ['{"key":"§"}', '{"primaryKey":"§"}', 'api:\n  encryption:\n    key: "§"', 'char auth[] = "§";']
# Four to eight digits.
PINS = [
    '{"pin":"§"}',
    '{"pin":1§}',
    '{"action":"disarm","action_code":"§","action_zone":0}',
    '{"action":"DISARM","code":"§"}',
    '{"pin_code":{"user":1,"pin_code":1§}}',
    '{"users":{"0":{"status":"enabled","pin_code":"§"}}}',
    '{"user_codes":{"ann":"§"}}',
    '{"userCode":"§"}',
    '{"alarm_code":"§"}',
    '{"user":"ann","pass":1§}',
    '{"topic":"home/alarm/code","payload":"§"}',
    "service: alarm_control_panel.alarm_disarm\ndata:\n  code: §",
    "if (msg.payload.pin === '§') return msg;",
    "#define SIM_PIN §",
    "home/lock/pin §",
    "the door code is §",
    "my pin is §.",
    "Der Türcode ist §",
]
# The payload of these topics is the value.
TOPICS = [
    "home/router/pswd",
    "esp/wifi/key",
    "cmnd/plug/Password1",
    "tuya/lamp/localKey/state",
    "ap/wifi/pass",
]

# Harmless values, by the kind that `tests.redaction.random_values` makes.
HARMLESS = {
    "count": [
        '{"pass":§,"fail":3}',
        '{"ok":true,"pass":"§","reject":"2"}',
        "pass: §, fail: 3",
        "pass=§ fail=3",
        '{"test_pass":§}',
        '{"pass_count":§,"max_tokens":§}',
        "line1/qa/pass §",
        '{"pin":4,"value":§}',
        '{"pin34":§}',
    ],
    "board pin": [
        '{"pin":"§"}',
        "switch:\n  - platform: gpio\n    pin: §",
        "#define RELAY_PIN §",
        "use pin §.",
    ],
    "code": [
        '{"code":"§"}',
        '{"error_code":"§","status_code":"§"}',
        '{"lock":"front","error":"jammed","code":"§"}',
        '{"alarm_code":"§","severity":"high"}',
        '{"zip_code":"§","barcode":"§"}',
        "it exits with code §",
        "the error code is §",
    ],
    "name": [
        '{"key":"§","value":21.5}',
        '{"keypad":"hall","key":"§"}',
        '{"sortKey":"§","routing_key":"§"}',
        'const key = "§";',
        "the key is §",
        '{"code":"§","value":true}',
        "remote/key §",
        'client.publish("home/§", "on")',
    ],
    "id": ['{"id":"§","serial":"§"}', "node § does not fire", "zigbee2mqtt/§/set", '{"token_id":"§"}'],
    "remark": ["my password is §", "the token is §", "Password: §", "I think the wifi password is §."],
}

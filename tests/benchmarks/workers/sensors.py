"""Publishes as many sensors would, in turn, until it is stopped: port, topics, messages a second, padding."""

import itertools
import json
import sys
import time

import paho.mqtt.client as paho

port, topics, rate, padding = map(int, sys.argv[1:])
client = paho.Client(paho.CallbackAPIVersion.VERSION2)
client.connect("127.0.0.1", port, keepalive=0)
began = time.monotonic()
for n in itertools.count():
    if not n % 10:
        time.sleep(max(0, began + n / rate - time.monotonic()))
    reading = {"temperature": 20 + n % 70 / 10, "humidity": n % 100, "battery": 87, "n": n}
    reading |= {"log": "all is well " * (padding // 12)} if padding else {}
    client.publish(f"plant/line{n % topics // 100}/unit{n % topics}/climate", json.dumps(reading))
    while client.want_write():
        client.loop_write()

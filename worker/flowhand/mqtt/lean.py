"""paho's client, without what it spends on each message. A streamed answer is dozens of messages.

`make bench ARGS="paho outbox"` measures each part against paho's public API.
"""

import re
from collections.abc import Callable
from functools import cache
from typing import Literal

import paho.mqtt.client as paho
from paho.mqtt.enums import MQTTErrorCode
from paho.mqtt.packettypes import PacketTypes
from paho.mqtt.properties import Properties
from paho.mqtt.reasoncodes import ReasonCode

# Gets a message's id, and the broker's reason if that is anything but plain success.
Acknowledged = Callable[[int, ReasonCode | None], None]

_READ_BYTES = 2**16
_MAX_MERGED_BYTES = 2**17
# Its type and length, the message's id, and perhaps a reason and an empty list of properties.
_PUBACK = re.compile(rb"\x40(?:\x02..|\x03...|\x04...\x00)", re.DOTALL)


class LeanPaho(paho.Client):
    on_acknowledged: Acknowledged | None = None
    _received = b""
    _read_to = 0

    def send(self, topic: bytes, payload: bytes, retain: bool, properties: Properties | None) -> int:
        """Publish with QoS 1, and keep no copy. After a lost connection, the caller sends it again."""
        self._raise_for_invalid_topic(topic)
        mid = self._mid_generate()
        self._send_publish(mid, topic, payload, 1, retain, False, None, properties)
        return mid

    def merge_packets(self) -> None:
        """paho makes a system call for each packet, and each wakes the broker."""
        packets = self._out_packet
        # Once these two kinds are written, paho has nothing more to do for them.
        if len(packets) > 1 and all(
            not packet["pos"] and (packet["qos"] or packet["command"] == paho.PUBACK) for packet in packets
        ):
            if (size := sum(packet["to_process"] for packet in packets)) > _MAX_MERGED_BYTES:
                return
            merged = packets[0].copy()
            merged["packet"], merged["to_process"] = b"".join(packet["packet"] for packet in packets), size
            packets.clear()
            packets.append(merged)

    def loop_read(self, max_packets: int = 1) -> MQTTErrorCode:
        """To the end of what was received, since the socket does not report those bytes again."""
        while not (fault := super().loop_read(max_packets)) and self._has_more():
            pass
        return fault

    def _has_more(self) -> bool:
        """Acknowledgements come in runs, and those that lie here whole need none of paho's reading."""
        while not self._in_packet["command"] and (ack := _PUBACK.match(self._received, self._read_to)):
            if not self._acknowledge(ack[0][2:]):
                break
            self._read_to = ack.end()
        return self._read_to < len(self._received)

    def _sock_recv(self, bufsize: int) -> bytes:
        """paho asks for a packet's header byte by byte."""
        if self._read_to >= len(self._received):
            self._received, self._read_to = super()._sock_recv(max(bufsize, _READ_BYTES)), 0
        data = self._received[self._read_to : self._read_to + bufsize]
        self._read_to += len(data)
        return data

    def _handle_pubackcomp(self, cmd: Literal["PUBACK", "PUBCOMP"]) -> MQTTErrorCode:
        if self._acknowledge(self._in_packet["packet"]):
            return MQTTErrorCode.MQTT_ERR_SUCCESS
        return super()._handle_pubackcomp(cmd)

    def _acknowledge(self, packet: bytes | bytearray) -> bool:
        if not self.on_acknowledged or len(packet) < 2:
            return False
        self.on_acknowledged(packet[0] << 8 | packet[1], _reason(packet[2]) if len(packet) > 2 else None)
        return True


@cache
def _reason(code: int) -> ReasonCode | None:
    return ReasonCode(PacketTypes.PUBACK, identifier=code) if code else None

"""The format of `intent.json`."""

from flowhand.protocol.wire import Incoming


class IntentFile(Incoming):
    def over(self, base: "IntentFile") -> "IntentFile":
        """This file, an operator's, laid over the shipped one."""
        return self

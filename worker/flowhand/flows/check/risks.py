"""Nodes that work, and that whoever approves them should know about."""

from flowhand.flows.check.survey import Survey
from flowhand.flows.graph import records, text

_COMMAND_MODULES = ("child_process", "node:child_process")


def check(survey: Survey) -> None:
    for node in survey.of_type("exec"):
        survey.warning(node, "runs_command.from_message" if node.get("addpay") else "runs_command")
    for node in survey.of_type("function"):
        if any(text(library, "module") in _COMMAND_MODULES for library in records(node, "libs")):
            survey.warning(node, "runs_command")
    for node in survey.of_type("file"):
        fixed = node.get("filename") and node.get("filenameType", "str") in ("str", "env")
        survey.warning(node, "writes_file" if fixed else "writes_file.from_message")
    for node in survey.of_type("http in", "websocket-listener", "udp in"):
        survey.warning(node, "open_endpoint")
    for node in survey.of_type("tcp in", "tcp out"):
        if "server" in (node.get("server"), node.get("beserver")):
            survey.warning(node, "open_endpoint")

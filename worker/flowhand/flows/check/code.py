"""Function nodes."""

import re

from flowhand.flows.check.survey import Survey
from flowhand.flows.env import variable_in
from flowhand.flows.export import Node
from flowhand.flows.graph import ports_of, records, text
from flowhand.flows.ports import output_count

_PARTS = ("func", "initialize", "finalize")
_MISTAKEN_FOR_FUNC = ("code", "function", "script", "js", "javascript")
_SANDBOX = frozenset(
    {
        "node",
        "console",
        "util",
        "Buffer",
        "URL",
        "URLSearchParams",
        "Date",
        "RED",
        "context",
        "flow",
        "global",
    }
    | {"env", "setTimeout", "clearTimeout", "setInterval", "clearInterval", "promisify"}
)
_NODE_MODULES = frozenset(
    {"assert", "buffer", "child_process", "crypto", "dgram", "dns", "events", "fs", "http", "http2", "https"}
    | {
        "net",
        "os",
        "path",
        "perf_hooks",
        "process",
        "punycode",
        "querystring",
        "readline",
        "stream",
        "timers",
    }
    | {"string_decoder", "tls", "tty", "url", "util", "v8", "vm", "worker_threads", "zlib"}
)
_PACKAGE = re.compile(r"(?:@[^/@]+/)?[^/@]*")


def check(survey: Survey) -> None:
    installed = {_package(library) for node in survey.deployed.nodes for library in records(node, "libs")}
    for node in survey.of_type("function"):
        _body(survey, node)
        _modules(survey, node, installed)
        for part in _PARTS:
            code = text(node, part)
            if not code.strip() or variable_in(code):
                continue
            if fault := survey.engine.javascript_fault(code, part):
                survey.error(node, "javascript_syntax", property=part, line=fault.at, cause=fault.cause)
                continue
            _behaviour(survey, node, part)
            if part == "func":
                _results(survey, node)


def _body(survey: Survey, node: Node) -> None:
    if text(node, "func").strip():
        return
    if misplaced := next((name for name in _MISTAKEN_FOR_FUNC if node.get(name)), None):
        survey.error(node, "missing_code.misplaced", property=misplaced)
    elif not isinstance(node.get("func"), str):
        survey.error(node, "missing_code")
    elif not text(node, "initialize").strip():
        survey.warning(node, "missing_code")


def _behaviour(survey: Survey, node: Node, part: str) -> None:
    script = survey.script(node[part])
    imported = {text(library, "var") for library in records(node, "libs")}
    for name, line, guarded in script.absent_globals():
        if name not in imported:
            key = f"not_in_sandbox.{name if name in ('require', 'process') else 'fetch'}"
            survey.report("warning" if guarded else "error", node, key, name=name, property=part, line=line)
    for line in script.endless_loops():
        survey.error(node, "endless_loop", property=part, line=line)
    for line, written in script.unhandled_rejections(result_awaited=part != "finalize"):
        if written:
            survey.error(node, "unhandled_rejection.written", property=part, line=line)
        else:
            survey.warning(node, "unhandled_rejection", property=part, line=line)


def _results(survey: Survey, node: Node) -> None:
    script = survey.script(node["func"])
    for line, always in script.bare_returns():
        survey.report("error" if always else "warning", node, "bare_return", line=line)
    for line in script.payload_returns():
        survey.loose_end(node, "bare_return.payload", line=line)
    used, line = script.widest_result()
    outputs = output_count(node, survey.palette, survey.graph)
    if outputs is not None and used > max(outputs, 1):
        survey.warning(node, "extra_messages", line=line, used=used, outputs=outputs)
    if any(ports_of(node)) and script.is_silent() and "send" not in text(node, "initialize"):
        survey.warning(node, "never_sends")


def _modules(survey: Survey, node: Node, installed: set[str]) -> None:
    for library in records(node, "libs"):
        package = _package(library)
        if text(library, "var") in _SANDBOX:
            survey.error(node, "function_module.reserved", name=library["var"])
        if package and not package.startswith("node:") and package not in _NODE_MODULES | installed:
            # Even a disabled node's module is installed at deploy.
            survey.report("error" if survey.deploying else "warning", node, "function_module", name=package)


def _package(library: Node) -> str:
    found = _PACKAGE.match(text(library, "module"))
    return found[0] if found else ""

"""`flowhand mcp`"""

import argparse

from flowhand.cli.speaker import checked_id


def add_arguments(parser: argparse.ArgumentParser) -> None:
    way = parser.add_mutually_exclusive_group()
    way.add_argument("--user", default="agent", help="who the agent is, over stdio (default: %(default)s)")
    way.add_argument("--http", action="store_true", help="serve streamable HTTP at /mcp, in place of stdio")
    parser.add_argument("--host", default="127.0.0.1", help="with --http (default: %(default)s)")
    parser.add_argument("--port", type=int, default=8781, help="with --http (default: %(default)s)")
    parser.epilog = "With --http, FLOWHAND_MCP_TOKENS, as user=token pairs, says who may call."


async def run(arguments: argparse.Namespace) -> None:
    from flowhand.settings import load_settings

    user, settings = checked_id("user", arguments.user), load_settings(arguments.data_dir)
    if "mqtt_url" in settings.model_fields_set:
        # The client takes a way in that may approve. An agent never does, so its broker login is enough.
        settings = settings.model_copy(update={"approve_via": ("mqtt",)})

    from flowhand.gateway.mcp_transports import serve_http, serve_stdio
    from flowhand.logs import configure_logs
    from flowhand.redaction import Redactor

    configure_logs(settings.log_level, Redactor(settings.secrets()))
    if arguments.http:
        await serve_http(settings, arguments.host, arguments.port)
    else:
        await serve_stdio(settings, user)

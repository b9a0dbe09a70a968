"""`flowhand serve`"""

import argparse


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = (
        "FLOWHAND_HTTP_TOKENS, as user=token pairs, says who may ask. "
        "FLOWHAND_HTTP_HOST and FLOWHAND_HTTP_PORT say where it listens."
    )


def run(arguments: argparse.Namespace) -> None:
    from flowhand.gateway.logins import Logins
    from flowhand.settings import load_settings

    settings = load_settings(arguments.data_dir)
    logins = Logins(settings)

    import uvloop

    from flowhand.gateway.server import run_gateway  # Last, so that a wrong setting is reported at once.

    uvloop.run(run_gateway(settings, logins))

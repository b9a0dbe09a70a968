"""`flowhand asyncapi`"""

import argparse
import json

from flowhand.mqtt.asyncapi import document
from flowhand.settings import load_settings


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "It names your broker, without its login, and your topic prefix."


def run(arguments: argparse.Namespace) -> None:
    print(json.dumps(document(load_settings(arguments.data_dir)), indent=2))

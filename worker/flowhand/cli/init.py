"""`flowhand init`"""

import argparse
from pathlib import Path

_FLAGS = {
    "mqtt_url": "your broker, such as mqtt://host:1883",
    "redis_url": "your Redis or Valkey",
    "nodered_url": "your Node-RED editor",
    "model": "provider:model",
    "model_base_url": "an OpenAI-compatible server",
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    for field, meaning in _FLAGS.items():
        metavar = "URL" if field.endswith("_url") else "MODEL"
        parser.add_argument(f"--{field.replace('_', '-')}", metavar=metavar, help=meaning)
    parser.add_argument("--user", default="owner", help="the Flowhand user of the chat flow (default: owner)")
    parser.add_argument(
        "--flow",
        type=Path,
        default=Path("flowhand-chat.json"),
        metavar="FILE",
        help="where the chat flow goes",
    )
    parser.add_argument("--yes", "-y", action="store_true", help="ask nothing")
    parser.epilog = "Answers can be piped in, one a line. Exits with 1 if a part does not work yet."


def run(arguments: argparse.Namespace) -> int:
    from flowhand.cli.speaker import checked_id
    from flowhand.errors import SetupError
    from flowhand.local.chat_flow import chat_flow
    from flowhand.local.checks import silence_logs
    from flowhand.local.interview import Interview
    from flowhand.local.private_files import update_env_file
    from flowhand.settings import ENV_FILE

    checked_id("user", arguments.user)
    silence_logs()
    flags = {field: value for field in _FLAGS if (value := getattr(arguments, field)) is not None}
    interview = Interview(flags, ask=not arguments.yes)
    works = interview.run()
    settings = interview.settings
    has_broker = "mqtt_url" in settings.model_fields_set
    try:
        update_env_file(ENV_FILE, interview.variables)
        print(f"\nWrote {ENV_FILE}.")
        if has_broker:
            arguments.flow.write_text(chat_flow(settings, arguments.user), "utf-8")
            print(f"Wrote {arguments.flow}. In Node-RED, import it (menu, Import) and deploy.")
            print("It holds no login: if the broker needs one, enter it in the broker node, under Security.")
    except OSError as error:
        raise SetupError(
            f"Cannot write {error.filename}: {error.strerror}. Use a folder of your own."
        ) from None
    for name in interview.overridden:
        print(f"{name} is also set in your shell, which wins over {ENV_FILE}. Unset it there.")
    if not works:
        print(f"Mend what failed, there or in {ENV_FILE}, and try it with `flowhand doctor`.")
        return 1
    print("Next, run `flowhand up` in this folder. It starts a worker, and whatever you left out.")
    return 0

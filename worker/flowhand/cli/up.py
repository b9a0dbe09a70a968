"""`flowhand up`"""

import argparse
import sys

from flowhand.errors import SetupError

SAMPLE_QUESTION = "In two sentences, what does the inject node do in Node-RED?"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    ending = parser.add_mutually_exclusive_group()
    ending.add_argument("--ask", metavar="TEXT", help="answer this, then stop")
    ending.add_argument(
        "--stay",
        action="store_true",
        help="keep running with no terminal and no sample question, as a service",
    )
    parser.add_argument(
        "--listen",
        metavar="HOST",
        default="127.0.0.1",
        help="open the chat page and the editor on this address, behind logins; 0.0.0.0 is every address",
    )


def run(arguments: argparse.Namespace) -> int:
    if sys.platform == "win32":
        raise SetupError("`flowhand up` needs Linux or macOS. Run it under WSL.")
    if not arguments.listen.strip():
        raise SetupError("--listen needs an address, such as 0.0.0.0.")
    import asyncio

    from flowhand.gateway.logins import Logins
    from flowhand.local import prerequisites, summary
    from flowhand.local.cache import say
    from flowhand.local.chat_flow import OWNER
    from flowhand.local.children import stop_on_signals
    from flowhand.local.data_folder import claim
    from flowhand.local.stack import Stack
    from flowhand.protocol.ids import Conversation, new_id
    from flowhand.settings import load_settings
    from flowhand.terminal.language import own_locale
    from flowhand.terminal.plain import answer

    stop_on_signals()
    own = load_settings(arguments.data_dir, stack=False)
    if own.http_tokens:
        Logins(own)  # A wrong one is reported before anything is downloaded.
    with claim(own.data_dir) as data, Stack(own, data) as stack:
        gathered = prerequisites.gather(own)
        say("Starting")
        stack.start(gathered, arguments.listen, http=arguments.ask is None)

        def ask(conversation: Conversation, text: str) -> int:
            request = {"message": text}
            return stack.watch(answer(stack.settings, conversation, request, own_locale(), as_json=False))

        if arguments.ask is not None:
            return ask(Conversation(OWNER), arguments.ask)
        status = 0
        if not arguments.stay:
            print(f"\n> {SAMPLE_QUESTION}", flush=True)
            # A conversation of its own each time keeps the sample out of every later prompt.
            sample = Conversation(OWNER, f"sample-{new_id()[:8]}")
            status = ask(sample, SAMPLE_QUESTION)
        print(f"\n{summary.describe(stack, gathered, arguments.listen)}\n", flush=True)
        if not (arguments.stay or sys.stdout.isatty()):
            print("There is no terminal, so Flowhand stops now. --stay keeps it running.")
            return status
        try:
            print("Flowhand is running. Ctrl-C stops it.", flush=True)
            stack.watch(asyncio.Event().wait())
        except KeyboardInterrupt:
            pass
    return 0

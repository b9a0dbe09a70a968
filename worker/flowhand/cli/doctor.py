"""`flowhand doctor`"""

import argparse
import asyncio


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "Exits with 1 if a part has failed."


async def run(arguments: argparse.Namespace) -> int:
    from flowhand.local import checks
    from flowhand.local.data_folder import is_claimed
    from flowhand.settings import STACK_FILE, load_settings

    checks.silence_logs()
    settings = load_settings(arguments.data_dir)
    parts = [checks.broker, checks.access, checks.redis, checks.model, checks.node_red]
    if settings.rehearses:
        parts += [checks.scratch if settings.rehearsal_url else checks.sandbox]
    elif settings.rehearsal is False and load_settings(arguments.data_dir, stack=False).wants_sandbox:
        parts += [checks.sandbox]  # It is `up` that turned it off.
    parts += [checks.locales]
    parts += [checks.devices] if settings.device_read or settings.device_write else []
    parts += [checks.mcp] if settings.mcp_config or settings.mcp_server_path else []
    parts += [checks.worker]

    failed = False
    # These hold up the loop while they load, for longer on a Pi than a server has to answer.
    alone = (checks.model, checks.locales, checks.mcp)
    running = {check: asyncio.ensure_future(check(settings)) for check in parts if check not in alone}
    for check in parts:
        if check in alone:
            await asyncio.wait(running.values())
        print(result := await (running.get(check) or check(settings)), flush=True)
        failed |= result.state == "failed"
    if failed and (settings.data_dir / STACK_FILE).exists() and not is_claimed(settings.data_dir):
        print(f"\n`flowhand up` is not running on {settings.data_dir}. Its servers stopped with it.")
    return int(failed)

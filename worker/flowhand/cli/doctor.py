"""`flowhand doctor`"""

import argparse


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "Exits with 1 if a part has failed."


def run(arguments: argparse.Namespace) -> int:
    import asyncio

    from flowhand.local import checks
    from flowhand.local.data_folder import is_claimed
    from flowhand.settings import STACK_FILE, load_settings

    checks.silence_logs()
    settings = load_settings(arguments.data_dir)
    parts = [checks.broker, checks.access, checks.redis, checks.model]
    parts += [checks.node_red, checks.locales, checks.worker]

    async def examine() -> bool:
        failed = False
        tasks = {
            check: asyncio.ensure_future(check(settings)) for check in parts if check is not checks.model
        }
        for check in parts:
            if check not in tasks:  # Its imports block for so long that the others would time out.
                await asyncio.wait(tasks.values())
            print(result := await (tasks.get(check) or check(settings)), flush=True)
            failed |= result.state == "failed"
        return failed

    failed = asyncio.run(examine())
    if failed and (settings.data_dir / STACK_FILE).exists() and not is_claimed(settings.data_dir):
        print(f"\n`flowhand up` is not running on {settings.data_dir}. Its servers stopped with it.")
    return int(failed)

"""The jobs that use the network, run by `cache.download`. A failed one prints its cause and exits with 1."""

import asyncio
import logging
import os
import shutil
import sys
import warnings
from collections.abc import Callable
from pathlib import Path

from flowhand.errors import SetupError
from flowhand.local import room


def conda(spec: str, partial: str, final: str, packages: str) -> None:
    import rattler

    async def install() -> None:
        gateway = rattler.Gateway(cache_dir=Path(packages) / "index")
        records = await rattler.solve(
            ["conda-forge"], [spec], gateway, virtual_packages=rattler.VirtualPackage.detect()
        )
        await rattler.install(
            records,
            partial,
            cache_dir=Path(packages),
            alternative_target_prefix=final,
            show_progress=sys.stderr.isatty(),
        )

    asyncio.run(install())


def chat_model(hub_id: str, folder: str) -> None:
    from huggingface_hub import hf_hub_download, snapshot_download
    from huggingface_hub.errors import DryRunError
    from huggingface_hub.utils.tqdm import disable_progress_bars

    patterns = ["*.json", "*.jinja", "*.safetensors", "tokenizer.model"]
    try:
        with disable_progress_bars():
            files = snapshot_download(
                hub_id, local_dir=folder, allow_patterns=patterns, ignore_patterns="*/*", dry_run=True
            )
    except DryRunError as error:
        raise SetupError(f"the hub cannot be reached or does not offer it ({error.__cause__})") from None
    wanted = {file.filename: file.file_size or 0 for file in files}
    if not any(name.endswith(".safetensors") for name in wanted):
        raise SetupError("it has no safetensors weights")
    Path(folder).mkdir(exist_ok=True)
    # The download, Ollama's copy of it, the converted copy and the quantised one exist together.
    needed = 3.4 * sum(wanted.values()) - room.size_of(Path(folder))
    if (free := shutil.disk_usage(folder).free) < needed:
        raise SetupError(
            f"importing it takes {needed / 1e9:.0f} GB of disk for a while, "
            f"and FLOWHAND_CACHE_DIR has {free / 1e9:.0f} GB free"
        )
    for file in files:  # One at a time, each gets a bar that knows its size.
        hf_hub_download(hub_id, file.filename, revision=file.commit_hash, local_dir=folder)


def embeddings(cache: str) -> None:
    from flowhand.llm import local_embeddings

    local_embeddings.download(Path(cache))


_JOBS: dict[str, Callable[..., None]] = {"conda": conda, "chat_model": chat_model, "embeddings": embeddings}


def main(job: str, *arguments: str) -> int:
    logging.disable()
    warnings.simplefilter("ignore")
    if not sys.stderr.isatty():
        os.environ.setdefault("HF_HUB_DISABLE_PROGRESS_BARS", "1")
    try:
        _JOBS[job](*arguments)
    except Exception as error:  # The libraries' errors share no base class.
        print(str(error) or type(error).__name__)
        return 1
    return 0


if __name__ == "__main__":
    status = main(*sys.argv[1:])
    sys.stdout.flush()
    os._exit(status)  # rattler's threads can still call into Python while it shuts down.

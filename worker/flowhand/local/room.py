"""Whether the local model fits this machine."""

from pathlib import Path

import psutil

from flowhand.errors import SetupError

_CONTAINER_LIMIT = Path("/sys/fs/cgroup/memory.max")


def size_of(folder: Path) -> int:
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())


def available_memory() -> int:
    limit = _CONTAINER_LIMIT.read_text().strip() if _CONTAINER_LIMIT.exists() else "max"
    available: int = psutil.virtual_memory().available
    return min(available, int(limit)) if limit.isdigit() else available


def require_memory(model: str, needed: float) -> None:
    if (available := available_memory()) < needed:
        raise SetupError(
            f"{model} needs {needed / 1e9:.1f} GB of memory and {available / 1e9:.1f} GB is free. "
            "Close other programs, set a key such as OPENAI_API_KEY, or name a smaller FLOWHAND_LOCAL_MODEL."
        )

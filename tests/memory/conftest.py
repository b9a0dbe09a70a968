from tests.memory.support import memory, open_memory  # noqa: F401

"""Flowhand's only public Python API: what a package needs to add a tool or a model provider.

The entry point group `flowhand.tools` takes a LangChain tool or a list of them. `flowhand.providers` takes a
callable that makes a LangChain chat model from a `ModelSpec`. These classes may gain fields, and lose none.
"""

from flowhand.llm.profiles import ModelSpec
from flowhand.tools.plugin_tools import Caller, ToolError, caller

__all__ = ["Caller", "ModelSpec", "ToolError", "caller"]

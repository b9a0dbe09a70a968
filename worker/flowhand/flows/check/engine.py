"""Syntax errors, from real parsers. Nothing that a flow holds is ever run."""

import re
from dataclasses import dataclass
from functools import cached_property
from typing import Any

# `quickjs` itself starts a thread when it is imported.
from _quickjs import Context, JSException, StackOverflow  # type: ignore[import-not-found]

# As the function node wraps each of its three parts.
_OPENINGS = {
    "func": "(async function(msg,__send__,__done__){var __msgid__,node;",
    "initialize": "(async function(__send__){var node;",
    "finalize": "(function(){var node;",
}
_LINE = re.compile(r"<input>:(\d+)")
_UNPASSABLE = re.compile("[\0\ud800-\udfff]")
# A parser quotes the token it stumbled on, which may be a secret.
_TOKEN = re.compile(r""":? ?(['"])(?=[^'"]{4}).*\1""", re.DOTALL)


@dataclass(frozen=True)
class Fault:
    cause: str
    # A line of JavaScript, or a character of JSONata.
    at: int = 1


class Engine:
    """For one thread only, as QuickJS is."""

    def __init__(self) -> None:
        self._context = Context()
        self._expressions: dict[str, Fault | None] = {}

    def javascript_fault(self, code: str, part: str) -> Fault | None:
        """A script is compiled whole before its first statement, and this one's first statement ends it."""
        try:
            self._context.eval(f"throw 0;{_OPENINGS[part]}\n{_passable(code)}\n}})()")
        except StackOverflow:
            return Fault("nested too deeply")
        except JSException as error:
            cause, _, trace = str(error).partition("\n")
            if cause != "0":
                line = int(found[1]) - 1 if (found := _LINE.search(trace)) else 1
                return _javascript_fault(cause, line, code.count("\n") + 1)
        return None

    def is_regex(self, pattern: str) -> bool:
        return bool(self._compile_regex(_passable(pattern)))

    def jsonata_fault(self, expression: str) -> Fault | None:
        if expression not in self._expressions:
            self._expressions[expression] = self._parse_jsonata(expression)
        return self._expressions[expression]

    def _parse_jsonata(self, expression: str) -> Fault | None:
        from jsonata.jexception import JException  # type: ignore[import-untyped]

        try:
            # The tokenizer looks one character ahead without checking for the end.
            self._jsonata.parse(expression + " ", self._jsonata_regex)
        except JException as error:
            code, at, tokens = error.error, error.location, (error.current, error.expected)
        except re.error:
            return Fault("invalid regular expression", self._jsonata.lexer.position)
        except RecursionError:
            return None
        except KeyError as error:
            code, at, tokens = "S0204", self._jsonata.lexer.position, (error.args[0], None)
        except (IndexError, AttributeError, TypeError, ValueError):
            # The Python port trips over some unfinished expressions where the original reports them.
            code, at, tokens = "S0207", len(expression), (None, None)
        else:
            return None
        shown = [token if len(str(token)) < 4 or token in (None, "(end)") else "…" for token in tokens]
        return Fault(str(JException(code, at, *shown)), min(max(at, 1), len(expression)))

    def _jsonata_regex(self, pattern: str, flags: object) -> re.Pattern[str]:
        """JSONata's regular expressions are JavaScript's, which Python reads differently."""
        if not self.is_regex(pattern):
            raise re.error("invalid")
        return _LINE

    @cached_property
    def _jsonata(self) -> Any:
        from jsonata.parser import Parser  # type: ignore[import-untyped]

        return Parser()

    @cached_property
    def _compile_regex(self) -> Any:
        return self._context.eval(
            "pattern => { try { return !!new RegExp(pattern) } catch { return false } }"
        )


def _javascript_fault(cause: str, line: int, lines: int) -> Fault:
    if line > lines:  # It ran into the wrapper, whose tokens would mean nothing to the user.
        return Fault("unexpected end of input", lines)
    return Fault(_TOKEN.sub("", cause.removeprefix("SyntaxError: ")), max(line, 1))


def _passable(source: str) -> str:
    return _UNPASSABLE.sub("\ufffd", source)

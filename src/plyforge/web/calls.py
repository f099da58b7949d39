"""What the page can ask for: operations, and one call of one.

An operation is a coroutine that takes a `RpcCall` and keyword arguments, which are checked against
its annotations. It may `send` updates before it returns, and is cancelled if the page withdraws
the call or goes away.
"""

from __future__ import annotations

import logging
from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING, Annotated, Any, TypeVar

from pydantic import ConfigDict, Field, ValidationError, validate_call

from plyforge.errors import PlayerFault, PlyforgeError
from plyforge.web import limits

if TYPE_CHECKING:
    from plyforge.web.site import Site

F = TypeVar("F", bound=Callable[..., Awaitable[Any]])
Long = Annotated[str, Field(max_length=limits.MESSAGE_BYTES)]
"""Text that may be a position or a record. Any other is held to 200 characters."""

OPERATIONS: dict[str, Callable[..., Awaitable[Any]]] = {}

_log = logging.getLogger("plyforge")
_CHECKS = ConfigDict(
    strict=True, arbitrary_types_allowed=True, allow_inf_nan=False, str_max_length=200
)


class RpcCall:
    """`post` takes the kind of a message and its contents, on any thread."""

    def __init__(self, site: Site, visitor: str, post: Callable[[str, object], None]) -> None:
        self.site, self.visitor, self._post = site, visitor, post

    def send(self, update: object) -> None:
        """An update replaces any earlier one that has not gone out yet."""
        self._post("update", update)

    def tell_of_compile(self, subject: str) -> None:
        self._post("compiling", f"Compiling {subject}")


def operation(name: str) -> Callable[[F], F]:
    def register(function: F) -> F:
        OPERATIONS[name] = validate_call(config=_CHECKS)(function)
        return function

    return register


def error_message(error: Exception) -> str:
    """What to tell the visitor. What may quote a command or a traceback goes only to the log."""
    if isinstance(error, ValidationError):
        first = error.errors()[0]
        return f"bad request: {'.'.join(map(str, first['loc']))[:80]}: {first['msg'].lower()}"
    if isinstance(error, PlayerFault):
        _log.warning("%s", error)
        return f"the player failed ({error.reason}); the server's log says more"
    if isinstance(error, PlyforgeError):
        return str(error)
    _log.error("A request failed.", exc_info=error)
    return "the server failed; its log says why"

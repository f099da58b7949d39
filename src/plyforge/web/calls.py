"""What the page can ask for: operations, and one call of one.

An operation is a coroutine that takes an `RpcCall` and keyword arguments, which are checked against
its annotations. It may `send` updates before it returns, and is cancelled if the page withdraws
the call or goes away.
"""

from collections.abc import Awaitable, Callable
from typing import Annotated, Any, TypeVar

from pydantic import ConfigDict, Field, validate_call

from plyforge.web import limits
from plyforge.web.guard import Role
from plyforge.web.site import Site

F = TypeVar("F", bound=Callable[..., Awaitable[Any]])
LongText = Annotated[str, Field(max_length=limits.MESSAGE_BYTES)]
"""Text that may be a position or a record. Any other is held to 200 characters."""

OPERATIONS: dict[str, Callable[..., Awaitable[Any]]] = {}
FOR_GUESTS: set[str] = set()
"""The operations that are open to someone who has an invitation, and not the server's token."""
ONE_GAME_ONLY = "your invitation admits you to its game only"

_VALIDATION = ConfigDict(
    strict=True, arbitrary_types_allowed=True, allow_inf_nan=False, str_max_length=200
)


class RpcCall:
    """One call by a visitor. `post` sends a message of some kind to the page, from any thread.

    A guest has come by an invitation to a server whose token they do not have. The owner is at the
    server's own machine.
    """

    def __init__(
        self, site: Site, visitor: str, post: Callable[[str, object], None], role: Role
    ) -> None:
        self.site, self.visitor, self._post = site, visitor, post
        self.is_guest, self.is_owner = role == "guest", role == "owner"

    def send(self, update: object) -> None:
        """An update replaces any that has not gone out yet. It must not be changed afterwards."""
        self._post("update", update)

    def send_compiling(self, subject: str) -> None:
        self._post("compiling", f"Compiling {subject}")


def operation(name: str, *, for_guests: bool = False) -> Callable[[F], F]:
    def register(function: F) -> F:
        OPERATIONS[name] = validate_call(config=_VALIDATION)(function)
        if for_guests:
            FOR_GUESTS.add(name)
        return function

    return register

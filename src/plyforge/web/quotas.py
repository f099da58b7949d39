"""Who is asking, and how much they may take of what all share.

A *visitor* is a cookie, and anyone can have a new one for the asking. So each limit also applies to
the *client*, which is the network address that the request came from.
"""

import ipaddress
import threading
from collections import Counter
from contextvars import ContextVar
from dataclasses import dataclass, field

from plyforge.errors import InputError
from plyforge.web.conduct import Conduct

_VISITORS_PART, _CLIENTS_PART = 1 / 4, 1 / 2
_SITE_BITS = 64  # one machine may use any IPv6 address that begins with these


@dataclass(frozen=True)
class Asker:
    visitor: str
    client: str
    conduct: Conduct = field(default_factory=Conduct, compare=False)


SERVER = Asker("", "")
asker = ContextVar("asker", default=SERVER)
"""Whom the current task or thread works for."""


def client_at(host: str) -> str:
    try:
        address = ipaddress.IPv6Address(host)
    except ValueError:
        return host
    return str(address.ipv4_mapped or ipaddress.ip_network((int(address), _SITE_BITS), False))


class Quota:
    """A supply that nobody can exhaust. Any thread may take from it.

    A visitor may have a quarter of what the others have left, and a client half. `refusal` says
    what to do when that is not enough.
    """

    def __init__(self, supply: int, refusal: str) -> None:
        self._left, self._refusal = supply, refusal
        self._visitors: Counter[str] = Counter()
        self._clients: Counter[str] = Counter()
        self._lock = threading.Lock()

    def take(self, amount: int) -> None:
        """Charge the `asker`, or refuse. A negative amount is given back."""
        who = asker.get()
        with self._lock:
            holdings = (
                (self._visitors[who.visitor], _VISITORS_PART),
                (self._clients[who.client], _CLIENTS_PART),
            )
            is_much = any(held + amount > part * (held + self._left) for held, part in holdings)
            if is_much and amount > 0 and who != SERVER:
                raise InputError(self._refusal)
            self._count(amount)

    def give_back(self, amount: int) -> None:
        """Undo the `take` of this amount. It is never refused."""
        with self._lock:
            self._count(-amount)

    def _count(self, amount: int) -> None:
        who = asker.get()
        self._left -= amount
        self._visitors[who.visitor] += amount
        self._clients[who.client] += amount

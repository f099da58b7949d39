"""Listening for connections, with errors that say what is wrong."""

import errno
import socket
from collections.abc import Sequence

from plyforge.errors import InputError, OptionError


def listen(host: str, ports: Sequence[int]) -> socket.socket:
    """A socket on the first of the ports that is free."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    for port in ports:
        if not 0 <= port < 2**16:
            raise OptionError(f"the port must be from 0 to 65535, not {port}")
        try:
            listener = socket.create_server((host, port), family=family)
        except OSError as error:
            is_taken = error.errno == errno.EADDRINUSE
            if not is_taken or port == ports[-1]:
                said = (error.strerror or str(error)).partition(" (")[0].lower()
                cause = "it is already in use" if is_taken else said
                raise InputError(f"cannot listen on {host}, port {port}: {cause}") from None
        else:
            break
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)  # connections inherit it
    return listener

"""HOST:PORT, as users write it."""

import errno
import ipaddress
import re
import socket
from typing import NamedTuple

from kspfly.errors import InputError

DEFAULT_BRIDGE = "127.0.0.1:50051"


class Address(NamedTuple):
    host: str
    port: int

    @classmethod
    def parse(cls, text: str) -> "Address":
        match = re.fullmatch(r"(\[[0-9a-fA-F:.]+\]|[\w.-]+):([0-9]{1,5})", str(text).strip())
        if not match or int(match[2]) > 65_535:
            raise InputError(
                f"{text!r} is not an address. Write HOST:PORT, as in {DEFAULT_BRIDGE}."
            )
        # One name for two sockets would let a second server half bind to a port in use.
        host = "127.0.0.1" if match[1] == "localhost" else match[1].strip("[]")
        return cls(host, int(match[2]))

    def __str__(self) -> str:
        return f"[{self.host}]:{self.port}" if ":" in self.host else f"{self.host}:{self.port}"

    @property
    def is_loopback(self) -> bool:
        try:
            return ipaddress.ip_address(self.host).is_loopback
        except ValueError:
            return False


def listen_on_loopback(address: Address) -> socket.socket:
    """For servers that have no password."""
    if not address.is_loopback:
        raise InputError(
            f"Cannot listen on {address}: this server has no password, so only loopback is "
            f"allowed. Use 127.0.0.1:{address.port}."
        )
    return listen_on(address)


def listen_on(address: Address) -> socket.socket:
    """A listening socket, or the reason why there cannot be one."""
    family = socket.AF_INET6 if ":" in address.host else socket.AF_INET
    try:
        return socket.create_server(address, family=family)
    except OSError as error:
        in_use = error.errno == errno.EADDRINUSE
        reason = "the port is in use. Stop what uses it, or" if in_use else f"{error.strerror}."
        raise InputError(
            f"Cannot listen on {address}: {reason} pick another with --listen; port 0 finds "
            "a free one."
        ) from None

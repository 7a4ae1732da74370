"""Errors that a user can act on. Each message names the cause and the cure."""

from collections.abc import Iterable
from difflib import get_close_matches


class KspflyError(Exception):
    """Base of every expected failure; the command line prints these without a traceback."""


class InputError(KspflyError, ValueError):
    """A setting, action, option or file is wrong. Nothing was changed."""

    def __init__(self, message: str = "", setting: str = "") -> None:
        super().__init__(message)
        self.setting = setting  # its dotted key, if one setting is at fault


class StateError(KspflyError, RuntimeError):
    """The call is fine, but not now: a step before a reset, or a seat that is taken."""


class UnavailableError(KspflyError, ConnectionError):
    """The bridge or the game cannot be reached or did not answer in time. Retrying may help."""


def suggest(name: str, known: Iterable[str]) -> str:
    """The cure for a name that is not among `known`."""
    names = sorted(known)
    close = get_close_matches(name[:100], names, n=1)
    if close:
        return f"Did you mean '{close[0]}'?"
    return f"Choose from: {', '.join(names)}." if names else "There are none."

"""The list of all that an import guessed or left out."""

from collections import Counter
from collections.abc import Iterable

from kspfly.craft.part import Part


class Notes:
    def __init__(self) -> None:
        self._parts: dict[str, list[Part]] = {}

    def add(self, text: str, *parts: Part) -> None:
        """A sentence; or the start of one, which the names of `parts` will finish."""
        named = self._parts.setdefault(text, [])
        named += [part for part in parts if part not in named]

    def lines(self) -> list[str]:
        return [
            f"{text}: {counted(part.title for part in parts)}." if parts else text
            for text, parts in self._parts.items()
        ]


def counted(names: Iterable[str]) -> str:
    return ", ".join(f"{name} (x{n})" if n > 1 else name for name, n in Counter(names).items())

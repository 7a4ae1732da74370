"""A cache that an object can hold and still be pickled."""

from typing import Any, TypeVar
from weakref import WeakKeyDictionary

Key = TypeVar("Key")
Value = TypeVar("Value")


class WeakCache(WeakKeyDictionary[Key, Value]):
    def __reduce__(self) -> tuple[Any, ...]:
        return WeakCache, (dict(self),)

"""Checks of arguments, with a word of advice for each mistake that is easily made."""

import os
from collections.abc import Iterable, Mapping
from typing import Any, Protocol, TypeVar

from ._errors import OptionError

K = TypeVar("K")
V = TypeVar("V")

Scalar = bool | int | float
# A key is a name or a SpecId. `str | int` would turn away a `dict[str, int]`.
Constants = Mapping[Any, Scalar]


class Buffer(Protocol):
    """A bytes-like object: `collections.abc.Buffer`, which needs Python 3.12."""

    def __buffer__(self, flags: int, /) -> memoryview: ...


def as_bytes(data: Buffer, name: str = "data") -> bytes:
    """Copies what is mutable, since another thread could change it while the GIL is released."""
    if isinstance(data, bytes):
        return data
    try:
        view = memoryview(data)
    except TypeError:
        message = f"{name} must be a bytes-like object, not {type(data).__name__}"
        if isinstance(data, str | os.PathLike):
            message += "; read a file with Path.read_bytes(), and text with spirula.assemble()"
        raise TypeError(message) from None
    with view:
        return view.tobytes()


def as_flags(flags: Iterable[str], target_env: str | None) -> list[str]:
    # A set has no order, and the order of passes matters.
    if isinstance(flags, str | bytes | set | frozenset) or not isinstance(flags, Iterable):
        advice = f"; write {flags.split()!r}" if isinstance(flags, str) else ""
        raise TypeError(f"flags must be a list of str, not {type(flags).__name__}{advice}")
    words = list(flags)
    for word in words:
        if not isinstance(word, str):
            raise TypeError(f"each flag must be a str, and {word!r} is not")
    if target_env is None:
        return words
    if not isinstance(target_env, str):
        raise TypeError(f"target_env must be a str such as 'vulkan1.2', not {target_env!r}")
    if any(word.startswith("--target-env") for word in words):
        raise OptionError("give either target_env or the flag --target-env, not both")
    return [f"--target-env={target_env}", *words]


def as_validator_flags(flags: Iterable[str], target_env: str | None, validate: bool) -> list[str]:
    words = as_flags(flags, target_env)
    if words and not validate:
        raise OptionError("flags and target_env are for validation, which validate=False turns off")
    return words


def as_pairs(mapping: Mapping[K, V] | None, name: str) -> list[tuple[K, V]]:
    if mapping is None:
        return []
    if not isinstance(mapping, Mapping):
        raise TypeError(f"{name} must be a dict, not {type(mapping).__name__}")
    return list(mapping.items())

"""Variants of one module, by the values of its specialization constants."""

from collections.abc import Iterable
from dataclasses import dataclass

from . import _native
from ._arguments import Buffer, Constants, Scalar, as_bytes, as_flags, as_pairs


@dataclass(frozen=True)
class SpecConstant:
    """A scalar specialization constant of a module."""

    id: int | None
    """Its SpecId: `constant_id` in GLSL."""
    name: str | None
    width: int
    """In bits; 1 for a boolean."""
    default: Scalar


class Specializer:
    """A module that has been read once, to make many variants of it. Threads can share one."""

    def __init__(
        self,
        data: Buffer,
        flags: Iterable[str] = ("-O",),
        *,
        target_env: str | None = None,
        unroll: bool = False,
    ) -> None:
        """Optimizes the module under `flags`, with its constants left open.

        With `unroll`, each variant has the loops unrolled whose bounds are then known.
        """
        self._inner = _native.Specializer(as_bytes(data), as_flags(flags, target_env), unroll)

    @property
    def constants(self) -> list[SpecConstant]:
        """The module's constants, in its order."""
        return self._inner.constants()

    def specialize(self, constants: Constants, *, partial: bool = False) -> bytes:
        """The variant with these values, by name or by SpecId.

        The other constants take their defaults, or with `partial` stay open. Raises `OptionError`
        if a key names no constant, or if a value does not fit.
        """
        return self._inner.specialize(constants=as_pairs(constants, "constants"), partial=partial)


def specialize(
    data: Buffer,
    constants: Constants,
    flags: Iterable[str] = ("-O",),
    *,
    target_env: str | None = None,
    unroll: bool = False,
    partial: bool = False,
) -> bytes:
    """One variant of a module. For several, a `Specializer` is faster."""
    specializer = Specializer(data, flags, target_env=target_env, unroll=unroll)
    return specializer.specialize(constants, partial=partial)

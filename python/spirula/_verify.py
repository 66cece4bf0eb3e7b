"""Comparing two modules in the interpreter."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, TypeVar

from . import _native
from ._arguments import Buffer, Constants, Scalar, as_bytes, as_pairs, as_validator_flags
from ._errors import InvalidModuleError

Binding = tuple[int, int] | str
"""A set and a binding, "push" for the push constants, or "record" for the shader record."""

B = TypeVar("B", bound=Binding)


@dataclass(frozen=True)
class Difference:
    """Something that the second module does differently.

    To see it again, give `verify` the last four fields, and `seeds=1`.
    """

    output: str
    """What differs, such as "color[2] of invocation 1"."""
    before: str
    after: str
    entry: str
    seed: int
    constants: dict[int, Scalar]
    overrides: str


@dataclass(frozen=True)
class Verification:
    """The result of `verify`. It is true only if the verdict is "same"."""

    verdict: Literal["same", "differs", "inconclusive"]
    reason: str | None
    """For any other verdict than "same": why."""
    difference: Difference | None
    rests_on_little: bool
    """Whether the verdict is "same" on little evidence."""
    advice: tuple[str, ...]
    """What was not reached and what may help, if the evidence is little or none."""
    seeds_compared: int
    seeds_dropped: int
    """Seeds on which the first module is undefined or runs away."""
    values_compared: int
    blocks_reached: int
    blocks: int
    executed_before: int
    """Instructions, over all the runs."""
    executed_after: int

    def __bool__(self) -> bool:
        return self.verdict == "same"


def verify(
    before: Buffer,
    after: Buffer,
    flags: Iterable[str] = (),
    *,
    target_env: str | None = None,
    validate: bool = True,
    entry: str | None = None,
    seed: int = 0,
    seeds: int | None = None,
    effort: int | None = None,
    strict_floats: bool = False,
    values_only: bool = False,
    constants: Constants | None = None,
    buffers: Mapping[B, Buffer] | None = None,
    inputs: Mapping[str, Sequence[Scalar]] | None = None,
    aliases: Sequence[tuple[Binding, Binding]] = (),
    groups: tuple[int, int, int] | None = None,
    workgroup_size: tuple[int, int, int] | None = None,
    overrides: str = "",
) -> Verification:
    """Tests whether `after` does what `before` does, on made-up inputs. This is not proof.

    Both are validated first, under the validator's `flags`. The keywords are the options of
    `spirula verify`: `effort` is in millions of steps, and `overrides` is its `--set`.
    """
    modules = {"before": as_bytes(before, "before"), "after": as_bytes(after, "after")}
    validator = as_validator_flags(flags, target_env, validate)
    if validate:
        for name, module in modules.items():
            _validate(name, module, validator)
    return _native.verify(
        modules["before"],
        modules["after"],
        entry=entry,
        seed=seed,
        seeds=seeds,
        effort=effort,
        strict_floats=strict_floats,
        values_only=values_only,
        constants=as_pairs(constants, "constants"),
        buffers=[(at, as_bytes(it, "each buffer")) for at, it in as_pairs(buffers, "buffers")],
        inputs=[(str(name), it) for name, it in as_pairs(inputs, "inputs")],
        aliases=aliases,
        groups=groups,
        workgroup_size=workgroup_size,
        overrides=overrides,
    )


def _validate(name: str, module: bytes, flags: list[str]) -> None:
    try:
        _native.validate(module, flags)
    except InvalidModuleError as error:
        error.args = (f"{name}: {error}",)
        raise

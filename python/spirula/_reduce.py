"""The test-case reducer."""

import warnings
from collections.abc import Callable, Iterable

from . import _native
from ._arguments import Buffer, as_bytes, as_validator_flags
from ._errors import NotInterestingError, SpirulaWarning


def reduce(
    data: Buffer,
    test: Callable[[bytes], object],
    flags: Iterable[str] = (),
    *,
    target_env: str | None = None,
    validate: bool = True,
    keep_defined: bool = False,
    target_function: int | None = None,
    step_limit: int | None = None,
    on_progress: Callable[[bytes], object] | None = None,
) -> bytes:
    """Shrinks a module while `test` returns a true value for it.

    The test sees the input first, and then only modules that are valid under the validator's
    `flags`. Without a target environment, a module that is valid for Vulkan is kept so.

    `on_progress` gets the best module so far: the input, and then each better one. An exception
    from either function passes through, as does `KeyboardInterrupt`. Once the input has passed the
    test, it has the best module so far as its attribute `spirula_best`.
    """
    if not callable(test):
        raise TypeError(f"test must be a function of a module's bytes, not {type(test).__name__}")
    if on_progress is not None and not callable(on_progress):
        raise TypeError(f"on_progress must be a function, not {type(on_progress).__name__}")
    search = _native.Reducer(
        as_bytes(data),
        as_validator_flags(flags, target_env, validate),
        validate=validate,
        keep_defined=keep_defined,
        target_function=target_function,
        step_limit=step_limit,
    )
    for message in search.warnings():
        warnings.warn(message, SpirulaWarning, stacklevel=2)
    verdict = test(search.best())
    if not verdict:
        raise NotInterestingError(f"the input is not interesting: the test returned {verdict!r}")
    try:
        return _shrink(search, test, on_progress or (lambda _: None))
    except BaseException as error:
        # Through its dictionary, since the class of an exception may forbid setting attributes.
        vars(error)["spirula_best"] = search.best()
        raise


def _shrink(
    search: _native.Reducer, test: Callable[[bytes], object], on_progress: Callable[[bytes], object]
) -> bytes:
    best = b""
    while True:
        if (found := search.best()) != best:
            best = found
            on_progress(best)
        if (candidate := search.candidate()) is not None:
            search.report(bool(test(candidate)))
        # Looking for a candidate can also find a better module, whose verdict is already known.
        elif search.best() == best:
            return best

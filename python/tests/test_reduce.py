import signal

import pytest

import spirula


def adds(module: bytes) -> bool:
    return "OpIAdd" in spirula.disassemble(module)


def test_the_result_is_small_and_still_interesting(uber: bytes) -> None:
    tested: list[bytes] = []
    progress: list[bytes] = []

    def test(module: bytes) -> bool:
        # Unless another environment is given, a module for Vulkan stays one.
        spirula.validate(module, target_env="vulkan1.3")
        tested.append(module)
        return adds(module)

    reduced = spirula.reduce(uber, test, on_progress=progress.append)
    assert adds(reduced)
    assert len(reduced) < len(uber) / 2
    assert tested[0] == progress[0] == uber
    assert progress[-1] == reduced
    assert len(set(tested)) == len(tested)
    assert all(map(adds, progress))


def test_the_steps_can_be_limited(uber: bytes) -> None:
    tested: list[bytes] = []

    def test(module: bytes) -> bool:
        tested.append(module)
        return module == uber

    assert spirula.reduce(uber, test, step_limit=3) == uber
    assert len(tested) == 1 + 3


def test_the_input_must_be_interesting(uber: bytes) -> None:
    with pytest.raises(spirula.NotInterestingError, match="the test returned None"):
        spirula.reduce(uber, lambda _: None)


def test_an_invalid_module_reduces_only_without_validation(invalid: bytes) -> None:
    with pytest.raises(spirula.InvalidModuleError):
        spirula.reduce(invalid, bool)
    assert len(spirula.reduce(invalid, bool, validate=False)) < len(invalid)


@pytest.mark.parametrize("kind", [ZeroDivisionError, KeyboardInterrupt])
def test_an_exception_passes_with_the_best_so_far(uber: bytes, kind: type[BaseException]) -> None:
    passed: list[bytes] = []

    def test(module: bytes) -> bool:
        if len(passed) == 3:
            if kind is KeyboardInterrupt:
                signal.raise_signal(signal.SIGINT)
            raise ZeroDivisionError
        if adds(module):
            passed.append(module)
        return adds(module)

    # A process in the background of a shell starts with the signal ignored.
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(kind) as caught:
            spirula.reduce(uber, test)
    finally:
        signal.signal(signal.SIGINT, previous)
    assert vars(caught.value)["spirula_best"] == passed[-1] != uber

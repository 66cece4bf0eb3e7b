import sys
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

import pytest

import spirula

CALLS: dict[str, Callable[[bytes], object]] = {
    "optimize": spirula.optimize,
    "validate": spirula.validate,
    "assemble": lambda _: spirula.assemble("OpNop\n" * 1000),
    "disassemble": spirula.disassemble,
    "link": lambda module: spirula.link([module]),
    "specialize": lambda module: spirula.specialize(module, {}),
    "verify": lambda module: spirula.verify(module, module, seeds=1, validate=False),
    "reduce": lambda module: spirula.reduce(module, bool, step_limit=1),
}


def lets_another_thread_run(call: Callable[[], object]) -> bool:
    """With no switch by time, the other thread can run only while `call` has released the GIL."""
    gate, ran = threading.Lock(), []
    other = threading.Thread(target=lambda: ran.append(gate.acquire()))
    # A first call may import something, which releases the GIL too.
    call()
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1000)
    try:
        with gate:
            other.start()
        # A call may be over before the system wakes the other thread, so there are many.
        for _ in range(5000):
            call()
            if ran:
                break
        return bool(ran)
    finally:
        sys.setswitchinterval(interval)
        other.join()


@pytest.mark.parametrize("name", CALLS)
def test_the_gil_is_released(uber: bytes, name: str) -> None:
    assert lets_another_thread_run(lambda: CALLS[name](uber))


def test_a_call_that_keeps_the_gil_is_told_apart() -> None:
    assert not lets_another_thread_run(lambda: sum(range(1000)))


def test_threads_share_a_specializer(uber: bytes) -> None:
    specializer = spirula.Specializer(uber)
    values = [{"wide": wide} for wide in range(16)]
    with ThreadPoolExecutor(4) as pool:
        variants = list(pool.map(specializer.specialize, values))
    assert variants == [spirula.specialize(uber, it) for it in values]
    assert len(set(variants)) == len(values)

from typing import Any

import pytest

import spirula


def test_the_constants_are_listed(uber: bytes) -> None:
    constants = spirula.Specializer(uber).constants
    assert constants == [
        spirula.SpecConstant(0, "doubled", 1, True),
        spirula.SpecConstant(1, "count", 32, 4),
        spirula.SpecConstant(2, "wide", 64, -5),
        spirula.SpecConstant(3, "gain", 16, 1.5),
        spirula.SpecConstant(4, None, 32, 1),
    ]
    assert [type(it.default) for it in constants] == [bool, int, int, float, int]


def test_values_go_by_name_or_by_id(uber: bytes) -> None:
    variant = spirula.specialize(uber, {"doubled": True, "wide": -21, "gain": 0.5})
    assert variant == spirula.Specializer(uber).specialize({0: True, "wide": -21, 3: 0.5})
    text = spirula.disassemble(variant)
    assert "OpConstant %long -42" in text
    assert "OpSpecConstant" not in text


def test_the_other_constants_can_stay_open(uber: bytes) -> None:
    variant = spirula.specialize(uber, {"doubled": False}, partial=True)
    names = {it.name for it in spirula.Specializer(variant).constants}
    assert "count" in names
    assert "doubled" not in names


@pytest.mark.parametrize(
    ("constants", "message"),
    [
        ({"missing": 1}, "missing"),
        ({"count": -1}, "-1"),
        ({"count": 0.5}, "0.5"),
        ({"wide": -(2**63) - 1}, "64 bits"),
    ],
)
def test_a_value_must_fit(uber: bytes, constants: Any, message: str) -> None:
    with pytest.raises(spirula.OptionError, match=message):
        spirula.specialize(uber, constants)

"""A SPIR-V optimizer, validator, assembler, linker and test-case reducer.

A module goes in as any bytes-like object, and comes out as the `bytes` of a .spv file. A failure
raises a subclass of `Error`. Every function releases the GIL while it works.
"""

from . import _native
from ._errors import (
    AssemblyError,
    Diagnostic,
    Error,
    InternalError,
    InvalidModuleError,
    MalformedModuleError,
    NotInterestingError,
    OptionError,
    SourceLocation,
    SpirulaWarning,
    TextSpan,
    UndefinedBehaviourError,
    UnsupportedError,
)
from ._modules import assemble, disassemble, link, optimize, validate
from ._program import program_path
from ._reduce import reduce
from ._specialize import SpecConstant, Specializer, specialize
from ._verify import Difference, Verification, verify

__version__: str = _native.VERSION

__all__ = [
    "AssemblyError",
    "Diagnostic",
    "Difference",
    "Error",
    "InternalError",
    "InvalidModuleError",
    "MalformedModuleError",
    "NotInterestingError",
    "OptionError",
    "SourceLocation",
    "SpecConstant",
    "Specializer",
    "SpirulaWarning",
    "TextSpan",
    "UndefinedBehaviourError",
    "UnsupportedError",
    "Verification",
    "assemble",
    "disassemble",
    "link",
    "optimize",
    "program_path",
    "reduce",
    "specialize",
    "validate",
    "verify",
]

# Tracebacks then name each exception as users import it.
for _value in [globals()[name] for name in __all__]:
    if isinstance(_value, type) and issubclass(_value, Exception):
        _value.__module__ = __name__
del _value

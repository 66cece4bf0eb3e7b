"""The operations that take one call: optimizing, validating, text, and linking."""

import os
import warnings
from collections.abc import Iterable, Mapping

from . import _native
from ._arguments import Buffer, as_bytes, as_flags
from ._errors import AssemblyError, SpirulaWarning

_MAGIC = b"\x03\x02\x23\x07"


def optimize(
    data: Buffer, flags: Iterable[str] = ("-O",), *, target_env: str | None = None
) -> bytes:
    """Validates a module, runs passes on it, and validates the result.

    `flags` are those of `spirula opt`, such as `["-O", "--preserve-bindings"]`, and give the same
    bytes. What could not be done as asked is a `SpirulaWarning`.
    """
    result, messages = _native.optimize(as_bytes(data), as_flags(flags, target_env))
    for message in messages:
        warnings.warn(message, SpirulaWarning, stacklevel=2)
    return result


def validate(data: Buffer, flags: Iterable[str] = (), *, target_env: str | None = None) -> None:
    """Raises `InvalidModuleError` unless the module is valid.

    `flags` are those of `spirula val`, such as `["--scalar-block-layout"]`.
    """
    _native.validate(as_bytes(data), as_flags(flags, target_env))


def assemble(
    text: str | Buffer, *, target_env: str | None = None, preserve_numeric_ids: bool = False
) -> bytes:
    """Assembles text in the syntax of spirv-as, given as a `str` or in UTF-8. It is not validated.

    The SPIR-V version is that of `target_env`, or of a leading `; Version: 1.3`, or the latest.
    """
    if not isinstance(text, str):
        text = _decode(text)
    return _native.assemble(
        text.removeprefix("\ufeff"),
        target_env=target_env,
        preserve_numeric_ids=preserve_numeric_ids,
    )


def _decode(text: Buffer) -> str:
    if isinstance(text, os.PathLike):
        raise TypeError("text must be a str, not a path; read a file with Path.read_text()")
    encoded = as_bytes(text, "text that is not a str")
    if encoded.startswith((_MAGIC, _MAGIC[::-1])):
        raise AssemblyError("this is a binary module already, not assembly text")
    try:
        return encoded.decode()
    except UnicodeDecodeError as error:
        raise AssemblyError(f"the text is not UTF-8, at byte {error.start}") from None


def disassemble(
    data: Buffer,
    *,
    header: bool = True,
    indent: bool = True,
    friendly_names: bool = True,
    color: bool = False,
    comments: bool = False,
    offsets: bool = False,
    nested_indent: bool = False,
    reorder_blocks: bool = False,
    unknown_opcodes: bool = False,
) -> str:
    """The assembly text of a module, which need not be valid. The defaults are those of spirv-dis.

    Bytes in the module's strings that are not UTF-8 become U+FFFD.
    """
    return _native.disassemble(
        as_bytes(data),
        header=header,
        indent=indent,
        friendly_names=friendly_names,
        color=color,
        comments=comments,
        offsets=offsets,
        nested_indent=nested_indent,
        reorder_blocks=reorder_blocks,
        unknown_opcodes=unknown_opcodes,
    )


def link(
    modules: Iterable[Buffer] | Mapping[str, Buffer],
    *,
    target_env: str | None = None,
    create_library: bool = False,
    allow_partial_linkage: bool = False,
    allow_pointer_mismatch: bool = False,
    use_highest_version: bool = False,
    max_id_bound: int | None = None,
) -> bytes:
    """Joins modules into one, and resolves their imports against their exports.

    Errors call the modules by their keys if they come as a dict, and otherwise count them from 1.
    """
    if isinstance(modules, str | bytes | bytearray | memoryview):
        raise TypeError(f"modules must be a list of modules, not {type(modules).__name__}")
    names = []
    if isinstance(modules, Mapping):
        names, modules = [str(name) for name in modules], modules.values()
    return _native.link(
        [as_bytes(module, "each module") for module in modules],
        names=names,
        target_env=target_env,
        create_library=create_library,
        allow_partial_linkage=allow_partial_linkage,
        allow_pointer_mismatch=allow_pointer_mismatch,
        use_highest_version=use_highest_version,
        max_id_bound=max_id_bound,
    )

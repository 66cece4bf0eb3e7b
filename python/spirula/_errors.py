"""Exceptions, and the diagnostics that they carry."""

from collections.abc import Iterable
from dataclasses import dataclass


@dataclass(frozen=True)
class SourceLocation:
    """A place in the source from which a module was compiled."""

    file: str
    line: int
    """From 1."""
    column: int
    """From 1; 0 if unknown."""
    source_line: str | None
    """The line's text, if the module embeds its source."""


@dataclass(frozen=True)
class TextSpan:
    """A run of characters in assembly text. Lines and columns count from 1."""

    line: int
    column: int
    width: int
    source_line: str


@dataclass(frozen=True)
class Diagnostic:
    """One fault, with whatever is known of its place. The wording may change between releases."""

    message: str
    rule: str | None = None
    """The family of validation rules, such as "memory"."""
    vuid: str | None = None
    """The Vulkan valid usage id of the rule."""
    word_offset: int | None = None
    instruction: str | None = None
    """The instruction at fault, as assembly."""
    before: tuple[str, ...] = ()
    """The instructions just before it."""
    after: tuple[str, ...] = ()
    """The instructions just after it."""
    source: SourceLocation | None = None
    """The place in the shader's source, if the module has debug information."""
    span: TextSpan | None = None
    """The place in assembly text."""


class Error(Exception):
    """The base of spirula's exceptions. Its text shows each fault with its context."""

    diagnostics: tuple[Diagnostic, ...]
    """The faults in order; at least one."""

    def __init__(self, message: str, diagnostics: Iterable[Diagnostic] = ()) -> None:
        super().__init__(message)
        self.diagnostics = tuple(diagnostics) or (Diagnostic(message),)


class OptionError(Error, ValueError):
    """A flag or an option is unknown, or has a bad value."""


class AssemblyError(Error):
    """Assembly text does not parse."""


class InvalidModuleError(Error):
    """A module breaks a rule of the specification or of the target environment."""


class MalformedModuleError(InvalidModuleError):
    """The bytes are not SPIR-V, or do not match its grammar."""


class UnsupportedError(Error):
    """The module may be valid, but the operation cannot handle it."""


class UndefinedBehaviourError(Error):
    """A module that is to be kept defined has undefined behaviour on every run."""


class NotInterestingError(Error):
    """The module to reduce does not pass the test."""


class InternalError(Error):
    """A check found a fault in spirula's own result. Please report it."""


class SpirulaWarning(UserWarning):
    """The operation succeeded, but did not do all that was asked."""

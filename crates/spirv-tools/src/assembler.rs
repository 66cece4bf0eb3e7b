//! The assembler and the disassembler.

use crate::binary::Binary;
use crate::{Error, SpirvResult, TargetEnv};
use std::io::{self, Write};

/// The assembler under the name that the feature `use-compiled-tools` gives it.
#[cfg(feature = "use-compiled-tools")]
pub mod compiled {
    pub use super::SpirulaAssembler as CompiledAssembler;
}

/// The assembler under the name that the feature `use-installed-tools` gives it.
#[cfg(feature = "use-installed-tools")]
pub mod tool {
    pub use super::SpirulaAssembler as ToolAssembler;
}

/// The options of [`Assembler::assemble`].
#[derive(Clone, Copy, Default)]
pub struct AssemblerOptions {
    /// Whether `%12` becomes id 12.
    pub preserve_numeric_ids: bool,
}

/// The mask of the C interface, whose lowest bit means nothing.
impl From<AssemblerOptions> for u32 {
    fn from(options: AssemblerOptions) -> u32 {
        1 | u32::from(options.preserve_numeric_ids) << 1
    }
}

/// The options of [`Assembler::disassemble`].
#[derive(Clone, Copy)]
pub struct DisassembleOptions {
    /// Write the text to standard output, and return `None`.
    pub print: bool,
    /// Add ANSI colour codes.
    pub color: bool,
    /// Line up the opcodes. On by default.
    pub indent: bool,
    /// Add each instruction's offset as a comment.
    pub show_byte_offset: bool,
    /// Leave out the header.
    pub no_header: bool,
    /// Name ids after debug names, types and values. On by default.
    pub use_friendly_names: bool,
    /// Add section titles, and decorations as comments. On by default.
    pub comment: bool,
}

impl Default for DisassembleOptions {
    fn default() -> Self {
        DisassembleOptions {
            print: false,
            color: false,
            indent: true,
            show_byte_offset: false,
            no_header: false,
            use_friendly_names: true,
            comment: true,
        }
    }
}

/// The mask of the C interface, whose lowest bit means nothing.
impl From<DisassembleOptions> for u32 {
    fn from(it: DisassembleOptions) -> u32 {
        let bits = [
            it.print,
            it.color,
            it.indent,
            it.show_byte_offset,
            it.no_header,
            it.use_friendly_names,
            it.comment,
        ];
        (1..).zip(bits).fold(1, |mask, (at, on)| mask | u32::from(on) << at)
    }
}

/// Converts between text and binary modules.
pub trait Assembler: Default {
    /// One that gives modules the SPIR-V version of this environment.
    fn with_env(target_env: TargetEnv) -> Self;

    /// Assembles text. The result is not validated.
    fn assemble(&self, text: &str, options: AssemblerOptions) -> Result<Binary, Error>;

    /// The text of a module, unless `options` has it printed.
    fn disassemble(
        &self,
        binary: impl AsRef<[u32]>,
        options: DisassembleOptions,
    ) -> Result<Option<String>, Error>;
}

/// An assembler for this environment, or for the default one.
pub fn create(target_env: Option<TargetEnv>) -> impl Assembler {
    SpirulaAssembler::with_env(target_env.unwrap_or_default())
}

/// The one implementation of [`Assembler`].
#[derive(Default)]
pub struct SpirulaAssembler(TargetEnv);

impl Assembler for SpirulaAssembler {
    fn with_env(target_env: TargetEnv) -> Self {
        SpirulaAssembler(target_env)
    }

    fn assemble(&self, text: &str, options: AssemblerOptions) -> Result<Binary, Error> {
        let mut inner = spirula::AssembleOptions::default();
        inner.target_env = Some(self.0.to_spirula()?);
        inner.preserve_numeric_ids = options.preserve_numeric_ids;
        let words = spirula::assemble(text, &inner).map_err(|error| Error::from_spirula(&error))?;
        Ok(Binary::OwnedU32(words))
    }

    fn disassemble(
        &self,
        binary: impl AsRef<[u32]>,
        options: DisassembleOptions,
    ) -> Result<Option<String>, Error> {
        self.0.to_spirula()?;
        let mut inner = spirula::DisassembleOptions::default();
        inner.color = options.color;
        inner.indent = options.indent;
        inner.offsets = options.show_byte_offset;
        inner.header = !options.no_header;
        inner.friendly_names = options.use_friendly_names;
        inner.comments = options.comment;
        let text = spirula::disassemble(binary.as_ref(), &inner);
        let text = text.map_err(|error| Error::from_spirula(&error))?;
        if !options.print {
            return Ok(Some(text));
        }
        io::stdout().write_all(text.as_bytes()).map(|()| None).map_err(|error| Error {
            inner: SpirvResult::EndOfStream,
            diagnostic: Some(format!("cannot print the text: {error}").into()),
        })
    }
}

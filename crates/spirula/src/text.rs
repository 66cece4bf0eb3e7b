//! The assembler and the disassembler.

use crate::error::contain_panic;
use crate::{Binary, Error, ErrorKind, Result, TargetEnv};
use spirula_spirv::text;

/// The options of [`assemble`].
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct AssembleOptions {
    /// Gives the module its SPIR-V version. Without it, the version is that of a leading
    /// `; Version: 1.3` comment, or else the latest.
    pub target_env: Option<TargetEnv>,
    /// Whether `%12` becomes id 12. Otherwise all names are numbered in order of first use.
    pub preserve_numeric_ids: bool,
}

/// Assembles text in the syntax of `spirv-as`. The result is not validated.
///
/// ```
/// let error = spirula::assemble("OpCapability Shadr", &Default::default()).unwrap_err();
/// let span = error.diagnostics()[0].span.as_ref().unwrap();
/// assert_eq!((span.line, span.column), (1, 14));
/// ```
pub fn assemble(text: &str, options: &AssembleOptions) -> Result<Vec<u32>> {
    let options = text::AssembleOptions {
        version: options.target_env.map(|env| env.0.version),
        preserve_numeric_ids: options.preserve_numeric_ids,
    };
    contain_panic(true, || text::assemble_with(text, options).map_err(Error::syntax))
}

/// Reads a hex dump: words or bytes, bare or in a C array. The error's kind is
/// [`ErrorKind::Malformed`] if the text is no dump of a module, and [`ErrorKind::Syntax`] if it is a
/// broken one.
///
/// ```
/// let words = spirula::from_hex("const uint32_t code[] = { 0x07230203, 0x10000, 0, 1, 0 };")?;
/// assert_eq!(words.len(), 5);
/// # Ok::<(), spirula::Error>(())
/// ```
pub fn from_hex(text: &str) -> Result<Vec<u32>> {
    let no_dump = || Error::new(ErrorKind::Malformed, "not a hex dump of a SPIR-V module");
    contain_panic(true, || text::words_from_hex(text).ok_or_else(no_dump)?.map_err(Error::syntax))
}

/// The options of [`disassemble`]. By default, as in `spirv-dis`, only `header`, `indent` and
/// `friendly_names` are on.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct DisassembleOptions {
    /// Start with the header, as comments.
    pub header: bool,
    /// Line up the opcodes.
    pub indent: bool,
    /// Name ids after debug names, types and values, and not by number.
    pub friendly_names: bool,
    /// Add ANSI colour codes.
    pub color: bool,
    /// Add section titles, and decorations as comments.
    pub comments: bool,
    /// Add each instruction's offset in bytes as a comment.
    pub offsets: bool,
    /// Indent blocks by their nesting in structured control flow.
    pub nested_indent: bool,
    /// Show blocks in structured order, and not in the module's.
    pub reorder_blocks: bool,
    /// Print `OpUnknown` for an instruction that the grammar lacks, and do not fail.
    pub unknown_opcodes: bool,
    /// Replace control characters in strings, which a terminal would act on. Such text does not
    /// assemble to the same module.
    pub replace_controls: bool,
}

impl Default for DisassembleOptions {
    fn default() -> Self {
        DisassembleOptions {
            header: true,
            indent: true,
            friendly_names: true,
            color: false,
            comments: false,
            offsets: false,
            nested_indent: false,
            reorder_blocks: false,
            unknown_opcodes: false,
            replace_controls: false,
        }
    }
}

/// The assembly text of a module, which need not be valid. Bytes in its strings that are not UTF-8
/// become U+FFFD.
///
/// ```
/// let words = spirula::assemble("%a = OpTypeFloat 32", &Default::default())?;
/// let text = spirula::disassemble(&words, &Default::default())?;
/// assert!(text.ends_with("%float = OpTypeFloat 32\n"));
/// # Ok::<(), spirula::Error>(())
/// ```
pub fn disassemble(
    module: &(impl Binary + ?Sized),
    options: &DisassembleOptions,
) -> Result<String> {
    let bytes = disassemble_to_bytes(module, options)?;
    Ok(String::from_utf8(bytes)
        .unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into_owned()))
}

/// As [`disassemble`], with the bytes of strings as they are, even if they are not UTF-8.
pub fn disassemble_to_bytes(
    module: &(impl Binary + ?Sized),
    options: &DisassembleOptions,
) -> Result<Vec<u8>> {
    let options = text::DisassembleOptions {
        header: options.header,
        indent: options.indent,
        friendly_names: options.friendly_names,
        color: options.color,
        comments: options.comments,
        offsets: options.offsets,
        nested_indent: options.nested_indent,
        reorder_blocks: options.reorder_blocks,
        unknown_opcodes: options.unknown_opcodes,
        replace_controls: options.replace_controls,
    };
    contain_panic(true, || {
        text::disassemble_with(&module.to_words()?, options).map_err(Error::malformed)
    })
}

/// The major and minor version in the leading comments of assembly text, where [`disassemble`]
/// writes it.
///
/// ```
/// assert_eq!(spirula::stated_version("; Version: 1.3\nOpNop"), Some((1, 3)));
/// assert_eq!(spirula::stated_version("OpNop"), None);
/// ```
pub fn stated_version(text: &str) -> Option<(u8, u8)> {
    text::commented_version(text).map(|version| (version.major, version.minor))
}

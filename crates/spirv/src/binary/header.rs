//! The five-word header, and byte order.

use super::{ParseError, ParseErrorKind};

pub const MAGIC: u32 = 0x0723_0203;
pub const HEADER_WORDS: usize = 5;

/// The generator word of modules that spirula assembles. Tool 0 is the registry's number for tools
/// without one of their own.
pub const GENERATOR: u32 = 0;

/// A SPIR-V version.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Version {
    pub major: u8,
    pub minor: u8,
}

impl Version {
    pub const LATEST: Version = Version::new(1, 6);

    pub const fn new(major: u8, minor: u8) -> Version {
        Version { major, minor }
    }

    pub const fn word(self) -> u32 {
        (self.major as u32) << 16 | (self.minor as u32) << 8
    }
}

impl std::fmt::Display for Version {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "{}.{}", self.major, self.minor)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Header {
    pub version: Version,
    pub generator: u32,
    /// Claimed to be above every id. Never size a table by it.
    pub bound: u32,
    pub schema: u32,
}

impl Header {
    pub fn read(words: &[u32]) -> Result<Header, ParseError> {
        if words.first() != Some(&MAGIC) {
            return Err(ParseErrorKind::NotSpirv.into());
        }
        let &[_, word, generator, bound, schema, ..] = words else {
            return Err(ParseErrorKind::ShortHeader.into());
        };
        let version = Version::new(1, (word >> 8) as u8);
        if version.word() != word || version > Version::LATEST {
            return Err(ParseErrorKind::UnknownVersion(word).into());
        }
        Ok(Header { version, generator, bound, schema })
    }

    pub fn words(self) -> [u32; HEADER_WORDS] {
        [MAGIC, self.version.word(), self.generator, self.bound, self.schema]
    }
}

/// Whether `bytes` start with the magic number, in either byte order.
pub fn is_binary(bytes: &[u8]) -> bool {
    bytes.starts_with(&MAGIC.to_le_bytes()) || bytes.starts_with(&MAGIC.to_be_bytes())
}

/// The words of a binary module in either byte order.
pub fn words_from_bytes(bytes: &[u8]) -> Result<Vec<u32>, ParseError> {
    if !is_binary(bytes) {
        return Err(ParseErrorKind::NotSpirv.into());
    }
    let (words, rest) = bytes.as_chunks::<4>();
    if !rest.is_empty() {
        return Err(ParseErrorKind::PartialWord.into());
    }
    let words = words.iter().copied();
    Ok(if bytes.starts_with(&MAGIC.to_be_bytes()) {
        words.map(u32::from_be_bytes).collect()
    } else {
        words.map(u32::from_le_bytes).collect()
    })
}

/// The little-endian bytes of a module.
pub fn bytes_from_words(words: &[u32]) -> Vec<u8> {
    words.iter().flat_map(|word| word.to_le_bytes()).collect()
}

//! Modules as words and as bytes, in the host's byte order.

use crate::{Error, SpirvResult};
use std::fmt;

/// For code that matches every variant of [`Binary`].
#[cfg(feature = "use-compiled-tools")]
pub mod external {
    /// A module in memory of the C++ library. There is no such library here, so none is ever made.
    pub struct ExternalBinary(pub(super) std::convert::Infallible);

    impl AsRef<[u32]> for ExternalBinary {
        fn as_ref(&self) -> &[u32] {
            match self.0 {}
        }
    }

    impl AsRef<[u8]> for ExternalBinary {
        fn as_ref(&self) -> &[u8] {
            match self.0 {}
        }
    }
}

/// A module. All functions of this crate give `OwnedU32`.
pub enum Binary {
    /// Never made.
    #[cfg(feature = "use-compiled-tools")]
    External(external::ExternalBinary),
    /// Words.
    OwnedU32(Vec<u32>),
    /// Bytes. Prefer `Binary::try_from`, which checks that they are whole words.
    OwnedU8(Vec<u8>),
}

impl Binary {
    /// The module's bytes.
    pub fn as_bytes(&self) -> &[u8] {
        match self {
            Binary::OwnedU8(bytes) => bytes,
            _ => from_binary(self.as_words()),
        }
    }

    /// The module's words. An `OwnedU8` that [`to_binary`] refuses has none, and so is no module.
    pub fn as_words(&self) -> &[u32] {
        match self {
            #[cfg(feature = "use-compiled-tools")]
            Binary::External(external) => external.as_ref(),
            Binary::OwnedU32(words) => words,
            Binary::OwnedU8(bytes) => to_binary(bytes).unwrap_or_default(),
        }
    }
}

impl TryFrom<Vec<u8>> for Binary {
    type Error = Error;

    fn try_from(bytes: Vec<u8>) -> Result<Self, Error> {
        match bytes.as_chunks() {
            (words, []) => {
                Ok(Binary::OwnedU32(words.iter().copied().map(u32::from_ne_bytes).collect()))
            }
            _ => Err(not_words()),
        }
    }
}

impl AsRef<[u32]> for Binary {
    fn as_ref(&self) -> &[u32] {
        self.as_words()
    }
}

impl AsRef<[u8]> for Binary {
    fn as_ref(&self) -> &[u8] {
        self.as_bytes()
    }
}

impl fmt::Debug for Binary {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "Binary({} bytes)", self.as_bytes().len())
    }
}

/// Words, seen as bytes.
pub fn from_binary(words: &[u32]) -> &[u8] {
    bytemuck::cast_slice(words)
}

/// Bytes, seen as words. Fails unless their address and their number are multiples of four.
pub fn to_binary(bytes: &[u8]) -> Result<&[u32], Error> {
    bytemuck::try_cast_slice(bytes).map_err(|_| not_words())
}

fn not_words() -> Error {
    let message = String::from("the bytes are not whole, aligned words");
    Error { inner: SpirvResult::InvalidBinary, diagnostic: Some(message.into()) }
}

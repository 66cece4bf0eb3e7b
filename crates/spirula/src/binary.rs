//! Modules as words and as bytes.

use crate::{Error, Result};
use spirula_spirv::binary::{MAGIC, bytes_from_words, words_from_bytes};
use std::borrow::Cow;

/// A binary module: a slice, array or vector of `u32` words or of bytes, in either byte order.
///
/// ```
/// use spirula::Binary;
///
/// let words = spirula::assemble("OpCapability Shader", &Default::default())?;
/// let bytes = spirula::to_bytes(&words);
/// assert_eq!(bytes.to_words()?, words);
/// # Ok::<(), spirula::Error>(())
/// ```
pub trait Binary: sealed::Sealed {
    /// The module's words in the host's byte order. Bytes must start with the magic number and be
    /// whole words; nothing else is checked.
    fn to_words(&self) -> Result<Cow<'_, [u32]>>;
}

pub(crate) mod sealed {
    pub trait Sealed {}
    impl Sealed for [u8] {}
    impl Sealed for [u32] {}
    impl<T: ?Sized> Sealed for &T {}
    impl<T> Sealed for Vec<T> {}
    impl<T, const N: usize> Sealed for [T; N] {}
}

impl Binary for [u32] {
    fn to_words(&self) -> Result<Cow<'_, [u32]>> {
        Ok(match self.first() {
            Some(first) if first.swap_bytes() == MAGIC => {
                self.iter().map(|word| word.swap_bytes()).collect()
            }
            _ => Cow::Borrowed(self),
        })
    }
}

impl Binary for [u8] {
    fn to_words(&self) -> Result<Cow<'_, [u32]>> {
        words_from_bytes(self).map(Cow::Owned).map_err(Error::malformed)
    }
}

impl<T: Binary + ?Sized> Binary for &T {
    fn to_words(&self) -> Result<Cow<'_, [u32]>> {
        T::to_words(self)
    }
}

impl<T> Binary for Vec<T>
where
    [T]: Binary,
{
    fn to_words(&self) -> Result<Cow<'_, [u32]>> {
        self.as_slice().to_words()
    }
}

impl<T, const N: usize> Binary for [T; N]
where
    [T]: Binary,
{
    fn to_words(&self) -> Result<Cow<'_, [u32]>> {
        self.as_slice().to_words()
    }
}

/// The bytes of a `.spv` file, little-endian.
pub fn to_bytes(words: &[u32]) -> Vec<u8> {
    bytes_from_words(words)
}

/// Whether `bytes` start with SPIR-V's magic number, in either byte order.
pub fn is_binary(bytes: &[u8]) -> bool {
    spirula_spirv::binary::is_binary(bytes)
}

//! Literal strings: UTF-8, zero-terminated, four bytes to a word with the first in the low byte.

/// The words that the string at the start of `words` takes; `None` if it does not end.
pub fn string_word_count(words: &[u32]) -> Option<usize> {
    let has_zero_byte = |&word: &u32| word.wrapping_sub(0x0101_0101) & !word & 0x8080_8080 != 0;
    words.iter().position(has_zero_byte).map(|last| last + 1)
}

/// The bytes of the string at the start of `words`, without the terminator.
pub fn string_bytes(words: &[u32]) -> impl Iterator<Item = u8> + Clone + '_ {
    words.iter().flat_map(|word| word.to_le_bytes()).take_while(|&byte| byte != 0)
}

/// The string at the start of `words`, with U+FFFD for bytes that are not UTF-8.
pub fn string_from_words(words: &[u32]) -> String {
    String::from_utf8(string_bytes(words).collect())
        .unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into_owned())
}

/// Appends a string with its terminator and padding.
pub fn push_string(words: &mut impl Extend<u32>, bytes: &[u8]) {
    let (whole, rest) = bytes.as_chunks::<4>();
    let mut last = [0; 4];
    last[..rest.len()].copy_from_slice(rest);
    words.extend(whole.iter().copied().chain([last]).map(u32::from_le_bytes));
}

//! Hex dumps of a module: words or bytes, bare or as the body of a C array, or unbroken digits.

use super::TextError;
use super::error::quote;
use crate::binary::{MAGIC, ParseErrorKind, words_from_bytes};

/// The words of a hex dump; `None` if `text` is not one, which means that its first number, after
/// comments and any C declaration, does not start the magic number.
pub fn words_from_hex(text: &str) -> Option<Result<Vec<u32>, TextError>> {
    // Comments of assembly may hold anything, a dump too.
    let mut tokens = Tokens { text, at: 0 };
    if text.trim_start().starts_with(';') {
        return None;
    }
    let mut first = tokens.next()?;
    if starts_unbroken(first.1) {
        return Some(unbroken(text));
    }
    if !starts_magic(first.1) {
        // Assembly may mention a brace in a string or a comment, but never as a token.
        let is_assembly =
            |word: &str| word.starts_with('%') || crate::Op::from_name(word).is_some();
        let opens = |word: &str, tokens: &Tokens| word == "{" || word == "[" && tokens.at_magic();
        while !opens(first.1, &tokens) {
            first = tokens.next().filter(|_| !is_assembly(first.1))?;
        }
        first = tokens.next()?;
    }
    if !starts_magic(first.1) {
        return None;
    }
    let width = if hex_digits(first.1)?.len() > 2 { 4 } else { 1 };
    let error = |(start, word): (usize, &str), message| {
        TextError::new(text, start..start + word.len(), message)
    };
    let (mut bytes, mut last) = (Vec::new(), first);
    for token in [first].into_iter().chain(tokens).take_while(|token| !matches!(token.1, "}" | "]"))
    {
        last = token;
        let digits = hex_digits(token.1).filter(|digits| digits.len() <= 2 * width);
        let Some(value) = digits.and_then(|digits| u32::from_str_radix(digits, 16).ok()) else {
            let unit = if width == 4 { "word" } else { "byte" };
            let message = format!("expected a hexadecimal {unit}, found {}", quote(token.1));
            return Some(Err(error(token, message)));
        };
        bytes.extend_from_slice(&value.to_le_bytes()[..width]);
    }
    Some(words_from_bytes(&bytes).map_err(|fault| error(last, fault.to_string())))
}

/// Whether `word` is the magic number, in either byte order, with more digits right after it.
fn starts_unbroken(word: &str) -> bool {
    let value = word.get(..8).and_then(|digits| u32::from_str_radix(digits, 16).ok());
    word.len() > 8 && value.is_some_and(|value| [MAGIC, MAGIC.swap_bytes()].contains(&value))
}

/// Two digits to a byte, wherever the lines break, as `xxd -p` writes them. Whole words that are run
/// together read as the bytes of a big-endian module.
fn unbroken(text: &str) -> Result<Vec<u32>, TextError> {
    let (mut digits, mut last) = (Vec::new(), 0..0);
    for (start, word) in (Tokens { text, at: 0 }) {
        for (offset, letter) in word.char_indices() {
            last = start + offset..start + offset + letter.len_utf8();
            let Some(digit) = letter.to_digit(16) else {
                let found = quote(&text[last.clone()]);
                let message = format!("expected a hexadecimal digit, found {found}");
                return Err(TextError::new(text, last, message));
            };
            digits.push(digit as u8);
        }
    }
    let words = match digits.as_chunks() {
        (pairs, []) => words_from_bytes(&Vec::from_iter(pairs.iter().map(|[a, b]| a << 4 | b))),
        _ => Err(ParseErrorKind::PartialWord.into()),
    };
    words.map_err(|fault| TextError::new(text, last, fault.to_string()))
}

/// The digits of `0x1f`, `0x1fu`, `x1f` or `1f`.
fn hex_digits(word: &str) -> Option<&str> {
    let digits = ["0x", "0X", "x", "X"].iter().find_map(|prefix| word.strip_prefix(prefix));
    let digits = digits.unwrap_or(word).trim_end_matches(['u', 'U']);
    (!digits.is_empty() && digits.bytes().all(|byte| byte.is_ascii_hexdigit())).then_some(digits)
}

/// Whether `word` is the magic number or its first byte, in either byte order.
fn starts_magic(word: &str) -> bool {
    let value = hex_digits(word).and_then(|digits| u32::from_str_radix(digits, 16).ok());
    value.is_some_and(|value| [MAGIC, MAGIC.swap_bytes(), 0x03, 0x07].contains(&value))
}

/// Words and brackets with their offsets, without commas and C comments.
#[derive(Clone)]
struct Tokens<'t> {
    text: &'t str,
    at: usize,
}

impl Tokens<'_> {
    /// Whether a list that starts with the magic number follows, and not an array's length.
    fn at_magic(&self) -> bool {
        let mut ahead = self.clone();
        ahead.next().is_some_and(|(_, word)| starts_magic(word))
            && ahead.next().is_some_and(|(_, word)| word != "]")
    }
}

impl<'t> Iterator for Tokens<'t> {
    type Item = (usize, &'t str);

    fn next(&mut self) -> Option<Self::Item> {
        let is_gap = |letter: char| letter.is_ascii_whitespace() || letter == ',';
        let is_bracket = |letter| matches!(letter, '{' | '}' | '[' | ']');
        loop {
            let rest = self.text[self.at..].trim_start_matches(is_gap);
            let start = self.text.len() - rest.len();
            let past = |end: &str| rest[1..].find(end).map_or(rest.len(), |at| 1 + at + end.len());
            let (length, is_comment) = match rest.as_bytes() {
                [] => return None,
                [b'/', b'/', ..] | [b'#', ..] => (past("\n"), true),
                [b'/', b'*', ..] => (past("*/"), true),
                _ => {
                    let end =
                        rest.find(|letter| is_gap(letter) || is_bracket(letter) || letter == '/');
                    (end.unwrap_or(rest.len()).max(1), false)
                }
            };
            self.at = start + length;
            if !is_comment {
                return Some((start, &rest[..length]));
            }
        }
    }
}

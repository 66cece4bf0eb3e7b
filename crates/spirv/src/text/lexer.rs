//! Splits assembly text into words.

/// A run of text without white space, in which a quoted string counts as one character.
#[derive(Clone, Copy, Debug)]
pub(super) struct Token<'t> {
    pub text: &'t str,
    /// In bytes from the start of the input.
    pub start: usize,
}

#[derive(Clone)]
pub(super) struct Lexer<'t> {
    text: &'t str,
    at: usize,
    /// Whether a carriage return was seen outside strings: the file was saved with CRLF.
    pub crlf: bool,
}

impl<'t> Lexer<'t> {
    pub fn new(text: &'t str) -> Self {
        Lexer { text, at: 0, crlf: false }
    }

    /// Skips white space and comments, and returns the first byte of the next token.
    #[inline]
    pub fn peek_byte(&mut self) -> Option<u8> {
        let bytes = self.text.as_bytes();
        loop {
            match *bytes.get(self.at)? {
                b' ' | b'\t' | b'\n' => self.at += 1,
                b'\r' => (self.at, self.crlf) = (self.at + 1, true),
                b';' => self.at += self.text[self.at..].find('\n').unwrap_or(bytes.len() - self.at),
                byte => return Some(byte),
            }
        }
    }
}

impl<'t> Iterator for Lexer<'t> {
    type Item = Token<'t>;

    #[inline]
    fn next(&mut self) -> Option<Token<'t>> {
        let first = self.peek_byte()?;
        let (bytes, start) = (self.text.as_bytes(), self.at);
        let (mut end, mut quoted) = (start + 1, first == b'"');
        while let Some(&byte) = bytes.get(end).filter(|_| !matches!(first, b'(' | b',' | b')')) {
            match byte {
                b'\\' if quoted => end += 1,
                b'"' => quoted = !quoted,
                b' ' | b'\t' | b'\n' | b'\r' | b';' | b'(' | b',' | b')' if !quoted => break,
                _ => {}
            }
            end += 1;
        }
        self.at = end.min(bytes.len());
        Some(Token { text: &self.text[start..self.at], start })
    }
}

/// The bytes that a quoted string stands for; `None` unless `word` is exactly one string.
/// With `crlf`, line endings inside it are the file's and not the string's.
pub(super) fn unquote(word: &str, crlf: bool) -> Option<Vec<u8>> {
    let mut bytes = word.strip_prefix('"')?.bytes().peekable();
    let mut string = Vec::with_capacity(word.len());
    loop {
        match bytes.next()? {
            b'"' => return bytes.next().is_none().then_some(string),
            b'\\' => string.push(bytes.next()?),
            b'\r' if crlf && bytes.peek() == Some(&b'\n') => {}
            byte => string.push(byte),
        }
    }
}

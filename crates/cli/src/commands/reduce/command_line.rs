//! The command that tests a candidate, with places for paths.

use crate::args::Given;
use crate::failure::{Failure, Result};
use std::ffi::{OsStr, OsString};
use std::path::Path;
use std::process::Command;

/// A program and its arguments; never empty.
pub struct CommandLine(Vec<OsString>);

impl CommandLine {
    /// `None` if there are no words.
    pub fn from_words(words: &[OsString]) -> Option<CommandLine> {
        (!words.is_empty()).then(|| CommandLine(words.to_vec()))
    }

    /// Reads a flag's value, which must have each of the `placeholders`.
    pub fn parse(given: &Given, placeholders: &[&str]) -> Result<CommandLine> {
        let text = given.text()?;
        let words =
            split(text).ok_or_else(|| Failure::about(given.name, "a quote is not closed"))?;
        if let Some(missing) = placeholders.iter().find(|&mark| !text.contains(mark)) {
            return Err(Failure::about(given.name, format_args!("the command has no {missing}")));
        }
        Ok(CommandLine(words.into_iter().map(OsString::from).collect()))
    }

    pub fn program(&self) -> &OsStr {
        &self.0[0]
    }

    pub fn arguments(&self) -> &[OsString] {
        &self.0[1..]
    }

    /// The command, with each placeholder replaced by its path. A program that is named by a relative
    /// path is found from our folder, whichever it runs in.
    pub fn command(&self, paths: &[(&str, &Path)]) -> Command {
        let program = Path::new(self.program());
        let is_path = program.components().count() > 1;
        let absolute = std::path::absolute(program).ok().filter(|_| is_path);
        let mut command = Command::new(absolute.as_deref().unwrap_or(program));
        command.args(self.arguments().iter().map(|word| fill(word, paths)));
        command
    }
}

fn fill(word: &OsStr, paths: &[(&str, &Path)]) -> OsString {
    let Some(mut rest) = word.to_str() else { return word.to_owned() };
    let mut filled = OsString::new();
    let first_mark = |text: &str| {
        paths.iter().filter_map(|&(mark, path)| Some((text.find(mark)?, mark.len(), path))).min()
    };
    while let Some((at, length, path)) = first_mark(rest) {
        filled.push(&rest[..at]);
        filled.push(path);
        rest = &rest[at + length..];
    }
    filled.push(rest);
    filled
}

/// Splits at white space outside single and double quotes. A backslash is an ordinary character, as
/// Windows paths need. `None` if a quote is not closed.
fn split(text: &str) -> Option<Vec<String>> {
    let (mut words, mut word, mut quote) = (Vec::new(), None::<String>, None);
    for letter in text.chars() {
        match (quote, letter) {
            (Some(open), _) if letter == open => quote = None,
            (None, '\'' | '"') => {
                word.get_or_insert_default();
                quote = Some(letter);
            }
            (None, _) if letter.is_whitespace() => words.extend(word.take()),
            _ => word.get_or_insert_default().push(letter),
        }
    }
    words.extend(word);
    quote.is_none().then_some(words)
}

#[test]
fn quotes_group_words_and_nothing_else_is_special() {
    let words = split(r#" 'a b'c "it's" '' C:\x $HOME;* "#).unwrap();
    assert_eq!(words, ["a bc", "it's", "", r"C:\x", "$HOME;*"]);
    assert_eq!(split("a 'b"), None);
}

#[test]
fn a_path_is_not_searched_for_placeholders() {
    let paths = [("{in}", Path::new("/{out}/a")), ("{out}", Path::new("b"))];
    assert_eq!(fill("-x={in},{out}".as_ref(), &paths), "-x=/{out}/a,b");
}

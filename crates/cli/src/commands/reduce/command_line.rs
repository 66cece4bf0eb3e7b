//! The command that tests a candidate, with places for paths.

use crate::args::Given;
use crate::failure::{Failure, Result};
use std::env;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::process::Command;

pub struct CommandLine {
    /// The program and its arguments; never empty.
    words: Vec<OsString>,
    /// What to start, from any folder.
    executable: PathBuf,
}

impl CommandLine {
    /// `None` if there are no words.
    pub fn from_words(words: &[OsString]) -> Option<CommandLine> {
        let executable = locate(Path::new(words.first()?));
        Some(CommandLine { words: words.to_vec(), executable })
    }

    /// Reads a flag's value, which must have each of the `placeholders`.
    pub fn parse(given: &Given, placeholders: &[&str]) -> Result<CommandLine> {
        let text = given.text()?;
        let words =
            split(text).ok_or_else(|| Failure::about(given.name, "a quote is not closed"))?;
        if let Some(missing) = placeholders.iter().find(|&mark| !text.contains(mark)) {
            return Err(Failure::about(given.name, format_args!("the command has no {missing}")));
        }
        CommandLine::from_words(&Vec::from_iter(words.into_iter().map(OsString::from)))
            .ok_or_else(|| Failure::about(given.name, "the command is empty"))
    }

    pub fn program(&self) -> &OsStr {
        &self.words[0]
    }

    pub fn map_arguments(&self, change: impl Fn(&OsStr) -> OsString) -> CommandLine {
        let mut words = self.words.clone();
        words[1..].iter_mut().for_each(|word| *word = change(word));
        CommandLine { words, executable: self.executable.clone() }
    }

    /// The command, with each placeholder replaced by its path.
    pub fn command(&self, paths: &[(&str, &Path)]) -> Command {
        let mut command = Command::new(&self.executable);
        command.args(self.words[1..].iter().map(|word| fill(word, paths)));
        command
    }
}

/// A program that is named by a relative path is found from our folder, whichever it runs in.
fn locate(program: &Path) -> PathBuf {
    let is_path = program.components().count() > 1;
    let found = if cfg!(windows) { find_as_cmd_does(program, is_path) } else { None };
    let file = found.or_else(|| is_path.then(|| program.to_owned()));
    file.and_then(|file| std::path::absolute(file).ok()).unwrap_or_else(|| program.to_owned())
}

/// Looks in the current folder and then on `PATH`, with each ending that can be run. The standard
/// library would look for neither `test.bat` beside the user nor `compiler.cmd` as `compiler`.
fn find_as_cmd_does(program: &Path, is_path: bool) -> Option<PathBuf> {
    let mut folders = Vec::new();
    if is_path || env::var_os("NoDefaultCurrentDirectoryInExePath").is_none() {
        folders.push(PathBuf::new());
    }
    if !is_path {
        folders.extend(env::split_paths(&env::var_os("PATH").unwrap_or_default()));
    }
    // A file without an ending is a script for a Unix shell, as npm puts one beside each `.cmd`.
    let as_given = program.extension().map(|_| "");
    let endings = Vec::from_iter(as_given.into_iter().chain([".com", ".exe", ".bat", ".cmd"]));
    let with_ending = |folder: &Path, ending: &str| {
        let mut file = folder.join(program);
        file.as_mut_os_string().push(ending);
        file
    };
    let mut files =
        folders.iter().flat_map(|folder| endings.iter().map(|it| with_ending(folder, it)));
    files.find(|file| file.is_file())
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

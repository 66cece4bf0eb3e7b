//! The flag parser. It is our own because start-up time counts, and because the Khronos tools have
//! flags that no library's grammar fits: `-Os`, `-Oconfig=FILE`, and order that matters.

use crate::failure::{Failure, Result};
use crate::{suggest, system};
use spirula::TargetEnv;
use std::ffi::{OsStr, OsString};
use std::fmt::Display;
use std::num::{IntErrorKind, NonZeroU32, NonZeroUsize};
use std::path::Path;
use std::process::ExitCode;

/// Whether a flag takes a value, with the value's name for the help.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Takes {
    Nothing,
    /// `--flag=V` or `--flag V`.
    Value(&'static str),
    /// `--flag` or `--flag=V`; `--flag V` only if V is a number, or the one word that the flag takes,
    /// which is named in lower case.
    Optional(&'static str),
}

/// One row of a command's table.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Flag {
    /// With its dashes.
    pub name: &'static str,
    pub takes: Takes,
    /// Whole sentences.
    pub help: &'static str,
}

impl Flag {
    pub const fn switch(name: &'static str, help: &'static str) -> Flag {
        Flag { name, takes: Takes::Nothing, help }
    }

    pub const fn value(name: &'static str, value: &'static str, help: &'static str) -> Flag {
        Flag { name, takes: Takes::Value(value), help }
    }

    pub const fn optional(name: &'static str, value: &'static str, help: &'static str) -> Flag {
        Flag { name, takes: Takes::Optional(value), help }
    }
}

macro_rules! target_env {
    ($default:literal) => {
        Flag::value(
            "--target-env",
            "ENV",
            concat!(
                "The target environment: spv1.0 to spv1.6, vulkan1.0 to vulkan1.4, vulkan1.1spv1.4, \
                 opencl1.2 to opencl2.2 (also with the suffix `embedded`), opengl4.0 to opengl4.3 \
                 or opengl4.5. The default is ",
                $default
            ),
        )
    };
}

/// Read with [`Args::target_env`].
pub const TARGET_ENV: Flag = target_env!("spv1.6, but `reduce` tries Vulkan first.");
/// The same, where it only picks the version to write.
pub const TARGET_VERSION: Flag = target_env!("the version in the text's header, or else spv1.6.");

/// Every command takes these.
pub const COMMON: &[Flag] = &[
    Flag::switch("-h", "Print this help."),
    Flag::switch("--help", "Print this help."),
    Flag::switch("--version", "Print the version."),
];

/// A flag as the user gave it.
#[derive(Clone, Debug)]
pub struct Given {
    pub name: &'static str,
    pub value: Option<OsString>,
}

impl Given {
    /// The value as text; empty if there is none.
    pub fn text(&self) -> Result<&str> {
        let value = self.value.as_deref().unwrap_or_default();
        value.to_str().ok_or_else(|| Failure::about(self.name, "the value is not UTF-8"))
    }

    /// `--flag` or `--flag=VALUE`, as the library takes flags.
    pub fn joined(&self) -> Result<String> {
        let equals = if self.value.is_some() { "=" } else { "" };
        Ok(format!("{}{equals}{}", self.name, self.text()?))
    }

    pub fn parse<T: Value>(&self) -> Result<T> {
        let text = self.text()?;
        T::read(text).map_err(|why| Failure::about(format!("{} {text}", self.name), why))
    }
}

/// What the value of a flag can be read as.
pub trait Value: Sized {
    /// The error is in the user's terms.
    fn read(text: &str) -> std::result::Result<Self, String>;
}

macro_rules! whole_numbers {
    ($($type:ty),*) => {
        $(impl Value for $type {
            fn read(text: &str) -> std::result::Result<Self, String> {
                text.parse::<Self>().map_err(|error| match error.kind() {
                    IntErrorKind::PosOverflow => format!("expected at most {}", Self::MAX),
                    _ => format!("expected a whole number of {} or more", Self::MIN),
                })
            }
        })*
    };
}

whole_numbers!(u32, u64, usize, NonZeroU32, NonZeroUsize);

impl Value for f64 {
    fn read(text: &str) -> std::result::Result<f64, String> {
        text.parse().map_err(|_| "expected a number".into())
    }
}

/// A subcommand.
pub struct Command {
    pub name: &'static str,
    /// One line without a full stop.
    pub summary: &'static str,
    /// What follows `spirula NAME`.
    pub usage: &'static str,
    /// Paragraphs for the help, one to a line.
    pub about: &'static str,
    /// Tables of flags, so that commands can share some.
    pub flags: &'static [&'static [Flag]],
    /// Flags from a table in the library, each with the title of its group.
    pub more_flags: fn() -> Vec<(&'static str, Flag)>,
    /// Whether a link called `spirv-NAME` runs it.
    pub replaces_peer: bool,
    /// The exit status when `run` returns an error.
    pub failure_status: u8,
    pub run: fn(Args) -> Result<ExitCode>,
}

impl Command {
    /// The defaults: `Command { usage, flags, ..Command::new(name, summary, run) }`.
    pub const fn new(
        name: &'static str,
        summary: &'static str,
        run: fn(Args) -> Result<ExitCode>,
    ) -> Command {
        Command {
            name,
            summary,
            usage: "[OPTIONS] [INPUT]",
            about: "",
            flags: &[],
            more_flags: Vec::new,
            replaces_peer: false,
            failure_status: 1,
            run,
        }
    }

    pub fn all_flags(&self) -> impl Iterator<Item = Flag> {
        let more = (self.more_flags)().into_iter().map(|(_, flag)| flag);
        self.flags.iter().copied().flatten().chain(COMMON).copied().chain(more)
    }
}

/// A parsed command line. Where a flag is repeated, the queries give its last value.
pub struct Args {
    pub command: &'static Command,
    /// In command-line order.
    pub flags: Vec<Given>,
    /// The words that are not flags, and all those after `--`.
    pub operands: Vec<OsString>,
    /// How many operands came before `--`, if it was given.
    pub separator: Option<usize>,
    /// Whether the program was called by the name of a Khronos tool.
    pub stands_in: bool,
}

impl Args {
    pub fn parse(command: &'static Command, words: impl Iterator<Item = OsString>) -> Result<Args> {
        let (flags, operands) = (Vec::new(), Vec::new());
        let mut args = Args { command, flags, operands, separator: None, stands_in: false };
        let (table, mut words) = (Vec::from_iter(command.all_flags()), words.peekable());
        while let Some(word) = words.next() {
            let bytes = word.as_encoded_bytes();
            if args.separator.is_some() || bytes.len() < 2 || bytes[0] != b'-' {
                args.operands.push(word);
                continue;
            }
            if bytes == b"--" {
                args.separator = Some(args.operands.len());
                continue;
            }
            let (name, attached) = split_value(&word);
            let flag = table.iter().find(|flag| flag.name == name).ok_or_else(|| {
                let hint = suggest::hint(&name, table.iter().map(|flag| flag.name));
                args.usage_error(format!("unknown flag `{name}`{hint}"))
            })?;
            let is_number = |word: &OsString| {
                let is_numeral = |byte: &u8| byte.is_ascii_digit() || *byte == b'.';
                word.as_encoded_bytes().iter().all(is_numeral)
                    && word.to_string_lossy().parse::<f64>().is_ok()
            };
            let value = match (flag.takes, attached) {
                (Takes::Nothing, None) => None,
                (Takes::Nothing, _) => {
                    return Err(args.usage_error(format!("{name} takes no value")));
                }
                (_, Some(value)) => Some(value),
                (Takes::Optional(word), None) if word.starts_with(char::is_lowercase) => {
                    words.next_if(|next| next == word)
                }
                (Takes::Optional(_), None) => words.next_if(is_number),
                (Takes::Value(what), None) => Some(words.next().ok_or_else(|| {
                    args.usage_error(format!("{name} needs a value: {name} {what}"))
                })?),
            };
            // An empty path would mean the current folder, and mostly comes from an unset variable.
            if let Takes::Value(what @ ("FILE" | "FOLDER")) = flag.takes
                && value.as_ref().is_some_and(|value| value.is_empty())
            {
                return Err(args.usage_error(format!("{name} needs a value: {name} {what}")));
            }
            args.flags.push(Given { name: flag.name, value });
        }
        Ok(args)
    }

    /// A mistake on the command line, with a pointer to the help.
    pub fn usage_error(&self, message: impl Display) -> Failure {
        Failure::new(message).note(format_args!("see `spirula {} --help`", self.command.name))
    }

    /// Fails if one of these flags is given. `why` completes a sentence that starts with its name.
    pub fn refuse(&self, names: impl IntoIterator<Item = &'static str>, why: &str) -> Result {
        match names.into_iter().find(|name| self.has(name)) {
            Some(name) => Err(self.usage_error(format_args!("{name} {why}"))),
            None => Ok(()),
        }
    }

    /// Each use of a flag, in order.
    pub fn all(&self, name: &'static str) -> impl DoubleEndedIterator<Item = &Given> {
        debug_assert!(self.command.all_flags().any(|flag| flag.name == name), "no flag {name}");
        self.flags.iter().filter(move |given| given.name == name)
    }

    pub fn last(&self, name: &'static str) -> Option<&Given> {
        self.all(name).next_back()
    }

    pub fn has(&self, name: &'static str) -> bool {
        self.last(name).is_some()
    }

    pub fn path(&self, name: &'static str) -> Option<&Path> {
        self.last(name)?.value.as_deref().map(Path::new)
    }

    pub fn text(&self, name: &'static str) -> Result<Option<&str>> {
        self.last(name).map(Given::text).transpose()
    }

    /// The value as a number, or as anything else that parses.
    pub fn value<T: Value>(&self, name: &'static str) -> Result<Option<T>> {
        self.last(name).map(Given::parse).transpose()
    }

    pub fn target_env(&self) -> Result<Option<TargetEnv>> {
        Ok(self.text(TARGET_ENV.name)?.map(str::parse).transpose()?)
    }

    /// The one input file; `-` if none is given.
    pub fn input(&self) -> Result<&Path> {
        match &self.operands[..] {
            [] => Ok(Path::new("-")),
            [path] => Ok(Path::new(path)),
            [first, second, ..] => Err(self.usage_error(format_args!(
                "expected one input, found `{}` and `{}`",
                first.display(),
                second.display()
            ))),
        }
    }
}

/// Splits `--name=value` at its first `=`. The value may be any path, so it stays an `OsString`.
fn split_value(word: &OsStr) -> (String, Option<OsString>) {
    let bytes = word.as_encoded_bytes();
    let at = bytes.iter().position(|&byte| byte == b'=');
    let name = String::from_utf8_lossy(&bytes[..at.unwrap_or(bytes.len())]).into_owned();
    (name, system::after_equals(word))
}

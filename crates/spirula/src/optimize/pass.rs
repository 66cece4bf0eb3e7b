//! Passes and recipes, by their flags.

use crate::{Error, ErrorKind};
use spirula_opt::Step;
use std::fmt;
use std::str::FromStr;

/// One pass or recipe, with its value if it takes one. Make it with the constructor of its
/// name, or parse its command-line flag.
///
/// ```
/// let pass: spirula::Pass = "--compact-ids".parse()?;
/// assert_eq!(pass, spirula::Pass::compact_ids());
/// assert_eq!(pass.to_string(), "--compact-ids");
/// assert!("--no-such-pass".parse::<spirula::Pass>().is_err());
/// # Ok::<(), spirula::Error>(())
/// ```
#[derive(Clone)]
pub struct Pass(pub(crate) Step);

impl Pass {
    /// Describes every pass and recipe, grouped by subject.
    pub fn all() -> impl Iterator<Item = PassInfo> {
        spirula_opt::passes().map(|(subject, pass)| describe(subject, pass))
    }

    /// Its flag, with the dashes and without the value.
    pub fn flag(&self) -> &'static str {
        self.0.pass().flag
    }

    /// Its value, as it is written after `=`.
    pub fn value(&self) -> Option<&str> {
        self.0.argument()
    }

    /// Its row of the table of passes.
    pub fn info(&self) -> PassInfo {
        let row = spirula_opt::passes().find(|(_, pass)| pass.flag == self.flag());
        describe(row.map_or("", |(subject, _)| subject), self.0.pass())
    }
}

fn describe(subject: &'static str, pass: &spirula_opt::Pass) -> PassInfo {
    PassInfo {
        flag: pass.flag,
        subject,
        help: pass.help,
        value: pass.argument.map(|argument| argument.name),
        value_required: pass.argument.is_some_and(|argument| argument.required),
        keeps_meaning: pass.keeps_meaning,
    }
}

impl FromStr for Pass {
    type Err = Error;

    /// Reads `-O`, `--flag` or `--flag=VALUE`.
    fn from_str(flag: &str) -> Result<Pass, Error> {
        Step::parse(flag).map(Pass).map_err(|message| Error::new(ErrorKind::BadOption, message))
    }
}

impl fmt::Display for Pass {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.flag())?;
        self.value().map_or(Ok(()), |value| write!(f, "={value}"))
    }
}

impl fmt::Debug for Pass {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "Pass({self})")
    }
}

impl PartialEq for Pass {
    fn eq(&self, other: &Pass) -> bool {
        self.flag() == other.flag() && self.value() == other.value()
    }
}

impl Eq for Pass {}

/// One row of the table of passes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct PassInfo {
    /// With its dashes.
    pub flag: &'static str,
    /// The title of its group.
    pub subject: &'static str,
    /// What it does.
    pub help: &'static str,
    /// The name of its value, if it takes one.
    pub value: Option<&'static str>,
    /// Whether the value must be given.
    pub value_required: bool,
    /// False for a pass whose purpose is to change the interface or the results.
    pub keeps_meaning: bool,
}

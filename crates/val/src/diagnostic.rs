//! Broken rules: how a check states one, and how they are collected.

use spirula_spirv::{Id, Inst};
use std::panic::Location;

/// Validation stops collecting after this many diagnostics.
const MAX_DIAGNOSTICS: usize = 20;

/// One broken rule.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diagnostic {
    /// The family of rules, such as `memory`.
    pub rule: &'static str,
    /// The Vulkan valid usage id, where the rule has one.
    pub vuid: Option<&'static str>,
    /// Ids are written as `%7`; see [`Diagnostic::message_with`].
    pub message: String,
    /// The index of the instruction at fault; `None` for the module as a whole.
    pub inst: Option<usize>,
    /// Where in the validator's source the rule is stated. The tests demand a case for each place.
    pub check: &'static Location<'static>,
}

impl Diagnostic {
    /// The message, with each id as `name` writes it.
    pub fn message_with(&self, name: impl Fn(Id) -> String) -> String {
        let mut parts = self.message.split('%');
        let start = parts.next().unwrap_or_default().to_owned();
        parts.fold(start, |text, part| {
            let rest = part.trim_start_matches(|letter: char| letter.is_ascii_digit());
            match part[..part.len() - rest.len()].parse() {
                Ok(id) => text + &name(id) + rest,
                Err(_) => text + "%" + part,
            }
        })
    }
}

/// A diagnostic on its way out of a check. Boxed, so that passing costs one register.
#[derive(Debug)]
pub(crate) struct Fault(Box<Diagnostic>);

pub(crate) type Check<T = ()> = Result<T, Fault>;

impl Fault {
    /// `path` is the Rust module of the check: the family is the name that follows `rules`.
    #[cold]
    #[inline(never)]
    #[track_caller]
    pub fn new(path: &'static str, vuid: &'static str, message: std::fmt::Arguments) -> Fault {
        let rule = path.split("::").nth(2).unwrap_or("module");
        let vuid = (!vuid.is_empty()).then_some(vuid);
        let (message, check) = (message.to_string(), Location::caller());
        Fault(Box::new(Diagnostic { rule, vuid, message, inst: None, check }))
    }

    /// Blames `inst`, unless an instruction is blamed already.
    pub fn at(mut self, inst: Inst) -> Fault {
        self.0.inst.get_or_insert(inst.index());
        self
    }

    /// Adds what only the caller knows to the message.
    #[cold]
    pub fn with_note(mut self, note: std::fmt::Arguments) -> Fault {
        self.0.message = format!("{} ({note})", self.0.message);
        self
    }
}

/// Makes a [`Fault`]: `fault!("text {x}")`, or `fault!(["VUID-..."] "text")`; an empty VUID is none.
macro_rules! fault {
    ([$vuid:expr] $($message:tt)+) => {
        $crate::diagnostic::Fault::new(module_path!(), $vuid, format_args!($($message)+))
    };
    ($($message:tt)+) => { fault!([""] $($message)+) };
}

/// Returns a [`fault!`].
macro_rules! bail {
    ($($fault:tt)+) => { return Err(fault!($($fault)+)) };
}

/// Returns a [`fault!`] unless the condition holds. Nothing is formatted when it does.
macro_rules! ensure {
    ($condition:expr, $($fault:tt)+) => {
        if !$condition {
            bail!($($fault)+)
        }
    };
}

/// As [`ensure!`], for a rule of the specifications that spirv-val does not enforce. Modules that
/// break it are in use, so it holds only with `--strict`.
macro_rules! strict {
    ($cx:expr, $condition:expr, $($fault:tt)+) => {
        ensure!(!$cx.is_strict() || $condition, $($fault)+)
    };
}

/// The VUID of a rule in Vulkan's appendix on standalone SPIR-V: `standalone!("None-04633")`.
macro_rules! standalone {
    ($name:literal) => {
        concat!("VUID-StandaloneSpirv-", $name)
    };
}

#[derive(Default)]
pub(crate) struct Report(Vec<Diagnostic>);

impl Report {
    /// Records the outcome of a check of `inst`.
    #[inline]
    pub fn add(&mut self, inst: Inst, outcome: Check) {
        if let Err(fault) = outcome {
            self.push(fault.at(inst));
        }
    }

    /// Records the outcome of a check of the whole module.
    pub fn add_global(&mut self, outcome: Check) {
        if let Err(fault) = outcome {
            self.push(fault);
        }
    }

    #[cold]
    pub fn push(&mut self, fault: Fault) {
        if self.0.len() < MAX_DIAGNOSTICS && !self.0.contains(&fault.0) {
            self.0.push(*fault.0);
        }
    }

    /// For `?`: `None` once a rule is broken.
    pub fn passed(&self) -> Option<()> {
        if self.0.is_empty() { Some(()) } else { None }
    }

    /// For `?`: `None` once a rule of one of these families is broken, or faults are being dropped.
    pub fn passed_in(&self, families: &[&str]) -> Option<()> {
        let is_broken = self.0.iter().any(|fault| families.contains(&fault.rule));
        if is_broken || self.0.len() >= MAX_DIAGNOSTICS { None } else { Some(()) }
    }

    pub fn count(&self) -> usize {
        self.0.len()
    }

    pub fn finish(self) -> Result<(), Vec<Diagnostic>> {
        if self.0.is_empty() { Ok(()) } else { Err(self.0) }
    }
}

//! Why a run ended early.

use spirula_spirv::text::{Names, format_inst};
use spirula_spirv::{Module, ParseError};
use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ErrorKind {
    /// The module is malformed or breaks a rule.
    Invalid,
    /// The options do not fit the module.
    BadOption,
    /// The module needs something that the interpreter lacks.
    Unsupported,
    UndefinedBehaviour,
    StepLimit,
    MemoryLimit,
}

/// Why a run ended early, with the instruction and source line in the message.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    pub kind: ErrorKind,
    pub message: String,
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Error {}

impl From<ParseError> for Error {
    fn from(error: ParseError) -> Error {
        Error { kind: ErrorKind::Invalid, message: error.to_string() }
    }
}

/// An [`Error`] before it has been worded. Boxed, to keep results in the hot loop small.
#[derive(Clone, Debug)]
pub(crate) struct Stop(Box<Cause>);

#[derive(Clone, Debug)]
struct Cause {
    kind: ErrorKind,
    what: String,
    inst: Option<u32>,
}

pub(crate) type Result<T, E = Stop> = std::result::Result<T, E>;

impl Stop {
    #[cold]
    pub fn new(kind: ErrorKind, what: impl fmt::Display) -> Stop {
        Stop(Box::new(Cause { kind, what: what.to_string(), inst: None }))
    }

    pub fn bad_option(what: impl fmt::Display) -> Stop {
        Stop::new(ErrorKind::BadOption, what)
    }

    pub fn invalid(what: impl fmt::Display) -> Stop {
        Stop::new(ErrorKind::Invalid, format_args!("the module is invalid: {what}"))
    }

    pub fn malformed() -> Stop {
        Stop::invalid("operands do not fit their instruction")
    }

    pub fn unsupported(what: impl fmt::Display) -> Stop {
        Stop::new(ErrorKind::Unsupported, format_args!("the interpreter does not support {what}"))
    }

    pub fn undefined(what: impl fmt::Display) -> Stop {
        Stop::new(ErrorKind::UndefinedBehaviour, format_args!("undefined behaviour: {what}"))
    }

    pub fn memory_limit(bytes: u64) -> Stop {
        Stop::new(
            ErrorKind::MemoryLimit,
            format_args!("the memory limit of {bytes} bytes is reached"),
        )
    }

    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// The index of the instruction that is blamed.
    pub fn inst(&self) -> Option<u32> {
        self.0.inst
    }

    /// Blames the instruction with this index, unless another is blamed already.
    pub fn at(mut self, inst: u32) -> Stop {
        self.0.inst.get_or_insert(inst);
        self
    }

    pub fn describe(&self, module: &Module) -> Error {
        let mut message = self.0.what.clone();
        if let Some(index) = self.0.inst {
            let inst = module.inst(index as usize);
            let text = format_inst(inst, &Names::new(module));
            message += &format!(", at `{}` (instruction {index})", text);
            if let Some(source) = inst.source_position() {
                message += &format!(", {}:{}", source.file.escape_debug(), source.line);
            }
        }
        Error { kind: self.0.kind, message }
    }
}

//! The kind of GPU that `-O` optimizes for.

use crate::{Error, ErrorKind, Result};
use std::fmt;
use std::str::FromStr;

/// A kind of GPU, for [`OptimizeOptions::tune`](crate::OptimizeOptions::tune). The result runs on any
/// GPU, but may be slower on the other kind. Matrix products are reordered, so a position on which two
/// shaders must agree has to be `Invariant`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Tune {
    /// AMD and NVIDIA.
    Desktop,
    /// Adreno and Apple, whose drivers compute uniform expressions once for a whole draw.
    Mobile,
}

impl Tune {
    pub(super) fn to_internal(self) -> spirula_opt::Tune {
        match self {
            Tune::Desktop => spirula_opt::Tune::Desktop,
            Tune::Mobile => spirula_opt::Tune::Mobile,
        }
    }
}

/// Reads `desktop` or `mobile`.
impl FromStr for Tune {
    type Err = Error;

    fn from_str(name: &str) -> Result<Tune> {
        match name {
            "desktop" => Ok(Tune::Desktop),
            "mobile" => Ok(Tune::Mobile),
            _ => {
                let message = format!("`{name}` is not a kind of GPU; choose desktop or mobile");
                Err(Error::new(ErrorKind::BadOption, message))
            }
        }
    }
}

impl fmt::Display for Tune {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(match self {
            Tune::Desktop => "desktop",
            Tune::Mobile => "mobile",
        })
    }
}

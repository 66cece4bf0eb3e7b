//! JSON output.

use crate::args::Args;
use crate::failure::{Failure, Result};
use crate::output;
use std::fmt::{self, Write};

/// With `--json`, gives the program that reads standard output the failure that ends a command.
pub fn or_error<T>(args: &Args, result: Result<T>) -> Result<T> {
    if let Err(failure @ Failure::Message(_)) = &result
        && args.has("--json")
    {
        // The failure itself matters more than one to print it.
        let _ =
            output::print(&format!("{}\n", Json::object([("error", failure.bare(None).into())])));
    }
    result
}

/// A JSON value. `Display` prints it on one line.
#[derive(Clone, Debug)]
pub enum Json {
    Null,
    /// A number or a truth value, already in JSON's syntax.
    Bare(String),
    String(String),
    Array(Vec<Json>),
    Object(Vec<(String, Json)>),
}

impl Json {
    pub fn object<K: Into<String>>(fields: impl IntoIterator<Item = (K, Json)>) -> Json {
        Json::Object(fields.into_iter().map(|(key, value)| (key.into(), value)).collect())
    }

    pub fn array<T: Into<Json>>(items: impl IntoIterator<Item = T>) -> Json {
        Json::Array(items.into_iter().map(Into::into).collect())
    }
}

macro_rules! from {
    ($variant:ident: $($type:ty),*) => {
        $(impl From<$type> for Json {
            fn from(value: $type) -> Json {
                Json::$variant(value.to_string())
            }
        })*
    };
}

from!(Bare: bool, u32, u64, usize, i64);
from!(String: &str, &String, String);

/// JSON has no infinity or NaN, so those become strings.
impl From<f64> for Json {
    fn from(value: f64) -> Json {
        let text = format!("{value:?}");
        if value.is_finite() { Json::Bare(text) } else { Json::String(text) }
    }
}

impl<T: Into<Json>> From<Option<T>> for Json {
    fn from(value: Option<T>) -> Json {
        value.map_or(Json::Null, Into::into)
    }
}

impl fmt::Display for Json {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let comma = |index| if index == 0 { "" } else { "," };
        match self {
            Json::Null => f.write_str("null"),
            Json::Bare(text) => f.write_str(text),
            Json::String(text) => write_string(f, text),
            Json::Array(items) => {
                f.write_char('[')?;
                for (index, item) in items.iter().enumerate() {
                    write!(f, "{}{item}", comma(index))?;
                }
                f.write_char(']')
            }
            Json::Object(fields) => {
                f.write_char('{')?;
                for (index, (key, value)) in fields.iter().enumerate() {
                    f.write_str(comma(index))?;
                    write_string(f, key)?;
                    write!(f, ":{value}")?;
                }
                f.write_char('}')
            }
        }
    }
}

fn write_string(f: &mut fmt::Formatter, text: &str) -> fmt::Result {
    f.write_char('"')?;
    for letter in text.chars() {
        match letter {
            '"' | '\\' => write!(f, "\\{letter}")?,
            '\n' => f.write_str("\\n")?,
            _ if letter.is_control() => write!(f, "\\u{:04x}", u32::from(letter))?,
            _ => f.write_char(letter)?,
        }
    }
    f.write_char('"')
}

//! JSON output.

use crate::args::Args;
use crate::failure::{Failure, Result};
use crate::output;
use serde::Serialize;
use serde_json::ser::{CharEscape, CompactFormatter, Formatter};
use serde_json::{Serializer, Value, json};
use spirula::Number;
use std::io::{self, Write};

/// With `--json`, gives the program that reads standard output the failure that ends a command.
pub fn or_error<T>(args: &Args, result: Result<T>) -> Result<T> {
    if let Err(failure @ Failure::Message(_)) = &result
        && args.has("--json")
    {
        // The failure itself matters more than one to print it.
        let _ = output::print(&line(&json!({ "error": failure.bare(None) })));
    }
    result
}

/// `value` as one whole line.
pub fn line(value: &Value) -> String {
    let mut bytes = Vec::new();
    let written = value.serialize(&mut Serializer::with_formatter(&mut bytes, Spelling));
    written.expect("any value can be written to memory");
    String::from_utf8_lossy(&bytes).into_owned() + "\n"
}

/// Chooses among the spellings that JSON allows, so that the output does not change with the version
/// of the library.
struct Spelling;

impl Formatter for Spelling {
    /// As in the text output.
    fn write_f64<W: Write + ?Sized>(&mut self, out: &mut W, value: f64) -> io::Result<()> {
        write!(out, "{value:?}")
    }

    /// JSON lets the control characters from U+007F up stand, but a terminal would act on them.
    fn write_string_fragment<W: Write + ?Sized>(
        &mut self,
        out: &mut W,
        text: &str,
    ) -> io::Result<()> {
        text.chars().try_for_each(|letter| match letter.is_control() {
            true => write!(out, "\\u{:04x}", u32::from(letter)),
            false => write!(out, "{letter}"),
        })
    }

    /// Of the control characters, only a line feed gets its short form.
    fn write_char_escape<W: Write + ?Sized>(
        &mut self,
        out: &mut W,
        escape: CharEscape,
    ) -> io::Result<()> {
        match escape {
            CharEscape::Backspace => self.write_string_fragment(out, "\u{8}"),
            CharEscape::Tab => self.write_string_fragment(out, "\t"),
            CharEscape::FormFeed => self.write_string_fragment(out, "\u{c}"),
            CharEscape::CarriageReturn => self.write_string_fragment(out, "\r"),
            _ => CompactFormatter.write_char_escape(out, escape),
        }
    }
}

/// The number as it is printed in text, so that the float 0.1 is not widened to 0.10000000149. What
/// JSON cannot say becomes a string: an infinity, a NaN or a bit pattern.
pub fn number(number: Number) -> Value {
    let text = number.to_string();
    text.parse().unwrap_or(Value::String(text))
}

#[test]
fn numbers_and_control_characters_keep_their_meaning() {
    let numbers = [
        Number::Bool(true),
        Number::Signed(i64::MIN),
        Number::Unsigned(u64::MAX),
        Number::Float(0.1),
        Number::Float(-0.0),
        Number::Float(1e-5),
        Number::Double(1e16),
        Number::Double(0.123_456_789_012_345_68),
        Number::Float(f32::NEG_INFINITY),
        Number::Double(f64::NAN),
        Number::Bits(16),
    ];
    let expected = "[true,-9223372036854775808,18446744073709551615,0.1,-0.0,1e-5,1e16,\
                    0.12345678901234568,\"-inf\",\"NaN\",\"0x10\"]\n";
    assert_eq!(line(&numbers.map(number).into()), expected);
    assert_eq!(line(&json!("\u{1b}\n\t\u{7f}\u{9b}")), "\"\\u001b\\n\\u0009\\u007f\\u009b\"\n");
}

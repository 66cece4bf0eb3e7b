//! Writes the grammar's names as Rust types and constants.

use super::{Grammar, class_name, list, number, sorted, strings, text};
use crate::Result;
use std::fmt::Write;

/// The name of an operand kind that the set `prefix` defines (empty for the core grammar).
pub fn kind(prefix: &str, name: &str) -> String {
    match prefix {
        "" => name.to_owned(),
        _ => format!("{prefix}{}", name.trim_start_matches("Debug")),
    }
}

/// A name that starts with a digit takes its kind in front: `Dim::Dim2D`.
fn identifier(kind: &str, name: &str) -> String {
    let digit = name.starts_with(|c: char| c.is_ascii_digit());
    if digit { format!("{kind}{name}") } else { name.to_owned() }
}

pub fn write(grammar: &Grammar) -> Result<String> {
    let mut out = String::new();
    writeln!(out, "\n/// An opcode, without the `Op` prefix.\n#[repr(u16)]")?;
    let derive = "#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]";
    writeln!(out, "{derive}\npub enum Op {{")?;
    for inst in sorted(list(grammar.core, "instructions"), "opcode") {
        writeln!(out, "    {} = {},", &text(inst, "opname")[2..], inst["opcode"])?;
    }
    writeln!(out, "}}\n\n/// The section of the specification that lists an instruction.")?;
    writeln!(out, "{derive}\npub enum Class {{")?;
    for class in list(grammar.core, "instruction_printing_class") {
        writeln!(out, "    {},", class_name(text(class, "tag")))?;
    }
    writeln!(out, "}}\n\n/// The kind of an operand.\n{derive}\npub enum Kind {{")?;
    for kind in &grammar.kinds {
        writeln!(out, "    {},", kind.name)?;
    }
    writeln!(out, "}}\n\n/// An extended instruction set.\n{derive}\npub enum ExtSet {{")?;
    for (name, _) in grammar.sets {
        writeln!(out, "    {name},")?;
    }
    writeln!(out, "    /// A `NonSemantic.` set without a grammar.\n    OtherNonSemantic,")?;
    writeln!(out, "    /// Any other set without a grammar.\n    Unknown,\n}}")?;

    for kind in &grammar.kinds {
        let shape = match text(kind.json, "category") {
            "ValueEnum" => "value_enum",
            "BitEnum" => "bit_enum",
            _ => continue,
        };
        writeln!(out, "\n{shape}! {{ {}:", kind.name)?;
        for item in list(kind.json, "enumerants") {
            for name in [text(item, "enumerant")].into_iter().chain(strings(item, "aliases")) {
                writeln!(
                    out,
                    "    {} = {},",
                    identifier(&kind.name, name),
                    number(&item["value"])
                )?;
            }
        }
        writeln!(out, "}}")?;
    }
    for (name, set) in grammar.sets {
        writeln!(out, "\next_enum! {{ {name}:")?;
        for inst in list(set, "instructions") {
            writeln!(out, "    {} = {},", text(inst, "opname"), inst["opcode"])?;
        }
        writeln!(out, "}}")?;
    }
    Ok(out)
}

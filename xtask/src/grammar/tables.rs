//! Writes the grammar's tables. Rows hold spans into shared pools, not pointers, so the loader has
//! nothing to relocate when the program starts.

use super::{Grammar, class_name, list, names, number, sorted, strings, text};
use crate::Result;
use serde_json::Value;
use std::collections::BTreeMap;
use std::fmt::Write;

/// Rows of one table; equal runs of rows are stored once.
#[derive(Default)]
struct Pool {
    rows: Vec<String>,
    known: BTreeMap<Vec<String>, usize>,
}

impl Pool {
    fn span(&mut self, run: Vec<String>) -> String {
        let length = run.len();
        let start = *self.known.entry(run).or_insert_with_key(|run| {
            self.rows.extend(run.iter().cloned());
            self.rows.len() - length
        });
        format!("S({start},{length})")
    }
}

#[derive(Default)]
struct Pools {
    text: String,
    known_text: BTreeMap<String, usize>,
    operands: Pool,
    capabilities: Pool,
    texts: Pool,
    names: Pool,
}

impl Pools {
    fn text(&mut self, text: &str) -> String {
        let start = *self.known_text.entry(text.to_owned()).or_insert_with(|| {
            self.text.push_str(text);
            self.text.len() - text.len()
        });
        format!("S({start},{})", text.len())
    }

    fn operands(&mut self, grammar: &Grammar, set: &str, operands: &[Value]) -> String {
        let rows = operands.iter().map(|operand| {
            let local = names::kind(set, text(operand, "kind"));
            let is_local = grammar.kinds.iter().any(|kind| kind.name == local);
            let kind = if is_local { &local } else { text(operand, "kind") };
            let count = match text(operand, "quantifier") {
                "?" => "Optional",
                "*" => "Any",
                _ => "One",
            };
            let name = self.text(text(operand, "name").trim_matches('\''));
            format!("o(K::{kind},Q::{count},{name})")
        });
        let rows = rows.collect();
        self.operands.span(rows)
    }

    fn requirements(&mut self, json: &Value) -> String {
        let version = |key, default| match text(json, key).split_once('.') {
            Some((_, minor)) => minor,
            None if text(json, key) == "None" => "255",
            None => default,
        };
        let capabilities = strings(json, "capabilities").chain(json["capability"].as_str());
        let capabilities =
            self.capabilities.span(capabilities.map(|c| format!("C::{c}")).collect());
        let extensions = strings(json, "extensions").map(|name| self.text(name)).collect();
        let extensions = self.texts.span(extensions);
        let (first, last) = (version("version", "0"), version("lastVersion", "255"));
        format!("r({first},{last},{capabilities},{extensions})")
    }

    /// A name-to-value index over `items` and their aliases, sorted by name.
    fn index(&mut self, items: &[&Value], name: &str, value: &str) -> String {
        let mut index = BTreeMap::new();
        for item in items {
            for name in [text(item, name)].into_iter().chain(strings(item, "aliases")) {
                index.insert(name, number(&item[value]));
            }
        }
        let rows =
            index.iter().map(|(name, value)| format!("({},{value})", self.text(name))).collect();
        self.names.span(rows)
    }
}

fn table(out: &mut String, name: &str, row: &str, rows: &[String], per_line: usize) -> Result {
    writeln!(out, "\npub(super) static {name}: [{row}; {}] = [", rows.len())?;
    for line in rows.chunks(per_line) {
        writeln!(out, "    {},", line.join(", "))?;
    }
    Ok(writeln!(out, "];")?)
}

fn attribute<'a>(element: &'a str, name: &str) -> Option<&'a str> {
    element.split_once(&format!("{name}=\""))?.1.split('"').next()
}

pub fn write(grammar: &Grammar, registry: &str) -> Result<String> {
    let mut pools = Pools::default();
    let mut out = String::new();

    let instructions = sorted(list(grammar.core, "instructions"), "opcode");
    let mut rows = Vec::new();
    let mut by_opcode = Vec::new();
    for (row, inst) in instructions.iter().enumerate() {
        let (name, operands) = (text(inst, "opname"), list(inst, "operands"));
        let has = |kind| operands.iter().any(|operand| text(operand, "kind") == kind);
        rows.push(format!(
            "i(Op::{},Class::{},{},{},{},{},{})",
            &name[2..],
            class_name(text(inst, "class")),
            has("IdResultType"),
            has("IdResult"),
            pools.text(name),
            pools.operands(grammar, "", operands),
            pools.requirements(inst),
        ));
        by_opcode.resize(number(&inst["opcode"]) as usize, "N".to_owned());
        by_opcode.push(row.to_string());
    }
    table(&mut out, "OPS", "OpInfo", &rows, 1)?;
    table(&mut out, "ROW_OF_OPCODE", "u16", &by_opcode, 32)?;
    writeln!(
        out,
        "\npub(super) const OP_NAMES: S = {};",
        pools.index(&instructions, "opname", "opcode")
    )?;

    let (mut kinds, mut enumerants) = (Vec::new(), Vec::new());
    for kind in &grammar.kinds {
        let items = sorted(list(kind.json, "enumerants"), "value");
        kinds.push(format!(
            "k(K::{},Category::{},{},S({},{}),{})",
            kind.name,
            text(kind.json, "category"),
            pools.text(text(kind.json, "kind")),
            enumerants.len(),
            items.len(),
            pools.index(&items, "enumerant", "value"),
        ));
        for item in items {
            let (name, parameters) = (text(item, "enumerant"), list(item, "parameters"));
            let (name, parameters) = (pools.text(name), pools.operands(grammar, "", parameters));
            let requirements = pools.requirements(item);
            enumerants
                .push(format!("e({},{name},{parameters},{requirements})", number(&item["value"])));
        }
    }
    let mut sets = Vec::new();
    for (set, json) in grammar.sets {
        let items = sorted(list(json, "instructions"), "opcode");
        let index = pools.index(&items, "opname", "opcode");
        sets.push(format!("(S({},{}),{index})", enumerants.len(), items.len()));
        for item in items {
            let name = pools.text(text(item, "opname"));
            let operands = pools.operands(grammar, set, list(item, "operands"));
            let requirements = pools.requirements(item);
            enumerants.push(format!("e({},{name},{operands},{requirements})", item["opcode"]));
        }
    }
    let mut generators = Vec::new();
    for element in registry.split("<id ").skip(1) {
        let element = element.split("/>").next().unwrap_or(element);
        let (Some(id), Some(vendor)) = (attribute(element, "value"), attribute(element, "vendor"))
        else {
            continue;
        };
        let name =
            attribute(element, "tool").map_or(vendor.to_owned(), |tool| format!("{vendor} {tool}"));
        generators.push(format!("({id},{})", pools.text(&name)));
    }

    table(&mut out, "KINDS", "KindInfo", &kinds, 1)?;
    table(&mut out, "SETS", "(S, S)", &sets, 1)?;
    table(&mut out, "ENUMERANTS", "Enumerant", &enumerants, 1)?;
    table(&mut out, "GENERATORS", "(u16, S)", &generators, 6)?;
    table(&mut out, "OPERANDS", "OperandSpec", &pools.operands.rows, 3)?;
    table(&mut out, "CAPABILITIES", "C", &pools.capabilities.rows, 3)?;
    table(&mut out, "TEXTS", "S", &pools.texts.rows, 8)?;
    table(&mut out, "NAMES", "(S, u32)", &pools.names.rows, 6)?;
    writeln!(out, "\npub(super) static TEXT: &str = concat!(")?;
    for line in pools.text.chars().collect::<Vec<_>>().chunks(110) {
        writeln!(out, "    {:?},", String::from_iter(line))?;
    }
    writeln!(out, ");")?;
    Ok(out)
}

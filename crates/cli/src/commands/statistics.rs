//! `spirula stats`

use super::Command;
use crate::args::{Args, Flag};
use crate::failure::Result;
use crate::json::{self, or_error};
use crate::{input, output};
use serde_json::{Value, json};
use spirula::{FunctionStatistics, LoopStatistics, printable};
use std::collections::HashMap;
use std::path::Path;
use std::process::ExitCode;

pub static COMMAND: Command = Command {
    usage: "[OPTIONS] [MODULE | BEFORE AFTER]",
    about: "Instructions are counted without labels, merges and debug information. Registers are \
            the 32-bit values that are live at once: an estimate. The JSON also has \
            `gpu_registers`, which leaves out uniform values and is what -O goes by.\n\
            Without a module, or with `-`, standard input is read.",
    flags: &[&[Flag::switch("--json", "Print one JSON object for each module.")]],
    ..Command::new("stats", "Count instructions, loops, trips and registers", |args| {
        or_error(&args, run(&args))
    })
};

struct Counted {
    name: String,
    functions: Vec<FunctionStatistics>,
}

type Row = Vec<String>;

fn run(args: &Args) -> Result<ExitCode> {
    let modules = match &args.operands[..] {
        [before, after] => vec![count(Path::new(before))?, count(Path::new(after))?],
        [] | [_] => vec![count(args.input()?)?],
        _ => return Err(args.usage_error("expected one module, or two to compare")),
    };
    output::print(&match args.has("--json") {
        true => modules.iter().map(|module| json::line(&to_json(module))).collect(),
        false => modules.iter().fold(functions(&modules), |text, module| text + &loops(module)),
    })?;
    Ok(ExitCode::SUCCESS)
}

fn count(path: &Path) -> Result<Counted> {
    let input = input::read_module(path, None)?;
    let functions = spirula::statistics(&input.words);
    let functions = functions.map_err(|error| input.failure(&error))?;
    Ok(Counted { name: path.display().to_string(), functions })
}

/// One row for each name, with the figures of all modules in each cell.
fn functions(modules: &[Counted]) -> String {
    let mut rows: Vec<(&str, Vec<Option<[usize; 4]>>)> = Vec::new();
    let mut places: HashMap<&str, usize> = HashMap::new();
    let mut totals = vec![None; modules.len()];
    for (side, module) in modules.iter().enumerate() {
        for function in &module.functions {
            let place = *places.entry(&function.name).or_insert(rows.len());
            if place == rows.len() {
                rows.push((&function.name, vec![None; modules.len()]));
            }
            add(&mut rows[place].1[side], function);
            add(&mut totals[side], function);
        }
    }
    rows.extend((rows.len() > 1).then_some(("(all)", totals)));
    let row = |(name, sides): &(&str, Vec<Option<[usize; 4]>>)| {
        let cell = |column: usize| {
            let side =
                |side: &Option<[usize; 4]>| side.map_or("-".into(), |it| it[column].to_string());
            sides.iter().map(side).collect::<Vec<_>>().join(" -> ")
        };
        std::iter::once(name.to_string()).chain((0..4).map(cell)).collect()
    };
    table(&["function", "instructions", "blocks", "loops", "registers"], 1, rows.iter().map(row))
}

/// Sums the sizes, and keeps the highest pressure.
fn add(sum: &mut Option<[usize; 4]>, function: &FunctionStatistics) {
    let [instructions, blocks, loops, registers] = sum.get_or_insert_default();
    *instructions += function.instructions;
    *blocks += function.blocks;
    *loops += function.loops.len();
    *registers = (*registers).max(function.registers as usize);
}

fn loops(module: &Counted) -> String {
    let row = |function: &FunctionStatistics, found: &LoopStatistics| {
        vec![
            format!("{}%{}", "  ".repeat(found.depth as usize - 1), found.header),
            function.name.clone(),
            found.source.as_ref().map_or("-".into(), |(file, line)| format!("{file}:{line}")),
            found.instructions.to_string(),
            match (found.trips, found.most_trips) {
                (Some(trips), _) => trips.to_string(),
                (None, Some(most)) => format!("<= {most}"),
                (None, None) => "?".into(),
            },
            found.registers.to_string(),
        ]
    };
    let functions = module.functions.iter();
    let rows: Vec<Row> =
        functions.flat_map(|function| function.loops.iter().map(|it| row(function, it))).collect();
    if rows.is_empty() {
        return String::new();
    }
    let titles = ["loop", "function", "source", "instructions", "trips", "registers"];
    format!("\n{}:\n{}", printable(&module.name), table(&titles, 3, rows.into_iter()))
}

/// The first `texts` columns are flush left, the others flush right.
fn table(titles: &[&str], texts: usize, rows: impl Iterator<Item = Row>) -> String {
    let shown = rows.map(|row| row.iter().map(|cell| printable(cell)).collect::<Row>());
    let rows: Vec<Row> =
        [titles.iter().map(|&it| it.into()).collect()].into_iter().chain(shown).collect();
    let width = |column: usize| rows.iter().map(|row| row[column].chars().count()).max();
    let widths: Vec<usize> = (0..titles.len()).filter_map(width).collect();
    let cell = |(column, text): (usize, &String)| {
        let padding = " ".repeat(widths[column] - text.chars().count());
        if column < texts { format!("{text}{padding}") } else { format!("{padding}{text}") }
    };
    let line = |row: &Row| row.iter().enumerate().map(cell).collect::<Row>().join("  ") + "\n";
    rows.iter().map(line).collect()
}

fn to_json(module: &Counted) -> Value {
    let of_loop = |found: &LoopStatistics| {
        json!({
            "header": found.header,
            "depth": found.depth,
            "file": found.source.as_ref().map(|source| &source.0),
            "line": found.source.as_ref().map(|source| source.1),
            "instructions": found.instructions,
            "trips": found.trips,
            "most_trips": found.most_trips,
            "registers": found.registers,
        })
    };
    let of_function = |function: &FunctionStatistics| {
        json!({
            "name": function.name,
            "instructions": function.instructions,
            "blocks": function.blocks,
            "registers": function.registers,
            "gpu_registers": function.gpu_registers,
            "loops": Value::from_iter(function.loops.iter().map(of_loop)),
        })
    };
    let functions = Value::from_iter(module.functions.iter().map(of_function));
    json!({ "module": module.name, "functions": functions })
}

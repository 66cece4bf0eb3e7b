//! Runs each `tests/files/**/*.spvasm`: a command, a module and checks, in one small file.
//!
//! | Comment line | Meaning |
//! |---|---|
//! | `; flags: --a --b=2` | the passes and options; `--target-env` defaults to `vulkan1.1` |
//! | `; prelude: compute` | adds `tests/preludes/compute.spvasm`; lines are sorted into their sections |
//! | `; check: TEXT` | a line of the output contains TEXT, after the line of the previous check |
//! | `; next: TEXT` | the very next line does |
//! | `; not: TEXT` | no line of the output does |
//! | `; count: N TEXT` | exactly N lines do |
//! | `; unchanged` | no pass changes anything; without it, one must |
//! | `; remark: TEXT`, `; warning: TEXT`, `; error: TEXT` | the run reports TEXT |
//! | `; unverified: WHY` | the interpreter cannot compare input and output; without it, they must do the same |
//! | `; unswept: WHY` | other flags may change what the input does, so `FILETEST_INPUTS` leaves it out |
//!
//! The output keeps the file's own `%names`; a new constant reads like `%uint_7`, and other new ids
//! are numbers. `*` in TEXT matches anything. A comment that looks like a directive and is none is an
//! error. The IR is verified after every pass, and input and output are validated. `--nocapture` shows
//! how many files the interpreter compared. `FILETEST=text` runs only the files whose path has that text, and
//! `FILETEST_INPUTS=folder` saves each input there as a binary.

mod harness;

use harness::directives::Directives;
use harness::meaning::{self, Meaning};
use spirula_opt::{Observer, Options, Outcome, Progress, Step, Tune, optimize};
use spirula_spirv::binary::bytes_from_words;
use spirula_spirv::text::{self, AssembleOptions, DisassembleOptions};
use spirula_spirv::{Module, TargetEnv};
use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};

type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;

struct VerifyEachPass;

impl Observer for VerifyEachPass {
    fn after(&mut self, progress: &Progress) -> std::result::Result<(), String> {
        progress.module.verify().map_err(|error| error.to_string())
    }
}

struct Command {
    steps: Vec<Step>,
    options: Options,
    /// For the input; the output must be valid without `--before-hlsl-legalization`.
    validator: spirula_val::Options,
    validate_input: bool,
}

fn command(flags: &str) -> Result<Command> {
    let env = TargetEnv::from_name("vulkan1.1").ok_or("no default environment")?;
    let options = Options { env, explain: true, ..Options::default() };
    let mut command =
        Command { steps: Vec::new(), options, validator: Default::default(), validate_input: true };
    for flag in format!(" {flags}").split(" -").skip(1).map(|flag| format!("-{}", flag.trim())) {
        let options = &mut command.options;
        match flag.split_once('=').unwrap_or((&flag, "")) {
            ("--target-env", name) => {
                options.env = TargetEnv::from_name(name).ok_or("unknown environment")?
            }
            ("--strict-floats", _) => options.strict_floats = true,
            ("--overlapping-bindings", _) => options.overlapping_bindings = true,
            ("--preserve-bindings", _) => options.preserve_bindings = true,
            ("--preserve-interface", _) => options.preserve_interface = true,
            ("--preserve-spec-constants", _) => options.preserve_spec_constants = true,
            ("--tune", "desktop") => options.tune = Some(Tune::Desktop),
            ("--tune", "mobile") => options.tune = Some(Tune::Mobile),
            ("--max-registers", number) => options.max_registers = number.parse()?,
            ("--loop-peeling-threshold", number) => {
                options.loop_peeling_threshold = number.parse()?
            }
            ("--loop-unroll-threshold", number) => {
                options.loop_unroll_threshold = number.parse()?
            }
            ("--before-hlsl-legalization", _) => {
                command.validator =
                    spirula_val::Options::from_flags(&flag).map_err(|_| "bad flag")?
            }
            ("--skip-validation", _) => command.validate_input = false,
            _ => command.steps.push(Step::parse(&flag)?),
        }
    }
    command.validator.env = command.options.env;
    Ok(command)
}

/// The section of the module that a line before the first function belongs to.
fn section(line: &str) -> usize {
    const SECTIONS: [&[&str]; 10] = [
        &["OpCapability"],
        &["OpExtension"],
        &["OpExtInstImport"],
        &["OpMemoryModel"],
        &["OpEntryPoint"],
        &["OpExecutionMode"],
        &["OpString", "OpSource"],
        &["OpName", "OpMemberName"],
        &["OpModuleProcessed"],
        &["OpDecorat", "OpMemberDecorate", "OpGroup"],
    ];
    let op = line.split_whitespace().find(|word| word.starts_with("Op")).unwrap_or("");
    SECTIONS
        .iter()
        .position(|prefixes| prefixes.iter().any(|prefix| op.starts_with(prefix)))
        .unwrap_or(SECTIONS.len())
}

fn with_prelude(source: &str, prelude: Option<&str>) -> Result<String> {
    let Some(prelude) = prelude else { return Ok(source.to_owned()) };
    let prelude = std::fs::read_to_string(tests().join(format!("preludes/{prelude}.spvasm")))?;
    let mut lines: Vec<&str> =
        prelude.lines().chain(source.lines()).filter(|line| !line.starts_with(';')).collect();
    let header =
        lines.iter().position(|line| line.contains("= OpFunction ")).unwrap_or(lines.len());
    lines[..header].sort_by_key(|line| section(line));
    Ok(lines.join("\n"))
}

/// Applies `rename` to the name of each `%id`.
fn map_ids(text: &str, mut rename: impl FnMut(&str) -> String) -> String {
    let mut pieces = text.split('%');
    let mut out = pieces.next().unwrap_or("").to_owned();
    for piece in pieces {
        let (name, rest) = piece.split_at(
            piece.find(|c: char| !c.is_alphanumeric() && c != '_').unwrap_or(piece.len()),
        );
        out += &format!("%{}{rest}", rename(name));
    }
    out
}

/// Assembles with ids numbered by first appearance; returns the name of each number too.
fn assemble(source: &str, env: TargetEnv) -> Result<(Vec<u32>, HashMap<String, String>)> {
    let code: Vec<&str> =
        source.lines().filter(|line| !line.trim_start().starts_with(';')).collect();
    let mut numbers: HashMap<String, String> = HashMap::new();
    let numbered = map_ids(&code.join("\n"), |name| {
        let next = (numbers.len() + 1).to_string();
        numbers.entry(name.to_owned()).or_insert(next).clone()
    });
    let options = AssembleOptions { version: Some(env.version), preserve_numeric_ids: true };
    let words = text::assemble_with(&numbered, options).map_err(|error| error.to_string())?;
    Ok((words, numbers.into_iter().map(|(name, number)| (number, name)).collect()))
}

fn disassemble(words: &[u32], mut names: HashMap<String, String>) -> Result<String> {
    let module = Module::parse(words)?;
    let plain = text::disassemble_module(
        &module,
        DisassembleOptions { friendly_names: false, ..DisassembleOptions::PLAIN },
    );
    for line in plain.lines() {
        if let [id, "=", "OpConstant", ty, value] = line.split_whitespace().collect::<Vec<_>>()[..]
        {
            let name = format!(
                "{}_{}",
                names.get(&ty[1..]).map_or("constant", |name| name),
                value.replace('-', "n").replace('.', "_")
            );
            names.entry(id[1..].to_owned()).or_insert(name);
        }
    }
    Ok(map_ids(&plain, |number| names.get(number).map_or(number, |name| name).to_owned()))
}

/// Whether `line` contains `pattern`; a pattern that ends in a name does not match a longer name.
fn matches(line: &str, pattern: &str) -> bool {
    let ends_in_name = pattern
        .rsplit(' ')
        .next()
        .is_some_and(|word| word.starts_with('%') && !word.ends_with('*'));
    let pattern = if ends_in_name { format!("{pattern} ") } else { pattern.to_owned() };
    let line = format!("{line} ");
    pattern
        .split('*')
        .try_fold(line.as_str(), |rest, piece| Some(&rest[rest.find(piece)? + piece.len()..]))
        .is_some()
}

fn validate(words: &[u32], options: &spirula_val::Options, what: &str) -> Result {
    spirula_val::validate(&Module::parse(words)?, options)
        .map_err(|errors| format!("the {what} is invalid: {errors:?}").into())
}

fn check(directives: &Directives, outcome: &Outcome, output: &str) -> Result {
    let lines: Vec<&str> = output.lines().collect();
    let count = |pattern: &str| lines.iter().filter(|line| matches(line, pattern)).count();
    let mut at = 0;
    for &(key, pattern) in &directives.0 {
        let holds = match key {
            "check" | "next" => {
                let found = lines[at..].iter().position(|line| matches(line, pattern));
                at += found.map_or(0, |found| found + 1);
                found.is_some_and(|found| key == "check" || found == 0)
            }
            "not" => count(pattern) == 0,
            "count" => pattern
                .split_once(' ')
                .is_some_and(|(number, pattern)| number.parse() == Ok(count(pattern))),
            "remark" => outcome.remarks.iter().any(|remark| matches(&remark.message, pattern)),
            "warning" => outcome.warnings.iter().any(|warning| matches(warning, pattern)),
            "error" => false,
            _ => true,
        };
        if !holds {
            return Err(format!(
                "`{key}: {pattern}` does not hold; remarks: {:?}",
                outcome.remarks
            )
            .into());
        }
    }
    let has = |keys: &[&str]| keys.iter().any(|key| directives.has(key));
    match (outcome.changed, has(&["unchanged"])) {
        (true, true) => Err("the module changed".into()),
        (false, false) => Err("the module did not change".into()),
        (true, false) if !has(&["check", "not", "count"]) => Err("the file checks nothing".into()),
        _ => Ok(()),
    }
}

fn run(path: &Path) -> Result<Meaning> {
    let source = std::fs::read_to_string(path)?;
    let directives = Directives::parse(&source)?;
    let directive = |key| directives.get(key);
    let command = command(directive("flags").ok_or("no `; flags:` line")?)?;
    let (input, names) =
        assemble(&with_prelude(&source, directive("prelude"))?, command.options.env)?;
    if let Some(folder) = std::env::var_os("FILETEST_INPUTS").filter(|_| !directives.has("unswept"))
    {
        let name = path.strip_prefix(tests())?.with_extension("spv");
        let name = name.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "-");
        std::fs::write(Path::new(&folder).join(name), bytes_from_words(&input))?;
    }
    if command.validate_input {
        validate(&input, &command.validator, "input")?;
    }
    let outcome = match optimize(
        &Module::parse(&input)?,
        &command.steps,
        &command.options,
        &mut VerifyEachPass,
    ) {
        Err(error)
            if directive("error").is_some_and(|pattern| matches(&error.to_string(), pattern)) =>
        {
            return Ok(Meaning::NothingToCompare);
        }
        outcome => outcome?,
    };
    let output = disassemble(&outcome.words, names)?;
    let strict = spirula_val::Options { env: command.options.env, ..Default::default() };
    let checked = validate(&outcome.words, &strict, "output")
        .and_then(|()| check(&directives, &outcome, &output))
        .and_then(|()| verify(&source, &directives, &command, [&input, &outcome.words]));
    let shown =
        output.find(" = OpFunction ").filter(|_| directive("prelude").is_some()).unwrap_or(0);
    checked.map_err(|error| format!("{error}\n{}", &output[shown..]).into())
}

fn verify(
    source: &str,
    directives: &Directives,
    command: &Command,
    modules: [&[u32]; 2],
) -> Result<Meaning> {
    let Command { steps, options, .. } = command;
    let strict = spirula_val::Options { env: options.env, ..Default::default() };
    let is_valid = validate(modules[0], &strict, "input").is_ok();
    let excuse = directives.get("unverified");
    let compare = |modules| meaning::compare(modules, steps, options, is_valid, excuse);
    if directives.get("prelude") != Some("values") || !is_valid || modules[0] == modules[1] {
        return Ok(compare(modules)?);
    }
    let source = with_prelude(&harness::live::connect(source), Some("values"))?;
    let input = assemble(&source, options.env)?.0;
    validate(&input, &strict, "input with buffers")?;
    let output = optimize(&Module::parse(&input)?, steps, options, &mut ())?.words;
    Ok(compare([&input, &output])?)
}

fn tests() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests")
}

#[test]
fn every_file_holds() -> Result {
    let filter = std::env::var("FILETEST").unwrap_or_default();
    let (mut failures, mut meanings, mut count) = (Vec::new(), BTreeMap::new(), 0);
    for entry in walkdir::WalkDir::new(tests().join("files")).sort_by_file_name() {
        let path = entry?.into_path();
        if path.is_dir() || !path.to_string_lossy().contains(&filter) {
            continue;
        }
        count += 1;
        let outcome = std::panic::catch_unwind(|| run(&path).map_err(|error| error.to_string()));
        match outcome.unwrap_or(Err("panicked".into())) {
            Ok(meaning) => *meanings.entry(meaning).or_insert(0) += 1,
            Err(error) => failures.push(format!("{}: {error}", path.display())),
        }
    }
    println!("{count} files: {meanings:?}");
    assert!(count > 0, "no file matches");
    assert!(
        failures.is_empty(),
        "{} of {count} files fail\n\n{}",
        failures.len(),
        failures.join("\n\n")
    );
    Ok(())
}

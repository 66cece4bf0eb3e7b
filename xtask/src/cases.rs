//! `cargo xtask cases [FILE|DIR...]`: small shaders that each hold a trap for an optimizer. The default
//! is all of `tools/cases`. The comment lines at the top of a shader are its test:
//!
//! | Line | Meaning |
//! |---|---|
//! | `trap: TEXT`, `spec: TEXT` | what a careless optimizer does, and the rule that forbids it |
//! | `target-env: ENV` | the environment to compile, optimize and validate for |
//! | `glslang: FLAGS` | more flags for the compiler |
//! | `flags: FLAGS` | the optimizer's flags |
//! | `expect: REGEX`, `reject: REGEX` | the result, as `spirv-dis` prints it, must match or must not |
//! | `run: yes` | `spirula verify` must find that the result does what the input does |
//!
//! `spirv-val` must accept every result.

use crate::shell::{self, Scratch, command, output};
use crate::{Result, root};
use fancy_regex::RegexBuilder;
use std::fs;
use std::path::{Path, PathBuf};

const KEYS: [&str; 8] =
    ["trap", "spec", "target-env", "glslang", "flags", "expect", "reject", "run"];

pub fn run(arguments: &[String]) -> Result {
    let (spirula, tools, scratch) = (shell::spirula()?, shell::reference_tools()?, Scratch::new()?);
    let mut folders: Vec<PathBuf> = arguments.iter().map(PathBuf::from).collect();
    if folders.is_empty() {
        folders.push(root().join("tools/cases"));
    }
    let (mut count, mut failures) = (0, 0);
    for folder in folders {
        for case in shell::all_files(&folder)? {
            count += 1;
            if let Err(fault) = check(&case, &spirula, &tools, &scratch) {
                println!("{}: {fault}", case.display());
                failures += 1;
            }
        }
    }
    println!("{} of {count} cases hold", count - failures);
    if failures == 0 && count > 0 { Ok(()) } else { Err("not every case holds".into()) }
}

fn header(source: &str) -> Result<Vec<(&str, &str)>> {
    let comments = source.lines().map_while(|it| it.strip_prefix("// ").or(it.strip_prefix("; ")));
    let fields: Vec<_> = comments.map_while(|comment| comment.split_once(": ")).collect();
    match fields.iter().find(|field| !KEYS.contains(&field.0)) {
        Some((key, _)) => Err(format!("a case has no line `{key}:`").into()),
        None => Ok(fields),
    }
}

fn check(case: &Path, spirula: &Path, tools: &Path, scratch: &Path) -> Result {
    let source = fs::read_to_string(case)?;
    let header = header(&source)?;
    let get = |key| header.iter().find(|field| field.0 == key).map(|field| field.1);
    let need = |key| get(key).ok_or_else(|| format!("the line `{key}:` is missing"));
    let env = ["--target-env", need("target-env")?];
    let (before, after) = (scratch.join("before.spv"), scratch.join("after.spv"));

    let mut compile = shell::compiler(tools, case);
    compile.args(get("glslang").unwrap_or("").split_whitespace());
    output(compile.args(env).arg(case).arg("-o").arg(&before))?;
    let flags = shlex::split(need("flags")?).ok_or("a quote in the flags is not closed")?;
    output(command!(spirula, "opt", &before, "-o", &after).args(env).args(flags))?;
    output(command!(tools.join("spirv-val"), &after).args(env))?;

    let text = shell::text(&mut command!(tools.join("spirv-dis"), &after))? + "\n";
    for &(key, pattern) in header.iter().filter(|field| matches!(field.0, "expect" | "reject")) {
        // Patterns that relate two distant lines backtrack far more than the default allows.
        let regex =
            RegexBuilder::new(&format!("(?m){pattern}")).backtrack_limit(usize::MAX).build()?;
        if regex.is_match(&text)? != (key == "expect") {
            return Err(format!("{key}: {pattern}").into());
        }
    }
    match need("run")? {
        "yes" => output(
            command!(spirula, "verify", "--seeds=4", "--effort=2", &before, &after).args(env),
        )
        .map(drop),
        "no" => Ok(()),
        other => Err(format!("`run: {other}` is neither yes nor no").into()),
    }
}

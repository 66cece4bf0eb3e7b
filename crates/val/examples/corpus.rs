//! Validates a labelled corpus in one process, and lists the verdicts that differ from its labels.
//!
//! `corpus MANIFEST BINARIES [PATTERN] [--all]`. The manifest is tab-separated, with the columns
//! `path`, `target_env`, `verdict`, `vulkan_env`, `reference_message` and `val_options`; `BINARIES`
//! has each module assembled under its path. `PATTERN` keeps the paths that contain one of its parts
//! between `|`. `--all` also prints our message next to the label's where both reject.

use spirula_spirv::{Module, binary::words_from_bytes};
use spirula_val::{Options, validate};
use std::collections::BTreeMap;
use std::path::Path;

/// Our first message, if we reject the module.
fn rejection(bytes: &[u8], env: &str, flags: &str) -> Option<String> {
    let flags = format!("--target-env {env} {}", if flags == "-" { "" } else { flags });
    let options = Options::from_flags(&flags).expect("the manifest's options are valid");
    let run = || -> Result<(), String> {
        let words = words_from_bytes(bytes).map_err(|error| error.to_string())?;
        let module = Module::parse(&words).map_err(|error| error.to_string())?;
        validate(&module, &options).map_err(|all| {
            let op = all[0].inst.map_or("", |at| module.inst(at).op().name());
            format!("[{}] {op}: {}", all[0].rule, all[0].message)
        })
    };
    run().err()
}

fn main() -> std::io::Result<()> {
    let (all, arguments): (Vec<_>, Vec<_>) = std::env::args().partition(|word| word == "--all");
    let [_, manifest, binaries, pattern @ ..] = &arguments[..] else {
        panic!("usage: corpus MANIFEST BINARIES [PATTERN] [--all]");
    };
    let manifest = std::fs::read_to_string(manifest)?;
    let mut rows = manifest.lines().map(|line| line.split('\t').collect::<Vec<_>>());
    let header = rows.next().unwrap_or_default();
    let mut missed = BTreeMap::<&str, usize>::new();
    let (mut valid, mut invalid, mut false_rejections) = (0, 0, 0);
    for row in rows {
        let field = |name| row[header.iter().position(|&other| other == name).expect(name)];
        let path = field("path");
        if !pattern.iter().all(|pattern| pattern.split('|').any(|part| path.contains(part))) {
            continue;
        }
        let bytes = std::fs::read(Path::new(binaries).join(path).with_extension("spv"))?;
        if field("verdict") == "valid" {
            valid += 1;
            let envs = [field("target_env"), field("vulkan_env")].into_iter();
            let rejected = envs
                .filter(|&env| env != "-")
                .find_map(|env| Some((env, rejection(&bytes, env, field("val_options"))?)));
            if let Some((env, message)) = rejected {
                false_rejections += 1;
                println!("FALSE {path} {env} {message}");
            }
            continue;
        }
        invalid += 1;
        let (env, expected) = (field("target_env"), field("reference_message"));
        let name = path.rsplit('/').next().unwrap_or(path).trim_end_matches(".spvasm");
        match rejection(&bytes, env, field("val_options")) {
            Some(message) if !all.is_empty() => println!("BOTH {name}\t{expected}\t{message}"),
            Some(_) => {}
            None => {
                *missed.entry(name.split('.').next().unwrap_or(name)).or_default() += 1;
                println!("MISS {name} {env} {expected}");
            }
        }
    }
    println!("missed by group: {missed:?}");
    let rejected = invalid - missed.values().sum::<usize>();
    println!(
        "{false_rejections} of {valid} valid rejected; {rejected} of {invalid} invalid rejected"
    );
    Ok(())
}

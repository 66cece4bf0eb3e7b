//! Runs the cases in `tests/rules`: one file for each family, whose name its faults must carry.
//!
//! A case is a paragraph that edits `base.spvasm` and states the verdict:
//!
//! | Line | Means |
//! |---|---|
//! | `@MARK TEXT` | inserts the text at that mark |
//! | `= OLD => NEW` | replaces the first occurrence |
//! | `--FLAG...` | the validator's flags; the environment starts as `spv1.3` |
//! | `valid` | the module passes |
//! | `! TEXT` | the first diagnostic's message or VUID contains the text |
//!
//! A paragraph without a verdict holds the edits that the following cases share.

use spirula_spirv::Module;
use spirula_spirv::text::{AssembleOptions, assemble_with};
use spirula_val::{Options, validate};
use std::path::Path;

const BASE: &str = include_str!("rules/base.spvasm");

type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;

fn is_verdict(line: &str) -> bool {
    line == "valid" || line.starts_with("! ")
}

fn run_case<'a>(family: &str, lines: impl Iterator<Item = &'a str>) -> Result {
    let (mut text, mut flags) = (BASE.to_owned(), "--target-env spv1.3".to_owned());
    let mut expected = None;
    for line in lines {
        let (head, rest) = line.split_once(' ').unwrap_or((line, ""));
        let (old, new) = match head {
            "=" => rest
                .split_once(" =>")
                .map(|(old, new)| (old.to_owned(), new.to_owned()))
                .ok_or("no =>")?,
            _ if head.starts_with('@') => (format!("; {head}"), format!("{rest}\n; {head}")),
            _ if head.starts_with("--") => {
                flags = format!("{flags} {line}");
                continue;
            }
            "!" | "valid" => {
                expected = Some(rest).filter(|_| head == "!");
                continue;
            }
            _ => return Err(format!("cannot read the line `{line}`").into()),
        };
        if !text.contains(&old) {
            return Err(format!("the module has no `{old}`").into());
        }
        text = text.replacen(&old, &new, 1);
    }
    let options = Options::from_flags(&flags).map_err(|error| format!("{error:?}"))?;
    let assembly = AssembleOptions { version: Some(options.env.version), ..Default::default() };
    let words = assemble_with(&text, assembly)?;
    let found = validate(&Module::parse(&words)?, &options).err().map(|mut all| all.remove(0));
    match (expected, &found) {
        (None, None) => Ok(()),
        (Some(text), Some(it))
            if it.rule == family
                && (it.message.contains(text)
                    || it.vuid.is_some_and(|vuid| vuid.contains(text))) =>
        {
            Ok(())
        }
        _ => Err(format!("found {found:?}").into()),
    }
}

/// The failures in one file.
fn run_file(path: &Path) -> Vec<String> {
    let family = path.file_stem().unwrap().to_str().unwrap();
    let text = std::fs::read_to_string(path).unwrap().replace('\r', "");
    assert!(text.contains("\nvalid") && text.contains("\n! "), "{family} needs both verdicts");
    let (mut shared, mut failures) = ("", Vec::new());
    for paragraph in text.split("\n\n") {
        if !paragraph.lines().any(is_verdict) {
            shared = paragraph;
            continue;
        }
        let lines = shared.lines().chain(paragraph.lines()).filter(|line| !line.starts_with(';'));
        if let Err(error) = run_case(family, lines) {
            failures.push(format!("{family}:\n{}\n=> {error}\n", paragraph.trim_end()));
        }
    }
    failures
}

#[test]
fn each_family_gives_its_verdicts() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/rules");
    let mut paths: Vec<_> = folder.read_dir().unwrap().map(|entry| entry.unwrap().path()).collect();
    paths.retain(|path| path.extension().is_some_and(|ending| ending == "cases"));
    paths.sort();
    assert!(!paths.is_empty());
    let failures: Vec<_> = paths.iter().flat_map(|path| run_file(path)).collect();
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

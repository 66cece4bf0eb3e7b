//! Runs each `tests/files/REDUCTION[.CASE].diff`: a module, and what one reduction makes of it.
//!
//! A line that starts with `-` is only in the input, and one with `+` only in the result. Every other
//! line shows where the reduction must not act. Ids are compared by order of first appearance, and
//! both modules must be valid.
//!
//! | Comment line | Meaning |
//! |---|---|
//! | `; edits: 0 2` | make only these of the reduction's edits |
//! | `; version: 1.6` | in place of SPIR-V 1.3 |
//! | `; target-function: %f`, `; keep-defined`, `; no-validation` | as the flags |
//!
//! A file without `OpMemoryModel` gets the [`PRELUDE`].

use spirula_reduce::{Options, apply_reduction, reduction_names};
use spirula_spirv::text::{self, AssembleOptions, DisassembleOptions};
use spirula_spirv::{Module, Version};
use std::path::{Path, PathBuf};

type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;

const PRELUDE: &str = r#"OpCapability Shader
OpMemoryModel Logical GLSL450
OpEntryPoint GLCompute %main "main"
%void = OpTypeVoid
%signature = OpTypeFunction %void
"#;

/// Numbers the ids from 1 in order of first appearance. Also gives the name that each had.
fn numbered(text: &str) -> (String, Vec<&str>) {
    let (mut pieces, mut names) = (text.split('%'), Vec::new());
    let mut out = pieces.next().unwrap_or("").to_owned();
    for piece in pieces {
        let (name, rest) = piece.split_at(piece.find([' ', '\n']).unwrap_or(piece.len()));
        let index = names.iter().position(|&known| known == name).unwrap_or(names.len());
        names.extend((index == names.len()).then_some(name));
        out += &format!("%{}{rest}", index + 1);
    }
    (out, names)
}

/// The input for `-`, and the result for `+`.
fn side(source: &str, mark: char) -> String {
    let lines = source.lines().filter_map(|line| line.strip_prefix([mark, ' ']));
    let prelude = if source.contains("OpMemoryModel") { "" } else { PRELUDE };
    lines.fold(prelude.to_owned(), |text, line| text + line + "\n")
}

fn assemble(text: &str, version: Version) -> Result<Vec<u32>> {
    let options = AssembleOptions { version: Some(version), preserve_numeric_ids: true };
    Ok(text::assemble_with(&numbered(text).0, options).map_err(|error| error.to_string())?)
}

/// With these names for the ids from 1 up.
fn disassemble(words: &[u32], names: &[&str]) -> Result<String> {
    let options = DisassembleOptions { friendly_names: false, ..DisassembleOptions::PLAIN };
    let plain = text::disassemble_module(&Module::parse(words)?, options);
    let named = |word: &str| {
        let number = word.strip_prefix('%').and_then(|number| number.parse::<usize>().ok());
        number
            .and_then(|number| names.get(number - 1))
            .map_or(word.into(), |name| format!("%{name}"))
    };
    Ok(plain
        .lines()
        .map(|line| Vec::from_iter(line.split(' ').map(named)).join(" ") + "\n")
        .collect())
}

fn validate(words: &[u32], what: &str) -> Result {
    spirula_val::validate(&Module::parse(words)?, &Default::default())
        .map_err(|faults| format!("the {what} is invalid: {}", faults[0].message).into())
}

/// A word in lower case is taken for a directive if it stands alone or before a colon.
fn refuse_unknown_directives(source: &str) -> Result {
    const KEYS: [&str; 5] =
        ["edits", "version", "target-function", "keep-defined", "no-validation"];
    for comment in source.lines().filter_map(|line| line.strip_prefix("; ")) {
        let key = comment.split(':').next().unwrap_or(comment);
        if key.chars().all(|it| it.is_ascii_lowercase() || it == '-') && !KEYS.contains(&key) {
            return Err(format!("there is no directive `{key}`").into());
        }
    }
    Ok(())
}

fn run(path: &Path) -> Result {
    let source = std::fs::read_to_string(path)?;
    refuse_unknown_directives(&source)?;
    let directive = |key: &str| {
        let mut comments = source.lines().filter_map(|line| line.strip_prefix("; "));
        comments.find_map(|line| Some(line.strip_prefix(key)?.trim_start_matches([':', ' ', '%'])))
    };
    let version = Version::new(1, directive("version: 1.").map_or(Ok(3), str::parse)?);
    let before = side(&source, '-');
    let (input, names) = (assemble(&before, version)?, numbered(&before).1);
    let id_of = |name| names.iter().position(|&known| known == name).map_or(0, |at| at as u32 + 1);
    let options = Options {
        validator: directive("no-validation").is_none().then(Default::default),
        keep_defined: directive("keep-defined").is_some(),
        target_function: directive("target-function").map(id_of),
        ..Options::default()
    };
    let is_chosen = |edit: usize| {
        directive("edits").is_none_or(|list| list.split(' ').any(|item| item.parse() == Ok(edit)))
    };
    let output = apply_reduction(&input, reduction_of(path), &options, is_chosen)?;
    let actual = disassemble(&output, &names)?;
    if options.validator.is_some() {
        validate(&input, "input")?;
        validate(&output, "result").map_err(|error| format!("{error}\n{actual}"))?;
    }
    let expected = disassemble(&assemble(&side(&source, '+'), version)?, &[])?;
    let is_same = numbered(&actual).0 == numbered(&expected).0;
    if is_same { Ok(()) } else { Err(format!("the result is\n{actual}").into()) }
}

fn reduction_of(path: &Path) -> &str {
    path.file_name().and_then(|name| name.to_str()?.split('.').next()).unwrap_or("")
}

fn files() -> Result<Vec<PathBuf>> {
    let folder = std::fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/files"))?;
    Ok(folder.flatten().map(|entry| entry.path()).collect())
}

#[test]
fn every_file_holds() -> Result {
    let fault = |path: &PathBuf| Some(format!("{}: {}", path.display(), run(path).err()?));
    let failures: Vec<String> = files()?.iter().filter_map(fault).collect();
    assert!(failures.is_empty(), "{} files fail\n\n{}", failures.len(), failures.join("\n\n"));
    Ok(())
}

/// Assembly text cannot hold undecoded instructions; the tests of the search cover those.
#[test]
fn every_reduction_has_a_file_in_which_it_acts() -> Result {
    let files = files()?;
    for name in reduction_names().filter(|&name| name != "undecoded-instructions") {
        let acts = |path: &PathBuf| {
            reduction_of(path) == name
                && std::fs::read_to_string(path).is_ok_and(|source| source.contains("\n-"))
        };
        assert!(files.iter().any(acts), "no file for {name}");
    }
    Ok(())
}

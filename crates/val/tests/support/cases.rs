//! Reads the cases in `tests/rules`: one file for each family of rules. `cargo xtask rules` shares it.
//!
//! A line has edits of `base.spvasm`, joined by ` & `. With a verdict at its end it is a case, and
//! without one its edits also apply to the rest of its paragraph.
//!
//! | Edit | Means |
//! |---|---|
//! | `Op...` or `%...` | appends instructions to the entry point's body |
//! | `@MARK TEXT` | inserts the text at that mark |
//! | `@var %NAME CLASS %TYPE [%VALUE]` | declares a variable and its type `%NAME_ptr`, and lists it in the interface if it belongs there |
//! | `@bound %NAME CLASS %TYPE` | the same, with a descriptor set and a binding |
//! | `@repeat N EDIT` | makes the edit N times; in it `#` counts from 0, and `$` from 1 |
//! | `@module TEXT`, `@ids N` | replace the whole text, and the header's id bound |
//! | `OLD => NEW` | replaces the last occurrence |
//! | `+NAME...` | each is a paragraph of `preludes.txt`, a capability (with its extension), an extension, or an environment in place of `spv1.3` |
//! | `--FLAG...` | the validator's flags |
//!
//! | Verdict | Means |
//! |---|---|
//! | `-> valid` | the module passes, also with `--strict` |
//! | `-> TEXT` | the first diagnostic's message or VUID contains the text |
//! | `-> strict: TEXT` | likewise with `--strict`, and without it the module passes |
//! | `-> own: VERDICT` | as without `own: `, where spirv-val gives the other verdict |

use spirula_spirv::text::{AssembleOptions, assemble_with};
use spirula_spirv::{Kind, TargetEnv};
use std::path::Path;

const BASE: &str = include_str!("../rules/base.spvasm");
const PRELUDES: &str = include_str!("../rules/preludes.txt");

type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;

pub struct Case {
    pub family: String,
    /// Its file, the number of its line, and that line.
    pub title: String,
    pub words: Vec<u32>,
    pub flags: String,
    /// What the first diagnostic contains; `None` for a valid module.
    pub fault: Option<String>,
    pub needs_strict: bool,
    /// spirv-val gives the other verdict.
    pub is_own: bool,
}

#[derive(Clone)]
struct Draft {
    text: String,
    env: TargetEnv,
    flags: String,
    id_bound: Option<u32>,
}

impl Draft {
    fn replace(&mut self, old: &str, new: &str) -> Result {
        let at = self.text.rfind(old).ok_or(format!("the module has no `{old}`"))?;
        self.text.replace_range(at..at + old.len(), new);
        Ok(())
    }

    fn insert(&mut self, mark: &str, text: &str) -> Result {
        self.replace(&format!("; {mark}"), &format!("{text}\n; {mark}"))
    }

    fn apply(&mut self, edits: &str) -> Result {
        for edit in edits.split(" & ").map(str::trim).filter(|edit| !edit.is_empty()) {
            let (head, rest) = edit.split_once(' ').unwrap_or((edit, ""));
            match (edit.split_once(" =>"), head.as_bytes()[0]) {
                (Some((old, new)), _) => self.replace(old, new.trim_start())?,
                (_, b'@') if matches!(head, "@var" | "@bound") => self.variable(head, rest)?,
                (_, b'@') if head == "@repeat" => self.repeat(rest)?,
                (_, b'@') if head == "@module" => self.text = rest.into(),
                (_, b'@') if head == "@ids" => self.id_bound = Some(rest.parse()?),
                (_, b'@') => self.insert(head, rest)?,
                (_, b'+') => edit[1..].split(' ').try_for_each(|name| self.include(name))?,
                (_, b'-') => self.flags += &format!(" {edit}"),
                _ => self.insert("@body", edit)?,
            }
        }
        Ok(())
    }

    fn repeat(&mut self, words: &str) -> Result {
        let (count, edit) = words.split_once(' ').ok_or("there is no edit to repeat")?;
        let numbered =
            |at: u32| edit.replace('#', &at.to_string()).replace('$', &(at + 1).to_string());
        (0..count.parse()?).try_for_each(|at| self.apply(&numbered(at)))
    }

    fn variable(&mut self, head: &str, words: &str) -> Result {
        let [name, class, ty, value @ ..] = &words.split(' ').collect::<Vec<_>>()[..] else {
            return Err("a variable needs a name, a storage class and a type".into());
        };
        self.insert("@type", &format!("{name}_ptr = OpTypePointer {class} {ty}"))?;
        let variable = format!("{name} = OpVariable {name}_ptr {class} {}", value.concat());
        self.insert(if *class == "Function" { "@local" } else { "@type" }, &variable)?;
        match *class {
            "Function" => {}
            "Input" | "Output" => self.insert("@list", name)?,
            _ => self.insert("@list", &format!("; from 1.4: {name}"))?,
        }
        if head == "@bound" {
            let binding = format!("OpDecorate {name} DescriptorSet 0 OpDecorate {name} Binding 0");
            self.insert("@note", &binding)?;
        }
        Ok(())
    }

    fn include(&mut self, name: &str) -> Result {
        let lines = PRELUDES.lines().skip_while(|line| line.strip_suffix(':') != Some(name));
        let prelude: Vec<_> = lines.skip(1).take_while(|line| !line.is_empty()).collect();
        if let Some(env) = TargetEnv::from_name(name) {
            self.env = env;
        } else if !prelude.is_empty() {
            prelude.into_iter().try_for_each(|line| self.apply(line))?;
        } else if name.starts_with("SPV_") {
            self.insert("@extension", &format!("OpExtension \"{name}\""))?;
        } else {
            let row = Kind::Capability.enumerant_named(name).ok_or(format!("what is {name}?"))?;
            self.insert("@capability", &format!("OpCapability {name}"))?;
            row.requires.extensions().take(1).try_for_each(|name| self.include(name))?;
        }
        Ok(())
    }

    fn into_case(mut self, family: &str, title: &str, verdict: &str) -> Result<Case> {
        if self.env.version.minor >= 4 {
            self.text = self.text.replace("; from 1.4:", "");
        }
        let options = AssembleOptions { version: Some(self.env.version), ..Default::default() };
        let mut words = assemble_with(&self.text, options)?;
        words[3] = self.id_bound.unwrap_or(words[3]);
        let own = verdict.strip_prefix("own: ");
        let verdict = own.unwrap_or(verdict);
        let strict = verdict.strip_prefix("strict: ");
        Ok(Case {
            family: family.into(),
            title: title.into(),
            words,
            flags: format!("--target-env {}{}", self.env.name, self.flags),
            fault: (verdict != "valid").then(|| strict.unwrap_or(verdict).into()),
            needs_strict: strict.is_some(),
            is_own: own.is_some(),
        })
    }
}

/// The cases of all files in `folder`, and a message for each line that cannot be read.
pub fn read_all(folder: &Path) -> Result<(Vec<Case>, Vec<String>)> {
    let mut paths = Vec::from_iter(folder.read_dir()?.flatten().map(|entry| entry.path()));
    paths.retain(|path| path.extension().is_some_and(|ending| ending == "cases"));
    paths.sort();
    let env = TargetEnv::from_name("spv1.3").ok_or("there is no spv1.3")?;
    let base = Draft { text: BASE.into(), env, flags: String::new(), id_bound: None };
    let (mut cases, mut errors) = (Vec::new(), Vec::new());
    for path in paths {
        let family = path.file_stem().unwrap_or_default().to_string_lossy();
        let mut shared = base.clone();
        for (number, line) in (1..).zip(std::fs::read_to_string(&path)?.lines()) {
            let title = format!("{family}.cases:{number}: {line}");
            let outcome = match line.split_once("-> ") {
                _ if line.starts_with(';') => continue,
                _ if line.is_empty() => {
                    shared = base.clone();
                    continue;
                }
                None => shared.apply(line),
                Some((edits, verdict)) => {
                    let mut draft = shared.clone();
                    let case =
                        draft.apply(edits).and_then(|()| draft.into_case(&family, &title, verdict));
                    case.map(|case| cases.push(case))
                }
            };
            errors.extend(outcome.err().map(|error| format!("{title}\n    {error}")));
        }
    }
    Ok((cases, errors))
}

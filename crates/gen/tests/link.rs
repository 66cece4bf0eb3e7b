//! A module that is split into parts and linked again does what it did.
//!
//! `SEEDS=0..500` gives more programs, and `MODULES=FOLDER` adds the valid modules in a folder.
//! With `REFERENCE=FOLDER`, the `spirv-val` in that folder judges each result too, and each is compared
//! with that of its `spirv-link`. A failure leaves its parts in files.

use spirula::{LinkOptions, TargetEnv, ValidateOptions, Verdict, VerifyOptions};
use spirula_gen::{Choices, Family, split};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

struct Subject {
    name: String,
    words: Vec<u32>,
    env: TargetEnv,
    verify: VerifyOptions,
}

#[derive(Debug, Default)]
struct Counts {
    linked: u32,
    same_as_whole: u32,
    same_as_reference: u32,
    /// `spirv-link` failed, or gave an invalid module.
    without_reference: u32,
}

fn programs() -> impl Iterator<Item = Subject> {
    let seeds = env::var("SEEDS").unwrap_or("0..15".into());
    let (first, end) = seeds.split_once("..").expect("SEEDS is FIRST..END");
    (first.parse().unwrap()..end.parse().unwrap()).flat_map(|seed| {
        [Family::General, Family::Bindless].map(|family| {
            let program = family.program(&mut Choices::from_seed(seed));
            let (words, verify) = (program.words().unwrap(), program.verify_options());
            Subject { name: format!("{family:?}-{seed}"), words, env: program.env, verify }
        })
    })
}

fn given_modules() -> impl Iterator<Item = Subject> {
    let entries = env::var_os("MODULES").into_iter().flat_map(|it| fs::read_dir(it).unwrap());
    let mut paths: Vec<PathBuf> = entries.map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    paths.into_iter().filter_map(|path| {
        let words = spirula::Binary::to_words(&fs::read(&path).ok()?).ok()?.into_owned();
        spirula::validate(&words, &Default::default()).ok()?;
        let mut verify = VerifyOptions::default();
        verify.quick = true;
        let name = path.file_stem()?.to_string_lossy().into_owned();
        Some(Subject { name, words, env: TargetEnv::default(), verify })
    })
}

fn run(command: &mut Command) -> Result<(), String> {
    let output = command.output().unwrap_or_else(|error| panic!("{command:?}: {error}"));
    let text = String::from_utf8_lossy(&output.stderr).into_owned();
    if output.status.success() { Ok(()) } else { Err(text) }
}

impl Subject {
    /// False if the interpreter cannot tell.
    fn is_same(&self, before: &[u32], after: &[u32]) -> Result<bool, String> {
        let mut options = self.verify.clone();
        options.seeds = 2;
        match spirula::verify(before, after, &options).map_err(|error| error.to_string())?.verdict {
            Verdict::Differs(difference) => Err(difference.to_string()),
            verdict => Ok(verdict == Verdict::Same),
        }
    }

    fn check(&self, folder: &Path, seed: u64, counts: &mut Counts) -> Result<(), String> {
        let mut choices = Choices::from_seed(seed);
        let mut parts = split(&self.words, choices.between(2, 5), &mut choices);
        // The entry points need not come first.
        let turn = choices.index(parts.len());
        parts.rotate_left(turn);
        let mut paths = Vec::new();
        for (at, part) in parts.iter().enumerate() {
            paths.push(folder.join(format!("part{at}.spv")));
            fs::write(&paths[at], spirula::to_bytes(part)).unwrap();
            // The linker checks less of its result if a part is invalid.
            spirula::validate(part, &Default::default())
                .map_err(|it| format!("part {at}: {it}"))?;
        }

        let mut options = LinkOptions::default();
        options.target_env = self.env;
        // For the modules that import functions of their own.
        options.allow_partial_linkage = spirula::link(&[&self.words], &options).is_err();
        let linked = spirula::link(&parts, &options).map_err(|error| error.to_string())?;
        spirula::validate(&linked, &ValidateOptions::new(self.env)).map_err(|it| it.to_string())?;
        counts.linked += 1;
        counts.same_as_whole += u32::from(self.is_same(&self.words, &linked)?);

        // A library of some parts, linked with the last one, is the same program.
        let mut library_options = options.clone();
        (library_options.create_library, library_options.allow_partial_linkage) = (true, true);
        let library = spirula::link(&parts[1..], &library_options).map_err(|it| it.to_string())?;
        let in_steps =
            spirula::link(&[&parts[0], &library], &options).map_err(|it| it.to_string())?;
        spirula::validate(&in_steps, &ValidateOptions::new(self.env))
            .map_err(|it| it.to_string())?;
        self.is_same(&linked, &in_steps)?;

        let Some(tools) = env::var_os("REFERENCE").map(PathBuf::from) else { return Ok(()) };
        let (ours, theirs) = (folder.join("ours.spv"), folder.join("theirs.spv"));
        let validate = |path: &Path| {
            run(Command::new(tools.join("spirv-val"))
                .args(["--target-env", self.env.name()])
                .arg(path))
        };
        fs::write(&ours, spirula::to_bytes(&linked)).unwrap();
        validate(&ours)?;
        let mut link = Command::new(tools.join("spirv-link"));
        link.args(options.allow_partial_linkage.then_some("--allow-partial-linkage"));
        if let Err(why) =
            run(link.args(&paths).arg("-o").arg(&theirs)).and_then(|()| validate(&theirs))
        {
            println!("{}: spirv-link: {}", self.name, why.lines().next().unwrap_or(""));
            counts.without_reference += 1;
            return Ok(());
        }
        let theirs = fs::read(theirs).unwrap();
        let theirs = spirula::Binary::to_words(&theirs).unwrap();
        counts.same_as_reference += u32::from(self.is_same(&theirs, &linked)?);
        Ok(())
    }
}

#[test]
fn parts_link_to_the_whole() {
    let (mut counts, mut failures) = (Counts::default(), 0);
    for (seed, subject) in (0..).zip(programs().chain(given_modules())) {
        let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("link").join(&subject.name);
        fs::create_dir_all(&folder).unwrap();
        match subject.check(&folder, seed, &mut counts) {
            Ok(()) => fs::remove_dir_all(&folder).unwrap(),
            Err(fault) => {
                eprintln!("{}\n{fault}\n", folder.display());
                failures += 1;
            }
        }
    }
    println!("{counts:?}");
    assert_eq!(failures, 0, "subjects fail");
    assert!(counts.same_as_whole * 2 > counts.linked, "too few can be compared");
    let has_reference = env::var_os("REFERENCE").is_some();
    assert_eq!(counts.same_as_reference > 0, has_reference);
}

//! The long search: one random program for each seed, through a recipe or a random order of passes.
//! It goes on after a failure, and leaves each failing program in a file.
//!
//!     cargo run --release -p spirula-gen --example search -- 0..100000 [--opt PROGRAM] [--keep]
//!
//! `--opt` tests the `opt` of another build of spirula, and `--keep` writes every program.

use spirula_gen::{Case, Checked, Choices, Family};
use std::collections::BTreeMap;
use std::ops::Range;
use std::panic::catch_unwind;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};
use std::sync::Mutex;

const USAGE: &str = "usage: search FIRST..END [--opt PROGRAM] [--keep]";

struct Search {
    seeds: Mutex<Range<u64>>,
    optimizer: Option<String>,
    keeps_all: bool,
    folder: PathBuf,
    /// `None` stands for a failure.
    counts: Mutex<BTreeMap<(Family, Option<Checked>), u64>>,
}

/// A general program takes several times as long as the others.
fn case(seed: u64) -> (Family, Case) {
    let choices = &mut Choices::from_seed(seed);
    let family = match seed % 10 {
        0..2 => Family::General,
        2..6 => Family::Bindless,
        6..8 => Family::Streaming,
        _ => Family::Crowded,
    };
    let case = match choices.below(3) {
        0 => {
            let recipe = choices.pick(&["-O", "-O", "-Os"]);
            Case::with_flags(family, vec![recipe.into()], choices)
        }
        1 => Case::in_any_order(family, choices),
        _ => Case::aimed(family, choices),
    };
    (family, case)
}

/// As [`Case::check`], with the optimizer of another program.
fn check_with(optimizer: &str, case: &Case, path: &Path) -> Result<Checked, String> {
    let words = case.program.words().map_err(|error| error.to_string())?;
    let input = path.with_extension("spv");
    std::fs::write(&input, spirula::to_bytes(&words)).map_err(|error| error.to_string())?;
    let mut command = Command::new(optimizer);
    command.arg("opt").args(case.arguments().split(' ')).arg(&input).args(["-o", "-"]);
    let output = command.output().map_err(|error| format!("{optimizer}: {error}"))?;
    let _ = std::fs::remove_file(input);
    if !output.status.success() {
        // The exit status does not tell a refusal from a fault.
        let is_refused = case.check() == Ok(Checked::Refused);
        let message = String::from_utf8_lossy(&output.stderr).into_owned();
        return if is_refused { Ok(Checked::Refused) } else { Err(message) };
    }
    let optimized = spirula::Binary::to_words(&output.stdout).map_err(|error| error.to_string())?;
    case.compare(&words, &optimized)
}

impl Search {
    fn from_arguments() -> Option<Search> {
        let mut arguments = std::env::args().skip(1);
        let seeds = arguments.next()?;
        let (first, end) = seeds.split_once("..")?;
        let mut search = Search {
            seeds: Mutex::new(first.parse().ok()?..end.parse().ok()?),
            optimizer: None,
            keeps_all: false,
            folder: "target/search".into(),
            counts: Mutex::default(),
        };
        while let Some(flag) = arguments.next() {
            match flag.as_str() {
                "--opt" => search.optimizer = Some(arguments.next()?),
                "--keep" => search.keeps_all = true,
                _ => return None,
            }
        }
        Some(search)
    }

    fn next_seed(&self) -> Option<u64> {
        self.seeds.lock().unwrap().next()
    }

    fn try_seed(&self, seed: u64) {
        let ((family, case), path) = (case(seed), self.folder.join(format!("{seed}.spvasm")));
        let checked = catch_unwind(|| match &self.optimizer {
            Some(optimizer) => check_with(optimizer, &case, &path),
            None => case.check(),
        });
        let checked = checked.unwrap_or_else(|_| Err("a panic".into()));
        if checked.is_err() || self.keeps_all {
            std::fs::write(&path, &case.program.text).expect("a writable folder");
        }
        if let Err(fault) = &checked {
            let replay = case.replay(&path.display().to_string());
            println!("seed {seed} ({family:?}): {}\n  {replay}\n", fault.trim_end());
        }
        *self.counts.lock().unwrap().entry((family, checked.ok())).or_default() += 1;
    }
}

fn main() -> ExitCode {
    let Some(search) = Search::from_arguments() else {
        eprintln!("{USAGE}");
        return ExitCode::from(2);
    };
    std::fs::create_dir_all(&search.folder).expect("a writable folder");
    let work = || std::iter::from_fn(|| search.next_seed()).for_each(|seed| search.try_seed(seed));
    std::thread::scope(|scope| {
        for _ in 0..std::thread::available_parallelism().map_or(1, usize::from) {
            scope.spawn(work);
        }
    });
    let counts = search.counts.into_inner().unwrap();
    println!(
        "{:<10}{:>10}{:>11}{:>9}{:>14}{:>8}",
        "", "compared", "unchanged", "refused", "inconclusive", "failed"
    );
    let row = |name: &str, only: Option<Family>| {
        use Checked::*;
        let ends = [Some(Compared), Some(Unchanged), Some(Refused), Some(Inconclusive), None];
        let [compared, unchanged, refused, inconclusive, failed] = ends.map(|end| {
            let rows =
                counts.iter().filter(|(key, _)| key.1 == end && only.is_none_or(|it| it == key.0));
            rows.map(|(_, count)| count).sum::<u64>()
        });
        println!(
            "{name:<10}{compared:>10}{unchanged:>11}{refused:>9}{inconclusive:>14}{failed:>8}"
        );
        failed
    };
    for family in [Family::General, Family::Bindless, Family::Crowded, Family::Streaming] {
        row(&format!("{family:?}"), Some(family));
    }
    if row("All", None) == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

//! Checks with `nm` that the libraries define every function of the headers, and that the tests
//! use every function that the libraries or the headers define.

use crate::Result;
use crate::shell::{self, command};
use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

/// It takes a type that only the library can make, so the factories call it for the tests.
const FOR_FACTORIES: &str =
    "spvtools::Optimizer::PassToken::PassToken(std::unique_ptr<spvtools::Optimizer::";

/// `inline` is an object with all functions that the headers define. Returns how many functions
/// there are in C and in C++.
pub fn check(
    prefix: &Path,
    inline: &Path,
    c_tests: &[PathBuf],
    cpp_tests: &[PathBuf],
) -> Result<(usize, usize)> {
    let libraries =
        ["", "-opt", "-link"].map(|it| prefix.join(format!("lib/libSPIRV-Tools{it}.so")));
    let exported = functions(&["--dynamic", "--defined-only"], &libraries)?;
    let names: BTreeSet<&str> = exported.iter().filter_map(|it| it.split('(').next()).collect();
    let undefined = declared(prefix)?.into_iter().filter(|it| !names.contains(it.as_str()));
    none("declared, but in no library", undefined)?;

    let mut all = functions(&["--defined-only"], &[inline.to_owned()])?;
    all.extend(exported);
    let (cpp, c): (BTreeSet<_>, BTreeSet<_>) = all.into_iter().partition(|it| it.contains("::"));
    // An inline function is in an object only if that uses it.
    none("not used by the C tests", c.difference(&functions(&[], c_tests)?).cloned())?;
    none("not used by the C++ tests", cpp.difference(&functions(&[], cpp_tests)?).cloned())?;
    Ok((c.len(), cpp.len()))
}

fn none(fault: &str, names: impl Iterator<Item = String>) -> Result {
    let names: Vec<String> = names.collect();
    if names.is_empty() { Ok(()) } else { Err(format!("{fault}:\n{}", names.join("\n")).into()) }
}

/// The public functions among the symbols of `files`, C++ ones with their parameters.
fn functions(flags: &[&str], files: &[PathBuf]) -> Result<BTreeSet<String>> {
    let mut nm = command!("nm", "--demangle", "--format=just-symbols");
    let symbols = shell::text(nm.args(flags).args(files))?;
    let is_public = |symbol: &&str| {
        // A template's name starts with its result, which may be of one of these classes.
        let name = symbol.split('(').next().unwrap_or(symbol);
        let is_inner = ["::Impl", "::detail::", "std::"].iter().any(|it| name.contains(it));
        name.starts_with("spv") && !is_inner && !symbol.starts_with(FOR_FACTORIES)
    };
    Ok(symbols.lines().filter(is_public).map(str::to_owned).collect())
}

/// The C functions and the factories that the installed headers name.
fn declared(prefix: &Path) -> Result<BTreeSet<String>> {
    let mut names = BTreeSet::new();
    for (header, start, namespace) in
        [("libspirv.h", "spv", ""), ("optimizer.hpp", "Create", "spvtools::")]
    {
        let text = fs::read_to_string(prefix.join("include/spirv-tools").join(header))?;
        let before_brackets = text.split_inclusive('(').filter_map(|it| it.strip_suffix('('));
        let called = before_brackets.filter_map(|it| it.rsplit(char::is_whitespace).next());
        names
            .extend(called.filter(|it| it.starts_with(start)).map(|it| format!("{namespace}{it}")));
    }
    Ok(names)
}

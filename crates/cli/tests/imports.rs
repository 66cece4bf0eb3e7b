//! Reads the workspace's sources, and checks which module may import which.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

/// For each module, the siblings that it imports, with one file that does so.
type Imports = BTreeMap<String, BTreeMap<String, PathBuf>>;

#[test]
fn the_layers_of_opt_import_only_downwards() {
    let rank = |layer: &str| {
        let rank = ["tools", "passes", "driver"].iter().position(|&known| known == layer);
        rank.unwrap_or_else(|| panic!("opt/src/{layer} is in none of the three layers"))
    };
    let imports = imports_among("opt", &[]);
    assert!(imports["driver"].contains_key("passes") && imports["passes"].contains_key("tools"));
    for (layer, imported) in &imports {
        let own = rank(layer);
        for (other, file) in imported {
            assert!(rank(other) < own, "{} imports {other}, which is above it", file.display());
        }
    }
}

#[test]
fn no_folder_of_passes_imports_another() {
    for imported in imports_among("opt", &["passes"]).values() {
        let hint = "move what they share to `tools`, or what combines them to `driver`";
        assert!(imported.is_empty(), "{imported:?}: {hint}");
    }
}

#[test]
fn modules_do_not_import_each_other_in_a_circle() {
    let places: [(&str, &[&str]); 4] =
        [("opt", &["tools"]), ("exec", &[]), ("cli", &[]), ("cli", &["commands"])];
    for (package, folder) in places {
        let circles = circles(imports_among(package, folder));
        assert!(circles.is_empty(), "in {package} {folder:?}: {circles:#?}");
    }
}

#[test]
fn paths_are_read_from_groups_and_expressions() {
    let source = "use crate::{a, b::{c, d::E}}; // crate::no\nfn f() { super::g::h(\"x\"); }";
    let found: Vec<String> = paths(source).iter().map(|path| path.join("::")).collect();
    for path in ["crate::a", "crate::b::c", "crate::b::d::E", "super::g::h"] {
        assert!(found.contains(&path.to_owned()), "{path} is not in {found:?}");
    }
    assert!(!found.contains(&"crate::no".to_owned()));
}

/// What is left once the modules that lie on no circle are taken away, from both ends.
fn circles(mut imports: Imports) -> Imports {
    loop {
        let imported: BTreeSet<String> =
            imports.values().flat_map(BTreeMap::keys).cloned().collect();
        let count = imports.len();
        imports.retain(|module, others| !others.is_empty() && imported.contains(module));
        if imports.len() == count {
            return imports;
        }
        let left: BTreeSet<String> = imports.keys().cloned().collect();
        for others in imports.values_mut() {
            others.retain(|other, _| left.contains(other));
        }
    }
}

/// The imports among the modules directly inside `folder`.
fn imports_among(package: &str, folder: &[&str]) -> Imports {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("..").join(package).join("src");
    let mut files = Vec::new();
    find_modules(&root, &[], &mut files);
    let child = |path: &[String]| match path.split_at_checked(folder.len()) {
        Some((start, [child, ..])) if start == folder => Some(child.clone()),
        _ => None,
    };
    let children: BTreeSet<String> = files.iter().filter_map(|(module, _)| child(module)).collect();
    // `crate::Name` stands for the path from which the crate's root imports `Name`.
    let root_paths = paths(&std::fs::read_to_string(root.join("lib.rs")).unwrap_or_default());
    let is_module = |name: &String| files.iter().any(|(module, _)| module.first() == Some(name));
    let follow_root = |path: Vec<String>| {
        let origin = root_paths.iter().find(|it| is_module(&it[0]) && it.last() == path.first());
        origin.cloned().unwrap_or(path)
    };
    let mut imports = Imports::new();
    for (module, file) in &files {
        let Some(own) = child(module) else { continue };
        let imported = imports.entry(own.clone()).or_default();
        for path in paths(&std::fs::read_to_string(file).unwrap()) {
            let other = absolute(module, &path).and_then(|path| child(&follow_root(path)));
            if let Some(other) = other.filter(|other| *other != own && children.contains(other)) {
                imported.insert(other, file.clone());
            }
        }
    }
    imports
}

/// Adds each source file under `folder`, with its module's path.
fn find_modules(folder: &Path, module: &[String], files: &mut Vec<(Vec<String>, PathBuf)>) {
    for entry in std::fs::read_dir(folder).unwrap() {
        let path = entry.unwrap().path();
        let name = path.file_stem().unwrap().to_string_lossy().into_owned();
        let is_own = ["mod", "lib", "main"].contains(&name.as_str());
        let inner = if is_own { module.to_vec() } else { [module, &[name]].concat() };
        if path.is_dir() {
            find_modules(&path, &inner, files);
        } else if path.extension().is_some_and(|extension| extension == "rs") {
            files.push((inner, path));
        }
    }
}

/// The path from the crate's root, if `path` starts with `crate` or `super`.
fn absolute(module: &[String], path: &[String]) -> Option<Vec<String>> {
    let ups = path.iter().take_while(|&name| name == "super").count();
    match path[0].as_str() {
        "crate" => Some(path[1..].to_vec()),
        "super" => Some([&module[..module.len().checked_sub(ups)?], &path[ups..]].concat()),
        _ => None,
    }
}

/// Every path outside comments and unit tests, with `a::{b, c}` spelled out.
fn paths(source: &str) -> Vec<Vec<String>> {
    let lines = source.lines().take_while(|&line| line != "#[cfg(test)]");
    let code: Vec<&str> = lines.map(|line| line.split("//").next().unwrap_or(line)).collect();
    let (mut found, mut path) = (Vec::new(), String::new());
    // For each open brace, the start that the paths in it share.
    let mut starts: Vec<String> = Vec::new();
    for next in code.join("\n").chars() {
        if next.is_alphanumeric() || next == '_' || next == ':' {
            path.push(next);
            continue;
        }
        let whole = starts.last().cloned().unwrap_or_default() + &path;
        let opens_group = next == '{' && path.ends_with("::");
        if !path.is_empty() && !opens_group {
            found.push(whole.split("::").map(str::to_owned).collect());
        }
        match next {
            '{' if opens_group => starts.push(whole),
            '}' => _ = starts.pop(),
            _ => {}
        }
        path.clear();
    }
    found
}

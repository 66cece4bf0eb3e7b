//! The program under the limits of a build farm. The library's own tests have the large modules.
#![cfg(target_os = "linux")]

use crate::support::{Folder, words};

/// 128 MiB of address space, which the program's own code counts toward, and a stack of 256 KiB.
const LIMITS: &str = "ulimit -v 131072; ulimit -s 256;";

#[test]
fn a_claim_of_four_billion_ids_costs_no_memory() {
    let folder = Folder::new();
    let mut tiny = words()[..10].to_vec();
    tiny[3] = u32::MAX;
    folder.write("tiny.spv", spirula::to_bytes(&tiny));
    let run = |line: &str| folder.shell(&format!("{LIMITS} exec \"$0\" {line} tiny.spv"));
    assert!(run("dis").text().contains("; Bound: 4294967295"));
    run("val").fails_with("4194303");
    run("opt -O -o -").fails_with("4194303");
    assert!(run("opt -O --skip-validation --compact-ids -o -").bytes().len() <= 40);
    run("run").fails_with("4194303");
    run("run --skip-validation").fails_with("entry point");
}

#[test]
fn a_folder_is_optimized_with_whatever_threads_the_limits_leave() {
    let folder = Folder::new();
    let expected = folder.run("opt -O in.spv -o -").bytes();
    (0..8).for_each(|n| folder.write(format!("tree/{n}.spv"), folder.read("in.spv")));
    let line = "RUST_MIN_STACK=1000000000 exec \"$0\" opt -O tree --out-dir out --jobs 8";
    assert!(folder.shell(&format!("{LIMITS} {line}")).text().starts_with("8 optimized"));
    assert_eq!(folder.read("out/7.spv"), expected);
}

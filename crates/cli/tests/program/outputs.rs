//! Nothing is lost: an output file is either as it was, or the complete result.

use crate::support::{Folder, PROGRAM, Run, binary};
use std::fs::{self, File};

#[test]
fn the_output_may_be_the_input() {
    let folder = Folder::new();
    folder.run("as in.spvasm -o in.spvasm").bytes();
    assert_eq!(folder.read("in.spvasm"), binary());
    assert_eq!(folder.names(), ["in.spv", "in.spvasm"]);
}

#[test]
fn a_failure_keeps_the_old_output() {
    let folder = Folder::new();
    folder.pipe("as -o in.spv", b"OpNonsense").fails_with("not a SPIR-V opcode");
    assert_eq!(folder.read("in.spv"), binary());
    folder.run("as in.spvasm -o no/such/folder.spv").fails_with("folder.spv: cannot write it");
    folder.run("as in.spvasm -o .").fails_with(".: cannot write it");
    assert_eq!(folder.names(), ["in.spv", "in.spvasm"]);
}

#[test]
fn a_closed_pipe_ends_the_program_quietly() {
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let folder = Folder::new();
    // More than a pipe holds, in case another test's child has the reader for a moment.
    folder.write("large", "OpNop\n".repeat(20_000));
    let run = folder.command(PROGRAM).args(["dis", "large"]).stdout(writer).output().unwrap();
    assert_eq!((run.status.code(), run.stderr), (Some(141), Vec::new()));
}

#[test]
fn a_file_that_is_open_for_reading_gets_the_result() {
    let folder = Folder::new();
    folder.write("out.spv", "longer than the result ".repeat(1000));
    let _reader = File::open(folder.path("out.spv")).unwrap();
    folder.run("as in.spvasm -o out.spv").bytes();
    assert_eq!(folder.read("out.spv"), binary());
    assert_eq!(folder.names(), ["in.spv", "in.spvasm", "out.spv"]);
}

#[test]
fn a_read_only_file_is_refused() {
    let folder = Folder::new();
    let writable = fs::metadata(folder.path("in.spv")).unwrap().permissions();
    let mut read_only = writable.clone();
    read_only.set_readonly(true);
    fs::set_permissions(folder.path("in.spv"), read_only).unwrap();
    folder.run("dis in.spv -o in.spv").fails_with("read-only");
    assert_eq!(folder.read("in.spv"), binary());
    fs::set_permissions(folder.path("in.spv"), writable).unwrap();
}

#[test]
fn a_report_stays_out_of_a_result_that_is_also_standard_output() {
    let folder = Folder::new();
    let mut command = folder.command(PROGRAM);
    command.args(["opt", "-O", "--explain=json", "in.spv", "-o", "out.spv"]);
    let run = Run(command.stdout(File::create(folder.path("out.spv")).unwrap()).output().unwrap());
    assert!(run.stderr().contains("remarks"), "{}", run.stderr());
    assert_eq!(folder.read("out.spv"), folder.run("opt -O in.spv -o -").bytes());
}

#[test]
fn names_that_differ_only_in_case_clash_where_they_are_one_file() {
    let folder = Folder::new();
    folder.write("other/IN.spv", binary());
    folder.write("list", "a.spv\nA.spv\n");
    let optimized = folder.run("opt -O in.spv other/IN.spv --out-dir out");
    let specialized = folder.run("specialize in.spv --variants list --out-dir out");
    if cfg!(any(windows, target_os = "macos")) {
        optimized.fails_with("both in.spv and other/IN.spv");
        specialized.fails_with("two variants have this name");
    } else {
        assert_eq!(folder.names_in("out"), ["A.spv", "IN.spv", "a.spv", "in.spv"]);
    }
}

#[cfg(unix)]
mod unix {
    use crate::support::{Folder, binary};
    use std::fs;
    use std::os::unix::fs::{FileTypeExt, PermissionsExt, symlink};
    use std::os::unix::process::ExitStatusExt;

    /// Assembles a module of 40 kB into `in.spv`, where no file may grow past 1 kB. Writing past the
    /// limit ends the process with a signal; if that is ignored, it fails as on a full disk.
    fn write_past_limit(folder: &Folder, trap: &str) -> crate::support::Run {
        folder.write("large", "OpNop\n".repeat(10_000));
        folder.shell(&format!("ulimit -c 0; ulimit -f 1; {trap} exec \"$0\" as large -o in.spv"))
    }

    #[test]
    fn a_full_disk_keeps_the_old_output() {
        let folder = Folder::new();
        write_past_limit(&folder, "trap '' XFSZ;").fails_with("in.spv: cannot write it");
        assert_eq!(folder.read("in.spv"), binary());
        assert_eq!(folder.names(), ["in.spv", "in.spvasm", "large"]);
    }

    #[test]
    fn a_kill_in_mid_write_keeps_the_old_output() {
        let folder = Folder::new();
        assert!(write_past_limit(&folder, "").0.status.signal().is_some());
        assert_eq!(folder.read("in.spv"), binary());
    }

    #[test]
    fn a_named_pipe_is_written_and_not_replaced() {
        let folder = Folder::new();
        let run = folder.shell("mkfifo pipe && { \"$0\" as in.spvasm -o pipe & cat pipe; wait; }");
        assert_eq!(run.bytes(), binary());
        assert!(fs::metadata(folder.path("pipe")).unwrap().file_type().is_fifo());
    }

    #[test]
    fn devices_are_written() {
        let folder = Folder::new();
        folder.run("as in.spvasm -o /dev/null").bytes();
        assert!(fs::metadata("/dev/null").unwrap().file_type().is_char_device());
        folder.shell("printf log >out; \"$0\" as in.spvasm -o /dev/stdout >>out").bytes();
        assert_eq!(folder.read("out"), [b"log", &binary()[..]].concat());
    }

    #[test]
    fn a_link_stays_a_link() {
        let folder = Folder::new();
        folder.write("deep/old", "old");
        for target in ["old", "not-there-yet"] {
            let link = format!("deep/to-{target}");
            symlink(target, folder.path(&link)).unwrap();
            folder.run(&format!("as in.spvasm -o {link}")).bytes();
            assert!(folder.path(link).is_symlink());
            assert_eq!(folder.read(format!("deep/{target}")), binary());
        }
        symlink("cycle", folder.path("cycle")).unwrap();
        folder.run("as in.spvasm -o cycle").fails_with("too many levels");
    }

    #[test]
    fn a_folder_that_has_no_usable_absolute_path_takes_output() {
        let name = "d".repeat(200);
        let descend = format!("mkdir {name} && cd -P {name} && ").repeat(25);
        let script = format!("exec <in.spvasm; {descend}\"$0\" as - -o out.spv && cat out.spv");
        assert_eq!(Folder::new().shell(&script).bytes(), binary());
    }

    #[test]
    fn permissions_are_kept() {
        let folder = Folder::new();
        let set =
            |mode| fs::set_permissions(folder.path("in.spv"), PermissionsExt::from_mode(mode));
        set(0o640).unwrap();
        folder.run("as in.spvasm -o in.spv").bytes();
        assert_eq!(
            fs::metadata(folder.path("in.spv")).unwrap().permissions().mode() & 0o777,
            0o640
        );
    }
}

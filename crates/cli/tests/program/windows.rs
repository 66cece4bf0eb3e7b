//! What only Windows has: files that are in use, consoles and their events, and batch files.
#![cfg(windows)]
#![allow(unsafe_code)]

use crate::reduce::{REDUCE, result};
use crate::stand_in::{SELECT, TEST, assert_no_sleeper, with_test};
use crate::support::{Folder, PROGRAM, Run, SHADER, binary};
use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::os::windows::fs::OpenOptionsExt;
use std::os::windows::io::{AsRawHandle, FromRawHandle};
use std::os::windows::process::CommandExt;
use std::path::Path;
use std::process::Command;
use std::time::{Duration, Instant};
use std::{env, ptr, thread};
use windows_sys::Win32::Foundation::{FALSE, INVALID_HANDLE_VALUE, TRUE};
use windows_sys::Win32::Storage::FileSystem::{
    FILE_SHARE_READ, FILE_SHARE_WRITE, PIPE_ACCESS_INBOUND,
};
use windows_sys::Win32::System::Console::{
    CTRL_BREAK_EVENT, CTRL_C_EVENT, ENABLE_VIRTUAL_TERMINAL_PROCESSING, GenerateConsoleCtrlEvent,
    GetConsoleMode, SetConsoleCtrlHandler, SetConsoleMode,
};
use windows_sys::Win32::System::Pipes::CreateNamedPipeW;
use windows_sys::Win32::System::Threading::CREATE_NO_WINDOW;

/// Opens a file as another program would, which lets others do only what `share` says.
fn hold(folder: &Folder, name: &str, share: u32) -> File {
    File::options().read(true).share_mode(share).open(folder.path(name)).unwrap()
}

fn wait_until(is_so: impl Fn() -> bool) {
    let start = Instant::now();
    while !is_so() {
        assert!(start.elapsed() < Duration::from_secs(50));
        thread::sleep(Duration::from_millis(10));
    }
}

#[test]
fn a_file_that_python_or_c_has_open_is_overwritten() {
    let folder = Folder::new();
    folder.write("out.spv", "longer than the result ".repeat(1000));
    let mut held = hold(&folder, "out.spv", FILE_SHARE_READ | FILE_SHARE_WRITE);
    folder.run("as in.spvasm -o out.spv").bytes();
    let mut seen = Vec::new();
    held.read_to_end(&mut seen).unwrap();
    assert_eq!(seen, binary());
    assert_eq!(folder.names(), ["in.spv", "in.spvasm", "out.spv"]);
}

#[test]
fn a_file_that_stays_locked_is_left_as_it_was() {
    let folder = Folder::new();
    let _held = hold(&folder, "in.spv", FILE_SHARE_READ);
    folder.run("dis in.spv -o in.spv").fails_with("in.spv: cannot write it: another program has");
    assert_eq!(folder.read("in.spv"), binary());
    assert_eq!(folder.names(), ["in.spv", "in.spvasm"]);
}

#[test]
fn a_file_that_is_locked_for_a_moment_is_waited_for() {
    let folder = Folder::new();
    folder.write("out.spv", "old");
    let held = hold(&folder, "out.spv", 0);
    let mut assemble = folder.command(PROGRAM);
    let mut child = assemble.args(["as", "in.spvasm", "-o", "out.spv"]).spawn().unwrap();
    wait_until(|| folder.names()[0].starts_with(".spirula-"));
    thread::sleep(Duration::from_millis(200));
    drop(held);
    assert!(child.wait().unwrap().success());
    assert_eq!(folder.read("out.spv"), binary());
}

#[test]
fn one_locked_stage_keeps_the_whole_pipeline_as_it_was() {
    let folder = crate::pipeline::folder();
    folder.write("out/v.spv", "old");
    folder.write("out/f.spv", "old");
    let _held = hold(&folder, "out/f.spv", FILE_SHARE_READ);
    let run = folder.run("opt -O --pipeline v.spvasm f.spvasm --out-dir out");
    run.fails_with("f.spv: cannot write it: another program has it open");
    assert_eq!(folder.read("out/v.spv"), b"old");
    assert_eq!(folder.names_in("out"), ["f.spv", "v.spv"]);
}

#[test]
fn devices_and_named_pipes_are_written() {
    let folder = Folder::new();
    folder.run("as in.spvasm -o NUL").bytes();
    assert_eq!(folder.names(), ["in.spv", "in.spvasm"]);
    let name = format!(r"\\.\pipe\spirula-test-{}", std::process::id());
    let wide = Vec::from_iter(name.encode_utf16().chain([0]));
    // SAFETY: the name ends in a zero, and the handle is checked before it gets its one owner.
    let mut pipe = unsafe {
        let room = 1 << 16;
        let pipe =
            CreateNamedPipeW(wide.as_ptr(), PIPE_ACCESS_INBOUND, 0, 1, room, room, 0, ptr::null());
        assert_ne!(pipe, INVALID_HANDLE_VALUE);
        File::from_raw_handle(pipe)
    };
    let run = folder.run_with("opt -O --explain=json in.spv -o", &[&name]);
    assert!(run.text().contains("remarks"));
    let mut written = Vec::new();
    pipe.read_to_end(&mut written).unwrap();
    assert_eq!(written, folder.run("opt -O in.spv -o -").bytes());
}

#[test]
fn links_knows_its_copies_and_replaces_old_ones() {
    let folder = Folder::new();
    folder.write("bin/spirv-as.exe", "an older spirula");
    fs::copy(PROGRAM, folder.path("bin/spirv-val.exe")).unwrap();
    folder.run("links bin").fails_with("spirv-as.exe: it exists");
    let run = folder.run("links bin --force");
    assert!(run.text().contains("spirv-as.exe") && !run.text().contains("spirv-val.exe"));
    let has_the_right = folder.path("bin/spirv-as.exe").is_symlink();
    assert_eq!(run.stderr().contains("run this again with --force"), !has_the_right);
    let mut assemble = folder.command(folder.path("bin/spirv-as.exe"));
    assert_eq!(Run(assemble.args(["in.spvasm", "-o", "-"]).output().unwrap()).bytes(), binary());
}

/// A stand-in on a console of its own, so that what it does there reaches no other test.
fn host(folder: &Folder, role: &str) -> Command {
    let mut host = folder.command(env::current_exe().unwrap());
    host.args(SELECT).env("ROLE", role).creation_flags(CREATE_NO_WINDOW);
    host
}

/// Runs the program on a console. Gives whether it has turned on colour codes there.
fn on_console(folder: &Folder, line: &str, no_color: &str) -> bool {
    let mut host = host(folder, "watch-the-console");
    host.args(line.split(' ')).env("NO_COLOR", no_color).env_remove("TERM");
    Run(host.output().unwrap()).bytes();
    folder.read("takes-colour") == b"true"
}

#[test]
fn a_console_is_told_to_show_colour() {
    let folder = Folder::new();
    assert!(on_console(&folder, "dis in.spv", ""));
    assert!(on_console(&folder, "dis in.spv --color", "1"));
    assert!(!on_console(&folder, "dis in.spv", "1"));
    assert!(!on_console(&folder, "dis in.spv --no-color", ""));
    assert!(!on_console(&folder, "dis in.spv --color -o listing", ""));
}

#[test]
fn bytes_that_are_no_text_can_go_to_a_console() {
    let folder = Folder::new();
    folder.write("odd", format!("{SHADER}\n!0xfffefdfc"));
    assert!(!on_console(&folder, "as odd -o -", ""));
}

fn interrupt(event: u32) {
    let (folder, mut line) = (with_test("stall-after-a-step"), vec![event.to_string()]);
    line.extend(REDUCE.split(' ').chain([TEST]).map(String::from));
    let run = Run(host(&folder, "press-a-key").args(line).output().unwrap());
    assert_eq!(run.0.status.code(), Some(130), "{}", run.stderr());
    assert!(run.stderr().contains("stopped: interrupted"));
    assert_no_sleeper(&folder);
    assert!(result(&folder).contains("OpIAdd") && folder.read("out.spv").len() < binary().len());
}

#[test]
fn the_best_result_survives_ctrl_c() {
    interrupt(CTRL_C_EVENT);
}

#[test]
fn the_best_result_survives_ctrl_break() {
    interrupt(CTRL_BREAK_EVENT);
}

#[test]
fn killing_the_reducer_ends_its_test_and_keeps_the_best_result() {
    let folder = with_test("stall-after-a-step");
    let mut child = folder.command(PROGRAM).args(REDUCE.split(' ')).arg(TEST).spawn().unwrap();
    wait_until(|| folder.path("stalled").exists());
    child.kill().unwrap();
    child.wait().unwrap();
    wait_until(|| File::open(folder.path("sleeper")).is_ok());
    assert!(folder.read("out.spv").len() < binary().len());
    folder.run("val out.spv").text();
}

#[test]
fn a_test_is_found_as_cmd_finds_it() {
    let folder = with_test("find-sum");
    folder.write("my tools/other", "#!/bin/sh");
    fs::copy(folder.path(TEST), folder.path("my tools/other.cmd")).unwrap();
    let inherited = env::var_os("PATH").unwrap();
    let path = [folder.path("my tools")].into_iter().chain(env::split_paths(&inherited));
    let path = env::join_paths(path).unwrap();
    for name in ["test.bat", "test", "other", "my tools/other", r"my tools\other.cmd"] {
        let mut reduce = folder.command(PROGRAM);
        reduce.args(REDUCE.split(' ')).args(["--jobs=2", "--step-limit=0", name]);
        reduce.env("PATH", &path).env_remove("NoDefaultCurrentDirectoryInExePath");
        Run(reduce.output().unwrap()).text();
    }
}

#[test]
fn the_commands_of_a_batch_file_take_the_candidates_path() {
    let folder = with_test("find-sum");
    folder.write("keep.bat", "@copy /b /y %1 kept.spv\r\n");
    for prefix in ["tmp/", "tmp/a b"] {
        let line = "reduce in.spv -o out.spv --step-limit 0 keep.bat --temp-file-prefix";
        folder.run_with(line, &[prefix]).text();
        assert_eq!(folder.read("kept.spv"), binary());
        fs::remove_file(folder.path("kept.spv")).unwrap();
    }
}

#[test]
fn a_script_needs_its_interpreter_and_abort_is_a_crash() {
    let folder = with_test("find-sum");
    folder.write("test.py", "import sys\n".repeat(100));
    folder.run(&format!("{REDUCE} test.py")).fails_with("give a script its interpreter");
    folder.write("abort.bat", "@exit /b 3\r\n");
    folder.run_with(REDUCE, &["--step-limit=0", "--crashes", "abort.bat {}"]).text();
}

/// A role: runs the program with all but the first argument, which is the event to send once its
/// test has stalled.
pub fn press_a_key(arguments: &[String]) -> i32 {
    extern "system" fn survive(_: u32) -> i32 {
        TRUE
    }
    // SAFETY: the handler has the signature that is asked for, and lives as long as the process.
    unsafe {
        // A process inherits that Ctrl-C is ignored, and a runner of tests may have set that.
        assert_ne!(SetConsoleCtrlHandler(None, FALSE), 0);
        assert_ne!(SetConsoleCtrlHandler(Some(survive), TRUE), 0);
    }
    let mut program = Command::new(PROGRAM).args(&arguments[1..]).spawn().unwrap();
    wait_until(|| Path::new("stalled").exists());
    // SAFETY: the call takes no pointer.
    if unsafe { GenerateConsoleCtrlEvent(arguments[0].parse().unwrap(), 0) } == 0 {
        let error = io::Error::last_os_error();
        writeln!(io::stderr(), "cannot send the event: {error}").unwrap();
        program.kill().unwrap();
    }
    program.wait().unwrap().code().unwrap()
}

/// A role: runs the program with only its standard output on the console, as after `2>log`.
pub fn watch_the_console(arguments: &[String]) -> i32 {
    let console = File::options().read(true).write(true).open("CONOUT$").unwrap();
    let mode = || {
        let mut mode = 0;
        // SAFETY: the handle is open, and `mode` outlives the call.
        assert_ne!(unsafe { GetConsoleMode(console.as_raw_handle(), &mut mode) }, 0);
        mode
    };
    let plain = mode() & !ENABLE_VIRTUAL_TERMINAL_PROCESSING;
    // SAFETY: the handle is open.
    assert_ne!(unsafe { SetConsoleMode(console.as_raw_handle(), plain) }, 0);
    let mut program = Command::new(PROGRAM);
    let status = program.args(arguments).stdout(console.try_clone().unwrap()).status().unwrap();
    fs::write("takes-colour", (mode() != plain).to_string()).unwrap();
    status.code().unwrap()
}

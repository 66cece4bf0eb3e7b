//! Stands in for the user's test in `spirula reduce`, on every system.
//!
//! A shell script or a batch file starts this program of tests again, with the name of a role. It
//! then runs the one test in this file, which plays the role and exits.

use crate::support::{Folder, Run};
use spirula_spirv::Op;
use std::fs::{self, File};
use std::io::{self, Write};
use std::process::{Child, Command, exit};
use std::time::Duration;
use std::{env, thread};

/// The script that [`with_test`] writes.
pub const TEST: &str = if cfg!(windows) { "./test.bat" } else { "./test.sh" };

/// The arguments that come before a role's own.
pub const SELECT: [&str; 3] = ["--exact", "stand_in::a_script_plays_its_role", "--"];

/// A folder with the script [`TEST`] in this role, and a folder `tmp`.
#[cfg(unix)]
pub fn with_test(role: &str) -> Folder {
    with_script(&format!("ulimit -c 0\nROLE={role} exec \"$STAND_IN\" {} \"$@\"", SELECT.join(" ")))
}

#[cfg(windows)]
pub fn with_test(role: &str) -> Folder {
    let folder = Folder::new();
    let start = format!("\"%STAND_IN%\" {} %*", SELECT.join(" "));
    folder.write(
        TEST,
        format!("@echo off\r\nset ROLE={role}\r\n{start}\r\nexit /b %errorlevel%\r\n"),
    );
    fs::create_dir(folder.path("tmp")).unwrap();
    folder
}

/// The same with any shell script, in which `has TEXT` looks at the candidate.
#[cfg(unix)]
pub fn with_script(body: &str) -> Folder {
    let (folder, program) = (Folder::new(), crate::support::PROGRAM);
    let has = format!("has() {{ '{program}' dis \"$module\" | grep -q \"$1\"; }}");
    folder.write("script", format!("#!/bin/sh\nfor module; do :; done\n{has}\n{body}\n"));
    // Another process writes the program: one that we had open could not be run by a sibling test.
    folder.shell("cp script test.sh && rm script && chmod +x test.sh && mkdir tmp").text();
    folder
}

#[test]
fn a_script_plays_its_role() {
    if let Ok(role) = env::var("ROLE")
        && env::var_os("STAND_IN").is_some()
    {
        exit(play(&role, &Vec::from_iter(env::args().skip(1 + SELECT.len()))));
    }
    for (role, status) in [("find-sum", 0), ("find-float-sum", 1)] {
        let folder = with_test(role);
        let run = Run(folder.command(folder.path(&TEST[2..])).arg("in.spv").output().unwrap());
        assert_eq!(run.0.status.code(), Some(status), "{}", run.stderr());
    }
}

/// Gives the exit status. The candidate is the last argument.
fn play(role: &str, arguments: &[String]) -> i32 {
    let candidate = || fs::read(arguments.last().unwrap()).unwrap();
    let has = |op| !places(&candidate(), op).is_empty();
    // The harness would keep what `print!` writes.
    let say = |text: &str| io::stderr().write_all(text.as_bytes()).unwrap();
    let succeeds = match role {
        "find-sum" => has(Op::IAdd),
        "find-float-sum" => has(Op::FAdd),
        "find-sum-alone" => {
            fs::create_dir("lock").is_ok() && has(Op::IAdd) & fs::remove_dir("lock").is_ok()
        }
        "record-arguments" => fs::write("arguments", arguments.join("\n")).is_ok(),
        "open-arguments" => arguments.iter().all(|name| File::open(name).is_ok()),
        "refuse" => {
            say("not my bug\n");
            return 4;
        }
        "complain" => {
            say(if has(Op::IAdd) { "bad sum 12\n" } else { "" });
            false
        }
        "chatter" => {
            say(&format!("first\n{}\nlast\n", "\0".repeat(20_000_000)));
            false
        }
        "crash" => crash(has(Op::IAdd)),
        "miscompile" => {
            let mut module = fs::read(&arguments[0]).unwrap();
            for at in places(&module, Op::IAdd) {
                module[at..at + 2].copy_from_slice(&(Op::ISub as u16).to_le_bytes());
            }
            fs::write(&arguments[1], module).is_ok()
        }
        "leave-a-process" => {
            drop(start_sleeper());
            has(Op::IAdd)
        }
        "hang-on-candidates" => {
            candidate() == fs::read("in.spv").unwrap() || start_sleeper().wait().is_err()
        }
        "sleep" => {
            thread::sleep(Duration::from_secs(60));
            fs::write("survivor", "").is_ok()
        }
        "stall-after-a-step" => {
            if fs::read("out.spv").is_ok_and(|best| best != fs::read("in.spv").unwrap()) {
                let mut sleeper = start_sleeper();
                fs::write("stalled", "").unwrap();
                sleeper.wait().unwrap();
            }
            has(Op::IAdd)
        }
        #[cfg(windows)]
        "watch-the-console" => return crate::windows::watch_the_console(arguments),
        #[cfg(windows)]
        "press-a-key" => return crate::windows::press_a_key(arguments),
        _ => panic!("there is no role {role}"),
    };
    i32::from(!succeeds)
}

/// The offsets in bytes of the instructions with this opcode.
fn places(module: &[u8], op: Op) -> Vec<usize> {
    let half = |at: usize| u16::from_le_bytes([module[at], module[at + 1]]);
    let next =
        |&at: &usize| Some(at + 4 * usize::from(half(at + 2))).filter(|&it| it < module.len());
    let first = Some(20).filter(|&header| header < module.len());
    std::iter::successors(first, next).filter(|&at| half(at) == op as u16).collect()
}

/// Dies in one of two ways.
fn crash(first_way: bool) -> ! {
    if !first_way {
        std::process::abort();
    }
    #[cfg(unix)]
    {
        nix::sys::signal::raise(nix::sys::signal::Signal::SIGUSR1).unwrap();
        unreachable!("the signal ends the process")
    }
    #[cfg(windows)]
    exit(windows_sys::Win32::Foundation::STATUS_ACCESS_VIOLATION)
}

/// Starts a process that makes the file `survivor` in a minute. Until then it holds `sleeper` open.
fn start_sleeper() -> Child {
    let mut options = File::options();
    #[cfg(windows)]
    std::os::windows::fs::OpenOptionsExt::share_mode(&mut options, 0);
    let held = options.write(true).create(true).truncate(true).open("sleeper").unwrap();
    let mut sleeper = Command::new(env::current_exe().unwrap());
    sleeper.args(SELECT).env("ROLE", "sleep").stdin(held).spawn().unwrap()
}

/// Checks that a sleeper was started, and has been killed.
#[track_caller]
pub fn assert_no_sleeper(folder: &Folder) {
    File::open(folder.path("sleeper")).expect("no sleeper was started, or one still has its file");
    assert!(!folder.path("survivor").exists());
}

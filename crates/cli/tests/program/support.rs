//! A folder to run the program in.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};
use std::{fs, io::Write};
use tempfile::TempDir;

pub const PROGRAM: &str = env!("CARGO_BIN_EXE_spirula");

/// A valid shader that stores `2 + 3` through a local variable, with a string of two lines.
pub const SHADER: &str = include_str!("shader.spvasm");

/// A fresh folder that holds [`SHADER`] as `in.spvasm` and `in.spv`.
pub struct Folder(TempDir);

impl Folder {
    pub fn new() -> Folder {
        let folder = Folder(TempDir::new_in(env!("CARGO_TARGET_TMPDIR")).unwrap());
        folder.write("in.spvasm", SHADER);
        folder.write("in.spv", binary());
        folder
    }

    pub fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: impl AsRef<Path>, content: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(&name).parent().unwrap()).unwrap();
        fs::write(self.path(name), content).unwrap();
    }

    pub fn read(&self, name: impl AsRef<Path>) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    /// The names in the folder, sorted.
    pub fn names(&self) -> Vec<String> {
        self.names_in("")
    }

    pub fn names_in(&self, subfolder: &str) -> Vec<String> {
        let name = |entry: std::io::Result<fs::DirEntry>| {
            entry.unwrap().file_name().into_string().unwrap()
        };
        let mut names: Vec<_> = fs::read_dir(self.path(subfolder)).unwrap().map(name).collect();
        names.sort();
        names
    }

    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        // For the scripts of `stand_in`. A batch file could not spell every path.
        command.current_dir(&self.0).env("STAND_IN", std::env::current_exe().unwrap());
        command
    }

    /// Runs the program with arguments that are separated by spaces.
    pub fn run(&self, line: &str) -> Run {
        self.pipe(line, b"")
    }

    /// As [`Folder::run`], with more arguments that are not split.
    pub fn run_with(&self, line: &str, more: &[&str]) -> Run {
        Run(self.command(PROGRAM).args(line.split_whitespace()).args(more).output().unwrap())
    }

    pub fn pipe(&self, line: &str, input: &[u8]) -> Run {
        let mut command = self.command(PROGRAM);
        command.args(line.split_whitespace());
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = command.spawn().unwrap();
        child.stdin.take().unwrap().write_all(input).unwrap();
        Run(child.wait_with_output().unwrap())
    }

    /// Runs a shell script in which `$0` is the program.
    #[cfg(unix)]
    pub fn shell(&self, script: &str) -> Run {
        Run(self.command("sh").args(["-c", script, PROGRAM]).output().unwrap())
    }
}

pub fn words() -> Vec<u32> {
    spirula::assemble(SHADER, &Default::default()).unwrap()
}

pub fn binary() -> Vec<u8> {
    spirula::to_bytes(&words())
}

pub struct Run(pub Output);

impl Run {
    pub fn stderr(&self) -> String {
        String::from_utf8_lossy(&self.0.stderr).into_owned()
    }

    /// The standard output of a run that must have succeeded.
    #[track_caller]
    pub fn bytes(&self) -> Vec<u8> {
        assert!(self.0.status.success(), "{}: {}", self.0.status, self.stderr());
        self.0.stdout.clone()
    }

    #[track_caller]
    pub fn text(&self) -> String {
        String::from_utf8(self.bytes()).unwrap()
    }

    #[track_caller]
    pub fn fails_with(&self, message: &str) {
        assert_eq!(self.0.status.code(), Some(1), "{}", self.stderr());
        assert!(self.stderr().contains(message), "no `{message}` in: {}", self.stderr());
    }
}

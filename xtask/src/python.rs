//! The checks of the Python package. They need Python 3.10 or later, as `$PYTHON` or on `PATH`, and
//! install their tools into an environment under `target/python`.

use crate::shell::{self, Scratch, command, output};
use crate::{Result, root};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

/// `cargo xtask python`: lints, checks the types, and tests a wheel of the dev profile.
pub fn run(_: &[String]) -> Result {
    let mut clippy = command!("cargo", "clippy", "--quiet", "--package=spirula-python");
    clippy.args(["--features=extension", "--no-deps", "--", "-Dwarnings"]);
    // Python's tools leave a core idle.
    let mut clippy = clippy.current_dir(root()).spawn()?;
    let linted = Environment::with_tools().and_then(|tools| lint(&tools).map(|()| tools));
    if !clippy.wait()?.success() {
        return Err("clippy failed".into());
    }
    let (tools, scratch) = (linted?, Scratch::new()?);
    let mut install = tools.pip("install");
    install.args(["--no-build-isolation", "--no-deps", "--force-reinstall"]).arg(root());
    show(install.env("MATURIN_PEP517_ARGS", "--profile=dev --compression-method=stored"))?;
    show(tools.module("mypy.stubtest").arg("spirula").current_dir(&*scratch))?;
    tools.pytest(&scratch)
}

fn lint(tools: &Environment) -> Result {
    let sources = root().join("python");
    show(tools.module("ruff").args(["check", "--no-cache"]).arg(&sources))?;
    show(tools.module("ruff").args(["format", "--check", "--no-cache"]).arg(&sources))?;
    let mut mypy = tools.module("mypy");
    mypy.args(["--strict", "--python-version=3.10", "--follow-untyped-imports"]);
    mypy.arg("--cache-dir").arg(tools.0.join("mypy"));
    show(mypy.args(["spirula", "backend", "tests"]).current_dir(&sources))
}

/// `cargo xtask python-install [WHEEL]`: installs the package as users do, outside the checkout. A
/// wheel, which is built from the sdist unless it is given, gets all the tests. Then an install of
/// the last commit, from its git URL, must optimize to the same bytes.
pub fn install(arguments: &[String]) -> Result {
    let scratch = Scratch::new()?;
    let wheel = match arguments {
        [] => wheel_from_sdist(&scratch)?,
        [wheel] => std::path::absolute(wheel)?,
        _ => return Err("expected at most one wheel".into()),
    };
    let from_wheel = Environment::create(scratch.join("from wheel"))?;
    show(
        from_wheel.pip("install").arg(&wheel).args(["pytest", "--constraint"]).arg(requirements()),
    )?;
    from_wheel.pytest(&scratch)?;
    let expected = from_wheel.optimize(&scratch)?;
    println!("{} installs, and passes the tests", wheel.file_name().unwrap_or_default().display());
    if !arguments.is_empty() {
        return Ok(());
    }

    let repository = scratch.join("repository");
    output(&mut command!("git", "clone", "--quiet", root(), &repository))?;
    let from_git = Environment::create(scratch.join("from git"))?;
    let as_url = "import pathlib, sys; print('git+' + pathlib.Path(sys.argv[1]).as_uri())";
    let url = shell::text(&mut command!(from_git.program("python"), "-c", as_url, repository))?;
    show(from_git.pip("install").arg(url))?;
    if from_git.optimize(&scratch)? != expected {
        return Err("the install from git gives other bytes than the wheel".into());
    }
    println!("the install from a git URL gives the same bytes");
    Ok(())
}

fn wheel_from_sdist(scratch: &Path) -> Result<PathBuf> {
    let (tools, folder) = (Environment::with_tools()?, scratch.join("dist"));
    let mut sdist = tools.module("build");
    output(sdist.args(["--sdist", "--no-isolation", "--outdir"]).arg(&folder).arg(root()))?;
    // With the archive's fixed dates, cargo would take what `$CARGO_TARGET_DIR` has for up to date.
    let name = concat!("spirula-", env!("CARGO_PKG_VERSION"));
    output(command!("tar", "-xmzf", format!("{name}.tar.gz")).current_dir(&folder))?;
    show(tools.pip("wheel").arg("--wheel-dir").arg(&folder).arg(folder.join(name)))?;
    Ok(shell::files(&folder, "whl")?.pop().ok_or("pip built no wheel")?)
}

fn requirements() -> PathBuf {
    root().join("python/requirements.txt")
}

/// Runs a command that must succeed, and lets it print.
fn show(command: &mut Command) -> Result {
    match command.status().map_err(|error| format!("cannot start {command:?}: {error}"))? {
        status if status.success() => Ok(()),
        status => Err(format!("{command:?} failed: {status}").into()),
    }
}

/// A virtual environment, by its folder.
struct Environment(PathBuf);

impl Environment {
    fn create(folder: PathBuf) -> Result<Environment> {
        let usual = if cfg!(windows) { "python" } else { "python3" };
        let python = env::var_os("PYTHON").unwrap_or(usual.into());
        show(&mut command!(python, "-m", "venv", "--clear", &folder))?;
        Ok(Environment(folder))
    }

    /// The one with the tools of development, which is kept while their list stays the same.
    fn with_tools() -> Result<Environment> {
        let folder = std::path::absolute(root().join("target/python"))?;
        let stamp = folder.join("installed.txt");
        let wanted = fs::read_to_string(requirements())? + &env::var("PYTHON").unwrap_or_default();
        let kept = Environment(folder);
        if fs::read_to_string(&stamp).is_ok_and(|it| it == wanted)
            && kept.program("python").exists()
        {
            return Ok(kept);
        }
        let fresh = Environment::create(kept.0)?;
        show(fresh.pip("install").arg("--requirement").arg(requirements()))?;
        fs::write(stamp, wanted)?;
        Ok(fresh)
    }

    fn program(&self, name: &str) -> PathBuf {
        let folder = self.0.join(if cfg!(windows) { "Scripts" } else { "bin" });
        folder.join(format!("{name}{}", env::consts::EXE_SUFFIX))
    }

    /// Isolated, so that nothing is imported from the current folder.
    fn module(&self, name: &str) -> Command {
        command!(self.program("python"), "-I", "-m", name)
    }

    fn pip(&self, verb: &str) -> Command {
        let mut pip = self.module("pip");
        pip.args([verb, "--quiet", "--disable-pip-version-check"]);
        if verb == "install" {
            pip.arg("--no-compile");
        }
        pip
    }

    fn pytest(&self, folder: &Path) -> Result {
        let mut pytest = self.module("pytest");
        pytest.args(["--quiet", "-p", "no:cacheprovider", "-W", "error"]);
        show(pytest.arg(root().join("python/tests")).current_dir(folder))
    }

    /// The example after `-O`, on which the program and the module must agree.
    fn optimize(&self, folder: &Path) -> Result<Vec<u8>> {
        fs::copy(root().join("examples/lights.spv"), folder.join("in.spv"))?;
        let mut program = command!(self.program("spirula"), "opt", "-O", "in.spv", "-o", "-");
        let script = "import spirula, sys; \
            sys.stdout.buffer.write(spirula.optimize(open('in.spv', 'rb').read(), ['-O']))";
        let mut module = command!(self.program("python"), "-I", "-c", script);
        let optimized = output(program.current_dir(folder))?;
        if output(module.current_dir(folder))? != optimized {
            return Err("the program and the module give different bytes".into());
        }
        Ok(optimized)
    }
}

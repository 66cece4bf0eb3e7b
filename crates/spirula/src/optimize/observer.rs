//! Watching the optimizer at work.

use super::failure;
use crate::Result;
use crate::error::contain_panic;

/// Watches [`optimize_observed`](crate::optimize_observed), to time it, print it or stop it. It
/// cannot change the result.
///
/// ```
/// struct Changes(Vec<&'static str>);
///
/// impl spirula::Observer for Changes {
///     fn after(&mut self, progress: &spirula::Progress) -> Result<(), String> {
///         if progress.changed {
///             self.0.push(progress.pass);
///         }
///         Ok(())
///     }
/// }
///
/// # let spv = include_bytes!("../../../../examples/lights.spv");
/// let options = spirula::OptimizeOptions::with_passes(["--strip-debug", "--strip-debug"])?;
/// let mut changes = Changes(Vec::new());
/// spirula::optimize_observed(spv, &options, &mut changes)?;
/// assert_eq!(changes.0, ["--strip-debug"]);
/// # Ok::<(), spirula::Error>(())
/// ```
pub trait Observer {
    /// A pass is about to run; see [`Progress::pass`] for its name. This is also called for the
    /// stages `decode`, `validate`, `import`, `export` and `verify`, which have no `after`.
    fn before(&mut self, pass: &'static str) {
        let _ = pass;
    }

    /// A pass has run. An error ends the run with [`ErrorKind::Stopped`](crate::ErrorKind::Stopped)
    /// and that message.
    fn after(&mut self, progress: &Progress) -> Result<(), String> {
        let _ = progress;
        Ok(())
    }
}

/// Watches nothing.
impl Observer for () {}

/// The state of a run after one pass.
pub struct Progress<'a> {
    /// A flag, or the name of a part of a recipe. A recipe runs most parts one function at a time.
    /// The names of its parts may change between releases.
    pub pass: &'static str,
    /// Whether the pass changed anything.
    pub changed: bool,
    inner: &'a spirula_opt::Progress<'a>,
    input_is_valid: bool,
}

impl Progress<'_> {
    /// Whether the module has changed since the last checkpoint, and this is a time to look at it. Every
    /// flag that changes it ends at one. Inside a recipe, the changes to functions that are a small share of
    /// the code are taken together, so that to look at each checkpoint does not take quadratic time.
    pub fn is_checkpoint(&self) -> bool {
        self.inner.is_checkpoint
    }

    /// The module as it would be written now. Each call writes all of it, so ask only at a
    /// [checkpoint](Progress::is_checkpoint).
    pub fn words(&self) -> Result<Vec<u32>> {
        contain_panic(self.input_is_valid, || self.inner.words().map_err(failure))
    }
}

impl std::fmt::Debug for Progress<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.debug_struct("Progress")
            .field("pass", &self.pass)
            .field("changed", &self.changed)
            .finish_non_exhaustive()
    }
}

/// Shows a run to the caller's observer, without the IR.
pub(super) struct Adapter<'a> {
    pub observer: &'a mut dyn Observer,
    pub input_is_valid: bool,
}

impl spirula_opt::Observer for Adapter<'_> {
    fn before(&mut self, pass: &'static str) {
        self.observer.before(pass);
    }

    fn after(&mut self, inner: &spirula_opt::Progress) -> Result<(), String> {
        let (pass, changed, input_is_valid) = (inner.pass, inner.changed, self.input_is_valid);
        self.observer.after(&Progress { pass, changed, inner, input_is_valid })
    }
}

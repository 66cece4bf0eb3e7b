//! Runs independent work on several threads.

use crate::args::{Args, Flag};
use crate::failure::Result;
use std::num::NonZeroUsize;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;

/// Read with [`jobs`].
pub const JOBS: Flag =
    Flag::value("--jobs", "N", "Work on N files at a time. The default is one for each core.");

pub fn jobs(args: &Args) -> Result<usize> {
    let jobs = args.value::<NonZeroUsize>(JOBS.name)?;
    Ok(jobs.or_else(|| thread::available_parallelism().ok()).map_or(1, NonZeroUsize::get))
}

/// `work` of each item, in the items' order, on up to `jobs` threads of which the caller's is one.
pub fn map<T: Sync, R: Send>(jobs: usize, items: &[T], work: impl Fn(&T) -> R + Sync) -> Vec<R> {
    let next = AtomicUsize::new(0);
    let drain = || {
        let take = || Some(next.fetch_add(1, Ordering::Relaxed)).filter(|&at| at < items.len());
        let results = std::iter::from_fn(take).map(|at| (at, work(&items[at])));
        crate::heap::reusing_blocks(|| results.collect::<Vec<_>>())
    };
    let mut results = thread::scope(|scope| {
        // If the system grants fewer threads, those that it does grant do all the work.
        let spawn = |_| thread::Builder::new().spawn_scoped(scope, drain).ok();
        let workers: Vec<_> = (1..jobs.min(items.len())).map_while(spawn).collect();
        let mut results = drain();
        for worker in workers {
            results.extend(worker.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
        }
        results
    });
    results.sort_unstable_by_key(|&(at, _)| at);
    results.into_iter().map(|(_, result)| result).collect()
}

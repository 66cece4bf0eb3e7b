//! Modules that are made to exhaust a tool. One binary, so that it links once.

mod budget;
mod extremes;
mod findings;
mod limits;

/// Runs `work` on the smallest stack that the library is meant for. Overflow ends the test process.
fn on_small_stack(name: &str, work: impl FnOnce() + Send) {
    let thread = std::thread::Builder::new().name(name.to_owned()).stack_size(256 << 10);
    std::thread::scope(|scope| thread.spawn_scoped(scope, work).unwrap().join().unwrap());
}

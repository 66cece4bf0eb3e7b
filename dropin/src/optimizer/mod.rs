//! `spv_optimizer_t`: a list of passes, and who watches them run.

pub mod options;
pub mod register;
pub mod run;
pub mod sets;
pub mod watch;

use crate::boundary::{c_string, setters};
use crate::diagnostic::{Closure, Consumer, PlainConsumer};
use sets::LiveSets;
use spirula::Pass;
use std::ffi::{CString, c_char};
use std::sync::atomic::AtomicBool;
use watch::Stream;

#[derive(Default)]
pub struct Optimizer {
    /// An `spv_target_env`. It is checked by a run, which has a way to refuse it.
    env: u32,
    consumer: Consumer,
    steps: Vec<Step>,
    has_run: AtomicBool,
    loop_peeling_threshold: Option<u32>,
    validate_after_all: bool,
    print_all: Option<Stream>,
    time_report: Option<Stream>,
}

/// One registered pass.
struct Step {
    name: CString,
    action: Action,
    preserve_interface: bool,
}

enum Action {
    Nothing,
    Run(Pass),
    /// A factory was given a bad value. It had no way to say so, so the run does.
    Refuse(String),
    /// Adds the inputs that the stage reads to the caller's sets.
    FindLiveInputs(LiveSets),
    /// Removes the stores to outputs that those sets lack at the time of the run.
    RemoveOutputStores(LiveSets),
}

impl Optimizer {
    fn push(&mut self, flag: &str, action: Action, preserve_interface: bool) {
        // In SPIRV-Tools a run uses up its passes, so what a client registers next is a new list.
        if std::mem::take(self.has_run.get_mut()) {
            self.steps.clear();
        }
        let name = c_string(flag.strip_prefix("--").unwrap_or(flag));
        self.steps.push(Step { name, action, preserve_interface });
    }
}

#[unsafe(no_mangle)]
pub extern "C" fn spvOptimizerCreate(env: u32) -> Box<Optimizer> {
    Box::new(Optimizer { env, ..Optimizer::default() })
}

#[unsafe(no_mangle)]
pub extern "C" fn spvOptimizerDestroy(_: Option<Box<Optimizer>>) {}

setters! { Optimizer:
    spvOptimizerSetMessageConsumer(call: Option<PlainConsumer>)
        consumer = call.map_or(Consumer::Nobody, Consumer::Plain);
    spirulaOptimizerSetConsumer(closure: Closure) consumer = Consumer::Closure(closure);
    spirulaOptimizerSetTargetEnv(value: u32) env = value;
    spirulaOptimizerSetValidateAfterAll(on: bool) validate_after_all = on;
    spirulaOptimizerSetPrintAll(stream: Stream) print_all = stream.unless_null();
    spirulaOptimizerSetTimeReport(stream: Stream) time_report = stream.unless_null();
}

#[unsafe(no_mangle)]
pub extern "C" fn spirulaOptimizerPassName(optimizer: &Optimizer, index: usize) -> *const c_char {
    optimizer.steps.get(index).map_or(std::ptr::null(), |step| step.name.as_ptr())
}

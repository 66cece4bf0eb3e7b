//! Adds passes to an optimizer. Each is named by its command-line flag.

use super::sets::LiveSets;
use super::{Action, Optimizer};
use crate::boundary::{array, contain, string};
use crate::fault::{Fault, Status};
use spirula::Pass;
use std::ffi::c_char;

/// An option of the program, which SPIRV-Tools also takes in a list of passes.
const PEELING_THRESHOLD: &str = "--loop-peeling-threshold=";

pub(super) const FIND_LIVE_INPUTS: &str = "--analyze-live-input";
pub(super) const REMOVE_OUTPUT_STORES: &str = "--eliminate-dead-output-stores";

pub(super) fn parse(flag: &str) -> Result<Pass, Fault> {
    contain(|| flag.parse().map_err(|error| Fault::from(&error)))
}

fn check_form(flag: &str) -> Result<(), Fault> {
    if matches!(flag, "-O" | "-Os") || flag.strip_prefix("--").is_some_and(|it| !it.is_empty()) {
        return Ok(());
    }
    let message = format!("`{flag}` is not a valid flag: expected --NAME, --NAME=VALUE, -O or -Os");
    Err(Fault::new(Status::INVALID_VALUE, message))
}

impl Optimizer {
    fn register(&mut self, flag: &str, preserve_interface: bool) -> Result<(), Fault> {
        check_form(flag)?;
        let Some(threshold) = flag.strip_prefix(PEELING_THRESHOLD) else {
            self.push(flag, Action::Run(parse(flag)?), preserve_interface);
            return Ok(());
        };
        let bad = |_| Fault::new(Status::INVALID_VALUE, format!("{flag}: expected a whole number"));
        self.loop_peeling_threshold = Some(threshold.parse().map_err(bad)?);
        Ok(())
    }

    /// For a factory, whose fault waits for the run.
    fn add(&mut self, flag: &str, preserve_interface: bool) {
        let action = parse(flag).map_or_else(|fault| Action::Refuse(fault.message), Action::Run);
        self.push(flag, action, preserve_interface);
    }

    /// Whether `outcome` is a success. If not, the consumer hears why.
    pub(super) fn passes_on(&self, outcome: Result<(), Fault>) -> bool {
        outcome.map_err(|fault| self.consumer.tell(fault)).is_ok()
    }
}

macro_rules! recipes {
    ($($function:ident: $flag:literal,)*) => {$(
        #[unsafe(no_mangle)]
        pub extern "C" fn $function(optimizer: Option<&mut Optimizer>) {
            if let Some(optimizer) = optimizer {
                optimizer.add($flag, false);
            }
        }
    )*};
}

recipes! {
    spvOptimizerRegisterLegalizationPasses: "--legalize-hlsl",
    spvOptimizerRegisterPerformancePasses: "-O",
    spvOptimizerRegisterSizePasses: "-Os",
}

/// Stops at the first bad flag; those before it stay.
///
/// # Safety
///
/// Rule 2 holds for `flags` and for each of its strings.
unsafe fn register_all(
    optimizer: Option<&mut Optimizer>,
    flags: *const *const c_char,
    count: usize,
    preserve_interface: bool,
) -> bool {
    let Some(optimizer) = optimizer else { return false };
    // SAFETY: the caller promises it.
    let mut flags = unsafe { array(flags, count).iter().map(|&flag| string(flag)) };
    let outcome = flags.try_for_each(|flag| optimizer.register(&flag, preserve_interface));
    optimizer.passes_on(outcome)
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn spvOptimizerRegisterPassFromFlag(
    optimizer: Option<&mut Optimizer>,
    flag: *const c_char,
) -> bool {
    // SAFETY: rule 2, and `flag` is an array of one.
    unsafe { register_all(optimizer, &flag, 1, false) }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn spvOptimizerRegisterPassesFromFlags(
    optimizer: Option<&mut Optimizer>,
    flags: *const *const c_char,
    count: usize,
) -> bool {
    // SAFETY: rule 2.
    unsafe { register_all(optimizer, flags, count, false) }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn spvOptimizerRegisterPassesFromFlagsWhilePreservingTheInterface(
    optimizer: Option<&mut Optimizer>,
    flags: *const *const c_char,
    count: usize,
) -> bool {
    // SAFETY: rule 2.
    unsafe { register_all(optimizer, flags, count, true) }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn spirulaOptimizerCheckFlagForm(
    optimizer: &Optimizer,
    flag: *const c_char,
) -> bool {
    // SAFETY: rule 2.
    optimizer.passes_on(check_form(&unsafe { string(flag) }))
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn spirulaOptimizerAddPass(
    optimizer: &mut Optimizer,
    flag: *const c_char,
    preserve_interface: bool,
) {
    // SAFETY: rule 2.
    optimizer.add(&unsafe { string(flag) }, preserve_interface);
}

/// The number is written here because C++ would write it in the host's locale.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn spirulaOptimizerAddPassWithNumber(
    optimizer: &mut Optimizer,
    flag: *const c_char,
    number: f64,
) {
    // SAFETY: rule 2.
    optimizer.add(&format!("{}={number}", unsafe { string(flag) }), false);
}

#[unsafe(no_mangle)]
pub extern "C" fn spirulaOptimizerAddNullPass(optimizer: &mut Optimizer) {
    optimizer.push("null", Action::Nothing, false);
}

#[unsafe(no_mangle)]
pub extern "C" fn spirulaOptimizerAddForeignPass(optimizer: &mut Optimizer) {
    let why = "a pass that is built on the private classes of SPIRV-Tools cannot run in spirula";
    optimizer.push("foreign", Action::Refuse(why.into()), false);
}

#[unsafe(no_mangle)]
pub extern "C" fn spirulaOptimizerAddLiveInputAnalysis(optimizer: &mut Optimizer, sets: LiveSets) {
    optimizer.push(FIND_LIVE_INPUTS, Action::FindLiveInputs(sets), false);
}

#[unsafe(no_mangle)]
pub extern "C" fn spirulaOptimizerAddOutputStoreRemoval(optimizer: &mut Optimizer, sets: LiveSets) {
    optimizer.push(REMOVE_OUTPUT_STORES, Action::RemoveOutputStores(sets), false);
}

//! `--eliminate-dead-code-aggressive`, and `--remove-unused-outputs`.

use super::script::Stage::{self, OnBodies, OnFunctions, OnModule, WhenChangedBy};
use super::script::run_stages;
use crate::passes::{calls, control, interface, memory, module};
use crate::{Driver, Error};

const NAME: &str = "--eliminate-dead-code-aggressive";
const DEAD_CODE: Stage = OnFunctions(NAME, control::remove_dead_code);

const STAGES: &[Stage] = &[
    // Code first: it holds the last uses of functions and globals.
    DEAD_CODE,
    // Before the stores, since a dead function may be all that reads a variable.
    OnModule(NAME, calls::remove_dead_functions),
    WhenChangedBy(&[OnBodies(NAME, memory::remove_unread_stores)], &[DEAD_CODE]),
    OnModule(NAME, module::remove_dead_globals),
];

pub fn remove_everything_dead(driver: &mut Driver) -> Result<(), Error> {
    run_stages(driver, STAGES)
}

pub fn remove_unused_outputs(driver: &mut Driver) -> Result<(), Error> {
    const NAME: &str = "--remove-unused-outputs";
    const OUTPUTS: Stage = WhenChangedBy(
        &[OnModule(NAME, interface::dead_outputs::remove_unused_outputs)],
        // Their types go with them.
        &[OnModule(NAME, module::remove_dead_globals)],
    );
    // Dead code first: it may be all that reads an output back.
    run_stages(driver, STAGES)?;
    run_stages(driver, &[OUTPUTS])
}

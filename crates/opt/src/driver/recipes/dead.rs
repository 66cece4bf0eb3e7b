//! `--eliminate-dead-code-aggressive`.

use super::script::Stage::{self, OnBodies, OnFunctions, OnModule, WhenChangedBy};
use super::script::run_stages;
use crate::passes::{calls, control, memory, module};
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

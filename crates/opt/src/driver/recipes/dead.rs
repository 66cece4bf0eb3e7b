//! `--eliminate-dead-code-aggressive`.

use crate::passes::{calls, control, memory, module};
use crate::{Driver, Error};

pub fn remove_everything_dead(driver: &mut Driver) -> Result<bool, Error> {
    const NAME: &str = "--eliminate-dead-code-aggressive";
    let mut changed =
        driver.pruned_input() | driver.on_functions(NAME, control::remove_dead_code)?;
    changed |= driver.on_module(NAME, calls::remove_dead_functions)?;
    if driver.on_bodies(NAME, memory::remove_unread_stores)? {
        changed = true;
        driver.on_functions(NAME, control::remove_dead_code)?;
    }
    Ok(changed | driver.on_module(NAME, module::remove_dead_globals)?)
}

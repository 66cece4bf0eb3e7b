//! The rows that a recipe is written in, and what it means to run them.

use crate::tools::context::Settled;
use crate::{Context, Driver, Error, FunctionPass, ModulePass};
use smallvec::SmallVec;
use spirula_ir::{Function, Globals, Module};

/// A row of what a recipe does to the whole module. A name is what reports call the pass.
pub enum Stage {
    OnModule(&'static str, ModulePass),
    /// A pass that sees the whole module, and changes only function bodies.
    OnBodies(&'static str, fn(&mut Module, &mut Context)),
    OnFunctions(&'static str, FunctionPass),
    /// The rows, if the condition holds.
    When(fn(&Module, &Context) -> bool, &'static [Stage]),
    /// The second rows, if the first ones change something.
    WhenChangedBy(&'static [Stage], &'static [Stage]),
    /// Code that chooses functions, and takes them through [`Part`]s.
    Walk(fn(&mut Driver) -> Result<(), Error>),
}

/// A row of what a recipe does to one function.
pub enum Part {
    /// Skipped if the function is as this pass has left it.
    Run(&'static str, FunctionPass),
    All(&'static [Part]),
    If(fn(&Function, &Globals, &Context) -> bool, &'static [Part]),
    /// The second rows, if the first ones change something.
    IfChangedBy(&'static [Part], &'static [Part]),
    /// The same, over and over, for at most so many rounds.
    WhileChangedBy(&'static [Part], &'static [Part], usize),
}

pub fn run_stages(driver: &mut Driver, stages: &[Stage]) -> Result<(), Error> {
    for stage in stages {
        match *stage {
            Stage::OnModule(name, pass) => driver.on_module(name, pass)?,
            Stage::OnBodies(name, pass) => driver.on_bodies(name, pass)?,
            Stage::OnFunctions(name, pass) => driver.on_functions(name, pass)?,
            Stage::When(holds, rows) => {
                if holds(&driver.module, &driver.context) {
                    run_stages(driver, rows)?;
                }
            }
            Stage::WhenChangedBy(first, then) => {
                let before = driver.changes;
                run_stages(driver, first)?;
                if driver.changes != before {
                    run_stages(driver, then)?;
                }
            }
            Stage::Walk(walk) => walk(driver)?,
        }
    }
    Ok(())
}

/// Takes the function at `position` through `parts`, unless it is only declared. Its debug records are
/// settled once at the end, since that walks the function.
pub fn run_parts(driver: &mut Driver, position: usize, parts: &[Part]) -> Result<(), Error> {
    if !driver.module.functions[position].has_body() {
        return Ok(());
    }
    driver.context.settled = Some(Settled::default());
    FunctionRun { driver, position, last_runs: SmallVec::new() }.run(parts)?;
    driver.context.settled = None;
    driver.module.functions[position].settle_records(&mut driver.module.globals);
    Ok(())
}

struct FunctionRun<'d, 'a> {
    driver: &'d mut Driver<'a>,
    position: usize,
    /// The function's count of edits after each pass's last run. There is room for all passes of `-O`.
    last_runs: SmallVec<[(&'static str, u64); 32]>,
}

impl FunctionRun<'_, '_> {
    fn function(&self) -> &Function {
        &self.driver.module.functions[self.position]
    }

    /// Returns whether the rows have changed the function.
    fn run(&mut self, parts: &[Part]) -> Result<bool, Error> {
        let before = self.function().edits();
        for part in parts {
            match *part {
                Part::Run(name, pass) => self.run_pass(name, pass)?,
                Part::All(rows) => _ = self.run(rows)?,
                Part::If(holds, rows) => {
                    if holds(self.function(), &self.driver.module.globals, &self.driver.context) {
                        self.run(rows)?;
                    }
                }
                Part::IfChangedBy(first, then) => self.repeat(first, then, 1)?,
                Part::WhileChangedBy(first, then, rounds) => self.repeat(first, then, rounds)?,
            }
        }
        Ok(self.function().edits() != before)
    }

    fn repeat(&mut self, first: &[Part], then: &[Part], rounds: usize) -> Result<(), Error> {
        for _ in 0..rounds {
            if !self.run(first)? {
                break;
            }
            self.run(then)?;
        }
        Ok(())
    }

    fn run_pass(&mut self, name: &'static str, pass: FunctionPass) -> Result<(), Error> {
        let last = self.last_runs.iter().position(|run| run.0 == name);
        if last.is_some_and(|last| self.last_runs[last].1 == self.function().edits()) {
            return Ok(());
        }
        self.driver.on_function(name, self.position, pass)?;
        let edits = self.function().edits();
        match last {
            Some(last) => self.last_runs[last].1 = edits,
            None => self.last_runs.push((name, edits)),
        }
        Ok(())
    }
}

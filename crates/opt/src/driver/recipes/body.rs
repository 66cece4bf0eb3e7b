//! What the recipes do to one function.

use crate::passes::{control, loops, memory, readers, simplify};
use crate::tools::graph;
use crate::{Driver, Error, FunctionPass};
use smallvec::SmallVec;
use spirula_ir::Function;

/// The most rounds of clean-up, and of unrolling with its clean-up.
const MAX_ROUNDS: usize = 8;

/// A pass, under its name in reports.
pub(super) type Part = (&'static str, FunctionPass);

const GRAPH: Part = ("clean graph", graph::clean_graph);
const SPLIT: Part = ("split aggregates", memory::split_aggregates);
const PROMOTE: Part = ("promote", memory::promote);
const SIMPLIFY: Part = ("simplify", simplify::simplify);
const FORWARD: Part = ("forward loads", memory::forward_loads);
const DEAD_STORES: Part = ("dead stores", memory::remove_dead_stores);
pub(super) const DEAD_CODE: Part = ("dead code", control::remove_dead_code);
const TABLES: Part = ("share tables", memory::share_tables);
pub(super) const UNROLL: Part = ("unroll", loops::unroll_by_cost);
const COUNTERS: Part = ("loop counters", loops::simplify_counters);
pub(super) const PROPAGATE: Part = ("propagate constants", simplify::propagate_constants);
const COMPONENTS: Part = ("dead components", simplify::remove_dead_components);
const IFS: Part = ("convert ifs", simplify::convert_ifs);
const BOUNDS: Part = ("hoist bounds", loops::hoist_bounds);
const HOIST: Part = ("hoist invariants", loops::hoist_invariants);
const FUSE: Part = ("fuse loops", loops::fuse_by_cost);
const SINK: Part = ("sink", loops::sink);
const EXITS: Part = ("shorten exits", control::shorten_exits);
pub(super) const BLOCKS: Part = ("merge blocks", control::merge_blocks_but_continues);
const MEMBERS: Part = ("load used members", readers::load_used_members);
const PLAIN_LOOPS: Part = ("keep loops plain", readers::keep_loops_plain);

/// Runs passes on one function, and skips a pass when nothing has changed since it last ran.
pub struct Body<'d, 'a> {
    driver: &'d mut Driver<'a>,
    position: usize,
    /// The function's count of edits after each pass's last run.
    runs: SmallVec<[(&'static str, u64); 24]>,
    changed: bool,
}

impl<'d, 'a> Body<'d, 'a> {
    /// `None` for a declaration.
    pub fn new(driver: &'d mut Driver<'a>, position: u32) -> Option<Self> {
        let body =
            Body { driver, position: position as usize, runs: SmallVec::new(), changed: false };
        body.function().has_body().then_some(body)
    }

    /// Returns whether anything changed. A function that has callers is summarized for them.
    pub fn finish(self, has_callers: bool) -> bool {
        let Driver { module, context, .. } = self.driver;
        module.functions[self.position].settle_records(&mut module.globals);
        if has_callers {
            context.legality.summarize(&module.functions[self.position], &module.globals);
        }
        self.changed
    }

    pub(super) fn function(&self) -> &Function {
        &self.driver.module.functions[self.position]
    }

    pub(super) fn run(&mut self, (name, pass): Part) -> Result<bool, Error> {
        let last = self.runs.iter().position(|run| run.0 == name);
        if last.is_some_and(|last| self.runs[last].1 == self.function().edits()) {
            return Ok(false);
        }
        let changed = self.driver.on_function(name, self.position, pass)?;
        let edits = self.function().edits();
        match last {
            Some(last) => self.runs[last].1 = edits,
            None => self.runs.push((name, edits)),
        }
        self.changed |= changed;
        Ok(changed)
    }

    /// Turns variables into values and simplifies, until that uncovers nothing more.
    pub fn clean(&mut self) -> Result<(), Error> {
        self.run(GRAPH)?;
        let mut uncovered = true;
        for _ in 0..MAX_ROUNDS {
            uncovered |= self.run(SPLIT)? | self.run(PROMOTE)?;
            if !uncovered {
                break;
            }
            self.run(SIMPLIFY)?;
            uncovered = self.run(GRAPH)?;
        }
        self.run(DEAD_CODE)?;
        Ok(())
    }

    pub(super) fn clean_memory(&mut self) -> Result<(), Error> {
        if self.run(FORWARD)? | self.run(DEAD_STORES)? {
            self.run(DEAD_CODE)?;
            self.clean()?;
        }
        Ok(())
    }

    /// Runs a pass, and cleans up if it changed anything.
    fn run_and_clean(&mut self, part: Part) -> Result<bool, Error> {
        let changed = self.run(part)?;
        if changed {
            self.clean()?;
        }
        Ok(changed)
    }

    fn optimize_loops(&mut self) -> Result<(), Error> {
        self.run_and_clean(PROPAGATE)?;
        self.run_and_clean(BOUNDS)?;
        for _ in 0..MAX_ROUNDS {
            if !(self.run(UNROLL)? | self.run(COUNTERS)?) {
                break;
            }
            self.clean()?;
            self.clean_memory()?;
        }
        if self.run_and_clean(FUSE)? {
            self.clean_memory()?;
        }
        self.run_and_clean(HOIST)?;
        Ok(())
    }

    /// The little that an optimized function needs once some of its operands have become constants.
    pub fn follow_constants(&mut self) -> Result<(), Error> {
        self.clean()?;
        if loops::toolkit::may_have_loops(self.function(), &self.driver.context.legality) {
            self.run_and_clean(PROPAGATE)?;
        }
        self.tidy()
    }

    /// Comes last: cleaning would undo the forms that other tools need.
    fn tidy(&mut self) -> Result<(), Error> {
        self.run(PLAIN_LOOPS)?;
        self.run(EXITS)?;
        self.run(BLOCKS)?;
        Ok(())
    }

    pub fn optimize(&mut self) -> Result<(), Error> {
        self.clean()?;
        self.clean_memory()?;
        self.run_and_clean(MEMBERS)?;
        if loops::toolkit::may_have_loops(self.function(), &self.driver.context.legality) {
            self.optimize_loops()?;
        }
        self.run(TABLES)?;
        if self.run(IFS)? | self.run(COMPONENTS)? {
            self.clean()?;
        }
        self.run(SINK)?;
        self.run(GRAPH)?;
        self.tidy()
    }
}

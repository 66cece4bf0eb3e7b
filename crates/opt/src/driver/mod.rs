//! The top layer. It runs passes: import, what happens between passes, and export.

mod checkpoints;
pub mod pipeline;
pub mod recipes;
pub mod table;

use crate::{Context, Goal, Options, Refusal, Remark, Run, Step};
use checkpoints::Checkpoints;
use spirula_analysis::Analyses;
use spirula_ir::{Function, Globals, Module};
use std::fmt;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Error {
    /// The module cannot be imported or exported.
    Ir(spirula_ir::Error),
    /// A pass cannot apply to the module.
    Refused { pass: &'static str, message: String },
    /// The observer stopped the run after this pass.
    Stopped { pass: &'static str, message: String },
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Error::Ir(error) => error.fmt(f),
            Error::Refused { pass, message } => write!(f, "{pass}: {message}"),
            Error::Stopped { pass, message } => write!(f, "after {pass}: {message}"),
        }
    }
}

impl std::error::Error for Error {}

impl From<spirula_ir::Error> for Error {
    fn from(error: spirula_ir::Error) -> Error {
        Error::Ir(error)
    }
}

/// The module between two passes.
pub struct Progress<'a> {
    /// A flag, or the name of a part of a recipe. A recipe runs its parts one function at a time.
    pub pass: &'static str,
    pub changed: bool,
    /// Whether the module has changed since the last checkpoint, and this is a time to look at it.
    pub is_checkpoint: bool,
    pub module: &'a Module,
    context: &'a Context,
}

impl Progress<'_> {
    /// The module as it would be written now. Takes time in its whole size.
    pub fn words(&self) -> Result<Vec<u32>, Error> {
        finish(&mut self.module.clone(), self.context)
    }
}

/// Watches a run, to time, print or check it. It cannot change the result.
pub trait Observer {
    /// A pass is about to run. Also called for `import` and `export`, which have no `after`.
    fn before(&mut self, _pass: &'static str) {}

    /// An error stops the run.
    fn after(&mut self, _progress: &Progress) -> Result<(), String> {
        Ok(())
    }
}

impl Observer for () {}

#[derive(Clone, Debug)]
pub struct Outcome {
    /// The input itself if no pass changed anything.
    pub words: Vec<u32>,
    pub changed: bool,
    pub remarks: Vec<Remark>,
    pub warnings: Vec<String>,
    pub live_inputs: Option<crate::LiveInputs>,
}

/// Runs `steps` in order on a module, which should be valid.
pub fn optimize(
    input: &spirula_spirv::Module,
    steps: &[Step],
    options: &Options,
    observer: &mut dyn Observer,
) -> Result<Outcome, Error> {
    observer.before("import");
    let mut driver = Driver::new(Module::import(input)?, options.clone(), observer);
    if !options.input_is_valid {
        let refusal = |message| Error::Refused { pass: "invalid module", message };
        check_invariants(&driver.module).map_err(refusal)?;
    }
    for step in steps {
        driver.run(step)?;
    }
    let changed = driver.changes > 0 || input.header.bound > options.max_id_bound;
    driver.observer.before("export");
    let words =
        if changed { finish(&mut driver.module, &driver.context)? } else { input.words().to_vec() };
    Ok(Outcome {
        words,
        changed,
        remarks: driver.context.remarks,
        warnings: driver.context.warnings,
        live_inputs: driver.context.live_inputs,
    })
}

/// Restores what passes may leave broken for a while, and writes the module.
pub fn finish(module: &mut Module, context: &Context) -> Result<Vec<u32>, Error> {
    for function in module.functions.iter_mut().filter(|function| function.has_body()) {
        crate::tools::opaque::move_to_users(function, &module.globals, &context.legality);
        crate::passes::readers::avoid_misreadings(function, &mut module.globals, &context.legality);
        crate::tools::long_chains::cut(function, &mut module.globals);
        crate::passes::export::constant_operands::disguise(function, &mut module.globals);
        crate::passes::export::wide_phis::demote(function, &mut module.globals);
        crate::passes::export::loop_controls::place_loop_controls(function, &module.globals);
        function.finish_records(&mut module.globals);
    }
    Ok(module.export(context.options.max_id_bound)?)
}

/// Runs passes one at a time, and sees for itself whether each has changed the module.
pub struct Driver<'a> {
    pub module: Module,
    pub context: Context,
    observer: &'a mut dyn Observer,
    /// How many runs of passes have changed something.
    changes: u64,
    checkpoints: Checkpoints,
    /// Whether the input had unreachable code, which is pruned before the first pass.
    pruned_input: bool,
    /// The count of edits to the globals at which `context.legality` has learnt what all calls do.
    calls_known_at: Option<u64>,
}

impl<'a> Driver<'a> {
    pub fn new(mut module: Module, options: Options, observer: &'a mut dyn Observer) -> Driver<'a> {
        let mut pruned_input = false;
        for function in module.functions.iter_mut().filter(|function| function.has_body()) {
            pruned_input |= function.prune_unreachable(&mut module.globals);
            function.separate_continue_targets();
        }
        let context = Context::new(&module, options);
        let checkpoints = Checkpoints::default();
        Driver {
            module,
            context,
            observer,
            changes: 0,
            checkpoints,
            pruned_input,
            calls_known_at: None,
        }
    }

    /// Runs one flag.
    pub fn run(&mut self, step: &Step) -> Result<(), Error> {
        let before = self.global_variables_past_limit();
        self.run_unchecked(step)?;
        let Some(count) = self.global_variables_past_limit().filter(|&it| Some(it) > before) else {
            return Ok(());
        };
        let limit = self.context.options.max_global_variables;
        let message = format!(
            "the module would have {count} global variables, over the limit of {limit} \
             (--max-global-variables)"
        );
        Err(Error::Refused { pass: step.pass().flag, message })
    }

    /// Their number, if that is too large. Several passes split one variable into many.
    fn global_variables_past_limit(&self) -> Option<usize> {
        let (g, limit) = (&self.module.globals, self.context.options.max_global_variables as usize);
        if g.limit() <= limit {
            return None;
        }
        let count = g.iter().filter(|&(global, _)| g.variable_class(global).is_some()).count();
        (count > limit).then_some(count)
    }

    fn run_unchecked(&mut self, step: &Step) -> Result<(), Error> {
        let flag = step.pass().flag;
        self.context.argument = step.argument().map(str::to_owned);
        self.context.goal = Goal::Speed;
        self.changes += u64::from(step.pass().prunes && self.pruned_input);
        match step.pass().run {
            Run::Function(pass) => self.on_functions(flag, pass),
            Run::Module(pass) => self.on_module(flag, pass),
            Run::Recipe(recipe) => {
                recipe(self)?;
                // A flag ends at a checkpoint.
                if self.checkpoints.is_pending { self.on_bodies(flag, |_, _| {}) } else { Ok(()) }
            }
        }
    }

    /// Runs a function pass on every body.
    pub fn on_functions(
        &mut self,
        name: &'static str,
        mut pass: impl FnMut(&mut Function, &mut Globals, &mut Context),
    ) -> Result<(), Error> {
        let edits = Some(self.module.globals.edits());
        let knows_calls = std::mem::replace(&mut self.calls_known_at, edits) == edits;
        self.on_bodies(name, |module, context| {
            if !knows_calls {
                context.legality.summarize_all(module);
            }
            for function in module.functions.iter_mut().filter(|function| function.has_body()) {
                let before = function.edits();
                pass(function, &mut module.globals, context);
                if function.edits() != before {
                    function.settle_records(&mut module.globals);
                }
            }
        })
    }

    /// Runs a function pass on the body at `position`. Calls are known only as far as the recipe has
    /// summarized their callees.
    pub fn on_function(
        &mut self,
        name: &'static str,
        position: usize,
        pass: impl FnOnce(&mut Function, &mut Globals, &mut Context),
    ) -> Result<(), Error> {
        self.observed_on(name, Some(position), |module, context| {
            let function = &mut module.functions[position];
            let before = function.edits() + module.globals.edits();
            pass(function, &mut module.globals, context);
            Ok(function.edits() + module.globals.edits() != before)
        })
    }

    /// Runs a pass that sees the whole module but changes only function bodies, so that the legality
    /// stays true.
    pub fn on_bodies(
        &mut self,
        name: &'static str,
        pass: impl FnOnce(&mut Module, &mut Context),
    ) -> Result<(), Error> {
        let edits = |module: &Module| {
            module.globals.edits() + module.functions.iter().map(Function::edits).sum::<u64>()
        };
        self.observed(name, |module, context| {
            let before = edits(module);
            pass(module, context);
            Ok(edits(module) != before)
        })
    }

    /// Runs a pass that may change anything.
    pub fn on_module(
        &mut self,
        name: &'static str,
        pass: impl FnOnce(&mut Module, &mut Context) -> Result<(), Refusal>,
    ) -> Result<(), Error> {
        self.observed(name, |module, context| {
            let (result, changed) = module.watch(|module| pass(module, context));
            result.map(|()| changed)
        })
    }

    /// What happens around every pass. `run` returns whether the module has changed.
    fn observed(
        &mut self,
        pass: &'static str,
        run: impl FnOnce(&mut Module, &mut Context) -> Result<bool, Refusal>,
    ) -> Result<(), Error> {
        self.observed_on(pass, None, run)
    }

    /// The same, with the position of the function that the pass works on, if there is only one.
    fn observed_on(
        &mut self,
        pass: &'static str,
        position: Option<usize>,
        run: impl FnOnce(&mut Module, &mut Context) -> Result<bool, Refusal>,
    ) -> Result<(), Error> {
        self.observer.before(pass);
        self.context.refresh_legality(&self.module.globals);
        let size = |module: &Module| position.map(|at| module.functions[at].size());
        let size_before = size(&self.module);
        let changed = run(&mut self.module, &mut self.context)
            .map_err(|Refusal(message)| Error::Refused { pass, message })?;
        self.changes += u64::from(changed);
        let covered = size_before.max(size(&self.module));
        let is_checkpoint = self.checkpoints.after_pass(&self.module, changed, covered);
        let progress =
            Progress { pass, changed, is_checkpoint, module: &self.module, context: &self.context };
        self.observer.after(&progress).map_err(|message| Error::Stopped { pass, message })
    }
}

/// What every pass relies on, and validation would have established.
fn check_invariants(module: &Module) -> Result<(), String> {
    module.verify().map_err(|fault| fault.to_string())?;
    for f in module.functions.iter().filter(|f| f.has_body() && module.globals.is_structured()) {
        if let Some(block) = f.constructs().tangled_block(f) {
            let label = f.block_input_id(block).unwrap_or(0);
            return Err(format!("the control flow is not structured at the block %{label}"));
        }
    }
    Ok(())
}

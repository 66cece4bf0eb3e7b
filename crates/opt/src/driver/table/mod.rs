//! The table of passes: every flag, with its help and what it runs. Each subject has a file.

mod calls;
mod control;
mod interface;
mod loops;
mod memory;
mod module;
mod recipes;
mod repair;
mod simplify;

use crate::{Context, Driver, Error, Refusal};
use spirula_ir::{Function, Globals, Module};

/// Runs on each function that has a body. The driver sees from the edit counters what it changes.
pub type FunctionPass = fn(&mut Function, &mut Globals, &mut Context);

/// May change anything, which the driver sees too.
pub type ModulePass = fn(&mut Module, &mut Context) -> Result<(), Refusal>;

#[derive(Clone, Copy)]
pub enum Run {
    Function(FunctionPass),
    Module(ModulePass),
    /// Runs other passes through the driver, so that each can be observed.
    Recipe(fn(&mut Driver) -> Result<(), Error>),
}

/// The value that a flag takes.
#[derive(Clone, Copy)]
pub struct Argument {
    /// Its name in the help, such as `N`.
    pub name: &'static str,
    pub required: bool,
    /// Says what is wrong with a value.
    pub check: fn(&str) -> Result<(), String>,
}

impl Argument {
    /// A required number from 1 up.
    pub const POSITIVE: Argument = Argument {
        name: "N",
        required: true,
        check: |text| match text.parse::<u32>() {
            Ok(1..) => Ok(()),
            _ => Err("expected a whole number from 1 up".into()),
        },
    };

    /// An optional number from 0 up.
    pub const OPTIONAL_NUMBER: Argument = Argument {
        name: "N",
        required: false,
        check: |text| text.parse::<u32>().map(drop).map_err(|_| "expected a whole number".into()),
    };
}

#[derive(Clone, Copy)]
pub struct Pass {
    /// With its dashes: `-O`, `--merge-blocks`.
    pub flag: &'static str,
    /// Whole sentences, for `--help` and the flag reference.
    pub help: &'static str,
    pub argument: Option<Argument>,
    /// Whether the output has the same interface and computes the same as the input.
    pub keeps_meaning: bool,
    /// Whether it is to remove unreachable code. The driver does that before the first pass in any
    /// case, but only for such a pass is it a reason to write the module anew.
    pub prunes: bool,
    pub run: Run,
}

impl Pass {
    pub const fn function(flag: &'static str, run: FunctionPass, help: &'static str) -> Pass {
        Pass {
            flag,
            help,
            argument: None,
            keeps_meaning: true,
            prunes: false,
            run: Run::Function(run),
        }
    }

    pub const fn module(flag: &'static str, run: ModulePass, help: &'static str) -> Pass {
        Pass {
            flag,
            help,
            argument: None,
            keeps_meaning: true,
            prunes: false,
            run: Run::Module(run),
        }
    }

    pub const fn recipe(
        flag: &'static str,
        run: fn(&mut Driver) -> Result<(), Error>,
        help: &'static str,
    ) -> Pass {
        Pass {
            flag,
            help,
            argument: None,
            keeps_meaning: true,
            prunes: false,
            run: Run::Recipe(run),
        }
    }

    pub const fn taking(self, argument: Argument) -> Pass {
        Pass { argument: Some(argument), ..self }
    }

    /// Marks a pass whose purpose is to change the interface or the results.
    pub const fn changing_meaning(self) -> Pass {
        Pass { keeps_meaning: false, ..self }
    }

    /// Sets [`Pass::prunes`].
    pub const fn pruning(self) -> Pass {
        Pass { prunes: true, ..self }
    }

    /// Whether it gives specialization constants their values or their defaults. Many rules hold only
    /// then, such as that a rank is not 0, so a valid module can become invalid through no fault of it.
    pub fn sets_constants(&self) -> bool {
        ["--freeze-spec-const", "--fold-spec-const-op-composite", "--set-spec-const-default-value"]
            .contains(&self.flag)
    }

    pub fn find(flag: &str) -> Option<&'static Pass> {
        passes().map(|(_, pass)| pass).find(|pass| pass.flag == flag)
    }
}

impl std::fmt::Debug for Pass {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str(self.flag)
    }
}

/// Every pass, with the title of its subject.
pub fn passes() -> impl Iterator<Item = (&'static str, &'static Pass)> {
    let subjects: [(&str, &[Pass]); 9] = [
        ("Recipes", recipes::PASSES),
        ("Calls", calls::PASSES),
        ("Memory", memory::PASSES),
        ("Simplification", simplify::PASSES),
        ("Control flow and dead code", control::PASSES),
        ("Loops", loops::PASSES),
        ("Interfaces and resources", interface::PASSES),
        ("The whole module", module::PASSES),
        ("Repairs", repair::PASSES),
    ];
    subjects.into_iter().flat_map(|(title, passes)| passes.iter().map(move |pass| (title, pass)))
}

/// A pass with its checked value.
#[derive(Clone, Debug)]
pub struct Step {
    pass: &'static Pass,
    argument: Option<String>,
}

impl Step {
    pub fn new(pass: &'static Pass, argument: Option<&str>) -> Result<Step, String> {
        let flag = pass.flag;
        match (pass.argument, argument) {
            (None, Some(_)) => return Err(format!("{flag} takes no value")),
            (Some(Argument { name, required: true, .. }), None) => {
                return Err(format!("{flag} needs a value: {flag}={name}"));
            }
            (Some(expected), Some(text)) => {
                (expected.check)(text).map_err(|why| format!("{flag}={text}: {why}"))?
            }
            _ => {}
        }
        Ok(Step { pass, argument: argument.map(str::to_owned) })
    }

    /// Reads `--flag` or `--flag=VALUE`.
    pub fn parse(text: &str) -> Result<Step, String> {
        let (flag, argument) =
            text.split_once('=').map_or((text, None), |(flag, value)| (flag, Some(value)));
        Step::new(Pass::find(flag).ok_or_else(|| format!("there is no pass {flag}"))?, argument)
    }

    pub fn pass(&self) -> &'static Pass {
        self.pass
    }

    pub fn argument(&self) -> Option<&str> {
        self.argument.as_deref()
    }
}

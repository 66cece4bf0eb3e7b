//! Validates a result, and finds the pass at fault if it is invalid.
//!
//! A valid result costs one validation. Only an invalid one has the passes run again, bisecting.

use super::OptimizeOptions;
use crate::validate::validate_module;
use crate::{Error, ErrorKind, Result};
use spirula_opt::{Observer, Progress, Run, Step};
use spirula_spirv::{Module, Op};

const BAD_VALUES: &str = "the module is invalid with these values of its specialization constants";

pub(crate) fn validate_words(words: &[u32], options: &spirula_val::Options) -> Result<()> {
    validate_module(&Module::parse(words).map_err(Error::malformed)?, options)
}

/// Checks what `steps` made of the valid module `input`.
pub(super) fn check(
    input: &Module,
    steps: &[Step],
    output: &[u32],
    options: &OptimizeOptions,
) -> Result<()> {
    let Err(faults) = validate_words(output, &options.for_result_of(steps)) else { return Ok(()) };
    let (kind, cause) = Search { input, steps, options }.blame();
    Err(faults.caused(kind, cause))
}

/// Explains the `faults` of a variant, which `make` makes again.
pub(crate) fn blame_variant(
    faults: Error,
    options: &spirula_val::Options,
    make: impl Fn(&mut dyn Observer),
) -> Error {
    match part_at_fault(0, options, make) {
        Some(spirula_opt::Template::FIRST_PASS) => faults.caused(ErrorKind::BadOption, BAD_VALUES),
        part => faults.caused(ErrorKind::Internal, our_fault(part.unwrap_or("specialization"))),
    }
}

pub(crate) fn our_fault(pass: &str) -> String {
    format!("internal error; please report it: the module is invalid after {pass}")
}

struct Search<'a> {
    input: &'a Module<'a>,
    steps: &'a [Step],
    options: &'a OptimizeOptions,
}

impl Search<'_> {
    fn blame(&self) -> (ErrorKind, String) {
        if !self.survives_rewriting() {
            // Validators check the target of a decoration only where it is stated directly.
            let cause = "the module is invalid once its decoration groups are expanded";
            return match self.input.insts().any(|inst| inst.op() == Op::DecorationGroup) {
                true => (ErrorKind::Unsupported, cause.into()),
                false => (ErrorKind::Internal, our_fault("reading and writing it")),
            };
        }
        let validator = |count| self.options.for_result_of(&self.steps[..count]);
        let count = bisect(0, self.steps.len(), |count| self.is_valid(count, &validator(count)));
        let Some(pass) = self.steps[..count].last().map(Step::pass) else {
            return (ErrorKind::Internal, our_fault("renumbering its ids"));
        };
        let cause = match (pass.flag, pass.run) {
            _ if pass.sets_constants() => {
                return (ErrorKind::Unsupported, BAD_VALUES.into());
            }
            (super::LEGALIZE, _) if !self.is_valid(count - 1, &validator(count)) => {
                let cause = "--legalize-hlsl cannot make the module valid";
                return (ErrorKind::Unsupported, cause.into());
            }
            // Legalization passes through invalid forms.
            (flag, Run::Recipe(_)) if flag != super::LEGALIZE => {
                let earlier = count_parts(|observer| _ = self.replay(count - 1, observer));
                let replay = |observer: &mut dyn Observer| _ = self.replay(count, observer);
                match part_at_fault(earlier, &validator(count), replay) {
                    Some(part) if part != flag => format!("{flag} ({part})"),
                    _ => flag.into(),
                }
            }
            (flag, _) => flag.into(),
        };
        (ErrorKind::Internal, our_fault(&cause))
    }

    /// Whether the input is valid once it has been through the IR, with no pass.
    fn survives_rewriting(&self) -> bool {
        let module = spirula_ir::Module::import(self.input);
        let words = module.and_then(|module| module.export(self.options.max_id_bound));
        words.is_ok_and(|words| validate_words(&words, &self.options.for_validator()).is_ok())
    }

    /// The module after the first `count` steps.
    fn replay(&self, count: usize, observer: &mut dyn Observer) -> Option<Vec<u32>> {
        let (steps, options) = (&self.steps[..count], self.options.for_passes());
        Some(spirula_opt::optimize(self.input, steps, &options, observer).ok()?.words)
    }

    fn is_valid(&self, count: usize, validator: &spirula_val::Options) -> bool {
        self.replay(count, &mut ()).is_some_and(|words| validate_words(&words, validator).is_ok())
    }
}

/// A number above `good` and up to `bad` for which `holds` fails, while it holds for the one before.
fn bisect(mut good: usize, mut bad: usize, mut holds: impl FnMut(usize) -> bool) -> usize {
    while good + 1 < bad {
        let middle = good.midpoint(bad);
        *(if holds(middle) { &mut good } else { &mut bad }) = middle;
    }
    bad
}

/// The part of a run that made the module invalid, given that it was valid after the `earlier` ones.
fn part_at_fault(
    earlier: usize,
    validator: &spirula_val::Options,
    run: impl Fn(&mut dyn Observer),
) -> Option<&'static str> {
    let after = |count| {
        let mut probe = Probe { stop_at: count, ..Probe::default() };
        run(&mut probe);
        probe
    };
    let is_valid =
        |count| after(count).words.is_some_and(|words| validate_words(&words, validator).is_ok());
    after(bisect(earlier, count_parts(&run), is_valid)).last_part
}

fn count_parts(run: impl FnOnce(&mut dyn Observer)) -> usize {
    let mut probe = Probe { stop_at: usize::MAX, ..Probe::default() };
    run(&mut probe);
    probe.count
}

/// Counts the parts of a run, and stops it after one of them.
#[derive(Default)]
struct Probe {
    stop_at: usize,
    count: usize,
    last_part: Option<&'static str>,
    words: Option<Vec<u32>>,
}

impl Observer for Probe {
    fn after(&mut self, progress: &Progress) -> Result<(), String> {
        (self.count, self.last_part) = (self.count + 1, Some(progress.pass));
        if self.count < self.stop_at {
            return Ok(());
        }
        self.words = progress.words().ok();
        Err("the probe is done".into())
    }
}

#[cfg(test)]
mod tests {
    use crate::{ErrorKind, OptimizeOptions, Pass, optimize};
    use spirula_ir::{Function, Globals};
    use spirula_opt::{Context, Pass as Row, Step};
    use spirula_spirv::Op;

    /// Subtracts floats as integers.
    fn wrong(f: &mut Function, _: &mut Globals, _: &mut Context) {
        for inst in f.all_insts().filter(|&inst| f.op(inst) == Op::FSub).collect::<Vec<_>>() {
            f.rewrite(inst, Op::ISub, &[f.arg(inst, 0), f.arg(inst, 1)]);
        }
    }

    /// Exchanges the operands of each addition, which changes the module and keeps it valid.
    fn right(f: &mut Function, _: &mut Globals, _: &mut Context) {
        for inst in f.all_insts().filter(|&inst| f.op(inst) == Op::FAdd).collect::<Vec<_>>() {
            f.set_args(inst, &[f.arg(inst, 1), f.arg(inst, 0)]);
        }
    }

    static RIGHT: Row = Row::function("--right", right, "");
    static WRONG: Row = Row::function("--wrong", wrong, "");
    static RECIPE: Row = Row::recipe(
        "--recipe",
        |driver| {
            driver.on_functions("first part", right)?;
            driver.on_functions("second part", wrong)?;
            driver.on_functions("third part", right)
        },
        "",
    );

    fn options(rows: &[&'static Row]) -> OptimizeOptions {
        let passes = rows.iter().map(|row| Pass(Step::new(row, None).unwrap())).collect();
        OptimizeOptions { passes, ..Default::default() }
    }

    const MODULE: &[u8] = include_bytes!("../../../../examples/lights.spv");

    #[test]
    fn an_invalid_result_is_an_error_that_names_the_pass() {
        let freeze = Row::find("--freeze-spec-const").unwrap();
        let cases: [(&[&Row], _); 4] = [
            (&[&WRONG], "--wrong"),
            (&[&RIGHT, &RIGHT, &WRONG, &RIGHT, &RECIPE], "--wrong"),
            (&[&RIGHT, &RECIPE, &WRONG], "--recipe (second part)"),
            (&[freeze, &WRONG], "--wrong"),
        ];
        for (rows, culprit) in cases {
            let error = optimize(MODULE, &options(rows)).unwrap_err();
            assert_eq!(error.kind(), ErrorKind::Internal);
            let [cause, fault, ..] = error.diagnostics() else { panic!("{error}") };
            assert!(cause.message.ends_with(&format!("invalid after {culprit}")), "{error}");
            assert!(fault.instruction.as_ref().unwrap().contains("OpISub"), "{error}");
        }
    }

    /// Only the function in the middle subtracts.
    fn many_functions(count: usize) -> Vec<u32> {
        let mut text = "OpCapability Shader\nOpCapability Linkage\nOpMemoryModel Logical GLSL450
            %float = OpTypeFloat 32\n%unary = OpTypeFunction %float %float\n"
            .to_owned();
        for at in 0..count {
            let last = if at == count / 2 { "OpFSub" } else { "OpFMul" };
            text += &format!(
                "%f{at} = OpFunction %float None %unary\n%x{at} = OpFunctionParameter %float
                %l{at} = OpLabel\n%y{at} = OpFAdd %float %x{at} %x{at}
                %z{at} = {last} %float %y{at} %x{at}\nOpReturnValue %z{at}\nOpFunctionEnd\n"
            );
        }
        crate::assemble(&text, &Default::default()).unwrap()
    }

    static ONE_BY_ONE: Row = Row::recipe(
        "--one-by-one",
        |driver| {
            (0..driver.module.functions.len()).try_for_each(|position| {
                driver.on_function("first part", position, right)?;
                driver.on_function("second part", position, wrong)
            })
        },
        "",
    );

    #[test]
    fn checkpoints_are_few_and_the_part_at_fault_between_two_is_named() {
        struct Count(usize);
        impl crate::Observer for Count {
            fn after(&mut self, progress: &crate::Progress) -> Result<(), String> {
                self.0 += usize::from(progress.is_checkpoint());
                Ok(())
            }
        }
        let unchecked = OptimizeOptions { validate_input: false, ..options(&[&ONE_BY_ONE]) };
        let checked = OptimizeOptions { validate_after_all: true, ..unchecked.clone() };
        for functions in [5, 600, 2400] {
            let (module, mut count) = (many_functions(functions), Count(0));
            crate::optimize_observed(&module, &unchecked, &mut count).unwrap();
            assert!((functions.min(50)..100).contains(&count.0), "{functions}: {}", count.0);
        }
        let error = optimize(&many_functions(600), &checked).unwrap_err();
        assert!(error.diagnostics()[0].message.ends_with("invalid after second part"), "{error}");
    }

    #[test]
    fn a_result_is_not_validated_if_the_input_is_not() {
        let options = OptimizeOptions { validate_input: false, ..options(&[&WRONG]) };
        let words = optimize(MODULE, &options).unwrap().words;
        assert!(crate::validate(&words, &Default::default()).is_err());
    }
}

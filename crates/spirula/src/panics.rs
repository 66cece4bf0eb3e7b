//! Tests that no public function lets a panic escape.
//!
//! No valid or invalid module is known to cause one, so the tests plant them.

use crate::*;
use std::borrow::Cow;
use std::cell::Cell;

const MODULE: &[u8] = include_bytes!("../../../examples/lights.spv");

thread_local! {
    static ARMED: Cell<bool> = const { Cell::new(false) };
}

/// Runs the work of `contain_panic`, or panics in its place if this thread is armed.
pub(crate) fn trip<T>(work: impl FnOnce() -> T) -> T {
    assert!(!ARMED.replace(false), "planted");
    work()
}

/// A module that panics when it is read, which is the first thing that a function does with it.
struct Explosive;

impl crate::binary::sealed::Sealed for Explosive {}

impl Binary for Explosive {
    fn to_words(&self) -> Result<Cow<'_, [u32]>> {
        panic!("planted")
    }
}

#[track_caller]
fn is_contained<T>(result: Result<T>) {
    let Err(error) = result else { panic!("the planted panic was not reached") };
    assert!(error.to_string().ends_with("planted"), "{error}");
}

#[track_caller]
fn armed<T>(call: impl FnOnce() -> Result<T>) {
    ARMED.set(true);
    is_contained(call());
}

#[test]
fn functions_that_read_a_module_contain_a_panic() {
    is_contained(validate(&Explosive, &Default::default()));
    is_contained(optimize(&Explosive, &Default::default()));
    is_contained(optimize_observed(&Explosive, &Default::default(), &mut ()));
    is_contained(optimize_pipeline(&[Explosive], &Default::default()).map_err(Error::from));
    is_contained(disassemble(&Explosive, &Default::default()));
    is_contained(disassemble_to_bytes(&Explosive, &Default::default()));
    is_contained(run(&Explosive, &Default::default()));
    is_contained(verify(&Explosive, MODULE, &Default::default()));
    is_contained(verify(MODULE, &Explosive, &Default::default()));
    is_contained(reduce(&Explosive, &Default::default(), |_| true));
    is_contained(Reducer::new(&Explosive, &Default::default()));
    is_contained(Specializer::new(&Explosive, &Default::default()));
    is_contained(link(&[Explosive], &Default::default()));
    is_contained(statistics(&Explosive));
    is_contained(control_flow_graph(&Explosive));
}

#[test]
fn the_other_functions_contain_a_panic() {
    armed(|| assemble("OpNop", &Default::default()));
    armed(|| from_hex("0x07230203, 0x10000, 0, 1, 0"));
    armed(|| resolve_constants(&[], &[(SpecKey::Id(0), Number::Bool(true))]));
    let specializer = Specializer::new(MODULE, &Default::default()).unwrap();
    armed(|| specializer.specialize(&[]));
    armed(|| specializer.specialize_partly(&[]));
    assert!(specializer.specialize(&[]).is_ok());
}

#[test]
fn a_reducer_stays_failed_and_keeps_its_best_module() {
    let steps: [fn(&mut Reducer); 2] = [|it| _ = it.candidates(1), |it| it.report(&[true])];
    for step in steps {
        let mut reducer = Reducer::new(MODULE, &Default::default()).unwrap();
        ARMED.set(true);
        step(&mut reducer);
        reducer.report(&[true]);
        is_contained(reducer.candidates(1));
        assert_eq!(to_bytes(reducer.best()), MODULE);
    }
}

struct After(fn(&Progress) -> Result<(), String>);

impl Observer for After {
    fn after(&mut self, progress: &Progress) -> Result<(), String> {
        self.0(progress)
    }
}

#[test]
fn an_observer_may_stop_the_run_or_panic() {
    let options = OptimizeOptions::with_passes(["--strip-debug"]).unwrap();
    let observed = |after| optimize_observed(MODULE, &options, &mut After(after));
    is_contained(observed(|_| panic!("planted")));
    let stopped = observed(|progress| {
        armed(|| progress.words());
        Err("enough".into())
    });
    let error = stopped.unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Stopped);
    assert_eq!(error.to_string(), "after --strip-debug: enough");
}

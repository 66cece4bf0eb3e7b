//! Quads: derivatives, kill and demote.

use crate::support::*;
use spirula_exec::{Number, Run, run};

/// With `%x` 1 and 3 in the upper row, and 11 and 16 in the lower.
fn quad(text: &str) -> Run {
    let uv = [1.0, 0.0, 3.0, 0.0, 11.0, 0.0, 16.0, 0.0].map(Number::Float);
    let module = fragment(&format!("%x = OpCompositeExtract %float %at 0\n{text}"));
    run(&module, &options(|options| options.inputs = vec![("uv".into(), uv.into())])).unwrap()
}

fn derivative(op: &str) -> String {
    format!("OpCapability DerivativeControl\n%d = {op} %float %x\nOpStore %color %d")
}

#[test]
fn derivatives_are_differences_within_the_quad() {
    let of = |op| values(&quad(&derivative(op)), "color");
    assert_eq!(of("OpDPdxFine"), "2.0 2.0 5.0 5.0");
    assert_eq!(of("OpDPdyFine"), "10.0 13.0 10.0 13.0");
    assert_eq!(of("OpDPdxCoarse"), "2.0 2.0 2.0 2.0");
    assert_eq!(of("OpFwidthFine"), "12.0 15.0 15.0 18.0");
}

#[test]
fn a_derivative_in_divergent_code_is_undefined() {
    let text = only_if("OpULessThan %bool %tid %u2", &derivative("OpDPdx"));
    assert_eq!(values(&quad(&format!("OpStore %color %f0\n{text}")), "color"), "? ? 0.0 0.0");
}

#[test]
fn a_killed_fragment_leaves_its_quad() {
    let kill = only_if("OpIEqual %bool %tid %u1", "OpKill\n%dead = OpLabel");
    let run = quad(&(kill + &derivative("OpDPdxFine")));
    assert_eq!(values(&run, "color"), "? ? ?");
    let discarded = run.outputs.iter().filter(|output| output.name == "discarded");
    assert_eq!(discarded.map(|output| output.invocation).collect::<Vec<_>>(), [Some(1)]);
}

#[test]
fn a_demoted_fragment_helps_but_writes_nothing() {
    let demote = "OpCapability DemoteToHelperInvocation\nOpDemoteToHelperInvocation";
    let text = only_if("OpIEqual %bool %tid %u1", demote) + &derivative("OpDPdxFine");
    let helpers = "%helper = OpIsHelperInvocationEXT %bool
                   %bits = OpGroupNonUniformBallot %v4uint %u3 %helper
                   %which = OpCompositeExtract %uint %bits 0
                   put %tid %which";
    let run = quad(&format!("{text}\n{helpers}"));
    assert_eq!(values(&run, "color"), "2.0 5.0 5.0");
    assert_eq!(values(&run, "dst"), "2 2 2");
}

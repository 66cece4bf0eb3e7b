//! The linker, on small modules. `crates/gen/tests/link.rs` links random programs.

mod entry_points;
mod interfaces;
mod merging;
mod names;
mod symbols;

use spirula::{AssembleOptions, LinkOptions, TargetEnv};

const SHADER: &str = "OpCapability Shader\nOpCapability Linkage\nOpMemoryModel Logical GLSL450\n";

const KERNEL: &str = r#"
    OpCapability Kernel
    OpCapability Addresses
    OpCapability Linkage
    OpCapability WeakLinkageAMD
    OpExtension "SPV_KHR_linkonce_odr"
    OpExtension "SPV_AMD_weak_linkage"
    OpMemoryModel Physical32 OpenCL
"#;

const MAIN: &str = "
    %void = OpTypeVoid
    %signature = OpTypeFunction %void
    %main = OpFunction %void None %signature
    %start = OpLabel
    OpReturn
    OpFunctionEnd";

/// A valid module with the version of `env`.
#[track_caller]
fn module_for(env: TargetEnv, start: &str, text: &str) -> Vec<u32> {
    let mut options = AssembleOptions::default();
    options.target_env = Some(env);
    let words = spirula::assemble(&format!("{start}{text}"), &options).unwrap();
    spirula::validate(&words, &Default::default()).unwrap();
    words
}

#[track_caller]
fn module(start: &str, text: &str) -> Vec<u32> {
    module_for(TargetEnv::SPV_1_5, start, text)
}

fn with(change: impl FnOnce(&mut LinkOptions)) -> LinkOptions {
    let mut options = LinkOptions::default();
    change(&mut options);
    options
}

/// The text of a valid result.
struct Linked(String);

#[track_caller]
fn link_with(modules: &[Vec<u32>], options: &LinkOptions) -> Linked {
    let words = spirula::link(modules, options).unwrap();
    spirula::validate(&words, &Default::default()).unwrap();
    Linked(spirula::disassemble(&words, &Default::default()).unwrap())
}

#[track_caller]
fn link(modules: &[Vec<u32>]) -> Linked {
    link_with(modules, &LinkOptions::default())
}

#[track_caller]
fn error_with(modules: &[Vec<u32>], options: &LinkOptions) -> String {
    spirula::link(modules, options).expect_err("they link").to_string()
}

#[track_caller]
fn error(modules: &[Vec<u32>]) -> String {
    error_with(modules, &LinkOptions::default())
}

impl Linked {
    #[track_caller]
    fn has(&self, count: usize, text: &str) -> &Self {
        assert_eq!(self.0.matches(text).count(), count, "`{text}` in\n{}", self.0);
        self
    }
}

#[test]
fn versions_must_agree_unless_the_highest_is_asked_for() {
    let modules = [module_for(TargetEnv::SPV_1_1, SHADER, ""), module(SHADER, "")];
    assert!(error(&modules).starts_with("module 1 is SPIR-V 1.1, but module 2 is SPIR-V 1.5"));
    link_with(&modules, &with(|it| it.use_highest_version = true)).has(1, "Version: 1.5");
}

#[test]
fn what_the_highest_version_lacks_is_an_error() {
    let old = "OpDecorate %block BufferBlock\n%block = OpTypeStruct";
    let modules = [module_for(TargetEnv::SPV_1_0, SHADER, old), module(SHADER, "")];
    let error = error_with(&modules, &with(|it| it.use_highest_version = true));
    assert!(error.starts_with("the linked module is not valid") && error.contains("BufferBlock"));
}

#[test]
fn memory_models_must_agree_but_for_buffer_addresses() {
    let shader = || module(SHADER, "");
    assert_eq!(
        error(&[shader(), module(KERNEL, "")]),
        "module 1 has the memory model GLSL450, but module 2 has OpenCL"
    );
    assert_eq!(
        error(&[module(KERNEL, ""), module(&KERNEL.replace("32", "64"), "")]),
        "module 1 has the addressing model Physical32, but module 2 has Physical64"
    );
    link(&[shader(), module(merging::ADDRESSES, ""), shader()])
        .has(1, "OpMemoryModel PhysicalStorageBuffer64");
}

#[test]
fn the_id_bound_counts_what_is_left() {
    let constant =
        |value| module(SHADER, &format!("%int = OpTypeInt 32 1\n%c = OpConstant %int {value}"));
    let modules = [constant(1), constant(2), constant(1)];
    link_with(&modules, &with(|it| it.max_id_bound = 4)).has(1, "Bound: 4");
    assert!(error_with(&modules, &with(|it| it.max_id_bound = 3)).starts_with("ID overflow"));
}

#[test]
fn a_fault_of_an_input_is_let_through() {
    let text = format!("{SHADER}%float = OpTypeFloat 64");
    let invalid = spirula::assemble(&text, &Default::default()).unwrap();
    let linked = spirula::link(&[&invalid], &Default::default()).unwrap();
    assert_eq!(linked, invalid);
}

#[test]
fn hlsl_before_legalization_is_linked_for_vulkan() {
    let text = format!(
        r#"OpEntryPoint Vertex %main "main"
           %sampler = OpTypeSampler
           %holder = OpTypeStruct %sampler {MAIN}"#
    );
    link_with(&[module(SHADER, &text)], &with(|it| it.target_env = TargetEnv::VULKAN_1_2))
        .has(1, "OpTypeStruct");
}

#[test]
fn broken_modules_are_named() {
    let broken = |text: &str| {
        let mut words = spirula::assemble(text, &Default::default()).unwrap();
        words[1] = 0x1_0500;
        error(&[module(SHADER, ""), words])
    };
    assert_eq!(broken("OpCapability Shader"), "module 2 has no OpMemoryModel");
    assert_eq!(broken("%a = OpUndef %b"), "module 2: OpUndef uses %1, which is not defined");
    assert_eq!(broken(&MAIN.replace("OpFunctionEnd", "")), "module 2 ends inside a function");
    assert!(error(&[vec![1, 2, 3]]).starts_with("cannot read module 1"));
    assert_eq!(error(&[]), "there is no module to link");
}

#[test]
fn no_changed_word_causes_a_panic() {
    let options = with(|it| (it.allow_pointer_mismatch, it.allow_partial_linkage) = (true, true));
    let sets = [symbols::mismatched_pointers(), merging::lists(), entry_points::sized()];
    for modules in sets {
        for (which, words) in modules.iter().enumerate() {
            for (at, change) in (0..words.len()).flat_map(|at| [(at, 1), (at, 2), (at, 4)]) {
                let mut changed = modules.clone();
                changed[which][at] ^= change;
                let kind = spirula::link(&changed, &options).err().map(|error| error.kind());
                assert_ne!(kind, Some(spirula::ErrorKind::Internal), "word {at} of {which}");
            }
        }
    }
}

//! The crate as a compiler such as Rust-GPU uses it.

use spirv_tools::assembler::{self, Assembler, AssemblerOptions, DisassembleOptions};
use spirv_tools::binary::{self, Binary};
use spirv_tools::error::{Message, MessageLevel};
use spirv_tools::opt::{self, Optimizer, Options, Passes};
use spirv_tools::val::{self, Validator, ValidatorLimits, ValidatorOptions};
use spirv_tools::{Error, SpirvResult, TargetEnv};

/// Its buffer has a vector at an offset that only the scalar layout allows.
const SHADER: &str = r#"
    OpCapability Shader
    OpCapability VulkanMemoryModel
    OpMemoryModel Logical Vulkan
    OpEntryPoint GLCompute %main "main" %buffer %unused
    OpExecutionMode %main LocalSize 64 1 1
    OpName %twice "kernel::twice"
    OpDecorate %block Block
    OpMemberDecorate %block 0 Offset 0
    OpMemberDecorate %block 1 Offset 4
    OpDecorate %buffer DescriptorSet 0
    OpDecorate %buffer Binding 0
    OpDecorate %unused DescriptorSet 0
    OpDecorate %unused Binding 1
    OpDecorate %option SpecId 7
    %void = OpTypeVoid
    %uint = OpTypeInt 32 0
    %vector = OpTypeVector %uint 4
    %block = OpTypeStruct %uint %vector
    %to_block = OpTypePointer StorageBuffer %block
    %to_uint = OpTypePointer StorageBuffer %uint
    %procedure = OpTypeFunction %void
    %function = OpTypeFunction %uint %uint
    %zero = OpConstant %uint 0
    %900 = OpConstant %uint 21
    %option = OpSpecConstant %uint 1
    %buffer = OpVariable %to_block StorageBuffer
    %unused = OpVariable %to_block StorageBuffer
    %twice = OpFunction %uint None %function
    %x = OpFunctionParameter %uint
    %body = OpLabel
    %sum = OpIAdd %uint %x %x
    OpReturnValue %sum
    OpFunctionEnd
    %main = OpFunction %void None %procedure
    %start = OpLabel
    %answer = OpFunctionCall %uint %twice %900
    %slot = OpAccessChain %to_uint %buffer %zero
    OpStore %slot %answer
    OpReturn
    OpFunctionEnd"#;

fn env() -> Option<TargetEnv> {
    "vulkan1.2".parse().ok()
}

fn module() -> Binary {
    assembler::create(env()).assemble(SHADER, AssemblerOptions::default()).unwrap()
}

fn text_with(module: &Binary, options: DisassembleOptions) -> String {
    assembler::create(env()).disassemble(module, options).unwrap().unwrap()
}

fn text(module: &Binary) -> String {
    text_with(module, DisassembleOptions::default())
}

fn scalar_layout() -> ValidatorOptions {
    ValidatorOptions { scalar_block_layout: true, ..Default::default() }
}

fn options() -> Options {
    Options { validator_options: Some(scalar_layout()), ..Default::default() }
}

fn run(optimizer: &impl Optimizer, options: Options) -> Result<Binary, Error> {
    optimizer.optimize(module(), &mut |_: Message| {}, Some(options))
}

#[test]
fn a_compiler_optimizes_strips_and_validates() {
    for level in 0..3 {
        let mut optimizer = opt::create(env());
        match level {
            0 => optimizer.register_performance_passes(),
            1 => optimizer.register_size_passes(),
            _ => optimizer.register_hlsl_legalization_passes(),
        };
        optimizer
            .register_pass(Passes::EliminateDeadConstant)
            .register_pass(Passes::StripDebugInfo);
        let mut complain = |message: Message| panic!("{message:?}");
        let result =
            optimizer.optimize(module().as_words(), &mut complain, Some(options())).unwrap();
        val::create(env()).validate(&result, Some(scalar_layout())).unwrap();
        let text = text(&result);
        assert!(text.contains("%uint_42") && !text.contains("OpName"), "{text}");
    }
}

#[test]
fn the_optimizers_options_act() {
    let mut optimizer = opt::create(env());
    optimizer.register_performance_passes();
    let kept = |options| {
        let text = text(&run(&optimizer, options).unwrap());
        (text.contains("Binding 1"), text.contains("SpecId 7"))
    };
    assert_eq!(kept(options()), (false, false));
    assert_eq!(kept(Options { preserve_bindings: true, ..options() }), (true, false));
    assert_eq!(kept(Options { preserve_spec_constants: true, ..options() }), (false, true));
    assert!(run(&optimizer, Options { max_id_bound: Some(4), ..options() }).is_err());
}

#[test]
fn the_passes_that_do_nothing_keep_every_word() {
    let mut optimizer = opt::create(env());
    for pass in [Passes::Null, Passes::PropagateLineInfo, Passes::RedundantLineInfoElim] {
        optimizer.register_pass(pass);
    }
    assert_eq!(run(&optimizer, options()).unwrap().as_words(), module().as_words());
}

#[test]
fn an_invalid_module_gives_messages_and_an_error() {
    let mut messages = Vec::new();
    let result = opt::create(env()).optimize(module(), &mut |it| messages.push(it), None);
    let error = result.unwrap_err();
    assert_eq!(messages[0].level, MessageLevel::Error);
    assert_eq!(error, val::create(env()).validate(module(), None).unwrap_err());
    assert!(error.to_string().starts_with(&messages[0].message));
    assert!(messages[0].index > 0 && messages[0].notes.contains("> "), "{:?}", messages[0]);
}

#[test]
fn the_validators_options_act() {
    let is_valid = |options| val::create(env()).validate(module(), Some(options)).is_ok();
    assert!(is_valid(scalar_layout()));
    assert!(is_valid(ValidatorOptions { skip_block_layout: true, ..Default::default() }));
    assert!(!is_valid(ValidatorOptions { relax_block_layout: Some(true), ..Default::default() }));
    for (limit, most) in [
        (ValidatorLimits::StructMembers, 2),
        (ValidatorLimits::GlobalVariables, 2),
        (ValidatorLimits::FunctionArgs, 1),
        (ValidatorLimits::AccessChainIndexes, 1),
        (ValidatorLimits::IdBound, module().as_words()[3]),
    ] {
        let within = |most| {
            is_valid(ValidatorOptions { max_limits: vec![(limit, most)], ..scalar_layout() })
        };
        assert!(within(most) && !within(most - 1), "{limit:?}");
    }
}

#[test]
fn errors_have_the_code_of_their_kind() {
    let code = |from: &str, to: &str| {
        let module =
            assembler::create(env()).assemble(&SHADER.replace(from, to), Default::default());
        module
            .and_then(|it| val::create(env()).validate(it, Some(scalar_layout())))
            .unwrap_err()
            .inner
    };
    assert_eq!(code("OpIAdd", "OpAdd"), SpirvResult::InvalidText);
    assert_eq!(code("%x %x", "%x %y"), SpirvResult::InvalidId);
    assert_eq!(code("OpIAdd", "OpFAdd"), SpirvResult::InvalidData);
    assert_eq!(code("OpMemoryModel Logical Vulkan", ""), SpirvResult::InvalidLayout);
    assert_eq!(code("OpCapability VulkanMemoryModel", ""), SpirvResult::InvalidCapability);
    assert_eq!(code("OpReturnValue %sum", "OpBranch %body"), SpirvResult::InvalidCfg);
    assert_eq!(
        val::create(None).validate([1, 2], None).unwrap_err().inner,
        SpirvResult::InvalidBinary
    );

    let error = assembler::create(None).assemble("\n  OpWhat", Default::default()).unwrap_err();
    let place = error.diagnostic.unwrap();
    assert_eq!((place.line, place.column, place.is_text), (1, 2, true));
}

#[test]
fn the_options_of_text_act() {
    let numeric = AssemblerOptions { preserve_numeric_ids: true };
    let numbered = assembler::create(None).assemble(SHADER, numeric).unwrap();
    assert_eq!((numbered.as_words()[1], numbered.as_words()[3]), (0x1_0500, 901));

    let usual = DisassembleOptions::default();
    for (options, mark) in [
        (DisassembleOptions { color: true, ..usual }, "\x1b["),
        (DisassembleOptions { indent: false, ..usual }, "\nOpCapability"),
        (DisassembleOptions { show_byte_offset: true, ..usual }, "0x00000014"),
        (DisassembleOptions { no_header: true, ..usual }, "; Version"),
        (DisassembleOptions { use_friendly_names: false, ..usual }, "%uint"),
        (DisassembleOptions { comment: false, ..usual }, "; Annotations"),
    ] {
        assert_ne!(
            text_with(&module(), options).contains(mark),
            text(&module()).contains(mark),
            "{mark}"
        );
    }
    let print = DisassembleOptions { print: true, no_header: true, ..usual };
    assert_eq!(assembler::create(None).disassemble(&module().as_words()[..5], print), Ok(None));
    assert_eq!((u32::from(numeric), u32::from(usual)), (0x3, 0xc9));
}

#[test]
fn environments_have_the_names_of_the_command_line() {
    for known in spirula::TargetEnv::all() {
        let env: TargetEnv = known.name().parse().unwrap();
        assert_eq!((&*env.to_string(), env.spirv_version()), (known.name(), known.spirv_version()));
    }
    assert_eq!("webgpu0".parse::<TargetEnv>(), Err(SpirvResult::InvalidValue));
    let refused = val::create(Some(TargetEnv::WebGPU_0_DEPRECATED)).validate(module(), None);
    assert_eq!(refused.unwrap_err().inner, SpirvResult::InvalidValue);
}

#[test]
fn bytes_and_words_convert() {
    let module = module();
    let bytes = binary::from_binary(module.as_words());
    assert_eq!(binary::to_binary(bytes), Ok(module.as_words()));
    assert_eq!(Binary::try_from(bytes.to_vec()).unwrap().as_bytes(), bytes);
    assert!(binary::to_binary(&bytes[1..5]).is_err() && Binary::try_from(vec![0; 5]).is_err());
    assert!(Binary::OwnedU8(vec![0; 5]).as_words().is_empty());
}

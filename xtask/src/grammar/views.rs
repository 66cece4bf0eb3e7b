//! Writes the views that name an instruction's operands. There is one for each row below, not for
//! each opcode, so that the compiler sees only what the code uses.

use super::{Grammar, list, text};
use crate::Result;
use serde_json::Value;
use std::fmt::Write;

/// One view. It has the leading operands on whose kind all its opcodes agree, under the names that
/// the first opcode gives them.
#[derive(Clone, Copy)]
struct View {
    name: &'static str,
    /// Without `Op`, and separated by spaces. A final `*` stands for any ending.
    opcodes: &'static str,
    /// Names by position, where the grammar's is no identifier or says too little.
    names: &'static [(usize, &'static str)],
    /// The most operands that it has.
    limit: usize,
}

const fn group(name: &'static str, opcodes: &'static str) -> View {
    View { name, opcodes, names: &[], limit: usize::MAX }
}

const fn one(name: &'static str) -> View {
    group(name, name)
}

impl View {
    const fn naming(self, names: &'static [(usize, &'static str)]) -> View {
        View { names, ..self }
    }

    const fn first(self, limit: usize) -> View {
        View { limit, ..self }
    }
}

/// Instructions that a function of the IR holds with these very operands.
const IN_FUNCTIONS: &[View] = &[
    group("Access", "Load Store CopyMemory CopyMemorySized Atomic*"),
    group("AccessChain", "AccessChain InBoundsAccessChain"),
    one("ArrayLength"),
    group("Atomic", "AtomicLoad Atomic*"),
    group("AtomicCompareExchange", "AtomicCompareExchange*"),
    one("AtomicStore"),
    group("BitFieldExtract", "BitFieldUExtract BitFieldSExtract"),
    group("Chain", "AccessChain InBoundsAccessChain PtrAccessChain InBoundsPtrAccessChain"),
    one("CompositeExtract"),
    one("CompositeInsert"),
    group("CooperativeMatrixLoad", "CooperativeMatrixLoadKHR"),
    group("CooperativeMatrixStore", "CooperativeMatrixStoreKHR"),
    one("CopyMemory"),
    one("CopyMemorySized"),
    group("AnyCopyMemory", "CopyMemory CopyMemorySized"),
    group("Division", "UDiv SDiv UMod SRem SMod").naming(&[(0, "dividend"), (1, "divisor")]),
    group("ExtInst", "ExtInst ExtInstWithForwardRefsKHR").naming(&[(2, "operands")]),
    // The IR keeps the labels that follow on the block.
    group("Fork", "BranchConditional Switch").first(1),
    group("GroupArithmetic", "GroupNonUniformIAdd"),
    one("FunctionCall").naming(&[(1, "arguments")]),
    group("ImageAccess", "ImageRead ImageSparseRead ImageWrite ImageTexelPointer"),
    one("ImageWrite"),
    one("Load"),
    group("PtrAccessChain", "PtrAccessChain InBoundsPtrAccessChain"),
    one("SampledImage"),
    one("Select").naming(&[(1, "if_true"), (2, "if_false")]),
    group("Shift", "ShiftLeftLogical ShiftRightLogical ShiftRightArithmetic"),
    one("Store"),
    group(
        "UntypedChain",
        "UntypedAccessChainKHR UntypedInBoundsAccessChainKHR UntypedPtrAccessChainKHR \
         UntypedInBoundsPtrAccessChainKHR",
    ),
    group("UntypedAccessChain", "UntypedAccessChainKHR UntypedInBoundsAccessChainKHR"),
    group("UntypedPtrAccessChain", "UntypedPtrAccessChainKHR UntypedInBoundsPtrAccessChainKHR"),
    group("UntypedArrayLength", "UntypedArrayLengthKHR").naming(&[(0, "structure_type")]),
    group("UntypedVariable", "UntypedVariableKHR"),
    one("Variable"),
    group("AnyVariable", "Variable UntypedVariableKHR").first(1),
    one("VectorInsertDynamic"),
    one("VectorShuffle"),
];

/// Instructions outside functions, and those that the IR holds in another form.
const ELSEWHERE: &[View] = &[
    group("Abort", "AbortKHR"),
    one("BranchConditional"),
    group("ConditionalCapability", "ConditionalCapabilityINTEL"),
    group("ConditionalExtension", "ConditionalExtensionINTEL"),
    group("CooperativeMatrixMulAdd", "CooperativeMatrixMulAddKHR"),
    group("CooperativeMatrixReduce", "CooperativeMatrixReduce*"),
    group("CooperativeMatrixPerElement", "CooperativeMatrixPerElementOp*"),
    group("CooperativeVectorMatrixMul", "CooperativeVectorMatrixMul*").first(2),
    group("CooperativeVectorStore", "CooperativeVectorStoreNV"),
    group("Decorate", "Decorate DecorateId DecorateString"),
    one("EntryPoint").naming(&[(1, "function")]),
    group("ExecutionMode", "ExecutionMode ExecutionModeId").naming(&[(0, "function")]),
    one("Function"),
    one("GenericCastToPtrExplicit"),
    group("AnyGroupDecorate", "GroupDecorate GroupMemberDecorate"),
    one("GroupDecorate"),
    group("GraphEntryPoint", "GraphEntryPointARM"),
    group("ImageGather", "ImageGatherQCOM"),
    one("ImageQuerySizeLod"),
    one("ImageTexelPointer"),
    group("ImageSampleDref", "ImageSampleDrefImplicitLod").naming(&[(2, "dref")]),
    group("Lifetime", "LifetimeStart LifetimeStop"),
    one("Line"),
    one("LoopMerge"),
    group("MemberDecorate", "MemberDecorate MemberDecorateString MemberDecorateIdEXT"),
    one("MemberName").naming(&[(0, "structure_type")]),
    one("MemoryModel"),
    group("Merge", "SelectionMerge LoopMerge"),
    one("Name"),
    group("PredicatedLoad", "PredicatedLoadINTEL"),
    group("QuadSwap", "GroupNonUniformQuadSwap"),
    group("RawAccessChain", "RawAccessChainNV"),
    one("Source"),
    one("Switch").first(2),
    one("SpecConstantOp"),
    group("TensorQuerySize", "TensorQuerySizeARM"),
    one("TypeArray"),
    group("TypeAnyArray", "TypeArray TypeRuntimeArray"),
    group("TypeAnyPointer", "TypePointer TypeUntypedPointerKHR"),
    group("TypeCooperativeMatrix", "TypeCooperativeMatrixKHR TypeCooperativeMatrixNV"),
    one("TypeCooperativeMatrixKHR").naming(&[(4, "matrix_use")]),
    one("TypeFloat"),
    one("TypeForwardPointer"),
    one("TypeFunction").naming(&[(1, "parameter_types")]),
    group("TypeGraph", "TypeGraphARM"),
    one("TypeImage").naming(&[(4, "multisampled")]),
    one("TypeInt"),
    one("TypePointer").naming(&[(1, "pointee_type")]),
    one("TypeSampledImage"),
    group("TypeTensor", "TypeTensorARM"),
    group("TypeTensorLayout", "TypeTensorLayoutNV"),
    group("TypeTensorView", "TypeTensorViewNV").naming(&[(2, "permutation")]),
    group("TypeVector", "TypeVector TypeMatrix"),
    group("TypeVectorId", "TypeVectorIdEXT"),
];

/// Instructions of `NonSemantic.Shader.DebugInfo`. `OpenCL.DebugInfo.100` has these operands in the
/// same places, but some as literals.
const DEBUG: &[View] = &[
    one("DebugFunctionDefinition"),
    one("DebugGlobalVariable").naming(&[(1, "described_type")]),
    one("DebugInlinedAt"),
    one("DebugLexicalBlock"),
    one("DebugLexicalBlockDiscriminator"),
    one("DebugLine"),
    one("DebugLocalVariable").naming(&[(1, "described_type")]),
    one("DebugScope"),
    one("DebugSource"),
    one("DebugSourceContinued"),
    one("DebugTypeBasic"),
    one("DebugTypeEnum").naming(&[(8, "enumerators")]),
    group("DebugValue", "DebugValue DebugDeclare"),
];

/// The set and the number come before an extended instruction's own operands.
const EXTENDED_PREFIX: usize = 2;

/// `Sampled Type` and `SampledType` both become `sampled_type`.
fn snake_case(name: &str) -> String {
    let mut words = String::new();
    let mut previous = ' ';
    for letter in name.chars().filter(|&letter| letter.is_alphanumeric() || letter == ' ') {
        if letter == ' ' || (letter.is_uppercase() && previous.is_lowercase()) {
            words.push('_');
        }
        if letter != ' ' {
            words.push(letter.to_ascii_lowercase());
        }
        previous = letter;
    }
    words
}

/// The instructions of `grammar` that `view` lists, in its order and each once.
fn instructions(view: View, grammar: &Value) -> Result<Vec<&Value>> {
    let mut found: Vec<&Value> = Vec::new();
    for pattern in view.opcodes.split_whitespace() {
        let matches = |inst: &&Value| match pattern.strip_suffix('*') {
            Some(start) => opcode(inst).starts_with(start),
            None => opcode(inst) == pattern,
        };
        let new = list(grammar, "instructions").iter().filter(matches);
        let new: Vec<_> = new.filter(|inst| !found.contains(inst)).collect();
        if new.is_empty() {
            return Err(format!("view {}: the grammar has no {pattern}", view.name).into());
        }
        found.extend(new);
    }
    Ok(found)
}

fn opcode(inst: &Value) -> &str {
    text(inst, "opname").trim_start_matches("Op")
}

fn operands(inst: &Value) -> Vec<&Value> {
    let is_result = |operand: &Value| text(operand, "kind").starts_with("IdResult");
    list(inst, "operands").iter().filter(|operand| !is_result(operand)).collect()
}

/// The leading operands that all of `insts` have with the same kind and quantifier.
fn common_operands<'a>(insts: &[&'a Value]) -> Vec<&'a Value> {
    let mut common = operands(insts[0]);
    for inst in insts {
        let agree = |(a, b): &(&&Value, &Value)| {
            a["kind"] == b["kind"] && a["quantifier"] == b["quantifier"]
        };
        common.truncate(common.iter().zip(operands(inst)).take_while(agree).count());
    }
    common
}

/// How the macro `accessor` of `spirv/src/view.rs` is to read an operand.
fn reader(grammar: &Grammar, operand: &Value, is_type: bool) -> String {
    let kind = text(operand, "kind");
    let definition = grammar.kinds.iter().find(|known| known.name == kind);
    let category = definition.map_or("", |definition| text(definition.json, "category"));
    let reader = match (category, text(operand, "quantifier")) {
        (_, "*") if is_type => "types",
        (_, "*") => "list",
        ("Id", "?") if is_type => "optional_type",
        ("Id", "?") => "optional_value",
        ("Id", _) if is_type => "type",
        ("Id", _) => "value",
        ("ValueEnum", "?") => return format!("optional_enumerant {kind}"),
        // An absent mask is the empty one.
        ("ValueEnum" | "BitEnum", _) => return format!("enumerant {kind}"),
        _ if kind == "LiteralString" => "string",
        _ => "word",
    };
    reader.to_owned()
}

/// Whether some enumerant of the operand's kind brings operands of its own.
fn has_parameters(grammar: &Grammar, operand: &Value) -> bool {
    let kinds = grammar.kinds.iter().filter(|known| known.name == text(operand, "kind"));
    let mut enumerants = kinds.flat_map(|kind| list(kind.json, "enumerants"));
    enumerants.any(|enumerant| !list(enumerant, "parameters").is_empty())
}

fn write_view(out: &mut String, grammar: &Grammar, view: View, set: Option<&Value>) -> Result {
    let insts = instructions(view, set.unwrap_or(grammar.core))?;
    let (start, opcodes) = match set {
        Some(_) => (EXTENDED_PREFIX, vec!["ExtInst", "ExtInstWithForwardRefsKHR"]),
        None => (0, insts.iter().map(|inst| opcode(inst)).collect()),
    };
    writeln!(out, "\nview! {{ {}:", view.name)?;
    for line in opcodes.chunks(4) {
        writeln!(out, "    [{}]", line.join(" "))?;
    }
    let mut row = |at: usize, name: &str, reader: &str| {
        writeln!(out, "    {} => {} {name}: {reader},", start + at, name.to_uppercase())
    };
    for (at, operand) in common_operands(&insts).into_iter().take(view.limit).enumerate() {
        let name = match view.names.iter().find(|(place, _)| *place == at) {
            Some((_, name)) => name.to_string(),
            None => snake_case(operand["name"].as_str().unwrap_or(text(operand, "kind"))),
        };
        // The types that a debug description names are descriptions too.
        let is_type = set.is_none() && (name.ends_with("_type") || name.ends_with("_types"));
        let reader = reader(grammar, operand, is_type);
        row(at, &name, &reader)?;
        // What follows an operand of varying length has no fixed position.
        if has_parameters(grammar, operand) {
            row(at + 1, "parameters", "list")?;
            break;
        } else if reader == "string" {
            break;
        }
    }
    Ok(writeln!(out, "}}")?)
}

fn write_methods(out: &mut String, name: &str, lists: &[&[View]]) -> Result {
    writeln!(out, "\n{name}! {{")?;
    for view in lists.iter().copied().flatten() {
        writeln!(out, "    as_{}: {},", snake_case(view.name), view.name)?;
    }
    Ok(writeln!(out, "}}")?)
}

pub fn write(grammar: &Grammar) -> Result<String> {
    let mut out = String::new();
    for &view in IN_FUNCTIONS.iter().chain(ELSEWHERE) {
        write_view(&mut out, grammar, view, None)?;
    }
    let debug = grammar.sets.iter().find(|(name, _)| *name == "ShaderDebug");
    let (_, debug) = debug.ok_or("the debug set is missing")?;
    for &view in DEBUG {
        write_view(&mut out, grammar, view, Some(debug))?;
    }
    write_methods(&mut out, "views", &[IN_FUNCTIONS, ELSEWHERE, DEBUG])?;
    write_methods(&mut out, "views_at", &[IN_FUNCTIONS])?;
    Ok(out)
}

//! OpenCL's kernels: arguments, bytes, and control flow without structure.

use crate::support::*;
use spirula_exec::{Binding, ErrorKind, Number, Run, run};

/// The arguments are a buffer `dst`, a number `n`, and `scratch` in local memory.
const PRELUDE: &str = "
    OpCapability Kernel
    OpCapability Addresses
    OpCapability Int8
    OpCapability Int64
    OpCapability Float16Buffer
    OpCapability GenericPointer
    OpCapability Groups
    %cl = OpExtInstImport \"OpenCL.std\"
    OpMemoryModel Physical64 OpenCL
    OpName %dst \"dst\"
    OpName %n \"n\"
    OpDecorate %index BuiltIn LocalInvocationIndex
    %void = OpTypeVoid
    %bool = OpTypeBool
    %uchar = OpTypeInt 8 0
    %uint = OpTypeInt 32 0
    %ulong = OpTypeInt 64 0
    %half = OpTypeFloat 16
    %float = OpTypeFloat 32
    %v3uint = OpTypeVector %uint 3
    %ptr_global = OpTypePointer CrossWorkgroup %uint
    %ptr_shared = OpTypePointer Workgroup %uint
    %ptr_local = OpTypePointer Function %uint
    %ptr_index = OpTypePointer Input %ulong
    %fn_main = OpTypeFunction %void %ptr_global %uint %ptr_shared
    %long0 = OpConstant %ulong 0
    %long1 = OpConstant %ulong 1
    %index = OpVariable %ptr_index Input
    %long_tid = OpLoad %ulong %index
    %tid = OpUConvert %uint %long_tid";

fn kernel(text: &str) -> Vec<u32> {
    let signature = "%fn_main
                     %dst = OpFunctionParameter %ptr_global
                     %n = OpFunctionParameter %uint
                     %scratch = OpFunctionParameter %ptr_shared";
    let put = |(at, line): (usize, &str)| match line.split_whitespace().collect::<Vec<_>>()[..] {
        ["put", index, value] => {
            format!(
                "%put{at} = OpPtrAccessChain %ptr_global %dst {index}\nOpStore %put{at} {value}\n"
            )
        }
        _ => format!("{line}\n"),
    };
    let code: String = text.lines().enumerate().map(put).collect();
    module("Kernel", signature, &format!("{PRELUDE}\n{}\n{code}", constants(text)))
}

/// With `n` 7, and 64 words of `dst` that count up from 0.
fn launch(invocations: u32, text: &str) -> Result<Run, spirula_exec::Error> {
    let options = options(|options| {
        let bytes = (0..64u32).flat_map(u32::to_le_bytes).collect();
        options.buffers = vec![(Binding::Descriptor { set: 0, binding: 0 }, bytes)];
        options.inputs = vec![("n".into(), vec![Number::Unsigned(7)])];
        options.workgroup_size = Some([invocations, 1, 1]);
    });
    run(&kernel(text), &options)
}

#[track_caller]
fn stored(invocations: u32, text: &str) -> String {
    values(&launch(invocations, text).unwrap(), "dst")
}

#[test]
fn arguments_are_given_or_made_up() {
    let text = "%x = OpIMul %uint %tid %n\nput %tid %x";
    assert_eq!(stored(3, text), "0 7 14");
    assert_eq!(after_replacing(kernel, text, "%tid %n", "%n %tid"), "same");
    assert!(after_replacing(kernel, text, "%tid %n", "%tid %u7").starts_with("dst["));
    assert_fails(launch(2000, text), ErrorKind::BadOption, "1 to 1024 invocations");
}

#[test]
fn a_buffer_of_bytes_holds_floats_that_show() {
    let of_bytes = |text: &str| {
        let prelude =
            PRELUDE.replace("%void %ptr_global %uint %ptr_shared", "%void %ptr_bytes %ptr_global");
        let prelude = prelude.replace(
            "%ptr_shared =",
            "%ptr_bytes = OpTypePointer CrossWorkgroup %uchar\n%ptr_shared =",
        );
        let signature =
            "%fn_main\n%n = OpFunctionParameter %ptr_bytes\n%dst = OpFunctionParameter %ptr_global";
        module("Kernel", signature, &format!("{prelude}\n{}\n{text}", constants(text)))
    };
    let text = "%ptr_float = OpTypePointer CrossWorkgroup %float
                %odd = OpPtrAccessChain %ptr_bytes %n %u1
                %floats = OpBitcast %ptr_float %odd
                %x = OpLoad %float %floats
                %y = OpFMul %float %x %f1000
                %whole = OpConvertFToU %uint %y
                OpStore %dst %whole";
    let tame = |&seed: &u64| {
        let run = run(&of_bytes(text), &options(|options| options.seed = seed)).unwrap();
        values(&run, "dst").parse().is_ok_and(|whole: u32| (7..2000).contains(&whole))
    };
    assert!((0..32).filter(tame).count() >= 8);
}

#[test]
fn structs_have_the_layout_of_c() {
    let offsets = |decoration: &str| {
        let text = format!(
            "{decoration}
             %Item = OpTypeStruct %uchar %v3uint %uint
             %ptr_Item = OpTypePointer CrossWorkgroup %Item
             %items = OpBitcast %ptr_Item %dst
             %member = OpInBoundsPtrAccessChain %ptr_global %items %u1 %u2
             %from = OpConvertPtrToU %uint %dst
             %to = OpConvertPtrToU %uint %member
             %bytes = OpISub %uint %to %from
             put %u0 %bytes"
        );
        stored(1, &text)
    };
    assert_eq!(offsets(""), (48 + 32).to_string());
    assert_eq!(offsets("OpDecorate %Item CPacked"), (21 + 17).to_string());
}

#[test]
fn a_private_variable_has_bytes_and_is_each_invocations_own() {
    let text = "%ptr_byte = OpTypePointer Function %uchar
                %word = OpVariable %ptr_local Function
                OpCopyMemorySized %word %dst %u4
                %bytes = OpBitcast %ptr_byte %word
                %second = OpInBoundsPtrAccessChain %ptr_byte %bytes %u1
                %byte = OpUConvert %uchar %tid
                OpStore %second %byte
                %x = OpLoad %uint %word
                put %tid %x";
    assert_eq!(stored(3, text), "0 256 512");
    let outside = launch(1, &text.replace("%bytes %u1", "%bytes %u4"));
    assert_fails(outside, ErrorKind::UndefinedBehaviour, "outside its buffer or variable");
}

#[test]
fn an_access_outside_a_buffer_is_undefined() {
    for index in ["%u64", "%n1"] {
        let result = launch(1, &format!("put {index} %n"));
        assert_fails(result, ErrorKind::UndefinedBehaviour, "outside its buffer or variable");
    }
}

#[test]
fn a_generic_pointer_knows_where_it_points() {
    let text = "%ptr_generic = OpTypePointer Generic %uint
                %any = OpPtrCastToGeneric %ptr_generic %scratch
                OpStore %any %n
                %right = OpGenericCastToPtrExplicit %ptr_shared %any Workgroup
                %wrong = OpGenericCastToPtrExplicit %ptr_global %any CrossWorkgroup
                %x = OpLoad %uint %right
                %null = OpConvertPtrToU %ulong %wrong
                %is_null = OpIEqual %bool %null %long0
                %y = OpSelect %uint %is_null %x %u0
                put %u0 %y";
    assert_eq!(stored(1, text), "7");
}

#[test]
fn constants_can_point_into_a_table() {
    let text = "%Table = OpTypeArray %uint %u3
                %ptr_Table = OpTypePointer UniformConstant %Table
                %ptr_constant = OpTypePointer UniformConstant %uint
                %primes = OpConstantComposite %Table %u2 %u3 %u5
                %table = OpVariable %ptr_Table UniformConstant %primes
                %middle = OpSpecConstantOp %ptr_constant InBoundsPtrAccessChain %table %u0 %u1
                %own = OpPtrAccessChain %ptr_constant %middle %tid
                %x = OpLoad %uint %own
                put %tid %x";
    assert_eq!(stored(2, text), "3 5");
}

/// Whichever way round the branches are written, and though the loop has two ways back.
#[test]
fn invocations_meet_again_at_barriers_without_merge_instructions() {
    for exit in ["%more %body %after", "%done %after %body"] {
        let text = format!(
            "OpBranch %header
             %header = OpLabel
             %i = OpPhi %uint %u0 %start %next %body %next %extra
             OpControlBarrier %u2 %u2 %u272
             %next = OpIAdd %uint %i %u1
             %more = OpULessThan %bool %i %u2
             %done = OpLogicalNot %bool %more
             OpBranchConditional {exit}
             %body = OpLabel
             %is_first = OpIEqual %bool %tid %u0
             OpBranchConditional %is_first %header %extra
             %extra = OpLabel
             OpBranch %header
             %after = OpLabel
             OpBranch %count
             %count = OpLabel
             %j = OpPhi %uint %i %after %above %step
             %short = OpULessThan %bool %j %tid
             OpBranchConditional %short %step %end
             %step = OpLabel
             %above = OpIAdd %uint %j %u1
             OpBranch %count
             %end = OpLabel
             OpControlBarrier %u2 %u2 %u272
             put %tid %j"
        );
        assert_eq!(stored(5, &text), "2 2 2 3 4");
    }
}

#[test]
fn group_instructions_span_the_workgroup_or_the_subgroup() {
    let of_last = |instruction: &str| {
        let run = launch(40, &format!("%x = {instruction}\nput %tid %x")).unwrap();
        values(&run, "dst[39]")
    };
    assert_eq!(of_last("OpGroupIAdd %uint %u2 Reduce %tid"), "780");
    assert_eq!(of_last("OpGroupIAdd %uint %u2 ExclusiveScan %tid"), "741");
    assert_eq!(of_last("OpGroupIAdd %uint %u3 Reduce %tid"), "284");
    assert_eq!(of_last("OpGroupBroadcast %uint %u2 %tid %n"), "7");
}

#[test]
fn an_asynchronous_copy_gathers() {
    let text = "%Event = OpTypeEvent
                %ptr_Event = OpTypePointer Function %Event
                %no_event = OpConstantNull %Event
                %long3 = OpConstant %ulong 3
                %events = OpVariable %ptr_Event Function
                %event = OpGroupAsyncCopy %Event %u2 %scratch %dst %long3 %long3 %no_event
                OpStore %events %event
                OpGroupWaitEvents %u2 %u1 %events
                %own = OpPtrAccessChain %ptr_shared %scratch %tid
                %x = OpLoad %uint %own
                put %tid %x";
    assert_eq!(stored(4, text), "0 3 6 ?");
}

#[test]
fn vectors_and_halves_are_loaded_and_stored_packed() {
    let vectors = "%v = OpExtInst %v3uint %cl vloadn %long1 %dst 3
                   %_ = OpExtInst %void %cl vstoren %v %long0 %dst";
    assert_eq!(stored(1, vectors), "3 4 5");
    let halves = "%ptr_half = OpTypePointer CrossWorkgroup %half
                  %halves = OpBitcast %ptr_half %dst
                  %_ = OpExtInst %void %cl vstore_half_r %f2049 %long1 %halves RTP
                  %x = OpExtInst %float %cl vload_half %long1 %halves
                  %y = OpConvertFToU %uint %x
                  put %u0 %y";
    assert_eq!(stored(1, halves), "2050");
}

#[test]
fn the_library_stores_selects_and_rounds() {
    let text = "OpDecorate %nearest FPRoundingMode RTP
                OpDecorate %byte SaturatedConversion
                %exponent = OpVariable %ptr_local Function
                %fraction = OpExtInst %float %cl frexp %f12 %exponent
                %e = OpLoad %uint %exponent
                %nearest = OpConvertFToU %uint %fraction
                %chosen = OpExtInst %uint %cl select %u10 %u20 %n
                %byte = OpUConvert %uchar %u300
                %clamped = OpUConvert %uint %byte
                put %u0 %e
                put %u1 %nearest
                put %u2 %chosen
                put %u3 %clamped";
    assert_eq!(stored(1, text), "4 1 20 255");
}

#[test]
fn an_imported_function_is_known_by_its_name_and_its_arguments() {
    let text = "OpCapability Linkage
                OpDecorate %import LinkageAttributes \"first\" Import
                %fn_import = OpTypeFunction %uint %uint
                import %import %uint None %fn_import %uint
                %x = OpFunctionCall %uint %import %n
                %y = OpFunctionCall %uint %import %n ; again
                put %tid %y";
    let again = "OpFunctionCall %uint %import %n ; again";
    let verdict = |old, new| after_replacing(kernel, text, old, new);
    assert_eq!(verdict("%tid %y", "%tid %x"), "same");
    assert_eq!(verdict("first", "second"), "FunctionCall#0.Function of invocation 0");
    assert_eq!(verdict("%n ; again", "%tid"), "FunctionCall#1.Argument0 of invocation 0");
    assert_eq!(verdict(again, "OpCopyObject %uint %x"), "FunctionCall#1 of invocation 0");
    let pure = text.replace("None", "Const");
    assert_eq!(after_replacing(kernel, &pure, again, "OpCopyObject %uint %x"), "same");
    assert!(after_replacing(kernel, &pure, "%n ; again", "%tid").starts_with("dst"));
}

#[test]
fn an_exported_function_is_compared_though_no_entry_point_calls_it() {
    let text = "OpCapability Linkage
                OpName %triple \"triple\"
                OpDecorate %triple LinkageAttributes \"triple\" Export
                %fn_triple = OpTypeFunction %uint %uint
                put %tid %n
                OpReturn
                OpFunctionEnd
                %triple = OpFunction %uint None %fn_triple
                %x = OpFunctionParameter %uint
                %body = OpLabel
                %y = OpIMul %uint %x %u3
                OpReturnValue %y
                OpFunctionEnd
                %last = OpFunction %void None %fn_last
                %fn_last = OpTypeFunction %void
                %last_body = OpLabel";
    assert_eq!(after_replacing(kernel, text, "%x %u3", "%u3 %x"), "same");
    assert_eq!(after_replacing(kernel, text, "OpIMul", "OpIAdd"), "triple of invocation 0");
}

#[test]
fn printf_takes_its_format_from_a_constant() {
    let text = "%Text = OpTypeArray %uchar %u5
                %ptr_Text = OpTypePointer UniformConstant %Text
                %ptr_char = OpTypePointer UniformConstant %uchar
                %hash = OpConstant %uchar 35
                %percent = OpConstant %uchar 37
                %d = OpConstant %uchar 100
                %newline = OpConstant %uchar 10
                %nul = OpConstant %uchar 0
                %chars = OpConstantComposite %Text %hash %percent %d %newline %nul
                %text = OpVariable %ptr_Text UniformConstant %chars
                %format = OpInBoundsPtrAccessChain %ptr_char %text %u0 %u0
                %_ = OpExtInst %uint %cl printf %format %tid";
    assert_eq!(launch(2, text).unwrap().printed, ["#0", "#1"]);
}

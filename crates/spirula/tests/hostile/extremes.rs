//! Compute shaders that are very deep, long or large in one respect.

use spirula::{AssembleOptions, TargetEnv};

/// A shader with a buffer of one number, `%slot`, whose value on entry is `%x`. `%test` depends on it.
pub fn shader(globals: &str, variables: &str, body: &str, functions: &str) -> Vec<u32> {
    decorated_shader("", globals, variables, body, functions)
}

pub fn decorated_shader(
    decorations: &str,
    globals: &str,
    variables: &str,
    body: &str,
    functions: &str,
) -> Vec<u32> {
    let text = format!(
        r#"OpCapability Shader
        OpMemoryModel Logical GLSL450
        OpEntryPoint GLCompute %main "main"
        OpExecutionMode %main LocalSize 1 1 1
        OpDecorate %Buffer Block
        OpMemberDecorate %Buffer 0 Offset 0
        OpDecorate %buffer DescriptorSet 0
        OpDecorate %buffer Binding 0
        {decorations}
        %void = OpTypeVoid
        %bool = OpTypeBool
        %uint = OpTypeInt 32 0
        %action = OpTypeFunction %void
        %unary = OpTypeFunction %uint %uint
        %zero = OpConstant %uint 0
        %one = OpConstant %uint 1
        %Buffer = OpTypeStruct %uint
        %to_Buffer = OpTypePointer StorageBuffer %Buffer
        %to_slot = OpTypePointer StorageBuffer %uint
        %to_local = OpTypePointer Function %uint
        %buffer = OpVariable %to_Buffer StorageBuffer
        {globals}
        %main = OpFunction %void None %action
        %entry = OpLabel
        {variables}
        %slot = OpAccessChain %to_slot %buffer %zero
        %x = OpLoad %uint %slot
        %test = OpULessThan %bool %x %one
        {body}
        OpReturn
        OpFunctionEnd
        {functions}"#
    );
    let mut options = AssembleOptions::default();
    options.target_env = Some(TargetEnv::VULKAN_1_1);
    spirula::assemble(&text, &options).unwrap()
}

/// `line(n, n - 1)` for each `n` from 1 to `count`.
pub fn lines(count: u32, line: impl Fn(u32, u32) -> String) -> String {
    (1..=count).map(|n| line(n, n - 1) + "\n").collect()
}

/// Types `%t1` to `%t{depth}`, each made from the one before, and a constant of each. The innermost
/// number of a variable is written, and that of a copy is read.
fn nested(depth: u32, ty: impl Fn(&str) -> String, members: usize) -> Vec<u32> {
    let name = |prefix, n| if n == 0 { "%uint".to_owned() } else { format!("%{prefix}{n}") };
    let types = lines(depth, |n, inner| {
        let parts = format!(" %c{inner}").repeat(members);
        format!("%t{n} = {}\n%c{n} = OpConstantComposite %t{n}{parts}", ty(&name("t", inner)))
    });
    let globals =
        format!("%c0 = OpConstant %uint 7\n{types}%outer = OpTypePointer Function %t{depth}");
    let pointers = lines(depth, |_, n| format!("%to{n} = OpTypePointer Function {}", name("t", n)));
    let descend = |from: &str| {
        lines(depth, |n, above| {
            let base = if above == 0 { format!("%{from}") } else { format!("%{from}{above}") };
            format!("%{from}{n} = OpAccessChain %to{} {base} %zero", depth - n)
        })
    };
    let body = format!(
        "{}OpStore %a{depth} %x\n%whole = OpLoad %t{depth} %a\nOpStore %b %whole\n\
         {}%y = OpLoad %uint %b{depth}\nOpStore %slot %y",
        descend("a"),
        descend("b")
    );
    let variables =
        format!("%a = OpVariable %outer Function %c{depth}\n%b = OpVariable %outer Function");
    shader(&format!("{globals}\n{pointers}"), &variables, &body, "")
}

pub fn nested_structs(depth: u32) -> Vec<u32> {
    nested(depth, |inner| format!("OpTypeStruct {inner}"), 1)
}

pub fn nested_arrays(depth: u32) -> Vec<u32> {
    nested(depth, |inner| format!("OpTypeArray {inner} %one"), 1)
}

/// One of two buffers that hold arrays nested `depth` deep. The innermost number is read through one
/// access chain for each level, and extracted level by level from a load of the whole.
pub fn nested_arrays_in_buffer(depth: u32) -> Vec<u32> {
    let strides = lines(depth, |n, _| format!("OpDecorate %t{n} ArrayStride 8"));
    let decorations = format!(
        "{strides}OpDecorate %Deep Block\nOpMemberDecorate %Deep 0 Offset 0
        OpDecorate %deep DescriptorSet 1\nOpDecorate %deep Binding 0"
    );
    let types = lines(depth, |n, inner| {
        let parts = if inner == 0 { "%uint %two".into() } else { format!("%t{inner} %one") };
        format!("%t{n} = OpTypeArray {parts}\n%to{n} = OpTypePointer StorageBuffer %t{n}")
    });
    let globals = format!(
        "%two = OpConstant %uint 2\n{types}%Deep = OpTypeStruct %t{depth}
        %pair = OpTypeArray %Deep %two
        %to_pair = OpTypePointer StorageBuffer %pair
        %deep = OpVariable %to_pair StorageBuffer"
    );
    let descent = lines(depth - 1, |step, _| {
        let (n, above) = (depth - step, depth - step + 1);
        format!(
            "%p{n} = OpAccessChain %to{n} %p{above} %zero
            %v{n} = OpCompositeExtract %t{n} %v{above} 0"
        )
    });
    let body = format!(
        "%p{depth} = OpAccessChain %to{depth} %deep %one %zero
        %v{depth} = OpLoad %t{depth} %p{depth}
        {descent}%p0 = OpAccessChain %to_slot %p1 %one
        %loaded = OpLoad %uint %p0
        %extracted = OpCompositeExtract %uint %v1 0
        %sum = OpIAdd %uint %loaded %extracted
        OpStore %slot %sum"
    );
    decorated_shader(&decorations, &globals, "", &body, "")
}

/// A type of `2^depth` numbers.
pub fn doubling_structs(depth: u32) -> Vec<u32> {
    nested(depth, |inner| format!("OpTypeStruct {inner} {inner}"), 2)
}

/// A zeroed local array of which one element is replaced and another is read.
pub fn long_array(length: u32) -> Vec<u32> {
    let globals = format!(
        "%length = OpConstant %uint {length}
        %array = OpTypeArray %uint %length
        %null = OpConstantNull %array
        %to_array = OpTypePointer Function %array"
    );
    let body = "%changed = OpCompositeInsert %array %one %null 1
        OpStore %local %changed
        %first = OpAccessChain %to_local %local %zero
        OpStore %first %x
        %whole = OpLoad %array %local
        %y = OpCompositeExtract %uint %whole 1
        OpStore %slot %y";
    shader(&globals, "%local = OpVariable %to_array Function %null", body, "")
}

pub fn nested_ifs(depth: u32) -> Vec<u32> {
    let open = lines(depth, |n, _| {
        format!(
            "%v{n} = OpLoad %uint %slot\n%if{n} = OpULessThan %bool %v{n} %one
            OpSelectionMerge %end{n} None\nOpBranchConditional %if{n} %then{n} %end{n}
            %then{n} = OpLabel\nOpStore %local %v{n}"
        )
    });
    let close = lines(depth, |_, n| format!("OpBranch %end{0}\n%end{0} = OpLabel", depth - n));
    let body = format!("{open}{close}%y = OpLoad %uint %local\nOpStore %slot %y");
    shader("", "%local = OpVariable %to_local Function %one", &body, "")
}

/// Loops that ask to be unrolled, around an addition to the buffer.
pub fn nested_loops(depth: u32, trips: u32) -> Vec<u32> {
    let open = lines(depth, |n, outer| {
        let from = if outer == 0 { "%entry".to_owned() } else { format!("%body{outer}") };
        format!(
            "OpBranch %head{n}\n%head{n} = OpLabel
            %i{n} = OpPhi %uint %zero {from} %next{n} %step{n}
            %more{n} = OpULessThan %bool %i{n} %trips
            OpLoopMerge %end{n} %step{n} Unroll\nOpBranchConditional %more{n} %body{n} %end{n}
            %body{n} = OpLabel"
        )
    });
    let close = lines(depth, |_, closed| {
        let n = depth - closed;
        format!(
            "OpBranch %step{n}\n%step{n} = OpLabel\n%next{n} = OpIAdd %uint %i{n} %one
            OpBranch %head{n}\n%end{n} = OpLabel"
        )
    });
    let work = "%y = OpLoad %uint %slot\n%z = OpIMul %uint %y %y\nOpStore %slot %z\n";
    shader(&format!("%trips = OpConstant %uint {trips}"), "", &(open + work + &close), "")
}

/// Functions of which each calls the one before it `calls` times.
pub fn nested_calls(depth: u32, calls: u32) -> Vec<u32> {
    let function = |n: u32, body: String, result: u32| {
        format!(
            "%f{n} = OpFunction %uint None %unary\n%r{n}_0 = OpFunctionParameter %uint
            %start{n} = OpLabel\n{body}OpReturnValue %r{n}_{result}\nOpFunctionEnd"
        )
    };
    let leaf = function(0, "%r0_1 = OpIMul %uint %r0_0 %r0_0\n".to_owned(), 1);
    let callers = lines(depth, |n, callee| {
        let call =
            |k, before| format!("%r{n}_{k} = OpFunctionCall %uint %f{callee} %r{n}_{before}");
        function(n, lines(calls, call), calls)
    });
    let body = format!("%y = OpFunctionCall %uint %f{depth} %x\nOpStore %slot %y");
    shader("", "", &body, &format!("{leaf}\n{callers}"))
}

/// Chains of specialization constants, sums and copies of a pointer, each link in its own block.
pub fn long_chains(length: u32) -> Vec<u32> {
    let constants = lines(length, |n, before| {
        format!("%k{n} = OpSpecConstantOp %uint IAdd %k{before} %k{before}")
    });
    let links = lines(length, |n, before| {
        format!(
            "OpBranch %b{n}\n%b{n} = OpLabel\n%p{n} = OpCopyObject %to_slot %p{before}
            %s{n} = OpIAdd %uint %s{before} %s{before}"
        )
    });
    let body = format!(
        "%p0 = OpCopyObject %to_slot %slot\n%s0 = OpIAdd %uint %x %k{length}\n{links}\
         OpStore %p{length} %s{length}"
    );
    shader(&format!("%k0 = OpSpecConstant %uint 1\n{constants}"), "", &body, "")
}

/// A small shader whose header claims this id bound, and whose last label has the last id.
pub fn sparse_ids(bound: u32) -> Vec<u32> {
    let mut words = shader("", "", "OpBranch %last\n%last = OpLabel", "");
    let end = words.len();
    (words[3], words[end - 5], words[end - 3]) = (bound, bound - 1, bound - 1);
    words
}

/// A module in which one group gives each of `count` decorations to `count` targets.
pub fn decoration_group(count: u32) -> Vec<u32> {
    let text = format!(
        "OpCapability Shader\nOpCapability Linkage\nOpMemoryModel Logical GLSL450
        {}%group = OpDecorationGroup\nOpGroupDecorate %group {}
        %uint = OpTypeInt 32 0\n{}",
        lines(count, |n, _| format!("OpDecorate %group UserSemantic \"{n}\"")),
        lines(count, |n, _| format!("%c{n}")),
        lines(count, |n, _| format!("%c{n} = OpSpecConstant %uint 0")),
    );
    spirula::assemble(&text, &Default::default()).unwrap()
}

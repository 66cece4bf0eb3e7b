//! Shapes that take a quicker way once they are large give the same results there.

use spirula::{OptimizeOptions, assemble, disassemble, optimize, validate};
use std::fmt::Write;

const TYPES: &str = "%void = OpTypeVoid\n%entry = OpTypeFunction %void\n%uint = OpTypeInt 32 0
    %pInput = OpTypePointer Input %uint\n";

/// Two entry points call a chain of functions, of which each reads an input of its own. The second
/// does not list the input `unlisted`.
fn shared_chain(length: usize, unlisted: usize) -> Vec<u32> {
    let inputs =
        |skipped| (0..length).filter(move |&at| at != skipped).map(|at| format!(" %in{at}"));
    let [all, most] = [length, unlisted].map(|skipped| inputs(skipped).collect::<String>());
    let mut text = format!(
        "OpCapability Shader\nOpMemoryModel Logical GLSL450
        OpEntryPoint Vertex %a \"a\"{all}\nOpEntryPoint Vertex %b \"b\"{most}\n{TYPES}"
    );
    (0..length).for_each(|at| writeln!(text, "%in{at} = OpVariable %pInput Input").unwrap());
    let mut function = |name: &str, body: String| {
        let head = format!("%{name} = OpFunction %void None %entry\n%start_{name} = OpLabel");
        writeln!(text, "{head}\n{body}\nOpReturn\nOpFunctionEnd").unwrap();
    };
    for at in 0..length {
        let call = (at + 1 < length).then(|| format!("%c{at} = OpFunctionCall %void %f{}", at + 1));
        let body = format!("%x{at} = OpLoad %uint %in{at}\n{}", call.unwrap_or_default());
        function(&format!("f{at}"), body);
    }
    for name in ["a", "b"] {
        function(name, format!("%call_{name} = OpFunctionCall %void %f0"));
    }
    assemble(&text, &Default::default()).unwrap()
}

#[test]
fn each_entry_point_lists_what_a_shared_call_tree_uses() {
    for length in [3, 100] {
        validate(&shared_chain(length, length), &Default::default()).unwrap();
        for unlisted in [0, length / 2, length - 1] {
            let error = validate(&shared_chain(length, unlisted), &Default::default()).unwrap_err();
            assert_eq!(error.diagnostics().len(), 1, "{error}");
            assert!(error.to_string().contains("its interface does not list it"), "{error}");
        }
    }
}

#[test]
fn a_shared_function_obeys_the_lowest_limit_of_its_entry_points() {
    let check = |limits: [u32; 3]| {
        let mut text = "OpCapability MeshShadingEXT\nOpExtension \"SPV_EXT_mesh_shader\"
            OpMemoryModel Logical GLSL450\n"
            .to_owned();
        (0..3).for_each(|at| writeln!(text, "OpEntryPoint MeshEXT %e{at} \"e{at}\"").unwrap());
        for (at, limit) in limits.iter().enumerate() {
            let limit = format!("OutputVertices {limit}");
            for mode in ["LocalSize 1 1 1", "OutputPoints", "OutputPrimitivesEXT 9", &limit] {
                writeln!(text, "OpExecutionMode %e{at} {mode}").unwrap();
            }
        }
        text += &format!("{TYPES}%five = OpConstant %uint 5\n");
        for (name, body) in [
            ("f", "OpSetMeshOutputsEXT %five %five"),
            ("e0", "%c0 = OpFunctionCall %void %f"),
            ("e1", "%c1 = OpFunctionCall %void %f"),
            ("e2", ""),
        ] {
            let head = format!("%{name} = OpFunction %void None %entry\n%start_{name} = OpLabel");
            writeln!(text, "{head}\n{body}\nOpReturn\nOpFunctionEnd").unwrap();
        }
        let module = assemble(&text, &Default::default()).unwrap();
        validate(&module, &Default::default()).map_err(|error| error.to_string())
    };
    assert_eq!(check([9, 5, 1]), Ok(()));
    for limits in [[9, 4, 1], [4, 9, 1]] {
        let error = check(limits).unwrap_err();
        assert!(error.contains("is 5, but OutputVertices is 4"), "{error}");
    }
}

#[test]
fn an_extract_finds_the_latest_insert_before_it_in_a_long_chain() {
    const LENGTH: usize = 400;
    let mut text = format!(
        "OpCapability Shader\nOpCapability Linkage\nOpMemoryModel Logical GLSL450
        OpName %given \"given\"\n{TYPES}%length = OpConstant %uint {LENGTH}
        %Array = OpTypeArray %uint %length\n%Results = OpTypeStruct %uint %uint %uint %uint %uint
        %signature = OpTypeFunction %Results %Array\n"
    );
    (0..600).for_each(|at| writeln!(text, "%c{at} = OpConstant %uint {at}").unwrap());
    text += "%f = OpFunction %Results None %signature\n%given = OpFunctionParameter %Array
        %start = OpLabel\n%a0 = OpCompositeInsert %Array %c0 %given 0\n";
    // The members below 300 are set twice.
    for at in 1..600 {
        let (before, member) = (at - 1, at % 300);
        writeln!(text, "%a{at} = OpCompositeInsert %Array %c{at} %a{before} {member}").unwrap();
    }
    text += "%fork = OpCompositeInsert %Array %c9 %a290 8
        %late = OpCompositeExtract %uint %a599 7\n%early = OpCompositeExtract %uint %a306 7
        %forked = OpCompositeExtract %uint %fork 8\n%beside = OpCompositeExtract %uint %a299 8
        %unset = OpCompositeExtract %uint %a599 399
        %all = OpCompositeConstruct %Results %late %early %forked %beside %unset
        OpReturnValue %all\nOpFunctionEnd";
    let module = assemble(&text, &Default::default()).unwrap();
    let options = OptimizeOptions::with_passes(["--simplify-instructions"]).unwrap();
    let result =
        disassemble(&optimize(&module, &options).unwrap().words, &Default::default()).unwrap();
    assert!(result.contains("%uint_307 %uint_7 %uint_9 %uint_8 %"), "{result}");
    assert!(result.contains("OpCompositeExtract %uint %given 399"), "{result}");
    assert!(!result.contains("OpCompositeInsert"), "{result}");
}

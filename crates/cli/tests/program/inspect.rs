//! `spirula stats` and `spirula cfg`.

use crate::support::Folder;

/// A loop of ten trips around an `if`, in a function with a name that is markup.
const LOOP: &str = r#"
OpCapability Shader
OpMemoryModel Logical GLSL450
OpEntryPoint GLCompute %1 "main"
OpExecutionMode %1 LocalSize 1 1 1
OpName %1 "a\"]; <b>\\N"
%void = OpTypeVoid
%fn = OpTypeFunction %void
%bool = OpTypeBool
%int = OpTypeInt 32 1
%one = OpConstant %int 1
%ten = OpConstant %int 10
%1 = OpFunction %void None %fn
%entry = OpLabel
OpBranch %head
%head = OpLabel
%i = OpPhi %int %one %entry %next %latch
%more = OpSLessThanEqual %bool %i %ten
OpLoopMerge %done %latch None
OpBranchConditional %more %body %done
%body = OpLabel
%first = OpIEqual %bool %i %one
OpSelectionMerge %join None
OpBranchConditional %first %then %join
%then = OpLabel
OpBranch %join
%join = OpLabel
OpBranch %latch
%latch = OpLabel
%next = OpIAdd %int %i %one
OpBranch %head
%done = OpLabel
OpReturn
OpFunctionEnd
"#;

fn folder() -> Folder {
    let folder = Folder::new();
    folder.write("loop.spvasm", LOOP);
    folder
}

#[test]
fn stats_count_instructions_and_trips() {
    let json = folder().run("stats --json loop.spvasm").text();
    assert!(json.contains(r#""instructions":11,"blocks":7,"registers":2"#), "{json}");
    assert!(json.contains(r#""instructions":9,"trips":10,"most_trips":10"#), "{json}");
}

#[test]
fn stats_compare_two_modules() {
    let folder = folder();
    folder.write("shorter.spvasm", LOOP.replace("%int 10", "%int 4\n%x = OpUndef %int"));
    let text = folder.run("stats loop.spvasm shorter.spvasm").text();
    let cells: Vec<Vec<&str>> =
        text.lines().map(|line| line.split_whitespace().collect()).collect();
    assert!(cells[1].ends_with(&["1", "->", "1", "2", "->", "2"]), "{text}");
    let loops = cells.iter().filter(|row| row.first().is_some_and(|cell| cell.starts_with('%')));
    assert_eq!(loops.map(|row| row[row.len() - 2]).collect::<Vec<_>>(), ["10", "4"]);
    folder.run("stats a b c").fails_with("one module, or two");
}

#[test]
fn the_graph_nests_constructs_and_escapes_names() {
    let graph = folder().run("cfg loop.spvasm").text();
    let outline = graph.lines().filter_map(|line| match line {
        "}" => Some("}"),
        _ => line.strip_prefix("subgraph cluster_")?.split('_').next(),
    });
    let expected = ["function", "loop", "selection", "}", "continue", "}", "}", "}", "}"];
    assert_eq!(outline.collect::<Vec<_>>(), expected);
    assert!(graph.contains(r#"label="a\"]; <b>\\N";"#), "{graph}");
    assert_eq!(graph.matches("style=bold").count(), 1);
}

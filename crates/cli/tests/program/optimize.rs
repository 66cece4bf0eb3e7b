//! The options of `spirula opt`. The passes have their own tests.

use crate::support::{Folder, SHADER, binary};

#[test]
fn passes_run_in_order_and_may_repeat() {
    let run =
        Folder::new().run("opt --print-all --compact-ids --strip-debug --compact-ids in.spv -o -");
    assert!(run.bytes().len() < binary().len());
    let log = run.stderr();
    let titles: Vec<_> = log.lines().filter_map(|line| line.strip_prefix("; IR ")).collect();
    let expected = [
        "before pass compact-ids",
        "before pass strip-debug",
        "before pass compact-ids",
        "after last pass",
    ];
    assert_eq!(titles, expected);
    assert_eq!(log.matches("OpName %main").count(), 2);
}

#[test]
fn a_recipe_prints_the_module_again_only_after_a_change() {
    let log = Folder::new().run("opt --print-all -O in.spv -o -").stderr();
    let parts = log.split("; IR ").filter(|part| part.starts_with("before pass"));
    let listings: Vec<&str> = parts.map(|part| part.split_once('\n').unwrap().1).collect();
    assert!((2..20).contains(&listings.len()), "{}", listings.len());
    assert_ne!(listings[0], listings[listings.len() - 1]);
}

#[test]
fn a_file_of_flags_equals_the_flags() {
    let folder = Folder::new();
    let expected = folder.run("opt -O --scalar-replacement 7 --strip-debug in.spv -o -").bytes();
    let text =
        "\u{feff}# it's a comment\r\n-O \t\r\n\r\n--scalar-replacement '7' # more\r\n--strip-debug";
    let utf16 = Vec::from_iter(text.encode_utf16().flat_map(u16::to_le_bytes));
    for content in [text.into(), utf16, text.replace('\n', "").into()] {
        folder.write("flags", content);
        assert_eq!(folder.run("opt -Oconfig=flags in.spv -o -").bytes(), expected);
    }
    for (content, message) in [
        ("--strip-debg", "flags: unknown flag `--strip-debg`; did you mean `--strip-debug`?"),
        ("-Oconfig=flags", "cannot use -Oconfig"),
        ("-O\n\"-O", "a quote on line 2 is not closed"),
    ] {
        folder.write("flags", content);
        folder.run("opt -Oconfig=flags in.spv -o -").fails_with(message);
    }
}

#[test]
fn mistakes_are_explained() {
    let folder = Folder::new();
    folder.run("opt -O in.spv").fails_with("say where the result goes");
    folder.run("opt -O . -o out.spv").fails_with("use --out-dir");
    folder.run("opt -O in.spv -o a --out-dir b").fails_with("-o does not go with --out-dir");
    folder.run("opt --max-id-bound=5 in.spv -o -").fails_with("at least 4194303");
    folder.run("opt --max-registers=0 in.spv -o -").fails_with("--max-registers 0");
    folder.run("opt -O --tune=phone in.spv -o -").fails_with("choose desktop or mobile");
    folder.run("opt --explain=xml in.spv").fails_with("the only format is `json`");
}

#[test]
fn input_is_validated_unless_that_is_skipped() {
    let folder = Folder::new();
    folder.write("bad", SHADER.replace("OpDecorate %out Location 0", ""));
    folder.run("opt -O --target-env=vulkan1.1 bad -o in.spv").fails_with("Location");
    assert_eq!(folder.read("in.spv"), binary());
    let skipped = "opt -O --target-env=vulkan1.1 --skip-validation bad -o -";
    assert!(!folder.run(skipped).bytes().is_empty());
    folder
        .run(&format!("{skipped} --validate-after-all"))
        .fails_with("the module is invalid after");
}

#[test]
fn reports_do_not_change_the_result() {
    let folder = Folder::new();
    let run =
        folder.run("opt -O --time-report --verify --validate-after-all --explain=json in.spv -o -");
    assert_eq!(run.bytes(), folder.run("opt -O in.spv -o -").bytes());
    for line in
        ["\nvalidate ", "\nverify ", "\ntotal ", "\n{\"module\":\"in.spv\",\"remarks\":[]}\n"]
    {
        assert!(run.stderr().contains(line), "{}", run.stderr());
    }
    assert!(!run.stderr().contains("warning"), "{}", run.stderr());
}

#[test]
fn a_folder_keeps_its_tree_and_goes_on_past_a_bad_file() {
    let folder = Folder::new();
    let expected = folder.run("opt -O in.spv -o -").bytes();
    let good = ["a.spv", "deep/er/b.spv", "z z.SPV"];
    good.iter().for_each(|name| folder.write(format!("tree/{name}"), binary()));
    folder.write("tree/deep/bad.spv", "");
    folder.write("tree/notes.txt", "not a module");
    // The second run finds the results of the first inside its input, and leaves them out.
    for jobs in [1, 3] {
        let run = folder.run(&format!("opt -O tree --out-dir tree/out --jobs {jobs} --json"));
        run.fails_with("bad.spv: not SPIR-V");
        assert!(run.0.stdout.starts_with(br#"{"optimized":3,"failed":1,"#));
        good.iter().for_each(|name| assert_eq!(folder.read(format!("tree/out/{name}")), expected));
        assert!(!folder.path("tree/out/deep/bad.spv").exists());
    }
    let summary = folder.run("opt -O in.spvasm --out-dir out").text();
    assert!(summary.starts_with("1 optimized, 0 failed"));
    assert_eq!(folder.read("out/in.spv"), folder.run("opt -O in.spvasm -o -").bytes());
    folder.run("opt -O in.spv in.spvasm --out-dir out").fails_with("both in.spv and in.spvasm");
}

#[test]
fn overlapping_bindings_keep_a_load_after_a_store_to_another_offset() {
    let folder = Folder::new();
    folder.write(
        "two.spvasm",
        "OpCapability Shader
         OpMemoryModel Logical GLSL450
         OpEntryPoint GLCompute %main \"main\" %src %dst
         OpExecutionMode %main LocalSize 1 1 1
         OpDecorate %Pair Block
         OpMemberDecorate %Pair 0 Offset 0
         OpMemberDecorate %Pair 1 Offset 4
         OpDecorate %src DescriptorSet 0
         OpDecorate %src Binding 0
         OpDecorate %dst DescriptorSet 0
         OpDecorate %dst Binding 1
         %void = OpTypeVoid
         %fn = OpTypeFunction %void
         %uint = OpTypeInt 32 0
         %zero = OpConstant %uint 0
         %one = OpConstant %uint 1
         %unused = OpConstant %uint 2
         %Pair = OpTypeStruct %uint %uint
         %ptr_Pair = OpTypePointer StorageBuffer %Pair
         %ptr_uint = OpTypePointer StorageBuffer %uint
         %src = OpVariable %ptr_Pair StorageBuffer
         %dst = OpVariable %ptr_Pair StorageBuffer
         %main = OpFunction %void None %fn
         %entry = OpLabel
         %from = OpAccessChain %ptr_uint %src %zero
         %to = OpAccessChain %ptr_uint %dst %one
         %first = OpLoad %uint %from
         OpStore %to %first
         %second = OpLoad %uint %from
         OpStore %to %second
         OpReturn
         OpFunctionEnd",
    );
    folder.run("as two.spvasm -o two.spv").bytes();
    // After a pass over the whole module, what is known of its variables is gathered anew.
    for (flag, loads) in [("", 1), ("--overlapping-bindings", 2)] {
        folder.run(&format!("opt --eliminate-dead-const -O {flag} two.spv -o out.spv")).bytes();
        assert_eq!(folder.run("dis out.spv").text().matches("OpLoad").count(), loads, "{flag}");
    }
}

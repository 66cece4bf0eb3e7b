//! `spirula link`

use crate::support::{Folder, Run};

fn folder() -> Folder {
    let folder = Folder::new();
    for (name, version, linkage) in
        [("import", 3, "Import"), ("export", 3, "Export"), ("new", 5, "Export")]
    {
        let text = format!(
            r#"; Version: 1.{version}
               OpCapability Shader
               OpCapability Linkage
               OpMemoryModel Logical GLSL450
               OpDecorate %count LinkageAttributes "count" {linkage}
               %int = OpTypeInt 32 1
               %pointer = OpTypePointer Private %int
               %count = OpVariable %pointer Private"#
        );
        folder.write(
            name,
            spirula::to_bytes(&spirula::assemble(&text, &Default::default()).unwrap()),
        );
    }
    folder
}

#[test]
fn success_is_silent_and_each_flag_acts() {
    let folder = folder();
    let linked = |line: &str| {
        let run = folder.run(line);
        assert_eq!((run.text(), run.stderr()), Default::default());
        folder.run("dis out.spv").text()
    };
    assert!(!linked("link import export --verify-ids").contains("LinkageAttributes"));
    assert!(linked("link import export --create-library").contains(r#""count" Export"#));
    assert!(linked("link import --allow-partial-linkage").contains(r#""count" Import"#));
    assert!(linked("link import new --use-highest-version").contains("Version: 1.5"));
    assert_eq!(
        folder.run("link new -o -").bytes(),
        folder.run("link import new --use-highest-version -o -").bytes()
    );
}

#[test]
fn a_failure_names_the_files_and_leaves_the_output_alone() {
    let folder = folder();
    folder.write("out.spv", "mine");
    folder.run("link import").fails_with("error: import imports `count`, which no module exports");
    folder.run("link import new").fails_with("import is SPIR-V 1.3, but new is SPIR-V 1.5");
    folder.run("link export --max-id-bound 3").fails_with("ID overflow");
    folder.run("link export absent").fails_with("absent: cannot read it");
    folder
        .run("link export --fnvar-targets t.csv")
        .fails_with("--fnvar-targets is for function variants");
    folder.run("link").fails_with("expected at least one input");
    assert_eq!(folder.read("out.spv"), b"mine");
}

#[test]
fn it_is_also_spirv_link() {
    let folder = folder();
    folder.run("links bin").bytes();
    let mut link = folder.command(folder.path("bin/spirv-link"));
    let linked = Run(link.args(["import", "export", "-o", "-"]).output().unwrap());
    assert_eq!(linked.bytes(), folder.run("link import export -o -").bytes());
}

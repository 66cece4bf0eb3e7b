//! `cargo xtask counts`: guards speed by machine instructions executed, which unlike time does not
//! depend on what else the machine is doing.

use crate::shell::{self, Scratch, command};
use crate::{Result, root, workloads};
use std::fmt::Write;
use std::fs;
use std::path::{Path, PathBuf};

const RECORD: &str = "xtask/counts.txt";
/// Leaves room for another compiler version or processor.
const TOLERANCE: f64 = 1.25;

/// Enough entry points that work in the square of their number would pass the tolerance.
const ENTRY_POINTS: usize = 600;
/// What runs on the module that has them, each under a name for the record.
const ON_ENTRY_POINTS: [(&str, &str); 3] = [
    // `-O` would inline the tree until its budget is spent, and that would be all that is counted.
    ("entries", "opt -Os"),
    ("entries-link", "link"),
    ("entries-flags", "opt --resolve-binding-conflicts --graphics-robust-access"),
];

pub fn run(arguments: &[String]) -> Result {
    let update = arguments.iter().any(|word| word == "--update");
    let (spirula, scratch) = (shell::spirula()?, Scratch::new()?);
    let record = if update { String::new() } else { fs::read_to_string(root().join(RECORD))? };
    let mut modules = workloads::generate(&scratch, 1.0)?;
    modules.push(root().join("examples/lights.spv"));
    let stem =
        |module: &Path| module.file_stem().unwrap_or_default().to_string_lossy().into_owned();
    let mut runs: Vec<_> = modules.into_iter().map(|it| (stem(&it), "opt -O", it)).collect();
    let entries = entry_points(&spirula, &scratch)?;
    runs.extend(ON_ENTRY_POINTS.map(|(name, words)| (name.to_owned(), words, entries.clone())));
    let profile = scratch.join("callgrind.out");
    let (mut lines, mut grown) = (String::new(), Vec::new());
    for (name, words, module) in runs {
        let mut valgrind = command!("valgrind", "--quiet", "--tool=callgrind");
        valgrind.arg(format!("--callgrind-out-file={}", profile.display())).arg(&spirula);
        shell::output(valgrind.args(words.split(' ')).args(["-o", "-"]).arg(&module))?;
        let count = number_after(&fs::read_to_string(&profile)?, "summary:").ok_or("no summary")?;
        let recorded = number_after(&record, &name).unwrap_or(0.0);
        println!("{name:16}{count:12} instructions; {recorded} on record");
        lines += &format!("{name} {count}\n");
        grown.extend((count > recorded * TOLERANCE).then_some(name));
    }
    if update {
        fs::write(root().join(RECORD), lines)?;
    } else if !grown.is_empty() {
        let names = grown.join(", ");
        return Err(format!(
            "slower on {names}; if that is meant, run `cargo xtask counts --update`"
        )
        .into());
    }
    Ok(())
}

/// Assembles a module whose entry points share a tree of as many functions.
fn entry_points(spirula: &Path, folder: &Path) -> Result<PathBuf> {
    let (mut entries, mut modes, mut code) = (String::new(), String::new(), String::new());
    for at in 0..ENTRY_POINTS {
        writeln!(entries, "OpEntryPoint GLCompute %e{at} \"e{at}\" %buffer")?;
        writeln!(modes, "OpExecutionMode %e{at} LocalSize 1 1 1")?;
        writeln!(
            code,
            "%e{at} = OpFunction %void None %action\n%start{at} = OpLabel
            %root{at} = OpFunctionCall %void %f0\nOpReturn\nOpFunctionEnd
            %f{at} = OpFunction %void None %action\n%body{at} = OpLabel
            %p{at} = OpAccessChain %to_word %buffer %zero %zero\n%i{at} = OpLoad %uint %p{at}
            %q{at} = OpAccessChain %to_word %buffer %zero %i{at}\nOpStore %q{at} %i{at}"
        )?;
        for child in (2 * at + 1..2 * at + 3).filter(|&child| child < ENTRY_POINTS) {
            writeln!(code, "%call{child} = OpFunctionCall %void %f{child}")?;
        }
        code += "OpReturn\nOpFunctionEnd\n";
    }
    let text = format!(
        "OpCapability Shader\nOpMemoryModel Logical GLSL450\n{entries}{modes}
        OpDecorate %Words ArrayStride 4\nOpMemberDecorate %Buffer 0 Offset 0
        OpDecorate %Buffer Block\nOpDecorate %buffer DescriptorSet 0\nOpDecorate %buffer Binding 0
        %void = OpTypeVoid\n%action = OpTypeFunction %void\n%uint = OpTypeInt 32 0
        %zero = OpConstant %uint 0\n%Words = OpTypeRuntimeArray %uint\n%Buffer = OpTypeStruct %Words
        %to_word = OpTypePointer StorageBuffer %uint\n%to_Buffer = OpTypePointer StorageBuffer %Buffer
        %buffer = OpVariable %to_Buffer StorageBuffer\n{code}"
    );
    let (source, module) = (folder.join("entries.spvasm"), folder.join("entries.spv"));
    fs::write(&source, text)?;
    shell::output(&mut command!(spirula, "as", &source, "-o", &module))?;
    Ok(module)
}

/// The number on the line that starts with the word `key`.
fn number_after(text: &str, key: &str) -> Option<f64> {
    text.lines().find_map(|line| line.strip_prefix(key)?.strip_prefix(' ')?.parse().ok())
}

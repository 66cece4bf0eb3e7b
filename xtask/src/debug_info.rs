//! `cargo xtask debug-info`: debug information stays valid, and changes no code.

use crate::shell::{self, Scratch, command, output};
use crate::{Result, root, workloads};
use spirula_spirv::binary::words_from_bytes;
use spirula_spirv::{Id, Inst, Module, Op};
use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;

/// Takes compute shaders in GLSL; by default the example and small generated ones.
pub fn run(arguments: &[String]) -> Result {
    let (spirula, peer, scratch) = (shell::spirula()?, shell::reference_tools()?, Scratch::new()?);
    let mut sources = vec![root().join("examples/lights.comp")];
    if arguments.is_empty() {
        workloads::generate(&scratch, 0.05)?;
        sources.extend(shell::files(&scratch, "comp")?);
    }
    for folder in arguments {
        sources.extend(shell::files(Path::new(folder), "comp")?);
    }
    let [input, between] = ["input.spv", "between.spv"].map(|name| scratch.join(name));
    let mut failures = 0;
    for source in &sources {
        let mut compile = command!(peer.join("glslang"), "-V", "-gVS", "--target-env", "vulkan1.1");
        output(compile.arg(source).arg("-o").arg(&input))?;
        for recipe in ["-O", "-Os"] {
            let in_turn = |first: &str, second: &str| {
                output(&mut command!(&spirula, "opt", first, &input, "-o", &between))?;
                output(
                    command!(peer.join("spirv-val"), &between).args(["--target-env", "vulkan1.1"]),
                )?;
                code(&output(&mut command!(&spirula, "opt", second, &between, "-o", "-"))?)
            };
            if in_turn(recipe, "--strip-debug")? != in_turn("--strip-debug", recipe)? {
                println!("{}: debug information changes what {recipe} gives", source.display());
                failures += 1;
            }
        }
    }
    println!("{} shaders, {failures} differences", sources.len());
    if failures == 0 { Ok(()) } else { Err("debug information changed the code".into()) }
}

/// A hash of each instruction of the functions that does not depend on ids: a global stands for
/// its definition, and any other id for its place.
fn code(bytes: &[u8]) -> Result<Vec<u64>> {
    let words = words_from_bytes(bytes)?;
    let module = Module::parse(&words)?;
    let start = module.insts().position(|inst| inst.op() == Op::Function).unwrap_or(0);
    let body = module.insts().skip(start);
    let mut meanings: HashMap<Id, u64> = body.clone().map(Inst::result_id).zip(0..).collect();
    meanings.remove(&0);
    let mut variables = 0;
    for inst in module.insts().take(start).filter(|inst| inst.result_id() != 0) {
        variables += u64::from(inst.op() == Op::Variable);
        let place = if inst.op() == Op::Variable { variables } else { 0 };
        meanings.insert(inst.result_id(), hash(inst, &meanings) ^ place);
    }
    Ok(body.map(|inst| hash(inst, &meanings)).collect())
}

fn hash(inst: Inst, meanings: &HashMap<Id, u64>) -> u64 {
    let mut hasher = DefaultHasher::new();
    (inst.op(), meanings.get(&inst.type_id())).hash(&mut hasher);
    for operand in inst.operands() {
        match operand.kind.is_id() {
            true => meanings.get(&operand.word()).hash(&mut hasher),
            false => operand.words.hash(&mut hasher),
        }
    }
    hasher.finish()
}

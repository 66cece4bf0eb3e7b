//! `cargo xtask debug-info`: debug information stays valid, and changes no code.
//! `cargo xtask debug-values`: how many variables keep a value, next to spirv-opt.

use crate::shell::{self, Scratch, command, output};
use crate::{Result, root, workloads};
use spirula_spirv::binary::words_from_bytes;
use spirula_spirv::{Id, Inst, Module, Op, ShaderDebug};
use std::collections::{HashMap, HashSet};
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
        compile(&peer, source, &input)?;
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

fn compile(peer: &Path, source: &Path, module: &Path) -> Result<Vec<u8>> {
    let mut glslang = command!(peer.join("glslang"), "-V", "-gVS", "--target-env", "vulkan1.1");
    output(glslang.arg(source).arg("-o").arg(module))?;
    Ok(std::fs::read(module)?)
}

/// Takes compute shaders in GLSL; by default the kernels. Fails if one keeps fewer variables than
/// after spirv-opt.
pub fn values(arguments: &[String]) -> Result {
    let (spirula, peer, scratch) = (shell::spirula()?, shell::reference_tools()?, Scratch::new()?);
    let mut folders: Vec<_> = arguments.iter().map(Into::into).collect();
    folders.extend(arguments.is_empty().then(|| root().join("tools/kernels")));
    let (input, mut totals, mut worse) = (scratch.join("input.spv"), [0; 3], 0);
    println!("{:24} {:>9} {:>9} {:>9}", "", "input", "spirv-opt", "spirula");
    for folder in folders {
        for source in shell::files(&folder, "comp")? {
            let counts = [
                shown_variables(&compile(&peer, &source, &input)?)?,
                shown_variables(&output(&mut command!(
                    peer.join("spirv-opt"),
                    "-O",
                    &input,
                    "-o",
                    "-"
                ))?)?,
                shown_variables(&output(&mut command!(&spirula, "opt", "-O", &input, "-o", "-"))?)?,
            ];
            let name = source.file_stem().unwrap_or_default().to_string_lossy();
            println!("{name:24} {:9} {:9} {:9}", counts[0], counts[1], counts[2]);
            totals.iter_mut().zip(counts).for_each(|(total, count)| *total += count);
            worse += usize::from(counts[2] < counts[1]);
        }
    }
    println!("{:24} {:9} {:9} {:9}", "in all", totals[0], totals[1], totals[2]);
    if worse == 0 { Ok(()) } else { Err(format!("{worse} shaders keep fewer variables").into()) }
}

/// The number of local and `Private` variables of which a debugger can see something, somewhere.
fn shown_variables(bytes: &[u8]) -> Result<usize> {
    let words = words_from_bytes(bytes)?;
    let module = Module::parse(&words)?;
    let shown = |inst: Inst| {
        let (_, number) = inst.ext_inst().filter(|(set, _)| set.is_debug_info())?;
        match ShaderDebug(number) {
            ShaderDebug::DebugValue | ShaderDebug::DebugDeclare => {
                let value = module.def(inst.arg(3))?;
                (value.op() != Op::Undef).then_some(inst.arg(2))
            }
            ShaderDebug::DebugGlobalVariable => {
                let storage = module.def(inst.arg(9)).filter(|it| it.op() == Op::Variable)?;
                (storage.arg(0) == spirula_spirv::StorageClass::Private.0).then(|| inst.result_id())
            }
            _ => None,
        }
    };
    Ok(module.insts().filter_map(shown).collect::<HashSet<Id>>().len())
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

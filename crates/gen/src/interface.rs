//! What a program reads and writes. Each invocation writes only to its own part of a buffer, apart
//! from atomics that commute, and to shared memory only between two barriers.

use crate::builder::{Builder, Id, list};
use crate::places::Variable;
use crate::types::{Scalar, Ty};
use crate::{Choices, Focus, Generator, Item};
use spirula::TargetEnv;

/// The elements of a buffer that one invocation uses.
pub const WINDOW: u32 = 32;

/// The highest value of the integer specialization constant, also when `verify` varies it.
pub const MAX_SPEC_COUNT: u32 = 6;

/// The bindings that are one buffer in a program that runs in place.
pub const SOURCE: u32 = 0;
pub const RESULTS: u32 = 1;

/// Mostly none, since each keeps passes from acting.
pub const MEMORY_DECORATIONS: [&str; 10] = ["", "", "", "", "", "", "", "", "Coherent", "Volatile"];

pub struct Interface {
    pub env: TargetEnv,
    /// The minor version of SPIR-V.
    pub minor: u32,
    pub stage: Stage,
    pub spec_count: Id,
    pub spec_switch: Id,
    pub uniforms: Variable,
    pub source: Variable,
    /// Of integers and of floats.
    pub results: [Variable; 2],
    pub privates: Vec<Variable>,
    /// An integer input that differs between invocations.
    pub lane: Id,
    /// Whether `source` and the integer results are one buffer.
    pub in_place: bool,
    pub next_binding: u32,
    /// Every global variable, with its storage class.
    globals: Vec<(Id, &'static str)>,
}

#[derive(Clone)]
pub enum Stage {
    Compute { invocations: u32, index: Id, tile: Variable, totals: Variable },
    Fragment { varying: Variable, texture: Id, texture_type: Id },
}

pub struct Declarer<'a> {
    pub out: &'a mut Builder,
    minor: u32,
    globals: &'a mut Vec<(Id, &'static str)>,
}

impl Declarer<'_> {
    pub fn global(&mut self, class: &'static str, pointee: Id, initializer: Option<Id>) -> Id {
        let pointer = self.out.intern(format!("OpTypePointer {class} {pointee}"));
        let initializer = list(initializer.as_slice());
        let id = self.out.global(&format!("OpVariable {pointer} {class} {initializer}"));
        self.globals.push((id, class));
        id
    }

    fn plain(&mut self, class: &'static str, ty: Ty, initializer: Option<Id>) -> Variable {
        let pointee = self.out.ty(&ty);
        let writable = matches!(class, "Private" | "Output");
        Variable { writable, ..Variable::new(self.global(class, pointee, initializer), class, ty) }
    }

    fn located(&mut self, class: &'static str, ty: Ty, location: u32) -> Variable {
        let variable = self.plain(class, ty, None);
        self.out.decorate(variable.pointer, &format!("Location {location}"));
        variable
    }

    pub fn bind(&mut self, variable: Id, binding: u32) {
        self.out.decorate(variable, "DescriptorSet 0");
        self.out.decorate(variable, &format!("Binding {binding}"));
    }

    /// A block that holds one array: of four vectors if it is uniform, and otherwise unsized. The
    /// `pointer` of the result is the block's type.
    pub fn block(&mut self, element: Ty, writable: bool) -> Variable {
        let (element_id, uniform) = (self.out.ty(&element), !element.parts().is_empty());
        let (array, stride, len) = match uniform {
            true => (format!("OpTypeArray {element_id} {}", self.out.uint(4)), 16, 4),
            false => (format!("OpTypeRuntimeArray {element_id}"), 4, WINDOW),
        };
        let array = self.out.global(&array);
        self.out.decorate(array, &format!("ArrayStride {stride}"));
        let block = self.out.global(&format!("OpTypeStruct {array}"));
        self.out.decorate_member(block, 0, "Offset 0");
        if !writable && !uniform {
            self.out.decorate_member(block, 0, "NonWritable");
        }
        let (class, decoration) = match self.minor {
            _ if uniform => ("Uniform", "Block"),
            0 => ("Uniform", "BufferBlock"),
            _ => ("StorageBuffer", "Block"),
        };
        self.out.decorate(block, decoration);
        Variable {
            writable,
            in_block: true,
            ..Variable::new(block, class, Ty::array(element, len))
        }
    }

    fn buffer(&mut self, binding: u32, element: Ty, writable: bool) -> Variable {
        let block = self.block(element, writable);
        let pointer = self.global(block.class, block.pointer, None);
        self.bind(pointer, binding);
        Variable { pointer, ..block }
    }

    fn compute(&mut self, invocations: u32) -> (Stage, [Variable; 2]) {
        let index = self.plain("Input", Ty::UINT, None).pointer;
        self.out.decorate(index, "BuiltIn LocalInvocationIndex");
        let tile = self.plain("Workgroup", Ty::array(Ty::UINT, invocations), None);
        let results = [self.buffer(RESULTS, Ty::UINT, true), self.buffer(2, Ty::FLOAT, true)];
        let past_all = Some(self.out.uint(invocations * WINDOW));
        let totals = Variable { first: past_all, ..results[0].clone() };
        (Stage::Compute { invocations, index, tile, totals }, results)
    }

    fn fragment(&mut self) -> (Stage, [Variable; 2]) {
        let varying = self.located("Input", Ty::Basic(Scalar::FLOAT, 4), 0);
        let float = self.out.ty(&Ty::FLOAT);
        let image = self.out.global(&format!("OpTypeImage {float} 2D 0 0 0 1 Unknown"));
        let texture_type = self.out.global(&format!("OpTypeSampledImage {image}"));
        let texture = self.global("UniformConstant", texture_type, None);
        self.bind(texture, 1);
        let results = [(Ty::UINT, 0), (Ty::FLOAT, 12)]
            .map(|(ty, location)| self.located("Output", Ty::array(ty, 12), location));
        (Stage::Fragment { varying, texture, texture_type }, results)
    }

    fn spec_constant(&mut self, spec_id: u32, op: &str, ty: &Ty, default: &str) -> Id {
        let id = self.out.constant(op, ty, default);
        self.out.decorate(id, &format!("SpecId {spec_id}"));
        id
    }
}

impl Interface {
    pub fn declare(out: &mut Builder, choices: &mut Choices, focus: Focus) -> Interface {
        let (env, minor) = choices.pick(&[
            (TargetEnv::VULKAN_1_1, 3),
            (TargetEnv::VULKAN_1_0, 0),
            (TargetEnv::VULKAN_1_3, 6),
        ]);
        out.capabilities.extend(["Shader", "Int8", "Int16", "Int64", "Float16", "Float64"]);
        out.capabilities.extend((minor >= 3).then_some("GroupNonUniformArithmetic"));
        out.capabilities.extend((minor >= 6).then_some("DemoteToHelperInvocation"));
        let mut globals = Vec::new();
        let mut declarer = Declarer { out, minor, globals: &mut globals };
        // Nothing diverges in a single invocation.
        let sizes: &[u32] = match focus {
            Focus::Everything => &[1, 1, 4, 4, 34, 0, 0],
            Focus::Resources => &[4, 4, 5, 0],
        };
        let (stage, results) = match choices.pick(sizes) {
            0 => declarer.fragment(),
            invocations => declarer.compute(invocations),
        };
        let count = choices.between(0, MAX_SPEC_COUNT).to_string();
        let switch = choices.pick(&["OpSpecConstantFalse", "OpSpecConstantTrue"]);
        let lane = match stage {
            Stage::Compute { index, .. } => index,
            Stage::Fragment { .. } => {
                let flat = declarer.located("Input", Ty::UINT, 1).pointer;
                declarer.out.decorate(flat, "Flat");
                flat
            }
        };
        let source = declarer.buffer(SOURCE, Ty::UINT, false);
        let mut in_place = false;
        if let Stage::Compute { .. } = stage {
            in_place = choices.one_in(3);
            // glslang writes no decoration for buffers that may be one.
            let promises = if in_place { ["", "", "Aliased"] } else { ["", "", "Restrict"] };
            for decoration in [choices.pick(&promises), choices.pick(&MEMORY_DECORATIONS)] {
                for buffer in [&source, &results[0]].into_iter().filter(|_| !decoration.is_empty())
                {
                    declarer.out.decorate(buffer.pointer, decoration);
                }
            }
        }
        let privates = (0..choices.below(3)).map(|_| {
            let ty = focus.any_type(choices, 1);
            let initializer = declarer.out.splat(&ty, choices.below(4).into());
            declarer.plain("Private", ty, Some(initializer))
        });
        Interface {
            privates: privates.collect(),
            spec_count: declarer.spec_constant(0, "OpSpecConstant", &Ty::UINT, &count),
            spec_switch: declarer.spec_constant(1, switch, &Ty::BOOL, ""),
            uniforms: declarer.buffer(3, Ty::Basic(Scalar::UINT, 4), false),
            next_binding: 4,
            globals,
            source,
            lane,
            in_place,
            env,
            minor,
            stage,
            results,
        }
    }

    pub fn declarer<'a>(&'a mut self, out: &'a mut Builder) -> Declarer<'a> {
        Declarer { out, minor: self.minor, globals: &mut self.globals }
    }

    /// The module up to its decorations.
    pub fn header(&self, out: &Builder, main: Id, has_debug_info: bool) -> String {
        let mut text = format!("; SPIR-V\n; Version: 1.{}\n", self.minor);
        text.extend(out.capabilities.iter().map(|name| format!("OpCapability {name}\n")));
        text.extend(out.extensions.iter().map(|name| format!("OpExtension \"{name}\"\n")));
        if has_debug_info {
            text += "%debug = OpExtInstImport \"NonSemantic.Shader.DebugInfo.100\"\n";
        }
        let addressing = match out.capabilities.contains("PhysicalStorageBufferAddresses") {
            true => "PhysicalStorageBuffer64",
            false => "Logical",
        };
        let (model, mode) = match self.stage {
            Stage::Compute { invocations, .. } => {
                ("GLCompute", format!("LocalSize {invocations} 1 1"))
            }
            Stage::Fragment { .. } => ("Fragment", "OriginUpperLeft".into()),
        };
        let listed = |(_, class): &&(Id, &str)| self.minor >= 4 || class.ends_with("put");
        let listed: Vec<Id> = self.globals.iter().filter(listed).map(|&(id, _)| id).collect();
        text + &format!(
            "%glsl = OpExtInstImport \"GLSL.std.450\"\nOpMemoryModel {addressing} GLSL450\n\
             OpEntryPoint {model} {main} \"main\" {}\nOpExecutionMode {main} {mode}\n\
             %file = OpString \"random.glsl\"\n",
            list(&listed)
        )
    }
}

impl Generator<'_, '_> {
    /// Declares what SPIR-V has had in its core since version 1.`core`.
    pub(crate) fn require_extension(&mut self, name: &'static str, core: u32) {
        self.out.extensions.extend((self.interface.minor < core).then_some(name));
    }

    /// Brings the globals into the scope of a new function.
    pub(crate) fn open_interface(&mut self) {
        let interface = &mut self.interface;
        let mut visible = vec![interface.uniforms.clone(), interface.source.clone()];
        match interface.stage.clone() {
            Stage::Compute { invocations: 1, tile, .. } => visible.push(tile),
            Stage::Compute { index, tile, .. } => {
                let (own, window) =
                    (self.out.emit("OpLoad", &Ty::UINT, &[index]), self.out.uint(WINDOW));
                let first = Some(self.out.emit("OpIMul", &Ty::UINT, &[own, window]));
                interface.results.iter_mut().for_each(|results| results.first = first);
                (visible[1].first, interface.source.first) = (first, first);
                visible.push(tile);
                self.scope.push(Item::Value(own, Ty::UINT, None));
            }
            Stage::Fragment { varying, .. } => visible.push(varying),
        }
        visible.extend(interface.results.iter().chain(&interface.privates).cloned());
        self.scope.extend(visible.into_iter().map(Item::Variable));
    }

    /// Defines the memory that starts undefined, and writes a first result.
    pub(crate) fn initialize_interface(&mut self) {
        if let Stage::Fragment { .. } = self.interface.stage {
            for results in &self.interface.results {
                let zero = self.out.splat(&results.ty, 0);
                self.out.store(results.pointer, zero);
            }
        } else {
            let zero = self.out.uint(0);
            self.share(zero);
            self.observe(zero, &Ty::UINT);
        }
    }

    /// Puts each invocation's `value` into shared memory.
    pub(crate) fn share(&mut self, value: Id) {
        let Stage::Compute { index, tile, .. } = self.interface.stage.clone() else { return };
        let own = self.out.emit("OpLoad", &Ty::UINT, &[index]);
        let pointer = self.element(&tile, own);
        let (workgroup, acquire_release_shared) = (self.out.uint(2), self.out.uint(0x108));
        let barrier = format!("OpControlBarrier {workgroup} {workgroup} {acquire_release_shared}");
        self.out.line(&barrier);
        self.out.store(pointer, value);
        self.out.line(&barrier);
    }
}

//! What a program reads and writes. Each invocation writes only to its own part of a buffer, apart
//! from atomics that commute, and to shared memory only between two barriers.

use crate::builder::{Builder, Id, list};
use crate::places::Variable;
use crate::types::{Scalar, Ty};
use crate::{Choices, Generator, Item};
use spirula::TargetEnv;

/// The elements of a buffer that one invocation uses.
const WINDOW: u32 = 32;

/// The highest value of the integer specialization constant, also when `verify` varies it.
pub const MAX_SPEC_COUNT: u32 = 6;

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
    /// Every global variable, with its storage class.
    globals: Vec<(Id, &'static str)>,
}

#[derive(Clone)]
pub enum Stage {
    Compute { invocations: u32, index: Id, tile: Variable, totals: Variable },
    Fragment { varying: Variable, texture: Id, texture_type: Id },
}

struct Declarer<'a> {
    out: &'a mut Builder,
    minor: u32,
    globals: Vec<(Id, &'static str)>,
}

impl Declarer<'_> {
    fn global(&mut self, class: &'static str, pointee: Id, initializer: Option<Id>) -> Id {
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

    fn bind(&mut self, variable: Id, binding: u32) {
        self.out.decorate(variable, "DescriptorSet 0");
        self.out.decorate(variable, &format!("Binding {binding}"));
    }

    /// A block that holds one array: of four vectors if it is uniform, and otherwise unsized.
    fn buffer(&mut self, binding: u32, element: Ty, writable: bool) -> Variable {
        let (element_id, uniform) = (self.out.ty(&element), !element.parts().is_empty());
        let (array, stride, len) = match uniform {
            true => (format!("OpTypeArray {element_id} {}", self.out.uint(4)), 16, 4),
            false => (format!("OpTypeRuntimeArray {element_id}"), 4, WINDOW),
        };
        let array = self.out.global(&array);
        self.out.decorate(array, &format!("ArrayStride {stride}"));
        let block = self.out.global(&format!("OpTypeStruct {array}"));
        self.out.decorate_first_member(block, "Offset 0");
        if !writable && !uniform {
            self.out.decorate_first_member(block, "NonWritable");
        }
        let (class, decoration) = match self.minor {
            _ if uniform => ("Uniform", "Block"),
            0 => ("Uniform", "BufferBlock"),
            _ => ("StorageBuffer", "Block"),
        };
        self.out.decorate(block, decoration);
        let pointer = self.global(class, block, None);
        self.bind(pointer, binding);
        Variable {
            writable,
            in_block: true,
            ..Variable::new(pointer, class, Ty::array(element, len))
        }
    }

    fn compute(&mut self, invocations: u32) -> (Stage, [Variable; 2]) {
        let index = self.plain("Input", Ty::UINT, None).pointer;
        self.out.decorate(index, "BuiltIn LocalInvocationIndex");
        let tile = self.plain("Workgroup", Ty::array(Ty::UINT, invocations), None);
        let results = [self.buffer(1, Ty::UINT, true), self.buffer(2, Ty::FLOAT, true)];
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
    pub fn declare(out: &mut Builder, choices: &mut Choices) -> Interface {
        let (env, minor) = choices.pick(&[
            (TargetEnv::VULKAN_1_1, 3),
            (TargetEnv::VULKAN_1_0, 0),
            (TargetEnv::VULKAN_1_3, 6),
        ]);
        let mut declarer = Declarer { out, minor, globals: Vec::new() };
        let (stage, results) = match choices.pick(&[1, 1, 4, 4, 34, 0, 0]) {
            0 => declarer.fragment(),
            invocations => declarer.compute(invocations),
        };
        let count = choices.between(0, MAX_SPEC_COUNT).to_string();
        let switch = choices.pick(&["OpSpecConstantFalse", "OpSpecConstantTrue"]);
        let privates = (0..choices.below(3)).map(|_| {
            let ty = Ty::random(choices, 1);
            let initializer = declarer.out.splat(&ty, choices.below(4).into());
            declarer.plain("Private", ty, Some(initializer))
        });
        Interface {
            privates: privates.collect(),
            spec_count: declarer.spec_constant(0, "OpSpecConstant", &Ty::UINT, &count),
            spec_switch: declarer.spec_constant(1, switch, &Ty::BOOL, ""),
            source: declarer.buffer(0, Ty::UINT, false),
            uniforms: declarer.buffer(3, Ty::Basic(Scalar::UINT, 4), false),
            globals: declarer.globals,
            env,
            minor,
            stage,
            results,
        }
    }

    /// The module up to its decorations.
    pub fn header(&self, main: Id) -> String {
        let mut text = format!("; SPIR-V\n; Version: 1.{}\n", self.minor);
        let always = ["Shader", "Int8", "Int16", "Int64", "Float16", "Float64"];
        let subgroups = (self.minor >= 3).then_some("GroupNonUniformArithmetic");
        let demote = (self.minor >= 6).then_some("DemoteToHelperInvocation");
        for capability in always.into_iter().chain(subgroups).chain(demote) {
            text += &format!("OpCapability {capability}\n");
        }
        let (model, mode) = match self.stage {
            Stage::Compute { invocations, .. } => {
                ("GLCompute", format!("LocalSize {invocations} 1 1"))
            }
            Stage::Fragment { .. } => ("Fragment", "OriginUpperLeft".into()),
        };
        let listed = |(_, class): &&(Id, &str)| self.minor >= 4 || class.ends_with("put");
        let listed: Vec<Id> = self.globals.iter().filter(listed).map(|&(id, _)| id).collect();
        text + &format!(
            "%glsl = OpExtInstImport \"GLSL.std.450\"\nOpMemoryModel Logical GLSL450\n\
             OpEntryPoint {model} {main} \"main\" {}\nOpExecutionMode {main} {mode}\n\
             %file = OpString \"random.glsl\"\n",
            list(&listed)
        )
    }
}

impl Generator<'_, '_> {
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
                visible[1].first = first;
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

//! Neighbouring loops of equal count that read and write the same few array elements.
//!
//! In a general program two accesses seldom meet. Here most do, so that a dependence that fusion,
//! fission, hoisting or sinking overlooks shows in a few thousand programs.

mod streaming;

use crate::{Choices, Program, in_place};
use spirula::TargetEnv;

/// The length of each array. No index reaches it.
const LENGTH: u32 = 32;
const MOST_TRIPS: u32 = 6;

const HEAD: &str = "; SPIR-V
; Version: 1.3
OpCapability Shader
OpMemoryModel Logical GLSL450
OpEntryPoint GLCompute %main \"main\"
OpExecutionMode %main LocalSize 1 1 1
OpDecorate %Laid ArrayStride 4
OpDecorate %Block Block
OpMemberDecorate %Block 0 Offset 0
OpMemberDecorate %Block 1 Offset 128
OpMemberDecorate %Block 2 Offset 256
OpDecorate %buffer DescriptorSet 0
OpDecorate %buffer Binding 0
OpDecorate %twin DescriptorSet 0
OpDecorate %twin Binding 1
%void = OpTypeVoid
%fn = OpTypeFunction %void
%bool = OpTypeBool
%uint = OpTypeInt 32 0
";

const START: &str = "%Laid = OpTypeArray %uint %u32
%Plain = OpTypeArray %uint %u32
%Block = OpTypeStruct %Laid %Laid %Laid
%to_block = OpTypePointer StorageBuffer %Block
%to_element = OpTypePointer StorageBuffer %uint
%to_plain = OpTypePointer Function %Plain
%to_local = OpTypePointer Function %uint
%buffer = OpVariable %to_block StorageBuffer
%twin = OpVariable %to_block StorageBuffer
%zeros = OpConstantNull %Plain
%main = OpFunction %void None %fn
%entry = OpLabel
%array = OpVariable %to_plain Function %zeros
%sum = OpVariable %to_local Function %u1
%outer = OpVariable %to_local Function %u0
%inner = OpVariable %to_local Function %u0
";

/// Two arrays in the buffer, and a local one. The buffer's third array takes the results.
#[derive(Clone, Copy, PartialEq)]
enum Array {
    Buffer(u32),
    /// The first of them, through a second binding of the same buffer.
    Twin,
    Local,
}

/// What the loops of one program mostly share.
#[derive(Clone)]
struct Form {
    count: String,
    step: u32,
    counts_down: bool,
    tests_last: bool,
}

struct Writer<'a, 'b> {
    choices: &'a mut Choices<'b>,
    text: String,
    ids: u32,
    arrays: Vec<Array>,
    /// A number from 0 to 3 that only a run knows.
    unknown: String,
    is_nested: bool,
    /// For [`Program::streaming`].
    idioms: Option<streaming::Idioms>,
}

impl Program {
    /// A compute shader whose loops depend on each other in many ways.
    pub fn crowded(choices: &mut Choices) -> Program {
        let all = [Array::Buffer(0), Array::Local, Array::Buffer(1)];
        let arrays = match choices.one_in(4) {
            true => vec![Array::Buffer(0), Array::Twin],
            false => (0..choices.between(1, 3)).map(|_| choices.pick(&all)).collect(),
        };
        let mut out = Writer::new(choices, arrays);
        let mut form = out.form();
        for _ in 0..out.choices.between(1, 3) {
            if out.choices.one_in(8) {
                form = out.form();
            }
            out.counted("%outer", &form);
            if out.choices.one_in(4) {
                out.statement(None);
            }
        }
        out.finish()
    }
}

impl<'a, 'b> Writer<'a, 'b> {
    fn new(choices: &'a mut Choices<'b>, arrays: Vec<Array>) -> Self {
        let constants = (0..=LENGTH).map(|at| format!("%u{at} = OpConstant %uint {at}\n"));
        let text = [HEAD.into()].into_iter().chain(constants).chain([START.into()]).collect();
        let (unknown, idioms) = Default::default();
        let mut out = Writer { choices, text, ids: 0, arrays, unknown, is_nested: false, idioms };
        out.unknown = out.input(0, 4);
        out
    }

    fn line(&mut self, line: impl AsRef<str>) {
        self.text.extend([line.as_ref(), "\n"]);
    }

    fn id(&mut self) -> String {
        self.ids += 1;
        format!("%v{}", self.ids)
    }

    fn value(&mut self, instruction: impl AsRef<str>) -> String {
        let id = self.id();
        self.line(format!("{id} = {}", instruction.as_ref()));
        id
    }

    fn binary(&mut self, op: &str, a: &str, b: &str) -> String {
        self.value(format!("Op{op} %uint {a} {b}"))
    }

    fn constant(&mut self, below: u32) -> String {
        format!("%u{}", self.choices.below(below))
    }

    fn element(&mut self, array: Array, index: &str) -> String {
        self.value(match array {
            Array::Buffer(at) => format!("OpAccessChain %to_element %buffer %u{at} {index}"),
            Array::Twin => format!("OpAccessChain %to_element %twin %u0 {index}"),
            Array::Local => format!("OpAccessChain %to_local %array {index}"),
        })
    }

    fn load(&mut self, pointer: &str) -> String {
        self.value(format!("OpLoad %uint {pointer}"))
    }

    fn input(&mut self, at: u32, below: u32) -> String {
        let pointer = self.element(Array::Buffer(2), &format!("%u{at}"));
        let value = self.load(&pointer);
        self.binary("UMod", &value, &format!("%u{below}"))
    }

    fn form(&mut self) -> Form {
        let count = match self.choices.one_in(2) {
            true if self.idioms.is_none() => self.input(1, MOST_TRIPS + 1),
            _ if self.idioms.is_some() && !self.choices.one_in(4) => self.opaque_count(),
            _ => self.constant(MOST_TRIPS + 1),
        };
        let [doubled, counts_down, tests_last] = [5, 4, 4].map(|odds| self.choices.one_in(odds));
        Form { count, step: 1 + u32::from(doubled), counts_down, tests_last }
    }

    /// A counter's value, from 0 to 13.
    fn position(&mut self, counter: &str) -> String {
        let at = self.load(counter);
        let is_long = counter == "%outer" && self.idioms.as_ref().is_some_and(|it| it.is_long);
        if is_long { self.binary("BitwiseAnd", &at, "%u7") } else { at }
    }

    fn index(&mut self, counter: Option<&str>) -> String {
        let (small, unknown) = (self.constant(4), self.unknown.clone());
        let Some(counter) = counter else { return self.choices.pick(&[small, unknown]) };
        let at = self.position(counter);
        match self.choices.below(12) {
            0..4 => at,
            4 => self.binary("IAdd", &at, &small),
            5 => small,
            6 => unknown,
            7 => self.binary("IMul", &at, "%u2"),
            8 => self.binary("ISub", "%u13", &at),
            // Streams through two bindings are assumed to be in step if their distance is unknown.
            9 if !self.arrays.contains(&Array::Twin) => self.binary("IAdd", &at, &unknown),
            10 => {
                let shifted = self.binary("IAdd", &at, &small);
                self.binary("BitwiseAnd", &shifted, "%u3")
            }
            _ if self.is_nested => {
                let outer = self.position("%outer");
                self.choices.pick(&[outer, at])
            }
            _ => self.binary("IAdd", &at, "%u1"),
        }
    }

    fn place(&mut self, counter: Option<&str>) -> String {
        if self.choices.one_in(8) {
            return "%sum".into();
        }
        let (array, index) = (self.choices.pick(&self.arrays), self.index(counter));
        self.element(array, &index)
    }

    /// A number that differs from statement to statement, and mostly with what it reads.
    fn expression(&mut self, counter: Option<&str>) -> String {
        let mut value = self.constant(LENGTH);
        for _ in 0..self.choices.pick(&[1, 1, 0, 2]) {
            let (place, scaled) = (self.place(counter), self.binary("IMul", &value, "%u3"));
            let read = self.load(&place);
            value = self.binary("IAdd", &scaled, &read);
        }
        if let Some(counter) = counter.filter(|_| self.choices.one_in(2)) {
            let at = self.load(counter);
            value = self.binary("BitwiseXor", &value, &at);
        }
        value
    }

    fn only_if(&mut self, counter: Option<&str>, leave_to: Option<&str>, then: impl Fn(&mut Self)) {
        let (index, limit) = (self.index(counter), self.constant(5));
        let relation = self.choices.pick(&["ULessThan", "IEqual", "UGreaterThan", "INotEqual"]);
        let holds = self.value(format!("Op{relation} %bool {index} {limit}"));
        let (arm, join) = (self.id(), self.id());
        self.line(format!("OpSelectionMerge {join} None"));
        self.line(format!("OpBranchConditional {holds} {arm} {join}\n{arm} = OpLabel"));
        then(self);
        self.line(format!("OpBranch {}\n{join} = OpLabel", leave_to.unwrap_or(&join)));
    }

    fn statement(&mut self, counter: Option<&str>) {
        let value = self.expression(counter);
        let store = |out: &mut Self| {
            let place = out.place(counter);
            out.line(format!("OpStore {place} {value}"));
        };
        match self.choices.below(12) {
            0 | 1 => self.only_if(counter, None, store),
            2 => {
                // A load that only one arm uses, with a store in between.
                let (early, place) = (self.expression(counter), self.place(counter));
                store(self);
                self.only_if(counter, None, |out| out.line(format!("OpStore {place} {early}")));
            }
            _ => store(self),
        }
    }

    fn work(&mut self, counter: &str) {
        if self.is_nested || !self.choices.one_in(6) {
            return self.statement(Some(counter));
        }
        let inner = self.form();
        self.is_nested = true;
        self.counted("%inner", &inner);
        self.is_nested = false;
    }

    fn counted(&mut self, counter: &str, form: &Form) {
        self.looping(counter, form, |out, [merge, latch]| {
            let counts: &[u32] =
                if out.idioms.is_some() { &[1, 1, 1, 1, 2, 2] } else { &[1, 1, 1, 2, 2, 3] };
            for _ in 0..out.choices.pick(counts) {
                let on_the_way =
                    |out: &mut Self| (0..out.choices.below(3)).for_each(|_| out.work(counter));
                match out.choices.below(if out.is_nested { 8 } else { 20 }) {
                    0 => out.only_if(Some(counter), Some(merge), on_the_way),
                    1 => out.only_if(Some(counter), Some(latch), on_the_way),
                    _ if out.idioms.is_some() => out.idiom(counter, form),
                    _ => out.work(counter),
                }
            }
        });
    }

    /// `body` gets the merge block and the continue target.
    fn looping(&mut self, counter: &str, form: &Form, body: impl FnOnce(&mut Self, [&str; 2])) {
        let (low, step) = (self.constant(2), format!("%u{}", form.step));
        let span = self.binary("IMul", &form.count, &step);
        let high = self.binary("IAdd", &span, &low);
        let (first, end, relation, advance) = match form.counts_down {
            true => (high, low, "SGreaterThan", "ISub"),
            false => (low, high, "SLessThan", "IAdd"),
        };
        let [header, head, tail, latch, merge] = [(); 5].map(|()| self.id());
        // An iterator steps before its test, but only if that will pass.
        let is_iterator = self.idioms.is_some() && !form.tests_last && self.choices.one_in(8);
        let test = |out: &mut Self, stay: &str| {
            let at = out.load(counter);
            let more = out.value(format!("Op{relation} %bool {at} {end}"));
            let stepped = is_iterator.then(|| {
                let next = out.binary(advance, &at, &step);
                out.value(format!("OpSelect %uint {more} {next} {at}"))
            });
            out.line(format!("OpBranchConditional {more} {stay} {merge}"));
            stepped
        };
        let mut hint = self.choices.pick(&["None", "None", "DontUnroll", "DontUnroll", "Unroll"]);
        if self.idioms.is_some() && !self.choices.one_in(3) {
            hint = "None";
        }
        let mut stepped = None;
        self.line(format!("OpStore {counter} {first}\nOpBranch {header}\n{header} = OpLabel"));
        self.line(format!("OpLoopMerge {merge} {latch} {hint}\nOpBranch {head}\n{head} = OpLabel"));
        if !form.tests_last {
            if self.choices.one_in(5) {
                self.statement(Some(counter));
            }
            stepped = test(self, &tail);
            self.line(format!("{tail} = OpLabel"));
        }
        body(self, [&merge, &latch]);
        self.line(format!("OpBranch {latch}\n{latch} = OpLabel"));
        let next = stepped.unwrap_or_else(|| {
            let at = self.load(counter);
            self.binary(advance, &at, &step)
        });
        self.line(format!("OpStore {counter} {next}"));
        match form.tests_last {
            true => _ = test(self, &header),
            false => self.line(format!("OpBranch {header}")),
        }
        self.line(format!("{merge} = OpLabel"));
    }

    /// Shows the locals in the buffer.
    fn finish(mut self) -> Program {
        let mut places = vec!["%sum".to_owned(), "%outer".to_owned()];
        places.extend((0..8).map(|at| self.element(Array::Local, &format!("%u{at}"))));
        for (at, place) in places.iter().enumerate() {
            let (value, slot) =
                (self.load(place), self.element(Array::Buffer(2), &format!("%u{at}")));
            self.line(format!("OpStore {slot} {value}"));
        }
        self.line("OpReturn\nOpFunctionEnd");
        let aliases = Vec::from_iter(self.arrays.contains(&Array::Twin).then(in_place));
        Program { text: self.text, env: TargetEnv::VULKAN_1_1, aliases }
    }
}

//! Runs the simplifier on the pattern of each scalar rule. `spirula-proof` shows that the rules are
//! right for one lane; this shows that the results get valid types, for vectors and mixed signedness.

use spirula::{OptimizeOptions, Verdict, VerifyOptions};
use spirula_gen::Choices;
use spirula_rules::{Form, Kind, Rule, Signature};

/// The lanes of each instance of a rule. Each has its own constants and signedness.
const INSTANCES: [usize; 4] = [1, 2, 1, 2];

const START: &str = r#"
OpCapability Shader
%glsl = OpExtInstImport "GLSL.std.450"
OpMemoryModel Logical GLSL450
OpEntryPoint GLCompute %main "main" %buffer
OpExecutionMode %main LocalSize 1 1 1
OpMemberDecorate %Cell 0 Offset 0
OpMemberDecorate %Cell 1 Offset 8
OpDecorate %cells ArrayStride 16
OpDecorate %Buffer Block
OpMemberDecorate %Buffer 0 Offset 0
OpDecorate %buffer DescriptorSet 0
OpDecorate %buffer Binding 0
%void = OpTypeVoid
%fn = OpTypeFunction %void
%bool1 = OpTypeBool
%uint1 = OpTypeInt 32 0
%int1 = OpTypeInt 32 1
%float1 = OpTypeFloat 32
%bool2 = OpTypeVector %bool1 2
%uint2 = OpTypeVector %uint1 2
%int2 = OpTypeVector %int1 2
%float2 = OpTypeVector %float1 2
%Cell = OpTypeStruct %uint2 %float2
%cells = OpTypeRuntimeArray %Cell
%Buffer = OpTypeStruct %cells
%ptr_Buffer = OpTypePointer StorageBuffer %Buffer
%ptr_uint = OpTypePointer StorageBuffer %uint2
%ptr_float = OpTypePointer StorageBuffer %float2
%buffer = OpVariable %ptr_Buffer StorageBuffer
"#;

/// A module whose function computes the pattern from a buffer, and stores it there.
struct Writer<'a> {
    rule: &'a Rule,
    choices: Choices<'a>,
    globals: String,
    code: String,
    places: u32,
    /// The id and the type of each node of the current instance.
    values: Vec<Option<(String, String)>>,
}

impl Writer<'_> {
    fn global(&mut self, instruction: String) -> String {
        let id = format!("%g{}", self.globals.len());
        self.globals += &format!("{id} = {instruction}\n");
        id
    }

    fn emit(&mut self, instruction: String) -> String {
        let id = format!("%v{}", self.code.len());
        self.code += &format!("{id} = {instruction}\n");
        id
    }

    fn constant(&mut self, name: &str, lanes: &[f64]) -> String {
        let member = |&number: &f64| match name {
            "bool" => format!("OpConstant{} %bool1", if number == 0.0 { "False" } else { "True" }),
            "uint" => format!("OpConstant %uint1 {}", number as i64 as u32),
            _ => format!("OpConstant %{name}1 {number}"),
        };
        let members: Vec<String> = lanes.iter().map(member).map(|it| self.global(it)).collect();
        match &members[..] {
            [only] => only.clone(),
            _ => self.global(format!("OpConstantComposite %{name}2 {}", members.join(" "))),
        }
    }

    /// A pointer to two integers or floats of the buffer that nothing else uses.
    fn place(&mut self, name: &str) -> String {
        self.places += 1;
        let path = [0, self.places, u32::from(name == "float")];
        let path = path.map(|index| self.constant("uint", &[index.into()])).join(" ");
        self.emit(format!("OpAccessChain %ptr_{name} %buffer {path}"))
    }

    /// Floats are small and positive, where every function is defined. Some integers have a known range.
    fn unknown(&mut self, name: &str, lanes: usize) -> String {
        let place = self.place("uint");
        let mut word = self.emit(format!("OpLoad %uint2 {place}"));
        if lanes == 1 {
            word = self.emit(format!("OpCompositeExtract %uint1 {word} 0"));
        }
        let seven = self.constant("uint", &vec![7.0; lanes]);
        let small = self.emit(format!("OpBitwiseAnd %uint{lanes} {word} {seven}"));
        let odd = self.constant("uint", &vec![1.0; lanes]);
        let odd = self.emit(format!("OpBitwiseOr %uint{lanes} {small} {odd}"));
        let word = self.choices.pick(&[word.clone(), word, odd.clone()]);
        match name {
            "bool" => self.emit(format!("OpIEqual %bool{lanes} {small} {seven}")),
            "float" => self.emit(format!("OpConvertUToF %float{lanes} {odd}")),
            "int" => self.emit(format!("OpBitcast %int{lanes} {word}")),
            _ => word,
        }
    }

    /// The value of a node, in the type that its user asks for.
    fn node(&mut self, node: usize, name: &str, lanes: usize) -> String {
        let ty = format!("%{name}{lanes}");
        let id = match (&self.values[node], &self.rule.nodes[node].form) {
            (Some((id, known)), _) if *known == ty => return id.clone(),
            (_, &Form::Number(number)) => self.constant(name, &vec![number; lanes]),
            (_, &Form::Truth(truth)) => self.constant(name, &vec![f64::from(truth); lanes]),
            (_, Form::Variable { is_constant: true, .. }) => {
                let mut numbers = [0, 1].map(|_| self.choices.pick(&[2.0, 3.0, 4.0, 8.0, 12.0]));
                numbers[1] = numbers[self.choices.index(2)];
                self.constant(name, &numbers[..lanes])
            }
            (_, Form::Apply { .. }) => self.instruction(node, name, lanes),
            (_, Form::Variable { .. }) => self.unknown(name, lanes),
            _ => self.global(format!("OpUndef {ty}")),
        };
        self.values[node] = Some((id.clone(), ty));
        id
    }

    fn instruction(&mut self, node: usize, name: &str, lanes: usize) -> String {
        let (operation, operands) = (self.rule.operation(node).unwrap(), self.rule.operands(node));
        let own = if matches!(operation.name, "UDiv" | "UMod") { "uint" } else { name };
        let is_exact =
            operation.is_glsl || ["UDiv", "UMod", "Select", "BitReverse"].contains(&operation.name);
        let is_field = operation.name.starts_with("BitField");
        let mut ids = String::new();
        for (at, &operand) in operands.iter().enumerate() {
            let known = self.values[operand].as_ref().map(|it| it.1.starts_with("%int"));
            let name = match self.rule.kind(operand) {
                Kind::Bool => "bool",
                Kind::Float => "float",
                Kind::Int if !is_exact && !is_field => {
                    if known.unwrap_or_else(|| self.choices.one_in(3)) { "int" } else { "uint" }
                }
                _ => own,
            };
            let is_scalar = at > 0 && (is_field || operation.symbol == "*v");
            ids += &format!(" {}", self.node(operand, name, if is_scalar { 1 } else { lanes }));
        }
        let id = self.emit(match operation.is_glsl {
            true => format!("OpExtInst %{own}{lanes} %glsl {}{ids}", operation.name),
            false => format!("Op{} %{own}{lanes}{ids}", operation.name),
        });
        if own == name { id } else { self.emit(format!("OpBitcast %{name}{lanes} {id}")) }
    }

    fn instance(&mut self, lanes: usize) {
        self.values = vec![None; self.rule.nodes.len()];
        let name = match self.rule.kind(self.rule.pattern) {
            Kind::Bool => "bool",
            Kind::Float => "float",
            _ => self.choices.pick(&["uint", "int"]),
        };
        let value = self.node(self.rule.pattern, name, lanes);
        let mut word = match name {
            "bool" => {
                let [yes, no] = [1.0, 0.0].map(|it| self.constant("uint", &vec![it; lanes]));
                self.emit(format!("OpSelect %uint{lanes} {value} {yes} {no}"))
            }
            "int" => self.emit(format!("OpBitcast %uint{lanes} {value}")),
            _ => value,
        };
        let name = if name == "float" { name } else { "uint" };
        if lanes == 1 {
            word = self.emit(format!("OpCompositeConstruct %{name}2 {word} {word}"));
        }
        let place = self.place(name);
        self.code += &format!("OpStore {place} {word}\n");
    }
}

/// `None` for a rule that needs several widths or a matrix, which file tests cover.
fn module(rule: &Rule, seed: u64) -> Option<String> {
    let operations = || (0..=rule.pattern).filter_map(|node| rule.operation(node));
    if operations()
        .any(|it| matches!(it.signature, Signature::Convert(..)) || it.name.starts_with("Matrix"))
    {
        return None;
    }
    let (globals, code, choices) = (String::new(), String::new(), Choices::from_seed(seed));
    let mut writer = Writer { rule, choices, globals, code, places: 0, values: Vec::new() };
    let needs_vector = operations().any(|it| it.symbol == "*v");
    for lanes in INSTANCES {
        writer.instance(if needs_vector { 2 } else { lanes });
    }
    let Writer { globals, code, .. } = writer;
    let function = "%main = OpFunction %void None %fn\n%entry = OpLabel";
    Some(format!("{START}{globals}{function}\n{code}OpReturn\nOpFunctionEnd\n"))
}

#[test]
fn each_rule_gives_a_valid_module_with_the_same_values() {
    let options = OptimizeOptions::with_passes(["--simplify-instructions"]).unwrap();
    let mut verifier = VerifyOptions::default();
    (verifier.seeds, verifier.quick) = (2, true);
    let (mut tried, mut compared) = (0, 0);
    for (seed, rule) in (0..).zip(spirula_rules::table().unwrap()) {
        let Some(text) = module(&rule, seed) else { continue };
        let words = spirula::assemble(&text, &Default::default()).unwrap();
        let optimized = spirula::optimize(&words, &options);
        let optimized = optimized.unwrap_or_else(|error| panic!("{}: {error}{text}", rule.text));
        let verdict = spirula::verify(&words, &optimized.words, &verifier).unwrap().verdict;
        assert!(!matches!(verdict, Verdict::Differs(_)), "{}: {verdict:?}{text}", rule.text);
        tried += 1;
        compared += u32::from(verdict == Verdict::Same);
    }
    // The others divide by zero, or store an undefined value.
    assert!(compared * 10 >= tried * 9, "only {compared} of {tried} were compared");
}

//! Regrouping keeps the values of random products. The general programs seldom have a long one.

use spirula::{OptimizeOptions, Tune, Verdict, VerifyOptions};
use spirula_gen::Choices;

/// A fragment shader whose loop multiplies a vector by something. `%u`, `%v` and `%l` are uniform,
/// varying and changed by the loop; the digit is the number of lanes. All are between 1 and 2.
const START: &str = r#"
OpCapability Shader
%glsl = OpExtInstImport "GLSL.std.450"
OpMemoryModel Logical GLSL450
OpEntryPoint Fragment %main "main" %in %out %push
OpExecutionMode %main OriginUpperLeft
OpDecorate %in Location 0
OpDecorate %out Location 0
OpDecorate %Push Block
OpMemberDecorate %Push 0 Offset 0
%void = OpTypeVoid
%fn = OpTypeFunction %void
%bool = OpTypeBool
%uint = OpTypeInt 32 0
%t1 = OpTypeFloat 32
%t3 = OpTypeVector %t1 3
%matrix = OpTypeMatrix %t3 3
%Push = OpTypeStruct %t3
%ptr_push = OpTypePointer PushConstant %Push
%ptr_in = OpTypePointer Input %t3
%ptr_out = OpTypePointer Output %t3
%zero = OpConstant %uint 0
%one = OpConstant %uint 1
%three = OpConstant %uint 3
%nought = OpConstant %t1 0
%k1 = OpConstant %t1 1
%c1 = OpConstant %t1 1.3
%k3 = OpConstantComposite %t3 %k1 %k1 %k1
%c3 = OpConstantComposite %t3 %c1 %k1 %c1
%push = OpVariable %ptr_push PushConstant
%in = OpVariable %ptr_in Input
%out = OpVariable %ptr_out Output
%main = OpFunction %void None %fn
%entry = OpLabel
%block = OpLoad %Push %push
%raw_u = OpCompositeExtract %t3 %block 0
%part_u = OpExtInst %t3 %glsl Fract %raw_u
%u3 = OpFAdd %t3 %part_u %k3
%u1 = OpCompositeExtract %t1 %u3 1
%raw_v = OpLoad %t3 %in
%part_v = OpExtInst %t3 %glsl Fract %raw_v
%v3 = OpFAdd %t3 %part_v %k3
%v1 = OpCompositeExtract %t1 %v3 2
"#;
const LOOP: &str = r#"
OpBranch %head
%head = OpLabel
%i = OpPhi %uint %zero %entry %next %body
%l3 = OpPhi %t3 %v3 %entry %again %body
%more = OpULessThan %bool %i %three
OpLoopMerge %done %body DontUnroll
OpBranchConditional %more %body %done
%body = OpLabel
%l1 = OpCompositeExtract %t1 %l3 0
%again = OpVectorShuffle %t3 %l3 %u3 1 2 3
%next = OpIAdd %uint %i %one
"#;
const LOOP_END: &str = "OpBranch %head\n%done = OpLabel\n";
/// Matrices are joined only outside loops, so some programs have this in place of the loop.
const NO_LOOP: &str = "%l3 = OpCopyObject %t3 %v3\n%l1 = OpCopyObject %t1 %v1\n";

struct Writer<'a> {
    choices: Choices<'a>,
    text: String,
}

impl Writer<'_> {
    fn emit(&mut self, instruction: String) -> String {
        let id = format!("%at{}", self.text.len());
        self.text += &format!("{id} = {instruction}\n");
        id
    }

    fn leaf(&mut self, lanes: u32) -> String {
        format!("%{}{lanes}", self.choices.pick(&["k", "c", "u", "u", "v", "v", "l"]))
    }

    fn number(&mut self, lanes: u32, depth: u32) -> String {
        if depth == 0 || self.choices.one_in(6) {
            return self.leaf(lanes);
        }
        let (a, depth) = (self.number(lanes, depth - 1), depth - 1);
        let instruction = match (lanes, self.choices.below(10)) {
            (3, 0..3) => format!("OpVectorTimesScalar %t3 {a} {}", self.number(1, depth)),
            (3, 3) => format!("OpCompositeConstruct %t3 {0} {0} {0}", self.number(1, depth)),
            (3, 4) => format!("OpVectorShuffle %t3 {a} {a} 1 1 1"),
            (3, 5) => format!("OpMatrixTimesVector %t3 {} {a}", self.matrix(depth)),
            (3, 6) => format!("OpVectorTimesMatrix %t3 {a} {}", self.matrix(depth)),
            (1, 0) => self.raised_cosine(depth),
            (_, 7) => format!("OpFDiv %t{lanes} {a} {}", self.number(lanes, depth)),
            _ => format!("OpFMul %t{lanes} {a} {}", self.number(lanes, depth)),
        };
        self.emit(instruction)
    }

    fn raised_cosine(&mut self, depth: u32) -> String {
        let [a, b] = [0, 1].map(|_| {
            let vector = self.number(3, depth);
            match self.choices.one_in(3) {
                true => vector,
                false => self.emit(format!("OpExtInst %t3 %glsl Normalize {vector}")),
            }
        });
        format!("OpExtInst %t1 %glsl FMax {} %nought", self.emit(format!("OpDot %t1 {a} {b}")))
    }

    fn matrix(&mut self, depth: u32) -> String {
        let instruction = match depth == 0 || self.choices.one_in(2) {
            true => format!("OpCompositeConstruct %matrix %c3 %u3 {}", self.leaf(3)),
            false => {
                let [a, b] = [0, 1].map(|_| self.matrix(depth - 1));
                format!("OpMatrixTimesMatrix %matrix {a} {b}")
            }
        };
        self.emit(instruction)
    }
}

fn program(seed: u64) -> String {
    let (open, close) = if seed < 150 { (LOOP, LOOP_END) } else { (NO_LOOP, "") };
    let mut writer = Writer { choices: Choices::from_seed(seed), text: [START, open].concat() };
    let product = writer.number(3, 3);
    format!("{}OpStore %out {product}\n{close}OpReturn\nOpFunctionEnd\n", writer.text)
}

/// Checks the programs, and returns the remarks about regrouping.
fn check(flag: &str, tune: Option<Tune>) -> String {
    let mut remarks = String::new();
    for seed in 0..250 {
        let text = program(seed);
        let words = spirula::assemble(&text, &Default::default()).unwrap();
        let mut options = OptimizeOptions::with_passes([flag]).unwrap();
        (options.tune, options.explain, options.validate_after_all) = (tune, true, true);
        let optimized =
            spirula::optimize(&words, &options).unwrap_or_else(|it| panic!("{it}{text}"));
        let mut verifier = VerifyOptions::default();
        verifier.seeds = 2;
        let found = spirula::verify(&words, &optimized.words, &verifier).unwrap();
        assert_eq!(found.verdict, Verdict::Same, "{flag} {tune:?}{text}");
        remarks.extend(optimized.remarks.iter().map(|remark| remark.message.as_str()));
    }
    remarks
}

#[test]
fn products_keep_their_values() {
    let remarks = check("--regroup-floats", None);
    assert!(remarks.matches("cheaper factors").count() >= 30, "{remarks}");
    assert!(remarks.contains("normalized after"), "{remarks}");
}

#[test]
fn chains_of_matrices_keep_their_values() {
    assert!(check("--regroup-matrices", Some(Tune::Desktop)).contains("one matrix after another"));
    assert!(check("--regroup-matrices", Some(Tune::Mobile)).contains("uniform matrices"));
}

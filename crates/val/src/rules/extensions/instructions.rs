//! The operand types of vendors' instructions, and of device-side enqueue.

use crate::operation::*;

const SAMPLED: Shape = of(Op::TypeSampledImage);
const EVENT: Shape = of(Op::TypeDeviceEvent);
const SCENE: Shape = of(Op::TypeAccelerationStructureKHR);
const VEC2: Shape = F32.count(2);
const VEC3: Shape = F32.count(3);
const TEXEL: Shape = NUMBERS.count(4);
const PLACE: Shape = I32.count(2);

/// The result and the leading operands.
type Signature = (Shape, &'static [Shape]);

pub(super) fn check(cx: &Cx, inst: Inst) -> Check {
    let it = operation!(cx, inst);
    let found = match inst.ext_inst() {
        Some((set, number)) => set.instruction(number).and_then(|row| of_amd(row.name())),
        None => of_opcode(it.op()),
    };
    found.map_or(Ok(()), |(result, operands)| it.signature(result, operands))
}

/// The instructions of AMD's four extended sets, whose names differ from all others.
fn of_amd(name: &str) -> Option<Signature> {
    Some(match name.strip_suffix("AMD")? {
        "FMin3" | "FMax3" | "FMid3" => (FLOATS, &[RESULT; 3]),
        "UMin3" | "UMax3" | "UMid3" | "SMin3" | "SMax3" | "SMid3" => {
            (INTS, const { &[INTS.like_result(); 3] })
        }
        "SwizzleInvocations" => (NUMBERS, const { &[RESULT, I32.count(4).constant()] }),
        "SwizzleInvocationsMasked" => (NUMBERS, const { &[RESULT, I32.count(3).constant()] }),
        "WriteInvocation" => (NUMBERS, &[RESULT, RESULT, I32]),
        "Mbcnt" => (I32, &[INT]),
        "CubeFaceIndex" => (F32, &[VEC3]),
        "CubeFaceCoord" => (VEC2, &[VEC3]),
        "Time" => (INT.bits(64), &[]),
        "InterpolateAtVertex" => (NUMBERS, &[ANY, I32]),
        _ => return None,
    })
}

fn of_opcode(op: Op) -> Option<Signature> {
    use Op::*;
    Some(match op {
        GroupIAddNonUniformAMD
        | GroupUMinNonUniformAMD
        | GroupSMinNonUniformAMD
        | GroupUMaxNonUniformAMD
        | GroupSMaxNonUniformAMD => (INTS, &[I32, ANY, RESULT]),
        GroupFAddNonUniformAMD | GroupFMinNonUniformAMD | GroupFMaxNonUniformAMD => {
            (FLOATS, &[I32, ANY, RESULT])
        }
        FragmentMaskFetchAMD => (I32, const { &[of(TypeImage), INTS] }),
        FragmentFetchAMD => (TEXEL, const { &[of(TypeImage), INTS, I32] }),

        ImageSampleFootprintNV => (of(TypeStruct), &[SAMPLED, FLOATS, I32, BOOL]),
        TraceNV | TraceMotionNV => (ANY, &[SCENE, I32, I32, I32, I32, I32, VEC3, F32, VEC3, F32]),
        ExecuteCallableNV => (ANY, const { &[I32, I32.constant()] }),
        FetchMicroTriangleVertexPositionNV => (VEC3, &[SCENE, I32, I32, I32, PLACE]),
        FetchMicroTriangleVertexBarycentricNV => (VEC2, &[SCENE, I32, I32, I32, PLACE]),
        ConvertUToImageNV => (of(TypeImage), &[INTS]),
        ConvertUToSamplerNV => (of(TypeSampler), &[INTS]),
        ConvertUToSampledImageNV => (SAMPLED, &[INTS]),
        ConvertImageToUNV => (INTS, const { &[of(TypeImage)] }),
        ConvertSamplerToUNV => (INTS, const { &[of(TypeSampler)] }),
        ConvertSampledImageToUNV => (INTS, &[SAMPLED]),

        ImageSampleWeightedQCOM => (TEXEL, &[SAMPLED, FLOATS, SAMPLED]),
        ImageBoxFilterQCOM => (TEXEL, &[SAMPLED, FLOATS, VEC2]),
        ImageBlockMatchSSDQCOM
        | ImageBlockMatchSADQCOM
        | ImageBlockMatchWindowSSDQCOM
        | ImageBlockMatchWindowSADQCOM
        | ImageBlockMatchGatherSSDQCOM
        | ImageBlockMatchGatherSADQCOM => (TEXEL, &[SAMPLED, PLACE, SAMPLED, PLACE, PLACE]),

        SubgroupShuffleINTEL | SubgroupShuffleXorINTEL => (NUMBERS, &[RESULT, I32]),
        SubgroupShuffleDownINTEL | SubgroupShuffleUpINTEL => (NUMBERS, &[RESULT, RESULT, I32]),
        SubgroupImageBlockReadINTEL => (NUMBERS, const { &[of(TypeImage), INTS] }),
        SubgroupImageBlockWriteINTEL => (ANY, const { &[of(TypeImage), INTS, NUMBERS] }),
        ConvertFToBF16INTEL => (INTS.bits(16), const { &[FLOATS.bits(32).result_count()] }),
        ConvertBF16ToFINTEL => (FLOATS.bits(32), const { &[INTS.bits(16).result_count()] }),
        RoundFToTF32INTEL => (FLOATS.bits(32), &[RESULT]),

        EnqueueMarker => (
            I32,
            const { &[of(TypeQueue), I32, pointer_to(TypeDeviceEvent), pointer_to(TypeDeviceEvent)] },
        ),
        EnqueueKernel => (I32, const { &[of(TypeQueue), I32, of(TypeStruct), I32] }),
        GetKernelNDrangeSubGroupCount | GetKernelNDrangeMaxSubGroupSize => {
            (I32, const { &[of(TypeStruct)] })
        }
        GetKernelWorkGroupSize | GetKernelPreferredWorkGroupSizeMultiple => {
            (I32, &[ANY, ANY, I32, I32])
        }
        RetainEvent | ReleaseEvent | SetUserEventStatus | CaptureEventProfilingInfo => {
            (ANY, &[EVENT, I32])
        }
        CreateUserEvent => (EVENT, &[]),
        IsValidEvent => (BOOL, &[EVENT]),
        GetDefaultQueue => (of(TypeQueue), &[]),
        BuildNDRange => (of(TypeStruct), &[]),
        _ => return None,
    })
}

//! Vulkan's table of built-in variables: where each exists, and its type.

use crate::operation::*;

/// A set of execution models.
pub(super) type Stages = u32;

const VERTEX: Stages = 1;
const CONTROL: Stages = 1 << 1;
const EVALUATION: Stages = 1 << 2;
const GEOMETRY: Stages = 1 << 3;
const FRAGMENT: Stages = 1 << 4;
const COMPUTE: Stages = 1 << 5;
const TASK: Stages = 1 << 6;
const MESH_NV: Stages = 1 << 7;
pub(super) const MESH_EXT: Stages = 1 << 8;
const INTERSECTION: Stages = 1 << 9;
const HIT: Stages = 1 << 10;
const MISS: Stages = 1 << 11;
/// Ray generation and callable shaders.
const LAUNCH: Stages = 1 << 12;
const OTHER: Stages = 1 << 13;

const NONE: Stages = 0;
pub(super) const ALL: Stages = Stages::MAX;
pub(super) const MESH: Stages = MESH_NV | MESH_EXT;
const WORKGROUPS: Stages = COMPUTE | TASK | MESH;
/// The stages that both read and write vertices.
pub(super) const MIDDLE: Stages = CONTROL | EVALUATION | GEOMETRY;
const VERTICES: Stages = VERTEX | MIDDLE | MESH;
const OBJECT: Stages = INTERSECTION | HIT;
const RAY: Stages = OBJECT | MISS;

pub(super) fn stage(model: ExecutionModel) -> Stages {
    use ExecutionModel as M;
    match model {
        M::Vertex => VERTEX,
        M::TessellationControl => CONTROL,
        M::TessellationEvaluation => EVALUATION,
        M::Geometry => GEOMETRY,
        M::Fragment => FRAGMENT,
        M::GLCompute => COMPUTE,
        M::TaskNV | M::TaskEXT => TASK,
        M::MeshNV => MESH_NV,
        M::MeshEXT => MESH_EXT,
        M::IntersectionKHR => INTERSECTION,
        M::AnyHitKHR | M::ClosestHitKHR => HIT,
        M::MissKHR => MISS,
        M::RayGenerationKHR | M::CallableKHR => LAUNCH,
        _ => OTHER,
    }
}

pub(super) struct Rule {
    /// The stages in which it can be an input.
    pub inputs: Stages,
    pub outputs: Stages,
    pub shape: Shape,
    pub model_vuid: &'static str,
    pub class_vuid: &'static str,
    pub type_vuid: &'static str,
}

/// The VUID of a rule about a built-in, from its number.
macro_rules! vuid {
    ($name:ident _) => {
        ""
    };
    ($name:ident $number:literal) => {
        concat!("VUID-", stringify!($name), "-", stringify!($name), "-", $number)
    };
}
pub(super) use vuid;

macro_rules! table {
    ($function:ident; $($name:ident: $inputs:expr, $outputs:expr, $shape:expr, $model:tt $class:tt $type:tt;)*) => {
        fn $function(builtin: BuiltIn) -> Option<Rule> {
            Some(match builtin {
                $(BuiltIn::$name => Rule {
                    inputs: $inputs,
                    outputs: $outputs,
                    shape: $shape,
                    model_vuid: vuid!($name $model),
                    class_vuid: vuid!($name $class),
                    type_vuid: vuid!($name $type),
                },)*
                _ => return None,
            })
        }
    };
}

pub(super) fn rule(cx: &Cx, builtin: BuiltIn) -> Option<Rule> {
    enforced(builtin).or_else(|| overlooked(builtin).filter(|_| cx.is_strict()))
}

/// Built-ins of Vulkan's extensions for which its specification has no table.
pub(super) fn is_listed_without_rules(builtin: BuiltIn) -> bool {
    use BuiltIn as B;
    matches!(builtin, B::SamplerHeapEXT | B::ResourceHeapEXT | B::RemainingRecursionLevelsAMDX)
        || builtin.info().is_some_and(|row| row.name().contains("Micro"))
}

/// Arrays of arrays, which a shape cannot describe further.
const PER_VIEW: Shape = of(Op::TypeArray);
const VEC3: Shape = F32.count(3);
const IVEC3: Shape = I32.count(3);

// Name: input stages, output stages, type, and the VUIDs for the model, storage class and type.
table! {
    enforced;
    Position: MIDDLE, VERTICES, F32.count(4), "04318" "04320" "04321";
    PointSize: MIDDLE, VERTICES, F32, "04314" "04316" "04317";
    ClipDistance: MIDDLE | FRAGMENT, VERTICES, F32.array(), "04187" "04190" "04191";
    CullDistance: MIDDLE | FRAGMENT, VERTICES, F32.array(), "04196" "04199" "04200";
    PrimitiveId: MIDDLE | FRAGMENT | OBJECT, GEOMETRY | MESH, I32, "04330" "04334" "04337";
    Layer: FRAGMENT, VERTICES & !CONTROL, I32, "04272" "04274" "04276";
    ViewportIndex: FRAGMENT, VERTICES & !CONTROL, I32, "04404" "04406" "04408";
    PrimitiveShadingRateKHR: NONE, VERTEX | GEOMETRY | MESH, I32, "04484" "04485" "04486";
    ViewIndex: ALL & !COMPUTE, NONE, I32, "04401" "04402" "04403";
    DeviceIndex: ALL, NONE, I32, _ "04205" "04206";

    VertexIndex: VERTEX, NONE, I32, "04398" "04399" "04400";
    InstanceIndex: VERTEX, NONE, I32, "04263" "04264" "04265";
    BaseVertex: VERTEX, NONE, I32, "04184" "04185" "04186";
    BaseInstance: VERTEX, NONE, I32, "04181" "04182" "04183";
    DrawIndex: VERTEX | TASK | MESH, NONE, I32, "04207" "04208" "04209";
    InvocationId: CONTROL | GEOMETRY, NONE, I32, "04257" "04258" "04259";
    TessLevelOuter: EVALUATION, CONTROL, F32.array_of(4), "04390" "04391" "04393";
    TessLevelInner: EVALUATION, CONTROL, F32.array_of(2), "04394" "04395" "04397";
    TessCoord: EVALUATION, NONE, VEC3, "04387" "04388" "04389";
    PatchVertices: CONTROL | EVALUATION, NONE, I32, "04308" "04309" "04310";

    FragCoord: FRAGMENT, NONE, F32.count(4), "04210" "04211" "04212";
    PointCoord: FRAGMENT, NONE, F32.count(2), "04311" "04312" "04313";
    FrontFacing: FRAGMENT, NONE, BOOL, "04229" "04230" "04231";
    SampleId: FRAGMENT, NONE, I32, "04354" "04355" "04356";
    SamplePosition: FRAGMENT, NONE, F32.count(2), "04360" "04361" "04362";
    SampleMask: FRAGMENT, FRAGMENT, I32.array(), "04357" "04358" "04359";
    FragDepth: NONE, FRAGMENT, F32, "04213" "04214" "04215";
    FragStencilRefEXT: NONE, FRAGMENT, INT, "04223" "04224" "04225";
    HelperInvocation: FRAGMENT, NONE, BOOL, "04239" "04240" "04241";
    ShadingRateKHR: FRAGMENT, NONE, I32, "04490" "04491" "04492";
    FullyCoveredEXT: FRAGMENT, NONE, BOOL, "04232" "04233" "04234";
    BaryCoordKHR: FRAGMENT, NONE, VEC3, "04154" "04155" "04156";
    BaryCoordNoPerspKHR: FRAGMENT, NONE, VEC3, "04160" "04161" "04162";
    FragSizeEXT: FRAGMENT, NONE, I32.count(2), "04220" "04221" "04222";
    FragInvocationCountEXT: FRAGMENT, NONE, I32, "04217" "04218" "04219";
    TileOffsetQCOM: FRAGMENT | COMPUTE, NONE, U32.count(2), "10626" "10627" "10628";
    TileDimensionQCOM: FRAGMENT | COMPUTE, NONE, U32.count(3), "10629" "10630" "10631";
    TileApronSizeQCOM: FRAGMENT | COMPUTE, NONE, U32.count(2), "10632" "10633" "10634";

    NumWorkgroups: WORKGROUPS, NONE, IVEC3, "04296" "04297" "04298";
    WorkgroupSize: WORKGROUPS, NONE, IVEC3, "04425" "04426" "04427";
    WorkgroupId: WORKGROUPS, NONE, IVEC3, "04422" "04423" "04424";
    LocalInvocationId: WORKGROUPS, NONE, IVEC3, "04281" "04282" "04283";
    GlobalInvocationId: WORKGROUPS, NONE, IVEC3, "04236" "04237" "04238";
    LocalInvocationIndex: WORKGROUPS, NONE, I32, "04284" "04285" "04286";
    NumSubgroups: WORKGROUPS, NONE, I32, "04293" "04294" "04295";
    SubgroupId: WORKGROUPS, NONE, I32, "04367" "04368" "04369";
    SubgroupSize: ALL, NONE, I32, _ "04382" "04383";
    SubgroupLocalInvocationId: ALL, NONE, I32, _ "04380" "04381";
    SubgroupEqMask: ALL, NONE, I32.count(4), _ "04370" "04371";
    SubgroupGeMask: ALL, NONE, I32.count(4), _ "04372" "04373";
    SubgroupGtMask: ALL, NONE, I32.count(4), _ "04374" "04375";
    SubgroupLeMask: ALL, NONE, I32.count(4), _ "04376" "04377";
    SubgroupLtMask: ALL, NONE, I32.count(4), _ "04378" "04379";
    CoreIDARM: ALL, NONE, I32, _ "07599" "07600";
    CoreCountARM: ALL, NONE, I32, _ "07595" "07596";
    CoreMaxIDARM: ALL, NONE, I32, _ "07597" "07598";
    WarpIDARM: ALL, NONE, I32, _ "07603" "07604";
    WarpMaxIDARM: ALL, NONE, I32, _ "07601" "07602";
    WarpsPerSMNV: ALL, NONE, I32, _ "04418" "04419";
    SMCountNV: ALL, NONE, I32, _ "04363" "04364";
    WarpIDNV: ALL, NONE, I32, _ "04420" "04421";
    SMIDNV: ALL, NONE, I32, _ "04365" "04366";

    PrimitivePointIndicesEXT: NONE, MESH_EXT, I32.array(), "07041" "07043" "07044";
    PrimitiveLineIndicesEXT: NONE, MESH_EXT, I32.count(2).array(), "07047" "07049" "07050";
    PrimitiveTriangleIndicesEXT: NONE, MESH_EXT, IVEC3.array(), "07053" "07055" "07056";
    CullPrimitiveEXT: NONE, MESH_EXT, BOOL, "07034" "07035" "07036";


    LaunchIdKHR: RAY | LAUNCH, NONE, IVEC3, "04266" "04267" "04268";
    LaunchSizeKHR: RAY | LAUNCH, NONE, IVEC3, "04269" "04270" "04271";
    WorldRayOriginKHR: RAY, NONE, VEC3, "04431" "04432" "04433";
    WorldRayDirectionKHR: RAY, NONE, VEC3, "04428" "04429" "04430";
    RayTminKHR: RAY, NONE, F32, "04351" "04352" "04353";
    RayTmaxKHR: RAY, NONE, F32, "04348" "04349" "04350";
    IncomingRayFlagsKHR: RAY, NONE, I32, "04248" "04249" "04250";
    CullMaskKHR: RAY, NONE, I32, "06735" "06736" "06737";

    ObjectRayOriginKHR: OBJECT, NONE, VEC3, "04302" "04303" "04304";
    ObjectRayDirectionKHR: OBJECT, NONE, VEC3, "04299" "04300" "04301";
    InstanceId: OBJECT, NONE, I32, "04254" "04255" "04256";
    InstanceCustomIndexKHR: OBJECT, NONE, I32, "04251" "04252" "04253";
    RayGeometryIndexKHR: OBJECT, NONE, I32, "04345" "04346" "04347";
    ObjectToWorldKHR: OBJECT, NONE, VEC3.columns(4), "04305" "04306" "04307";
    WorldToObjectKHR: OBJECT, NONE, VEC3.columns(4), "04434" "04435" "04436";
    HitTNV: HIT, NONE, F32, "04245" "04246" "04247";
    HitKindKHR: HIT, NONE, I32, "04242" "04243" "04244";
    HitTriangleVertexPositionsKHR: HIT, NONE, VEC3.array_of(3), "08747" "08748" "08749";
}

// Likewise, those that spirv-val does not check.
table! {
    overlooked;
    TaskCountNV: NONE, TASK, I32, "04384" "04385" "04386";
    PrimitiveCountNV: NONE, MESH_NV, I32, "04327" "04328" "04329";
    PrimitiveIndicesNV: NONE, MESH_NV, I32.array(), "04338" "04339" "04340";
    MeshViewCountNV: TASK | MESH_NV, NONE, I32, "04287" "04288" "04289";
    MeshViewIndicesNV: TASK | MESH_NV, NONE, I32.array(), "04290" "04291" "04292";
    ViewportMaskNV: NONE, VERTICES & !(CONTROL | MESH_EXT), I32.array(), "04409" "04410" "04411";
    PositionPerViewNV: MIDDLE, VERTICES & !MESH_EXT, F32.count(4).array(), "04322" "04324" "04325";
    ViewportMaskPerViewNV: NONE, VERTICES & !MESH_EXT, PER_VIEW, "04412" "04413" "04414";
    ClipDistancePerViewNV: NONE, MESH_NV, PER_VIEW, "04192" "04193" "04195";
    CullDistancePerViewNV: NONE, MESH_NV, PER_VIEW, "04201" "04202" "04204";
    LayerPerViewNV: NONE, MESH_NV, I32.array(), "04277" "04278" "04280";

    BaryCoordNoPerspAMD: FRAGMENT, NONE, F32.count(2), "04157" "04158" "04159";
    BaryCoordNoPerspCentroidAMD: FRAGMENT, NONE, FLOATS.bits(32).vector(), "04163" "04164" "04165";
    BaryCoordNoPerspSampleAMD: FRAGMENT, NONE, F32.count(2), "04166" "04167" "04168";
    BaryCoordPullModelAMD: FRAGMENT, NONE, VEC3, "04169" "04170" "04171";
    BaryCoordSmoothAMD: FRAGMENT, NONE, F32.count(2), "04172" "04173" "04174";
    BaryCoordSmoothCentroidAMD: FRAGMENT, NONE, F32.count(2), "04175" "04176" "04177";
    BaryCoordSmoothSampleAMD: FRAGMENT, NONE, F32.count(2), "04178" "04179" "04180";
    ShaderIndexAMDX: ALL, NONE, I32, _ "09175" "09176";

    CurrentRayTimeNV: RAY, NONE, F32, "04942" "04943" "04944";
    HitIsSphereNV: HIT, NONE, BOOL, "10513" "10514" "10515";
    HitIsLSSNV: HIT, NONE, BOOL, "10516" "10517" "10518";
    HitSpherePositionNV: HIT, NONE, VEC3, "10519" "10520" "10521";
    HitSphereRadiusNV: HIT, NONE, F32, "10522" "10523" "10524";
    HitLSSPositionsNV: HIT, NONE, VEC3.array_of(2), "10525" "10526" "10527";
    HitLSSRadiiNV: HIT, NONE, F32.array_of(2), "10528" "10529" "10530";
    ClusterIDNV: HIT, NONE, I32, "10531" "10532" "10533";
}

/// The VUID for an input or output that has the wrong direction for a stage, where Vulkan states
/// that apart from the rule about the storage class.
pub(super) fn direction_vuid(
    builtin: BuiltIn,
    is_input: bool,
    stage: Stages,
) -> Option<&'static str> {
    Some(match (builtin, is_input) {
        (BuiltIn::Position, true) => vuid!(Position "04319"),
        (BuiltIn::PointSize, true) => vuid!(PointSize "04315"),
        (BuiltIn::ClipDistance, true) => vuid!(ClipDistance "04188"),
        (BuiltIn::ClipDistance, false) => vuid!(ClipDistance "04189"),
        (BuiltIn::CullDistance, true) => vuid!(CullDistance "04197"),
        (BuiltIn::CullDistance, false) => vuid!(CullDistance "04198"),
        (BuiltIn::PrimitiveId, true) if stage & MESH != 0 => vuid!(PrimitiveId "04336"),
        (BuiltIn::Layer, false) => vuid!(Layer "04275"),
        (BuiltIn::ViewportIndex, false) => vuid!(ViewportIndex "04407"),
        (BuiltIn::TessLevelOuter, false) => vuid!(TessLevelOuter "04392"),
        (BuiltIn::TessLevelInner, false) => vuid!(TessLevelInner "04396"),
        _ => return None,
    })
}

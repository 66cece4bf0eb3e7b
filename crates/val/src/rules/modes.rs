//! Execution modes: which models may have each, and which go together.

use crate::prelude::*;
use crate::rules::decorations;
use ExecutionMode as E;
use ExecutionModel as M;

/// The models that may have a mode; `None` for all.
fn models(mode: ExecutionMode) -> Option<&'static [ExecutionModel]> {
    Some(match mode {
        E::Invocations
        | E::InputPoints
        | E::InputLines
        | E::InputLinesAdjacency
        | E::InputTrianglesAdjacency
        | E::OutputLineStrip
        | E::OutputTriangleStrip => &[M::Geometry],
        E::OutputPoints => &[M::Geometry, M::MeshNV, M::MeshEXT],
        E::SpacingEqual
        | E::SpacingFractionalEven
        | E::SpacingFractionalOdd
        | E::VertexOrderCw
        | E::VertexOrderCcw
        | E::PointMode
        | E::Quads
        | E::Isolines => &[M::TessellationControl, M::TessellationEvaluation],
        E::Triangles => &[M::Geometry, M::TessellationControl, M::TessellationEvaluation],
        E::OutputVertices => {
            &[M::Geometry, M::TessellationControl, M::TessellationEvaluation, M::MeshNV, M::MeshEXT]
        }
        E::OutputLinesEXT | E::OutputTrianglesEXT | E::OutputPrimitivesEXT => {
            &[M::MeshNV, M::MeshEXT]
        }
        E::PixelCenterInteger
        | E::OriginUpperLeft
        | E::OriginLowerLeft
        | E::EarlyFragmentTests
        | E::DepthReplacing
        | E::PostDepthCoverage
        | E::StencilRefReplacingEXT
        | E::DepthGreater
        | E::DepthLess
        | E::DepthUnchanged
        | E::NonCoherentColorAttachmentReadEXT
        | E::NonCoherentDepthAttachmentReadEXT
        | E::NonCoherentStencilAttachmentReadEXT
        | E::NonCoherentTileAttachmentReadQCOM
        | E::EarlyAndLateFragmentTestsAMD
        | E::RequireFullQuadsKHR => &[M::Fragment],
        _ if [INTERLOCKS, STENCIL_FRONT, STENCIL_BACK].iter().any(|set| set.contains(&mode)) => {
            &[M::Fragment]
        }
        E::QuadDerivativesKHR => &[M::Fragment, M::GLCompute],
        E::TileShadingRateQCOM => &[M::GLCompute],
        E::LocalSizeHint | E::LocalSizeHintId | E::VecTypeHint | E::ContractionOff => &[M::Kernel],
        E::LocalSize | E::LocalSizeId => {
            &[M::GLCompute, M::Kernel, M::TaskNV, M::MeshNV, M::TaskEXT, M::MeshEXT]
        }
        _ => return None,
    })
}

const ORIGINS: &[E] = &[E::OriginUpperLeft, E::OriginLowerLeft];
const INTERLOCKS: &[E] = &[
    E::PixelInterlockOrderedEXT,
    E::PixelInterlockUnorderedEXT,
    E::SampleInterlockOrderedEXT,
    E::SampleInterlockUnorderedEXT,
    E::ShadingRateInterlockOrderedEXT,
    E::ShadingRateInterlockUnorderedEXT,
];
const STENCIL_FRONT: &[E] =
    &[E::StencilRefUnchangedFrontAMD, E::StencilRefGreaterFrontAMD, E::StencilRefLessFrontAMD];
const STENCIL_BACK: &[E] =
    &[E::StencilRefUnchangedBackAMD, E::StencilRefGreaterBackAMD, E::StencilRefLessBackAMD];

/// The sets of modes of which a model must have exactly one, and those of which it may have one.
fn choices(model: ExecutionModel) -> [&'static [&'static [ExecutionMode]]; 2] {
    match model {
        M::Fragment => [
            &[ORIGINS],
            &[
                &[E::DepthGreater, E::DepthLess, E::DepthUnchanged],
                INTERLOCKS,
                STENCIL_FRONT,
                STENCIL_BACK,
            ],
        ],
        M::TessellationControl | M::TessellationEvaluation => [
            &[],
            &[
                &[E::SpacingEqual, E::SpacingFractionalEven, E::SpacingFractionalOdd],
                &[E::Triangles, E::Quads, E::Isolines],
                &[E::VertexOrderCw, E::VertexOrderCcw],
            ],
        ],
        M::Geometry => [
            &[
                &[
                    E::InputPoints,
                    E::InputLines,
                    E::InputLinesAdjacency,
                    E::Triangles,
                    E::InputTrianglesAdjacency,
                ],
                &[E::OutputPoints, E::OutputLineStrip, E::OutputTriangleStrip],
            ],
            &[],
        ],
        M::MeshEXT => [
            &[
                &[E::OutputPoints, E::OutputLinesEXT, E::OutputTrianglesEXT],
                &[E::OutputPrimitivesEXT],
                &[E::OutputVertices],
            ],
            &[],
        ],
        _ => [&[], &[]],
    }
}

/// An `OpExecutionMode` or `OpExecutionModeId`.
pub(crate) fn check(cx: &Cx, inst: Inst) -> Check {
    let (function, mode) = (inst.as_execution_mode().function(), inst.as_execution_mode().mode());
    let mut entries = cx.entry_points_of(function);
    ensure!(entries.clone().next().is_some(), "%{function} is not an entry point");
    let takes_ids = inst.id_operands().nth(1).is_some();
    ensure!(
        takes_ids == (inst.op() == Op::ExecutionModeId),
        "{mode} must be declared by {}",
        if takes_ids { Op::ExecutionModeId } else { Op::ExecutionMode }
    );
    if mode == E::FPFastMathDefault {
        fast_math_default(cx, inst)?;
    } else if mode == E::OpacityMicromapIdKHR && !cx.type_of(parameter(inst, 0)).is_bool() {
        bail!("the operand of {mode} must be a Boolean constant")
    } else if let Some(id) = inst.id_operands().skip(1).find(|&id| !cx.is_constant(id)) {
        bail!("the operand %{id} is not a constant")
    }
    let is_vulkans_rule =
        matches!(mode, E::NonCoherentTileAttachmentReadQCOM | E::TileShadingRateQCOM);
    if let Some(models) =
        models(mode).filter(|_| !is_vulkans_rule || cx.is_vulkan() || cx.is_strict())
        && let Some(entry) = entries.clone().find(|entry| !models.contains(&entry.model))
    {
        bail!("{mode} is for the execution models {models:?}, not for {}", entry.model)
    }
    if !cx.is_vulkan() {
        return Ok(());
    }
    let is_empty_mesh = parameter(inst, 0) == 0 && entries.any(|entry| entry.model == M::MeshEXT);
    match mode {
        E::OriginLowerLeft => bail!([standalone!("OriginLowerLeft-04653")] "Vulkan has no {mode}"),
        E::PixelCenterInteger => {
            bail!([standalone!("PixelCenterInteger-04654")] "Vulkan has no {mode}")
        }
        E::OutputVertices => {
            ensure!(!is_empty_mesh, [standalone!("MeshEXT-07330")] "{mode} must be above 0")
        }
        E::OutputPrimitivesEXT => {
            ensure!(!is_empty_mesh, [standalone!("MeshEXT-07331")] "{mode} must be above 0")
        }
        E::LocalSizeId => ensure!(
            cx.is_vulkan_from(3) || cx.options.allow_local_size_id,
            "LocalSizeId needs Vulkan 1.3, or --allow-localsizeid"
        ),
        E::TileShadingRateQCOM => ensure!(
            parameter(inst, 0).is_power_of_two() && parameter(inst, 1).is_power_of_two(),
            "the x and y rates must be powers of two"
        ),
        _ => {}
    }
    Ok(())
}

/// One of the operands after the mode; 0 past the end.
fn parameter(inst: Inst, index: usize) -> u32 {
    inst.arg(view::ExecutionMode::PARAMETERS + index)
}

fn fast_math_default(cx: &Cx, inst: Inst) -> Check {
    let (ty, flags) = (parameter(inst, 0), parameter(inst, 1));
    ensure!(cx.ty(ty).is_float(), "the target type %{ty} is not a float scalar type");
    let Some(bits) = cx.int_constant(flags).filter(|_| cx.type_of(flags).is_int32()) else {
        bail!("the flags %{flags} must be a 32-bit integer constant that cannot be specialized")
    };
    let mode = FPFastMathMode(bits as u32);
    // spirv-val knows the highest flag, but not the gap below it.
    let overlooked = if cx.is_strict() { 0 } else { 0xffff };
    let known = Kind::FPFastMathMode.enumerants().iter().fold(0, |all, row| all | row.value);
    ensure!(mode.0 & !(known | overlooked) == 0, "{bits:#x} is not a mask of fast-math flags");
    ensure!(!mode.contains(FPFastMathMode::Fast), "the default flags cannot include Fast");
    decorations::fast_math(mode)
}

/// The modes of one entry point, taken together.
pub(crate) fn entry_point(cx: &Cx, entry: &EntryPoint) -> Check {
    let (model, modes) = (entry.model, cx.modes(entry.function));
    let mode_of = |inst: &Inst| inst.as_execution_mode().mode();
    for same in modes.chunk_by(|a, b| mode_of(a) == mode_of(b)).filter(|same| same.len() > 1) {
        let mode = mode_of(&same[0]);
        // The float controls are declared once for each width or type.
        let is_per_type = (E::DenormPreserve..=E::RoundingModeRTZ).contains(&mode)
            || (E::RoundingModeRTPINTEL..=E::FloatingPointModeIEEEINTEL).contains(&mode)
            || mode == E::FPFastMathDefault;
        let mut targets: Vec<_> =
            same.iter().map(|inst| if is_per_type { parameter(*inst, 0) } else { 0 }).collect();
        targets.sort_unstable();
        ensure!(
            targets.windows(2).all(|pair| pair[0] != pair[1]),
            "the entry point has {mode} twice"
        );
    }
    let has = |mode: E| modes.iter().any(|inst| mode_of(inst) == mode);
    let count = |set: &[E]| set.iter().filter(|&&mode| has(mode)).count();
    if cx.has(Capability::Shader) {
        let [required, optional] = choices(model);
        for set in required {
            ensure!(
                count(set) == 1,
                "a {model} entry point needs exactly one of the modes {set:?}"
            );
        }
        for set in optional {
            ensure!(
                count(set) <= 1,
                "a {model} entry point can have only one of the modes {set:?}"
            );
        }
    }
    if has(E::FPFastMathDefault) {
        for mode in [E::ContractionOff, E::SignedZeroInfNanPreserve] {
            ensure!(!has(mode), "FPFastMathDefault replaces {mode}");
        }
    }
    workgroup_size(cx, entry)
}

fn workgroup_size(cx: &Cx, entry: &EntryPoint) -> Check {
    let (literal, by_id) = (cx.mode(entry, E::LocalSize), cx.mode(entry, E::LocalSizeId));
    let built_in = cx.workgroup_size.and_then(|id| cx.def(id));
    let is_compute =
        matches!(entry.model, M::GLCompute | M::TaskEXT | M::MeshEXT | M::TaskNV | M::MeshNV);
    if cx.is_vulkan() && is_compute && entry.inst.op() == Op::EntryPoint {
        let is_tiled = cx.has_mode(entry, E::TileShadingRateQCOM);
        let has_mode = literal.or(by_id).is_some();
        ensure!(
            has_mode || built_in.is_some() || is_tiled,
            [standalone!("None-10685")] "a {} entry point needs a workgroup size", entry.model
        );
        ensure!(
            !(is_tiled && has_mode),
            [standalone!("TileShadingRateQCOM-10692")] "TileShadingRateQCOM replaces LocalSize and LocalSizeId"
        );
    }
    let constants =
        |inst: Inst, first: usize| [0, 1, 2].map(|at| cx.int_constant(inst.arg(first + at)));
    let sizes = [
        built_in.filter(|def| def.op() == Op::ConstantComposite).map(|def| constants(def, 0)),
        literal.map(|inst| [2, 3, 4].map(|at| Some(u64::from(inst.arg(at))))),
        by_id.map(|inst| constants(inst, 2)),
    ];
    // spirv-val looks only at sizes of which all three parts are known, and that nothing overrides.
    let count = if built_in.is_some() && !cx.is_strict() { 1 } else { sizes.len() };
    let mut judged =
        sizes[..count].iter().flatten().filter(|size| cx.is_strict() || !size.contains(&None));
    ensure!(!judged.any(|size| size.contains(&Some(0))), "a workgroup size cannot be 0");
    // The built-in overrides the modes, even where specialization hides its value.
    let effective = if built_in.is_some() { sizes[0] } else { sizes[1].or(sizes[2]) };
    if let Some([Some(x), Some(y), Some(z)]) = effective {
        ensure!(
            !cx.has_mode(entry, E::DerivativeGroupQuadsKHR) || (x % 2 == 0 && y % 2 == 0),
            [cx.vuid(standalone!("DerivativeGroupQuadsKHR-10151"))]
            "derivatives in quads need a workgroup of even width and height, not {x} by {y}"
        );
        ensure!(
            !cx.has_mode(entry, E::DerivativeGroupLinearKHR) || x.wrapping_mul(y).wrapping_mul(z) % 4 == 0,
            [cx.vuid(standalone!("DerivativeGroupLinearKHR-10152"))]
            "linear derivatives need a multiple of 4 invocations, not {x} by {y} by {z}"
        );
    }
    Ok(())
}

/// `FPFastMathDefault` replaces the older ways to ask for strict or fast arithmetic.
pub(crate) fn float_controls(cx: &Cx) -> Check {
    if !cx.has(Capability::FloatControls2) {
        return Ok(());
    }
    for inst in cx.insts(cx.globals_end..cx.module.inst_count()) {
        let ids = inst.id_operands().chain([inst.result_id()]);
        for decorated in ids.flat_map(|id| cx.decorations(id)) {
            let what = match decorated.kind {
                Decoration::NoContraction => "NoContraction",
                Decoration::FPFastMathMode
                    if FPFastMathMode(decorated.value()).contains(FPFastMathMode::Fast) =>
                {
                    "the flag Fast"
                }
                _ => continue,
            };
            if cx.entry_point_reaching(inst, Concern::HasFastMathDefault).is_some() {
                return Err(
                    fault!("an entry point with FPFastMathDefault cannot use {what}").at(inst)
                );
            }
        }
    }
    Ok(())
}

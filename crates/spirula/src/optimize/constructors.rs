//! One constructor of [`Pass`] for each flag, so that the compiler checks names and values.

use super::Pass;
use crate::{LiveInputs, Number, Result};
use std::num::NonZeroU32;

/// Constructors for the flags that need no value.
macro_rules! without_value {
    ($($name:ident = $flag:literal,)*) => {
        $(
            #[doc = concat!("`", $flag, "`")]
            pub fn $name() -> Pass {
                Pass::known($flag.into())
            }
        )*

        #[cfg(test)]
        const WITHOUT_VALUE: &[(&str, fn() -> Pass)] = &[$((stringify!($name), Pass::$name)),*];
    };
}

/// The rule by which [`Pass::struct_packing`] lays out a struct.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Packing {
    /// GLSL's `std140`.
    Std140,
    /// GLSL's `std430`.
    Std430,
    /// That of `VK_EXT_scalar_block_layout`.
    Scalar,
    /// That of HLSL's `cbuffer`.
    HlslConstantBuffer,
}

/// Each constructor has the name of its flag. [`Pass::info`] says what the pass does.
impl Pass {
    without_value! {
        performance = "-O",
        size = "-Os",
        legalize_hlsl = "--legalize-hlsl",
        inline_entry_points_exhaustive = "--inline-entry-points-exhaustive",
        inline_entry_points_opaque = "--inline-entry-points-opaque",
        merge_return = "--merge-return",
        wrap_opkill = "--wrap-opkill",
        remove_dont_inline = "--remove-dont-inline",
        eliminate_dead_functions = "--eliminate-dead-functions",
        private_to_local = "--private-to-local",
        scalar_replacement = "--scalar-replacement",
        convert_local_access_chains = "--convert-local-access-chains",
        ssa_rewrite = "--ssa-rewrite",
        eliminate_local_multi_store = "--eliminate-local-multi-store",
        eliminate_local_single_store = "--eliminate-local-single-store",
        eliminate_local_single_block = "--eliminate-local-single-block",
        copy_propagate_arrays = "--copy-propagate-arrays",
        simplify_instructions = "--simplify-instructions",
        eliminate_insert_extract = "--eliminate-insert-extract",
        redundancy_elimination = "--redundancy-elimination",
        local_redundancy_elimination = "--local-redundancy-elimination",
        ccp = "--ccp",
        if_conversion = "--if-conversion",
        vector_dce = "--vector-dce",
        eliminate_dead_inserts = "--eliminate-dead-inserts",
        combine_access_chains = "--combine-access-chains",
        strength_reduction = "--strength-reduction",
        regroup_floats = "--regroup-floats",
        regroup_matrices = "--regroup-matrices",
        reduce_load_size = "--reduce-load-size",
        freeze_spec_const = "--freeze-spec-const",
        fold_spec_const_op_composite = "--fold-spec-const-op-composite",
        eliminate_dead_branches = "--eliminate-dead-branches",
        cfg_cleanup = "--cfg-cleanup",
        merge_blocks = "--merge-blocks",
        eliminate_dead_code_aggressive = "--eliminate-dead-code-aggressive",
        loop_invariant_code_motion = "--loop-invariant-code-motion",
        code_sink = "--code-sink",
        loop_unroll = "--loop-unroll",
        loop_unroll_small = "--loop-unroll-small",
        loop_unroll_and_jam = "--loop-unroll-and-jam",
        loop_reduce_division = "--loop-reduce-division",
        loop_promote_stores = "--loop-promote-stores",
        loop_reuse_loads = "--loop-reuse-loads",
        loop_decide_selects = "--loop-decide-selects",
        split_masked_offsets = "--split-masked-offsets",
        loop_peeling = "--loop-peeling",
        loop_unswitch = "--loop-unswitch",
        descriptor_scalar_replacement = "--descriptor-scalar-replacement",
        descriptor_array_scalar_replacement = "--descriptor-array-scalar-replacement",
        descriptor_composite_scalar_replacement = "--descriptor-composite-scalar-replacement",
        legalize_multidim_array = "--legalize-multidim-array",
        replace_desc_array_access_using_var_index = "--replace-desc-array-access-using-var-index",
        split_combined_image_sampler = "--split-combined-image-sampler",
        resolve_binding_conflicts = "--resolve-binding-conflicts",
        remove_unused_interface_variables = "--remove-unused-interface-variables",
        eliminate_dead_input_components = "--eliminate-dead-input-components",
        eliminate_dead_input_components_all_stages = "--eliminate-dead-input-components-all-stages",
        eliminate_dead_output_components = "--eliminate-dead-output-components",
        analyze_live_input = "--analyze-live-input",
        remove_unused_outputs = "--remove-unused-outputs",
        split_interface_variables = "--split-interface-variables",
        eliminate_dead_members = "--eliminate-dead-members",
        graphics_robust_access = "--graphics-robust-access",
        spread_volatile_semantics = "--spread-volatile-semantics",
        eliminate_dead_const = "--eliminate-dead-const",
        eliminate_dead_variables = "--eliminate-dead-variables",
        remove_duplicates = "--remove-duplicates",
        unify_const = "--unify-const",
        flatten_decorations = "--flatten-decorations",
        strip_debug = "--strip-debug",
        strip_nonsemantic = "--strip-nonsemantic",
        strip_reflect = "--strip-reflect",
        compact_ids = "--compact-ids",
        canonicalize_ids = "--canonicalize-ids",
        trim_capabilities = "--trim-capabilities",
        amd_ext_to_khr = "--amd-ext-to-khr",
        upgrade_memory_model = "--upgrade-memory-model",
        convert_to_untyped = "--convert-to-untyped",
        relax_float_ops = "--relax-float-ops",
        convert_relaxed_to_half = "--convert-relaxed-to-half",
        fix_storage_class = "--fix-storage-class",
        fix_func_call_param = "--fix-func-call-param",
        interpolate_fixup = "--interpolate-fixup",
        place_invocation_interlock = "--place-invocation-interlock",
        fix_opextinst_opcodes = "--fix-opextinst-opcodes",
        replace_invalid_opcode = "--replace-invalid-opcode",
        workaround_1209 = "--workaround-1209",
    }

    /// `--scalar-replacement=N`: only for at most this many members, or with 0 for any number.
    pub fn scalar_replacement_up_to(members: u32) -> Pass {
        Pass::known(format!("--scalar-replacement={members}"))
    }

    /// `--reduce-load-size=X`: only where less than this share of the members is used. Fails for a
    /// negative share or a NaN.
    pub fn reduce_load_size_below(share: f64) -> Result<Pass> {
        format!("--reduce-load-size={share}").parse()
    }

    /// `--set-spec-const-default-value`, with a value for each `SpecId`. Fails if an id is given
    /// twice. Whether a value fits its constant is only known when the pass runs.
    pub fn set_spec_const_default_value(values: &[(u32, Number)]) -> Result<Pass> {
        let pair = |&(id, value): &(u32, Number)| match value {
            // Widened first, so that a constant of 64 bits gets exactly this value.
            Number::Float(value) => format!("{id}:{}", f64::from(value)),
            Number::Double(value) => format!("{id}:{value}"),
            _ => format!("{id}:{value}"),
        };
        let pairs: Vec<String> = values.iter().map(pair).collect();
        format!("--set-spec-const-default-value={}", pairs.join(" ")).parse()
    }

    /// `--loop-fusion=N`: where the fused loop needs at most this many registers.
    pub fn loop_fusion(registers: NonZeroU32) -> Pass {
        Pass::known(format!("--loop-fusion={registers}"))
    }

    /// `--loop-fission=N`: for the loops that need more than this many registers.
    pub fn loop_fission(registers: NonZeroU32) -> Pass {
        Pass::known(format!("--loop-fission={registers}"))
    }

    /// `--loop-unroll-partial=N`
    pub fn loop_unroll_partial(factor: NonZeroU32) -> Pass {
        Pass::known(format!("--loop-unroll-partial={factor}"))
    }

    /// `--convert-to-sampled-image`, for these pairs of a descriptor set and a binding.
    pub fn convert_to_sampled_image(bindings: &[(u32, u32)]) -> Pass {
        let pairs: Vec<String> =
            bindings.iter().map(|(set, binding)| format!("{set}:{binding}")).collect();
        Pass::known(format!("--convert-to-sampled-image={}", pairs.join(" ")))
    }

    /// `--switch-descriptorset=FROM:TO`
    pub fn switch_descriptorset(from: u32, to: u32) -> Pass {
        Pass::known(format!("--switch-descriptorset={from}:{to}"))
    }

    /// `--eliminate-dead-output-stores=LIST`, for what the next stage reads.
    pub fn eliminate_dead_output_stores(live: &LiveInputs) -> Pass {
        Pass::known(format!("--eliminate-dead-output-stores={live}"))
    }

    /// `--struct-packing=NAME:RULE`, for the struct with this `OpName`.
    pub fn struct_packing(name: &str, packing: Packing) -> Pass {
        let rule = match packing {
            Packing::Std140 => "std140",
            Packing::Std430 => "std430",
            Packing::Scalar => "scalar",
            Packing::HlslConstantBuffer => "hlslCbuffer",
        };
        Pass::known(format!("--struct-packing={name}:{rule}"))
    }

    /// `--modify-maximal-reconvergence=add`, or else `=remove`.
    pub fn modify_maximal_reconvergence(add: bool) -> Pass {
        let action = if add { "add" } else { "remove" };
        Pass::known(format!("--modify-maximal-reconvergence={action}"))
    }

    /// For the flags above, whose types allow only good values. The tests below call each one.
    fn known(flag: String) -> Pass {
        flag.parse().expect("the flag is in the table of passes")
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{OptimizeOptions, SpecKey, Specializer};

    fn with_values() -> Vec<(Pass, &'static str)> {
        let most = NonZeroU32::MAX;
        let defaults = [(1, Number::Bool(true)), (2, Number::Signed(-3)), (3, Number::Float(0.5))];
        vec![
            (Pass::scalar_replacement_up_to(0), "0"),
            (Pass::eliminate_dead_output_stores(&LiveInputs::default()), "none"),
            (Pass::reduce_load_size_below(0.5).unwrap(), "0.5"),
            (Pass::set_spec_const_default_value(&defaults).unwrap(), "1:true 2:-3 3:0.5"),
            (Pass::set_spec_const_default_value(&[]).unwrap(), ""),
            (Pass::loop_fusion(most), "4294967295"),
            (Pass::loop_fission(most), "4294967295"),
            (Pass::loop_unroll_partial(NonZeroU32::MIN), "1"),
            (Pass::convert_to_sampled_image(&[(0, 1), (2, 3)]), "0:1 2:3"),
            (Pass::convert_to_sampled_image(&[]), ""),
            (Pass::switch_descriptorset(4, 5), "4:5"),
            (Pass::struct_packing("a::b=c", Packing::Std140), "a::b=c:std140"),
            (Pass::struct_packing("", Packing::Std430), ":std430"),
            (Pass::struct_packing("s", Packing::Scalar), "s:scalar"),
            (Pass::struct_packing("s", Packing::HlslConstantBuffer), "s:hlslCbuffer"),
            (Pass::modify_maximal_reconvergence(true), "add"),
            (Pass::modify_maximal_reconvergence(false), "remove"),
        ]
    }

    #[test]
    fn each_flag_has_a_constructor_of_its_name() {
        let mut made = Vec::new();
        for &(name, make) in Pass::WITHOUT_VALUE {
            let flag = make().flag();
            assert!(flag.starts_with("-O") || flag[2..].replace('-', "_") == name, "{name}");
            made.push(flag);
        }
        for (pass, value) in with_values() {
            assert_eq!(pass.value(), Some(value));
            made.push(pass.info().flag);
        }
        let flags = Pass::all().map(|info| info.flag);
        let missing: Vec<&str> = flags.filter(|flag| !made.contains(flag)).collect();
        assert!(missing.is_empty(), "these flags need a constructor: {missing:?}");
    }

    #[test]
    fn bad_values_are_errors() {
        assert!(Pass::reduce_load_size_below(-1.0).is_err());
        assert!(Pass::reduce_load_size_below(f64::NAN).is_err());
        assert!(Pass::set_spec_const_default_value(&[(1, Number::Unsigned(1)); 2]).is_err());
    }

    #[test]
    fn defaults_get_the_values_that_a_specializer_gives() {
        let text = "OpCapability Shader\nOpCapability Linkage\nOpCapability Float64
            OpMemoryModel Logical GLSL450
            OpDecorate %a SpecId 0\nOpDecorate %b SpecId 1
            OpDecorate %c SpecId 2\nOpDecorate %d SpecId 3
            %bool = OpTypeBool\n%int = OpTypeInt 32 1
            %float = OpTypeFloat 32\n%double = OpTypeFloat 64
            %a = OpSpecConstantFalse %bool\n%b = OpSpecConstant %int 0
            %c = OpSpecConstant %float 0\n%d = OpSpecConstant %double 0";
        let module = crate::assemble(text, &Default::default()).unwrap();
        let cases = [
            (0, Number::Bits(2), Number::Bool(true)),
            (1, Number::Bits(0xffff_ffff), Number::Signed(-1)),
            (1, Number::Double(2.0), Number::Signed(2)),
            (2, Number::Bits(0x7f80_0000), Number::Float(f32::INFINITY)),
            (2, Number::Float(0.1), Number::Float(0.1)),
            (3, Number::Float(0.1), Number::Double(0.1_f32.into())),
        ];
        for (id, given, expected) in cases {
            let passes = vec![Pass::set_spec_const_default_value(&[(id, given)]).unwrap()];
            let options = OptimizeOptions { passes, ..Default::default() };
            let specializer = Specializer::new(&module, &options).unwrap();
            let constant = specializer.constants().find(|it| it.id == Some(id)).unwrap();
            assert_eq!(constant.default, expected);
            assert!(specializer.specialize(&[(SpecKey::Id(id), given)]).is_ok());
        }
    }
}

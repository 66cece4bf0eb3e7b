//! The flags of `passes/simplify`.

use super::{Argument, Pass};
use crate::passes::simplify::engine::Work;
use crate::passes::simplify::{
    chains, engine, if_conversion, propagate_constants, reduce_load_size, regroup_floats,
    regroup_matrices, remove_dead_components, simplify, spec, strength,
};
use spirula_analysis::Reach;

const THRESHOLD: Argument = Argument {
    name: "X",
    required: false,
    check: |text| match text.parse::<f64>() {
        Ok(0.0..) => Ok(()),
        _ => Err("expected a number from 0 up".into()),
    },
};

pub const PASSES: &[Pass] = &[
    Pass::function(
        "--simplify-instructions",
        simplify,
        "Folds constants, applies algebraic identities, shortens chains of extracts, inserts and \
         shuffles, uses what dominating branches imply, and shares equal values.",
    ),
    Pass::function("--eliminate-insert-extract", simplify, "The same as --simplify-instructions."),
    Pass::function(
        "--redundancy-elimination",
        |f, g, context| engine::run(f, g, context, Work { rules: false, reach: Reach::Dominating }),
        "Replaces an instruction by an equal one that dominates it. Loads from read-only memory \
         count too.",
    ),
    Pass::function(
        "--local-redundancy-elimination",
        |f, g, context| engine::run(f, g, context, Work { rules: false, reach: Reach::SameBlock }),
        "Replaces an instruction by an equal one earlier in its block.",
    ),
    Pass::function(
        "--ccp",
        propagate_constants,
        "Finds the values that are constant on every path that can be taken, also round loops. A \
         branch may get a constant condition, which --eliminate-dead-branches then removes.",
    ),
    Pass::function(
        "--if-conversion",
        if_conversion::convert_ifs_and_phis,
        "Replaces phis by selects, and removes a branch whose arms are cheap and safe to run \
         regardless. Follows the Flatten and DontFlatten hints.",
    ),
    Pass::function(
        "--vector-dce",
        remove_dead_components,
        "Removes what only computes vector components or composite members that nothing reads.",
    ),
    Pass::function("--eliminate-dead-inserts", remove_dead_components, "The same as --vector-dce."),
    Pass::function(
        "--combine-access-chains",
        chains::combine_access_chains,
        "Joins an access chain with the one that gives its base.",
    ),
    Pass::function(
        "--strength-reduction",
        strength::reduce_strength,
        "Replaces integer multiplications, and unsigned divisions and remainders, by powers of two \
         with shifts and masks.",
    ),
    Pass::function(
        "--regroup-floats",
        regroup_floats,
        "Multiplies the constant, uniform and loop-invariant factors of a float product first, and \
         scalars before vectors. Leaves sums, and shaders that decide depth, as they are.",
    ),
    Pass::function(
        "--regroup-matrices",
        regroup_matrices,
        "Computes A * B * v as A * (B * v). Under --tune=mobile, uniform matrices are multiplied \
         first instead.",
    ),
    Pass::function(
        "--reduce-load-size",
        reduce_load_size,
        "Loads only the used members of a struct or array, if they are less than the share X of \
         all. The default is 0.9; above 1 every such load is split.",
    )
    .taking(THRESHOLD),
    Pass::module(
        "--set-spec-const-default-value",
        spec::set_defaults,
        "Sets the defaults of specialization constants, as in \"1:100 2:true 3:0.5\". Ids that the \
         module lacks are ignored. A value may also be the words of the literal, as in 4:[0,1].",
    )
    .taking(Argument {
        name: "\"ID:VALUE ...\"",
        required: true,
        check: |text| spec::parse_defaults(text).map(drop),
    })
    .changing_meaning(),
    Pass::module(
        "--freeze-spec-const",
        spec::freeze_all,
        "Turns scalar specialization constants into constants with their default values.",
    )
    .changing_meaning(),
    Pass::module(
        "--fold-spec-const-op-composite",
        spec::fold_operations,
        "Turns each OpSpecConstantOp and OpSpecConstantComposite whose value is known into a \
         constant.",
    ),
];

//! Compares a chain of stages before and after they are joined.

use crate::optimize::verify::doubt;
use crate::{Error, ErrorKind, OptimizeOptions, Verdict};

/// Gives a warning for each stage in which the comparison shows little. A difference comes with the
/// position of the stage in which it shows, which may be later than the one at fault.
pub(super) fn compare(
    stages: &[[&[u32]; 2]],
    options: &OptimizeOptions,
) -> Result<Vec<Option<String>>, (usize, Error)> {
    let mut verifier = options.verifier.clone();
    verifier.strict_floats |= options.strict_floats;
    let mut warnings = Vec::new();
    for (position, found) in spirula_exec::verify_chain(stages, &verifier).iter().enumerate() {
        if let Verdict::Differs(difference) = &found.verdict {
            let message =
                format!("joining the stages changed what the pipeline does: {difference}");
            return Err((position, Error::new(ErrorKind::Internal, message)));
        }
        warnings.push(doubt(found).map(|doubt| format!("the chain of stages is {doubt}")));
    }
    Ok(warnings)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A stage that copies a float from its input, or else a constant, to its output.
    fn stage(model: &str, value: &str) -> Vec<u32> {
        let text = format!(
            "OpCapability Shader\nOpMemoryModel Logical GLSL450
            OpEntryPoint {model} %main \"main\" %in %out\nOpName %out \"out\"
            OpDecorate %in Location 0\nOpDecorate %out Location 0
            %void = OpTypeVoid\n%fn = OpTypeFunction %void\n%float = OpTypeFloat 32
            %pin = OpTypePointer Input %float\n%pout = OpTypePointer Output %float
            %in = OpVariable %pin Input\n%out = OpVariable %pout Output\n%one = OpConstant %float 1
            %main = OpFunction %void None %fn\n%entry = OpLabel\n%read = OpLoad %float %in
            OpStore %out {value}\nOpReturn\nOpFunctionEnd"
        );
        crate::assemble(&text, &Default::default()).unwrap()
    }

    #[test]
    fn a_wrong_chain_is_an_error_about_the_stage_in_which_it_shows() {
        let [copies, fixed] = ["%read", "%one"].map(|value| stage("Vertex", value));
        let [reads, assumes] = ["%read", "%one"].map(|value| stage("Fragment", value));
        let options = OptimizeOptions::default();
        assert_eq!(compare(&[[&fixed, &copies], [&reads, &assumes]], &options), Ok(vec![None; 2]));
        let (position, error) =
            compare(&[[&copies, &fixed], [&reads, &reads]], &options).unwrap_err();
        assert_eq!((position, error.kind()), (1, ErrorKind::Internal));
        assert!(error.to_string().contains("changed what the pipeline does: out of"), "{error}");
    }
}

//! Variants of one module, by the values of its specialization constants.

use crate::error::contain_panic;
use crate::optimize::{failure, net};
use crate::{Binary, Error, ErrorKind, Number, OptimizeOptions, Result, Verdict};
use spirula_opt::Refusal;
use spirula_opt::simplify::spec::{self, Assignment, Key, SpecConstants, SpecValue};
use spirula_scalar::f64_from_f16;
use spirula_spirv::Module;
use spirula_spirv::text::{FloatFormat, NumberType};
use std::fmt;

/// Names a specialization constant.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum SpecKey<'a> {
    /// Its `SpecId`: `constant_id` in GLSL.
    Id(u32),
    /// Its `OpName`.
    Name(&'a str),
}

/// A scalar specialization constant of a module.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct SpecConstant {
    /// Its `SpecId`.
    pub id: Option<u32>,
    /// Its `OpName`.
    pub name: Option<String>,
    /// Its width in bits; 1 for a boolean.
    pub width: u32,
    /// Its default value, whose variant tells the kind of its type.
    pub default: Number,
}

/// A module that has been read once, to make many variants of it quickly. Threads can share one.
///
/// ```
/// use spirula::{Number, OptimizeOptions, SpecKey, Specializer};
///
/// # let spv = spirula::assemble(include_str!("../tests/uber.spvasm"), &Default::default())?;
/// let specializer = Specializer::new(&spv, &OptimizeOptions::performance())?;
/// let variant = specializer.specialize(&[
///     (SpecKey::Name("doubled"), Number::Bool(false)),
///     (SpecKey::Id(1), Number::Unsigned(16)),
/// ])?;
/// assert!(variant.len() < spv.len());
/// # Ok::<(), spirula::Error>(())
/// ```
pub struct Specializer {
    template: spirula_opt::Template,
    /// What each variant is compared with, if that is asked for.
    reference: Option<Vec<u32>>,
    options: OptimizeOptions,
}

impl Specializer {
    /// Validates a module, and runs the passes of `options` on it with its constants left open.
    /// Variants are smallest and quickest to make from an optimized module, so give
    /// [`OptimizeOptions::performance`] unless it is one already.
    ///
    /// The other options also hold for each variant: `verify` compares it with the module, and
    /// `validate_input` or `validate_after_all` validates it.
    pub fn new(module: &(impl Binary + ?Sized), options: &OptimizeOptions) -> Result<Specializer> {
        // A constant that the passes leave unused can still be given a value.
        let keeping = OptimizeOptions { preserve_spec_constants: true, ..options.clone() };
        let words = crate::optimize(module, &keeping)?.words;
        let template = contain_panic(options.validate_input, || {
            let module = Module::parse(&words).map_err(Error::malformed)?;
            spirula_opt::Template::new(&module, options.for_passes()).map_err(failure)
        })?;
        let reference = options.verify.then_some(words);
        Ok(Specializer { template, reference, options: options.clone() })
    }

    /// Also unrolls the loops of each variant whose bounds are then known, by the cost model of `-O`.
    /// Local arrays that they index become values.
    #[must_use]
    pub fn with_unrolling(mut self) -> Specializer {
        self.template.unrolls = true;
        self
    }

    /// The module's constants, in its order.
    pub fn constants(&self) -> impl Iterator<Item = SpecConstant> {
        self.template.constants().all().iter().map(describe)
    }

    /// The variant with these values, and with the default for each other constant.
    ///
    /// Fails if a key names no constant, if a value does not fit its constant's type, or if the
    /// values would make the module invalid, as with an empty array or workgroup.
    pub fn specialize(&self, values: &[(SpecKey, Number)]) -> Result<Vec<u32>> {
        self.variant(values, true)
    }

    /// As [`Specializer::specialize`], but the other constants stay open.
    pub fn specialize_partly(&self, values: &[(SpecKey, Number)]) -> Result<Vec<u32>> {
        self.variant(values, false)
    }

    fn variant(&self, values: &[(SpecKey, Number)], freeze_rest: bool) -> Result<Vec<u32>> {
        contain_panic(self.options.validate_input, || self.make_variant(values, freeze_rest))
    }

    fn make_variant(&self, values: &[(SpecKey, Number)], freeze_rest: bool) -> Result<Vec<u32>> {
        let values: Vec<_> =
            values.iter().map(|&(key, value)| (key_of(key), value_of(value))).collect();
        let assignments = self.template.constants().resolve(&values);
        let assignments =
            assignments.map_err(|refusal| Error::new(ErrorKind::BadOption, refusal.0))?;
        let make = |observer: &mut dyn spirula_opt::Observer| {
            self.template.variant(&assignments, freeze_rest, observer)
        };
        let words = make(&mut ()).map_err(|error| match error {
            spirula_opt::Error::Refused { message, .. } => {
                Error::new(ErrorKind::BadOption, message)
            }
            error => failure(error),
        })?;
        if self.options.validate_input || self.options.validate_after_all {
            let steps: Vec<_> = self.options.passes.iter().map(|pass| pass.0.clone()).collect();
            let validator = self.options.for_result_of(&steps);
            net::validate_words(&words, &validator).map_err(|faults| {
                net::blame_variant(faults, &validator, |observer| _ = make(observer))
            })?;
        }
        if let Some(reference) = &self.reference {
            self.verify(reference, &words, &assignments)?;
        }
        Ok(words)
    }

    /// A variant has no place for a warning, so a comparison that is inconclusive is an error.
    fn verify(&self, reference: &[u32], variant: &[u32], assignments: &[Assignment]) -> Result<()> {
        let constants = self.template.constants().all();
        let by_id = |assignment: &Assignment| {
            let constant =
                constants.iter().find(|constant| constant.global == assignment.global)?;
            Some((constant.id?, Number::Bits(assignment.bits)))
        };
        let unverified =
            |why: &str| Error::new(ErrorKind::Unsupported, format!("not verified: {why}"));
        let mut options = self.options.verifier.clone();
        options.strict_floats |= self.options.strict_floats;
        let assigned: Vec<_> = (assignments.iter().map(by_id).collect::<Option<_>>())
            .ok_or_else(|| unverified("a constant has no SpecId"))?;
        options.spec_constants.extend(assigned);
        match spirula_exec::verify(reference, variant, &options).verdict {
            Verdict::Differs(difference) => {
                let message = format!("specialization changed what the module does: {difference}");
                Err(Error::new(ErrorKind::Internal, message))
            }
            Verdict::Inconclusive(why) => Err(unverified(&why)),
            _ => Ok(()),
        }
    }
}

impl fmt::Debug for Specializer {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("Specializer").field("options", &self.options).finish_non_exhaustive()
    }
}

/// Turns values by name or by id into the `spec_constants` of [`RunOptions`](crate::RunOptions) and
/// [`VerifyOptions`](crate::VerifyOptions).
///
/// They are checked and rounded as a [`Specializer`] does it, in each of `modules` that has the
/// constant. A name stands for its id in the first module that has it.
pub fn resolve_constants(
    modules: &[&[u32]],
    values: &[(SpecKey, Number)],
) -> Result<Vec<(u32, Number)>> {
    if values.is_empty() {
        return Ok(Vec::new());
    }
    let refused = |refusal: Refusal| Error::new(ErrorKind::BadOption, refusal.0);
    contain_panic(false, || {
        let modules =
            modules.iter().map(|words| import(&words.to_words()?)).collect::<Result<Vec<_>>>()?;
        let constants = Vec::from_iter(modules.iter().map(|it| SpecConstants::new(&it.globals)));
        let (mut by_id, mut resolved) = (Vec::new(), Vec::new());
        for &(key, value) in values {
            let (key, value) = (key_of(key), value_of(value));
            let owner = constants.iter().find(|all| all.find(&key).next().is_some());
            let missing = || refused(Refusal(format!("no specialization constant has {key}")));
            for constant in owner.ok_or_else(missing)?.find(&key) {
                let unset = || refused(Refusal(format!("the constant with {key} has no SpecId")));
                let id = constant.id.ok_or_else(unset)?;
                let bits = constant.assign(&value).map_err(refused)?.bits;
                resolved.push((id, number_of(constant.ty, bits).or_bits(bits)));
                by_id.push((Key::Id(id), value.clone()));
            }
        }
        for (mut module, constants) in modules.into_iter().zip(&constants) {
            let own = by_id.iter().filter(|(key, _)| constants.find(key).next().is_some());
            let assignments = constants.resolve(&Vec::from_iter(own.cloned())).map_err(refused)?;
            spec::specialize(&mut module, &assignments, true).map_err(refused)?;
        }
        Ok(resolved)
    })
}

fn import(words: &[u32]) -> Result<spirula_ir::Module> {
    let source = Module::parse(words).map_err(Error::malformed)?;
    spirula_ir::Module::import(&source).map_err(|error| failure(error.into()))
}

fn key_of(key: SpecKey) -> Key {
    match key {
        SpecKey::Id(id) => Key::Id(id),
        SpecKey::Name(name) => Key::Name(name.into()),
    }
}

fn value_of(number: Number) -> SpecValue {
    match number {
        Number::Bool(value) => SpecValue::Bool(value),
        Number::Signed(value) => SpecValue::Int(value.into()),
        Number::Unsigned(value) => SpecValue::Int(value.into()),
        Number::Float(value) => value_of(Number::Double(value.into())),
        // No integer type has such a value, and a message should not spell out all its digits.
        Number::Double(value) if value != 0.0 && !(1e-5..1e20).contains(&value.abs()) => {
            SpecValue::Text(format!("{value:e}"))
        }
        Number::Double(value) => SpecValue::Float(value),
        Number::Bits(bits) => SpecValue::Bits(bits),
        _ => SpecValue::Text(number.to_string()),
    }
}

fn describe(constant: &spec::SpecConstant) -> SpecConstant {
    let width = constant.ty.map_or(1, NumberType::width);
    let default = number_of(constant.ty, constant.default);
    SpecConstant { id: constant.id, name: constant.name.clone(), width, default }
}

/// The value of a literal, or without a type of a boolean.
fn number_of(ty: Option<NumberType>, bits: u64) -> Number {
    match ty {
        None => Number::Bool(bits != 0),
        Some(NumberType::Int { signed: false, .. }) => Number::Unsigned(bits),
        Some(NumberType::Int { width, .. }) => {
            Number::Signed((bits << (64 - width)) as i64 >> (64 - width))
        }
        Some(NumberType::Float(FloatFormat::F16)) => {
            Number::Float(f64_from_f16(bits as u16) as f32)
        }
        Some(NumberType::Float(FloatFormat::F32)) => Number::Float(f32::from_bits(bits as u32)),
        Some(NumberType::Float(FloatFormat::F64)) => Number::Double(f64::from_bits(bits)),
        Some(_) => Number::Bits(bits),
    }
}

//! Finds a module's specialization constants, and converts values to their types.

use crate::prelude::*;
use spirula_spirv::text::NumberType;
use std::fmt;

/// How a caller names a specialization constant.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Key {
    /// Its `SpecId`.
    Id(u32),
    /// Its `OpName`.
    Name(String),
}

impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Key::Id(id) => write!(f, "SpecId {id}"),
            Key::Name(name) => write!(f, "the name {name:?}"),
        }
    }
}

/// A value for a constant of any scalar type. It must fit: nothing is truncated.
#[derive(Clone, Debug, PartialEq)]
pub enum SpecValue {
    Bool(bool),
    /// Also suits a float, and as 0 or 1 a boolean.
    Int(i128),
    Float(f64),
    /// As in assembly text; a boolean is `true`, `false`, `1` or `0`.
    Text(String),
    /// The bits themselves, as `VkSpecializationInfo` has them.
    Bits(u64),
}

/// An `OpSpecConstant`, `OpSpecConstantTrue` or `OpSpecConstantFalse`.
#[derive(Clone, Debug)]
pub struct SpecConstant {
    pub global: Global,
    pub id: Option<u32>,
    pub name: Option<String>,
    /// `None` for a boolean.
    pub ty: Option<NumberType>,
    /// As in [`Assignment::bits`].
    pub default: u64,
}

/// A checked value for one constant.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Assignment {
    pub global: Global,
    /// The words of the literal, low one first.
    pub bits: u64,
}

/// Those of one module. It also serves for clones of that module.
#[derive(Clone, Debug)]
pub struct SpecConstants(Vec<SpecConstant>);

impl SpecConstants {
    pub fn new(g: &Globals) -> SpecConstants {
        SpecConstants(g.iter().filter_map(|(global, _)| SpecConstant::new(g, global)).collect())
    }

    pub fn all(&self) -> &[SpecConstant] {
        &self.0
    }

    /// Several constants may share an id or a name.
    pub fn find<'a>(&'a self, key: &'a Key) -> impl Iterator<Item = &'a SpecConstant> {
        self.0.iter().filter(move |constant| match key {
            Key::Id(id) => constant.id == Some(*id),
            Key::Name(name) => constant.name.as_ref() == Some(name),
        })
    }

    /// Checks a caller's values. A key that names no constant is an error.
    pub fn resolve(&self, values: &[(Key, SpecValue)]) -> Result<Vec<Assignment>, Refusal> {
        let mut assignments = Vec::with_capacity(values.len());
        for (key, value) in values {
            let before = assignments.len();
            for constant in self.find(key) {
                assignments.push(constant.assign(value)?);
                // The device gives all constants of one id the same value.
                if let (Key::Name(_), Some(id)) = (key, constant.id) {
                    for twin in self.find(&Key::Id(id)).filter(|it| it.global != constant.global) {
                        assignments.push(twin.assign(value)?);
                    }
                }
            }
            if assignments.len() == before {
                return Err(Refusal(format!("no specialization constant has {key}")));
            }
        }
        Ok(assignments)
    }
}

impl SpecConstant {
    fn new(g: &Globals, global: Global) -> Option<SpecConstant> {
        let data = &g[global];
        let (ty, default) = match data.op {
            Op::SpecConstantTrue => (None, 1),
            Op::SpecConstantFalse => (None, 0),
            Op::SpecConstant => {
                let ty = &g[data.ty?];
                let words: Vec<u32> = ty.args.iter().map(|arg| arg.word()).collect();
                let bits = data
                    .args
                    .iter()
                    .rev()
                    .fold(0, |bits, word| bits << 32 | u64::from(word.word()));
                (Some(NumberType::declared(ty.op, &words)?), bits)
            }
            _ => return None,
        };
        let id = g.decoration_value(global, Decoration::SpecId);
        Some(SpecConstant { global, id, name: g.text(data.name), ty, default })
    }

    pub fn assign(&self, value: &SpecValue) -> Result<Assignment, Refusal> {
        let bits = self.encode(value).map_err(|why| {
            let id = self.id.map(|id| id.to_string());
            let label = id.as_ref().or(self.name.as_ref()).map_or("", String::as_str);
            Refusal(format!("specialization constant {label}: {why}"))
        })?;
        Ok(Assignment { global: self.global, bits })
    }

    /// Takes words as the validation layers copy them from `VkSpecializationInfo`, which knows no
    /// types: the bits above a narrow type mean nothing. `None` if they are not as many as the type
    /// has. The layers report that themselves, and need the run to go on.
    pub fn assign_words(&self, words: &[u32]) -> Option<Assignment> {
        let bits = match self.ty {
            None if !words.is_empty() => u64::from(words.iter().any(|&word| word != 0)),
            Some(ty) if words.len() == ty.words() => {
                let whole = words.iter().rev().fold(0, |bits, &word| bits << 32 | u64::from(word));
                whole & u64::MAX >> (64 - ty.width())
            }
            _ => return None,
        };
        self.assign(&SpecValue::Bits(bits)).ok()
    }

    fn encode(&self, value: &SpecValue) -> Result<u64, String> {
        let text = match (value, self.ty) {
            (&SpecValue::Bits(bits), None) => return Ok(u64::from(bits != 0)),
            (&SpecValue::Bits(bits), Some(ty @ NumberType::Float(_))) => {
                let fits = bits.checked_shr(ty.width()).unwrap_or(0) == 0;
                return fits
                    .then_some(bits)
                    .ok_or_else(|| format!("{bits:#x} does not fit in {ty}"));
            }
            (SpecValue::Bits(bits), _) => format!("{bits:#x}"),
            (SpecValue::Bool(value), _) => value.to_string(),
            (SpecValue::Int(value), _) => value.to_string(),
            (SpecValue::Float(value), _) => value.to_string(),
            (SpecValue::Text(text), _) => text.clone(),
        };
        match (self.ty, text.as_str()) {
            (Some(ty), _) => ty.parse(&text).map_err(|error| error.describe(&text, ty)),
            (None, "true" | "1") => Ok(1),
            (None, "false" | "0") => Ok(0),
            (None, _) => Err(format!("{text} is not true or false")),
        }
    }
}

impl Assignment {
    /// Makes it the constant's default value.
    pub fn set_default(self, g: &mut Globals) {
        let data = &mut g[self.global];
        match data.op {
            Op::SpecConstant => {
                let words = [self.bits as u32, (self.bits >> 32) as u32];
                data.args.iter_mut().zip(words).for_each(|(arg, word)| *arg = Value::Literal(word));
            }
            Op::SpecConstantTrue | Op::SpecConstantFalse => {
                data.op = if self.bits != 0 { Op::SpecConstantTrue } else { Op::SpecConstantFalse };
            }
            _ => {}
        }
    }
}

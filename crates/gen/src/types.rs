//! The types of values.

use crate::Choices;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Scalar {
    Bool,
    Int { width: u32, signed: bool },
    Float { width: u32 },
}

impl Scalar {
    pub const UINT: Scalar = Scalar::Int { width: 32, signed: false };
    pub const FLOAT: Scalar = Scalar::Float { width: 32 };

    pub fn random_int(choices: &mut Choices) -> Scalar {
        let width = choices.pick(&[32, 32, 32, 32, 32, 32, 8, 16, 64]);
        Scalar::Int { width, signed: choices.one_in(3) }
    }

    pub fn random_float(choices: &mut Choices) -> Scalar {
        Scalar::Float { width: choices.pick(&[32, 32, 32, 32, 32, 32, 16, 64]) }
    }

    pub fn random(choices: &mut Choices) -> Scalar {
        match choices.below(8) {
            0..5 => Scalar::random_int(choices),
            5..7 => Scalar::random_float(choices),
            _ => Scalar::Bool,
        }
    }

    pub fn width(self) -> u32 {
        match self {
            Scalar::Bool => 1,
            Scalar::Int { width, .. } | Scalar::Float { width } => width,
        }
    }

    pub fn is_signed(self) -> bool {
        matches!(self, Scalar::Int { signed: true, .. })
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Ty {
    /// A scalar if the count is 1, and otherwise a vector.
    Basic(Scalar, u32),
    /// Square, of 32-bit floats.
    Matrix(u32),
    Array(Box<Ty>, u32),
    Struct(Vec<Ty>),
}

impl Ty {
    pub const BOOL: Ty = Ty::Basic(Scalar::Bool, 1);
    pub const UINT: Ty = Ty::Basic(Scalar::UINT, 1);
    pub const FLOAT: Ty = Ty::Basic(Scalar::FLOAT, 1);

    pub fn array(element: Ty, len: u32) -> Ty {
        Ty::Array(Box::new(element), len)
    }

    pub fn random(choices: &mut Choices, depth: u32) -> Ty {
        match choices.below(if depth == 0 { 9 } else { 14 }) {
            0..3 => Ty::UINT,
            3..7 => Ty::Basic(Scalar::random(choices), 1),
            7..9 => Ty::Basic(Scalar::random(choices), choices.between(2, 4)),
            9 => Ty::Matrix(choices.between(2, 3)),
            10 => Ty::array(choices.pick(&[Ty::UINT, Ty::FLOAT]), choices.pick(&[4, 9, 12])),
            11 => Ty::array(Ty::random(choices, depth - 1), choices.between(1, 3)),
            _ => Ty::Struct(
                (0..choices.between(1, 3)).map(|_| Ty::random(choices, depth - 1)).collect(),
            ),
        }
    }

    /// The members or elements; none for a scalar.
    pub fn parts(&self) -> Vec<Ty> {
        match self {
            Ty::Basic(_, 1) => Vec::new(),
            &Ty::Basic(scalar, count) => vec![Ty::Basic(scalar, 1); count as usize],
            &Ty::Matrix(size) => vec![Ty::Basic(Scalar::FLOAT, size); size as usize],
            Ty::Array(element, len) => vec![(**element).clone(); *len as usize],
            Ty::Struct(members) => members.clone(),
        }
    }

    /// Whether it is `other`, or has such a part at any depth.
    pub fn contains(&self, other: &Ty) -> bool {
        self == other
            || match self {
                Ty::Array(element, _) => element.contains(other),
                _ => self.parts().iter().any(|part| part.contains(other)),
            }
    }
}

//! Views and constructors of constants.

use crate::{Global, Globals, Shape, Type, Value};
use spirula_spirv::{Capability, Op, StorageClass};

/// A value that is known now. Specialization constants are not.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Constant<'a> {
    /// A boolean, an integer or an IEEE float of up to 64 bits, zero-extended.
    Scalar(u64),
    /// One operand per member. A member may be undefined.
    Composite(&'a [Value]),
    /// A composite whose members all have this value.
    Splat(Value),
    /// The zero of a type that is not a scalar.
    Null,
    /// Each use may see another value.
    Undef,
}

fn mask(width: u32) -> u64 {
    u64::MAX >> (64 - width)
}

impl Globals {
    /// The width of a type that [`Constant::Scalar`] can hold; 1 for a boolean.
    #[inline]
    pub fn scalar_width(&self, ty: Type) -> Option<u32> {
        let data = &self[ty];
        match (data.op, data.args.as_slice()) {
            (Op::TypeBool, _) => Some(1),
            (Op::TypeInt, &[Value::Literal(width @ 1..=64), _])
            | (Op::TypeFloat, &[Value::Literal(width @ 1..=64)]) => Some(width),
            _ => None,
        }
    }

    #[inline]
    pub fn constant(&self, value: Value) -> Option<Constant<'_>> {
        self.global_constant(value.global()?)
    }

    /// Apart from [`Globals::constant`], so that a local value costs its callers no call.
    #[inline(never)]
    fn global_constant(&self, global: Global) -> Option<Constant<'_>> {
        let data = &self[global];
        Some(match data.op {
            Op::Constant => {
                let high = data.args.get(1).map_or(0, |word| u64::from(word.word()) << 32);
                Constant::Scalar(
                    (u64::from(data.args.first()?.word()) | high)
                        & mask(self.scalar_width(data.ty?)?),
                )
            }
            Op::ConstantTrue => Constant::Scalar(1),
            Op::ConstantFalse => Constant::Scalar(0),
            Op::ConstantNull if self.scalar_width(data.ty?).is_some() => Constant::Scalar(0),
            Op::ConstantNull => Constant::Null,
            Op::ConstantComposite
                if self.member_count(data.ty?) == Some(data.args.len() as u32) =>
            {
                Constant::Composite(&data.args)
            }
            Op::ConstantCompositeReplicateEXT => Constant::Splat(data.args[0]),
            Op::Undef => Constant::Undef,
            _ => return None,
        })
    }

    /// The bits of a boolean, integer or float constant, zero-extended.
    #[inline]
    pub fn scalar_bits(&self, value: Value) -> Option<u64> {
        if let Constant::Scalar(bits) = self.constant(value)? { Some(bits) } else { None }
    }

    /// An integer constant, zero-extended.
    #[inline]
    pub fn int_value(&self, value: Value) -> Option<u64> {
        let is_int = self[self[value.global()?].ty?].op == Op::TypeInt;
        if is_int { self.scalar_bits(value) } else { None }
    }

    /// An integer constant, sign-extended whatever its type's signedness.
    pub fn signed_value(&self, value: Value) -> Option<i64> {
        let unused = 64 - self.scalar_width(self[value.global()?].ty?)?;
        Some((self.int_value(value)? << unused) as i64 >> unused)
    }

    pub fn bool_value(&self, value: Value) -> Option<bool> {
        let is_bool = self[self[value.global()?].ty?].op == Op::TypeBool;
        if is_bool { self.scalar_bits(value).map(|bits| bits != 0) } else { None }
    }

    #[inline]
    pub fn is_undef(&self, value: Value) -> bool {
        value.global().is_some_and(|global| self[global].op == Op::Undef)
    }

    /// The constant of a boolean, integer or float type with the low bits of `bits`.
    pub fn scalar_constant(&mut self, ty: Type, bits: u64) -> Value {
        let width = self.scalar_width(ty).unwrap_or(32);
        let bits = match self.shape(ty) {
            Shape::Bool => {
                let op = if bits & 1 != 0 { Op::ConstantTrue } else { Op::ConstantFalse };
                return self.intern(op, Some(ty), &[]).into();
            }
            Shape::Int { signed: true, .. } => {
                ((bits << (64 - width)) as i64 >> (64 - width)) as u64
            }
            _ => bits & mask(width),
        };
        let words = [Value::Literal(bits as u32), Value::Literal((bits >> 32) as u32)];
        self.intern(Op::Constant, Some(ty), &words[..width.div_ceil(32) as usize]).into()
    }

    /// A scalar constant, or a vector with that constant in each component.
    pub fn splat_constant(&mut self, ty: Type, bits: u64) -> Value {
        let (element, count) = self.components(ty);
        let scalar = self.scalar_constant(element, bits);
        if element == ty {
            scalar
        } else {
            self.composite_constant(ty, &vec![scalar; count as usize])
        }
    }

    pub fn bool_constant(&mut self, value: bool) -> Value {
        let ty = self.bool_type();
        self.scalar_constant(ty, value.into())
    }

    pub fn u32_constant(&mut self, value: u32) -> Value {
        let ty = self.int_type(32, false);
        self.scalar_constant(ty, value.into())
    }

    /// `members` are constants or undefined values, one per member.
    pub fn composite_constant(&mut self, ty: Type, members: &[Value]) -> Value {
        self.intern(Op::ConstantComposite, Some(ty), members).into()
    }

    pub fn null_constant(&mut self, ty: Type) -> Value {
        match self.scalar_width(ty) {
            Some(_) => self.scalar_constant(ty, 0),
            None => self.intern(Op::ConstantNull, Some(ty), &[]).into(),
        }
    }

    /// A variable pointer cannot be undefined, and is null instead.
    pub fn undef(&mut self, ty: Type) -> Value {
        let may_vary = matches!(
            self.storage_class(ty),
            Some(StorageClass::StorageBuffer | StorageClass::Workgroup)
        );
        let is_null = may_vary && self.has_capability(Capability::VariablePointersStorageBuffer);
        self.intern(if is_null { Op::ConstantNull } else { Op::Undef }, Some(ty), &[]).into()
    }

    /// A member of a constant or undefined composite; `None` if it is neither or has no such member.
    pub fn constant_member(&mut self, composite: Value, index: u32) -> Option<Value> {
        let ty = self[composite.global()?].ty?;
        if index >= self.member_count(ty)? {
            return None;
        }
        let member = self.member_type(ty, index)?;
        match self.constant(composite)? {
            Constant::Composite(members) => members.get(index as usize).copied(),
            Constant::Splat(value) => Some(value),
            Constant::Null => Some(self.null_constant(member)),
            Constant::Undef => Some(self.undef(member)),
            Constant::Scalar(_) => None,
        }
    }
}

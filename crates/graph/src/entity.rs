//! Typed `u32` indices and the tables that they index.

use std::marker::PhantomData;
use std::ops::{Index, IndexMut};

/// A dense index.
pub trait Entity: Copy + Eq + Ord + std::hash::Hash + std::fmt::Debug {
    fn new(index: usize) -> Self;
    fn index(self) -> usize;
}

impl Entity for u32 {
    #[inline]
    fn new(index: usize) -> Self {
        index as u32
    }

    #[inline]
    fn index(self) -> usize {
        self as usize
    }
}

/// Declares an [`Entity`] that prints as `prefix` and its number. `Option` of it takes four bytes.
#[macro_export]
macro_rules! entity {
    ($(#[$doc:meta])* $visibility:vis struct $name:ident, $prefix:literal) => {
        $(#[$doc])*
        #[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
        $visibility struct $name(::std::num::NonZeroU32);

        impl $crate::Entity for $name {
            #[inline]
            fn new(index: usize) -> Self {
                $name(::std::num::NonZeroU32::MIN.saturating_add(index as u32))
            }

            #[inline]
            fn index(self) -> usize {
                (self.0.get() - 1) as usize
            }
        }

        impl ::std::fmt::Debug for $name {
            fn fmt(&self, f: &mut ::std::fmt::Formatter) -> ::std::fmt::Result {
                write!(f, "{}{}", $prefix, self.0.get() - 1)
            }
        }
    };
}

/// The arena that gives out keys.
#[derive(Clone, Debug)]
pub struct EntityVec<K, V>(Vec<V>, PhantomData<K>);

impl<K, V> Default for EntityVec<K, V> {
    fn default() -> Self {
        EntityVec(Vec::new(), PhantomData)
    }
}

impl<K: Entity, V> EntityVec<K, V> {
    #[inline]
    pub fn push(&mut self, value: V) -> K {
        self.0.push(value);
        K::new(self.0.len() - 1)
    }

    pub fn reserve(&mut self, additional: usize) {
        self.0.reserve(additional);
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn keys(&self) -> impl DoubleEndedIterator<Item = K> + ExactSizeIterator + use<K, V> {
        (0..self.0.len()).map(K::new)
    }

    pub fn iter(&self) -> impl DoubleEndedIterator<Item = (K, &V)> {
        self.0.iter().enumerate().map(|(index, value)| (K::new(index), value))
    }

    pub fn values_mut(&mut self) -> std::slice::IterMut<'_, V> {
        self.0.iter_mut()
    }
}

impl<K: Entity, V> Index<K> for EntityVec<K, V> {
    type Output = V;

    #[inline]
    fn index(&self, key: K) -> &V {
        &self.0[key.index()]
    }
}

impl<K: Entity, V> IndexMut<K> for EntityVec<K, V> {
    #[inline]
    fn index_mut(&mut self, key: K) -> &mut V {
        &mut self.0[key.index()]
    }
}

/// A table beside an arena. Every key reads as the default until written; writing grows the table.
#[derive(Clone, Debug)]
pub struct SideMap<K, V> {
    values: Vec<V>,
    default: V,
    key: PhantomData<K>,
}

impl<K: Entity, V: Clone + Default> Default for SideMap<K, V> {
    fn default() -> Self {
        Self::filled(0, V::default())
    }
}

impl<K: Entity, V: Clone> SideMap<K, V> {
    /// A table with room for `count` keys.
    pub fn sized(count: usize) -> Self
    where
        V: Default,
    {
        Self::filled(count, V::default())
    }

    /// A table with room for `count` keys, and `default` for every key.
    pub fn filled(count: usize, default: V) -> Self {
        SideMap { values: vec![default.clone(); count], default, key: PhantomData }
    }

    /// Resets every key to the default.
    pub fn clear(&mut self) {
        self.values.clear();
    }

    #[cold]
    fn grow(&mut self, index: usize) {
        self.values.resize((index + 1).max(self.values.len() * 5 / 4), self.default.clone());
    }
}

impl<K: Entity, V> Index<K> for SideMap<K, V> {
    type Output = V;

    #[inline]
    fn index(&self, key: K) -> &V {
        self.values.get(key.index()).unwrap_or(&self.default)
    }
}

impl<K: Entity, V: Clone> IndexMut<K> for SideMap<K, V> {
    #[inline]
    fn index_mut(&mut self, key: K) -> &mut V {
        if key.index() >= self.values.len() {
            self.grow(key.index());
        }
        &mut self.values[key.index()]
    }
}

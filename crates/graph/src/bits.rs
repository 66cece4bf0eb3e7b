//! A set of entities, one bit each.

use crate::Entity;
use std::marker::PhantomData;

/// Grows on insertion. Its size follows the largest key, so use a hash set for a few keys of many.
#[derive(Clone, Debug)]
pub struct EntitySet<K>(Vec<u64>, PhantomData<K>);

impl<K> Default for EntitySet<K> {
    fn default() -> Self {
        EntitySet(Vec::new(), PhantomData)
    }
}

impl<K: Entity> EntitySet<K> {
    /// An empty set with room for `count` keys.
    pub fn sized(count: usize) -> Self {
        EntitySet(vec![0; count.div_ceil(64)], PhantomData)
    }

    #[inline]
    pub fn contains(&self, key: K) -> bool {
        self.0.get(key.index() / 64).is_some_and(|word| word >> (key.index() % 64) & 1 != 0)
    }

    /// Returns whether the key is new.
    #[inline]
    pub fn insert(&mut self, key: K) -> bool {
        let (word, bit) = (key.index() / 64, 1 << (key.index() % 64));
        if word >= self.0.len() {
            self.grow(word);
        }
        let new = self.0[word] & bit == 0;
        self.0[word] |= bit;
        new
    }

    /// Out of line, since `insert` is inlined at hundreds of places.
    #[cold]
    fn grow(&mut self, word: usize) {
        self.0.resize((word + 1).next_power_of_two(), 0);
    }

    /// Returns whether the key was there.
    #[inline]
    pub fn remove(&mut self, key: K) -> bool {
        let present = self.contains(key);
        if present {
            self.0[key.index() / 64] &= !(1 << (key.index() % 64));
        }
        present
    }

    pub fn clear(&mut self) {
        self.0.clear();
    }

    /// The keys in ascending order.
    pub fn iter(&self) -> impl Iterator<Item = K> + '_ {
        self.0.iter().enumerate().flat_map(|(at, &word)| {
            let rests = std::iter::successors(Some(word), |rest| Some(rest & rest.wrapping_sub(1)));
            rests
                .take_while(|&rest| rest != 0)
                .map(move |rest| K::new(at * 64 + rest.trailing_zeros() as usize))
        })
    }
}

impl<K: Entity> FromIterator<K> for EntitySet<K> {
    fn from_iter<I: IntoIterator<Item = K>>(keys: I) -> Self {
        let mut set = Self::default();
        for key in keys {
            set.insert(key);
        }
        set
    }
}

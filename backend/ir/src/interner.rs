//! A table that gives equal values the same index.

use std::borrow::Borrow;
use std::hash::{BuildHasher, Hash};

use cranelift_entity::{EntityRef, PrimaryMap};
use hashbrown::HashTable;
use rustc_hash::FxBuildHasher;

#[derive(Clone, Debug)]
pub(crate) struct Interner<K: EntityRef, V> {
    values: PrimaryMap<K, V>,
    /// Each key with half of its value's hash, so that growing reads no value.
    index: HashTable<(u32, K)>,
}

/// The table reads both ends of a hash.
pub(crate) fn widen(hash: u32) -> u64 {
    u64::from(hash) << 32 | u64::from(hash)
}

impl<K: EntityRef, V> Interner<K, V> {
    pub(crate) fn with_capacity(capacity: usize) -> Self {
        Interner { values: PrimaryMap::with_capacity(capacity), index: HashTable::with_capacity(capacity) }
    }

    /// `own` runs only for a value that is new.
    #[inline(always)]
    fn find_or_add<Q: Hash + Eq + ?Sized, T: Borrow<Q>>(&mut self, value: T, own: impl FnOnce(T) -> V) -> K
    where
        V: Borrow<Q>,
    {
        let hash = FxBuildHasher.hash_one(value.borrow()) as u32;
        let is_equal = |&(other, key): &(u32, K)| other == hash && self.values[key].borrow() == value.borrow();
        match self.index.find(widen(hash), is_equal) {
            Some(&(_, key)) => key,
            None => self.add(hash, own(value)),
        }
    }

    #[inline(never)]
    fn add(&mut self, hash: u32, value: V) -> K {
        let key = self.values.push(value);
        self.index.insert_unique(widen(hash), (hash, key), |entry| widen(entry.0));
        key
    }

    pub(crate) fn get(&self, key: K) -> &V {
        &self.values[key]
    }

    pub(crate) fn len(&self) -> usize {
        self.values.len()
    }
}

impl<K: EntityRef, V: Hash + Eq> Interner<K, V> {
    #[inline(always)]
    pub(crate) fn intern(&mut self, value: V) -> K {
        self.find_or_add::<V, V>(value, |value| value)
    }
}

impl<K: EntityRef, T: Hash + Eq + Copy> Interner<K, Box<[T]>> {
    /// Allocates only for a list that is new.
    pub(crate) fn intern_slice(&mut self, list: &[T]) -> K {
        self.find_or_add::<[T], _>(list, Box::from)
    }
}

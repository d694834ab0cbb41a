//! A table that gives equal values the same index.

use std::hash::Hash;
use std::marker::PhantomData;

use cranelift_entity::EntityRef;
use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

#[derive(Clone, Debug)]
pub(crate) struct Interner<K, V> {
    values: IndexSet<V, FxBuildHasher>,
    key: PhantomData<K>,
}

impl<K, V> Default for Interner<K, V> {
    fn default() -> Self {
        Interner { values: IndexSet::default(), key: PhantomData }
    }
}

impl<K: EntityRef, V: Hash + Eq> Interner<K, V> {
    pub(crate) fn intern(&mut self, value: V) -> K {
        K::new(self.values.insert_full(value).0)
    }

    pub(crate) fn get(&self, key: K) -> &V {
        &self.values[key.index()]
    }

    pub(crate) fn len(&self) -> usize {
        self.values.len()
    }
}

impl<K: EntityRef, T: Hash + Eq + Copy> Interner<K, Box<[T]>> {
    /// Allocates only for a list that is new.
    pub(crate) fn intern_slice(&mut self, list: &[T]) -> K {
        self.values.get_index_of(list).map_or_else(|| self.intern(list.into()), K::new)
    }
}

//! After the last step: the launch's buffers as an outcome has them.

use rustc_hash::FxHashMap;
use warpsmith_launch::{BufferKey, BufferOutcome, Fault, PageStore, Writers};

use super::{Object, Tag};
use crate::{Machine, Site, Space};

impl Machine<'_> {
    /// A race between two stores whose winner is left in a buffer of the outcome.
    pub(crate) fn race_in_results(&self) -> Option<Fault> {
        let mut reported = self.memory.global.iter().filter(|object| object.key.is_some());
        reported.find_map(|object| object.history.contested(object.base)).map(|race| self.race_fault(&race))
    }

    /// The space and the index of each object of the outcome, in the launch's order.
    fn result_objects(&self) -> Vec<(Space, usize)> {
        let mut by_key = FxHashMap::default();
        for space in [Space::Global, Space::Const] {
            let objects = self.memory.objects(space).iter().enumerate();
            by_key.extend(objects.filter_map(|(index, object)| Some((&object.key.as_ref()?.0, (space, index)))));
        }
        let globals = self.launch.globals.iter().map(|global| BufferKey::Global(global.name.clone()));
        self.launch.buffers().map(|(key, _)| key).chain(globals).filter_map(|key| by_key.remove(&key)).collect()
    }

    /// The bytes and the tags of each buffer of the outcome.
    pub(crate) fn results(&self) -> impl Iterator<Item = (&[u8], &[Tag])> {
        let cells = self.result_objects().into_iter().map(|(space, index)| &self.memory.objects(space)[index].cells);
        cells.map(|cells| (&cells.bytes[..], &cells.tags[..]))
    }

    /// Moves those buffers out. `line` looks a site up.
    pub(crate) fn take_results(&mut self, line: &dyn Fn(Site) -> u32) -> Vec<BufferOutcome> {
        let objects = self.result_objects();
        let take = |(space, index): (Space, usize)| {
            let Object { key, cells, history, loaded, .. } = std::mem::take(&mut self.memory.objects_mut(space)[index]);
            let (key, ty) = key?;
            let mut buffer = BufferOutcome::new(key, ty, cells.bytes);
            buffer.loaded = if history.is_input() { 0..buffer.bytes.len() } else { loaded };
            let stores = history.into_stores().map(|(page, bytes, store)| PageStore {
                page,
                bytes,
                threads: store.threads,
                site: store.site,
                line: line(store.site),
                order: store.order,
            });
            buffer.written = Writers::new(self.launch, stores.collect());
            Some(buffer)
        };
        objects.into_iter().filter_map(take).collect()
    }
}

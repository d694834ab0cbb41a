//! Reads the elements that a launch file does not list: those of a `.npy` file, and random ones.

use std::cell::{Cell, RefCell};
use std::path::{Path, PathBuf};

use rand::Rng;
use rand_pcg::Pcg64;

use super::value::{array, count, number, string};
use super::{Item, Read, Table, refuse};
use crate::npy::Npy;
use crate::{Contents, ElementType, Limits, RunOptions};

/// Where such elements come from, and what has been taken so far.
pub(super) struct Bulk<'a> {
    /// Of the launch file. `None` for text that is no file.
    folder: Option<&'a Path>,
    seed: u64,
    limits: Limits,
    bytes: Cell<u64>,
    /// Each random buffer has a stream of its own, so that its length changes no other.
    streams: Cell<u128>,
    pub(super) files: RefCell<Vec<PathBuf>>,
}

impl<'a> Bulk<'a> {
    pub(super) fn new(folder: Option<&'a Path>, options: &RunOptions) -> Self {
        let RunOptions { seed, limits, .. } = *options;
        Self { folder, seed, limits, bytes: Cell::new(0), streams: Cell::new(0), files: RefCell::default() }
    }

    /// The `type` of `table`, or else that of its files.
    pub(super) fn element_type(&self, table: &Table<'_>) -> Read<ElementType> {
        match table.get("file").or(table.get("expect_file")) {
            Some(item) if table.get("type").is_none() => Ok(self.open(item)?.0.ty),
            _ => table.element_type(),
        }
    }

    pub(super) fn file(&self, ty: ElementType, item: &Item<'_>) -> Read<Contents> {
        self.take(self.open(item)?.0.size, item)?;
        Ok(Contents::from_bytes(ty, self.read(ty, item)?))
    }

    pub(super) fn expect_file(&self, ty: ElementType, item: &Item<'_>) -> Read<Vec<Option<u64>>> {
        let size = self.open(item)?.0.size;
        self.limits.admit_memory("this file", size).or_else(|error| refuse(item.span(), error.to_string()))?;
        Ok(self.read(ty, item)?.chunks(ty.size()).map(|element| Some(ty.read(element))).collect())
    }

    /// What a seed gives is part of the format, so it rests on the bare output of a generator that is specified.
    pub(super) fn random(&self, ty: ElementType, item: &Item<'_>, range: Option<&Item<'_>>) -> Read<Contents> {
        let count = count::<i64>(item)? as u64;
        let range = range.map_or(Ok(Range::usual(ty)), |range| Range::read(ty, range))?;
        self.take(count.saturating_mul(ty.size() as u64), item)?;
        let mut generator = Pcg64::new(self.seed.into(), self.streams.replace(self.streams.get() + 1));
        let element = |_| range.pick(ty, generator.next_u64()).to_le_bytes().into_iter().take(ty.size());
        Ok(Contents::from_bytes(ty, (0..count).flat_map(element).collect()))
    }

    /// Refuses buffers that no run would admit, before they are made.
    fn take(&self, bytes: u64, item: &Item<'_>) -> Read<()> {
        self.bytes.set(self.bytes.get().saturating_add(bytes));
        self.limits.admit_memory("the launch", self.bytes.get()).or_else(|error| refuse(item.span(), error.to_string()))
    }

    fn open(&self, item: &Item<'_>) -> Read<(Npy, PathBuf)> {
        let Some(folder) = self.folder else {
            return refuse(item.span(), "only a launch that is itself a file can name one");
        };
        let path = folder.join(string(item)?);
        match Npy::open(&path) {
            Ok(npy) => Ok((npy, path)),
            Err(error) => refuse(item.span(), format!("cannot read {}: {error}", path.display())),
        }
    }

    fn read(&self, ty: ElementType, item: &Item<'_>) -> Read<Vec<u8>> {
        let (npy, path) = self.open(item)?;
        if npy.ty != ty && Some(npy.ty) != ElementType::unsigned(ty.size()) {
            return refuse(item.span(), format!("this file holds {}, and the type is {ty}", npy.ty));
        }
        let bytes =
            npy.bytes().or_else(|error| refuse(item.span(), format!("cannot read {}: {error}", path.display())));
        self.files.borrow_mut().push(path);
        bytes
    }
}

/// The least and the greatest that a random element may be.
#[derive(Clone, Copy)]
enum Range {
    Integers(i128, i128),
    Floats(f64, f64),
}

impl Range {
    fn usual(ty: ElementType) -> Self {
        if ty.is_float() { Self::Floats(-1.0, 1.0) } else { Self::Integers(0, ty.mask().into()) }
    }

    fn read(ty: ElementType, item: &Item<'_>) -> Read<Self> {
        let [low, high] = array(item)? else { return refuse(item.span(), "expected the least and the greatest") };
        let (low, high) = (number(ty, low)?, number(ty, high)?);
        match ty.to_float(low).zip(ty.to_float(high)) {
            Some((low, high)) if low <= high && low.is_finite() && high.is_finite() => Ok(Self::Floats(low, high)),
            None if ty.to_integer(low) <= ty.to_integer(high) => {
                Ok(Self::Integers(ty.to_integer(low), ty.to_integer(high)))
            }
            _ => refuse(item.span(), format!("expected two finite numbers of type {ty}, the lesser first")),
        }
    }

    /// The bits of the element that lies `draw` parts in 2^64 along the range.
    fn pick(self, ty: ElementType, draw: u64) -> u64 {
        match self {
            Self::Integers(low, high) => (low + (((high - low + 1) as u128 * u128::from(draw)) >> 64) as i128) as u64,
            Self::Floats(low, high) => {
                let share = draw as f64 / u64::MAX as f64;
                ty.float_bits((low * (1.0 - share) + high * share).clamp(low, high)).unwrap_or_default()
            }
        }
    }
}

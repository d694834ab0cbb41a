//! Loads and stores. A byte in memory keeps its taint in its tag.

use warpsmith_machine::{
    self as machine, Halves, InputAccess, Inputs, Lanes, Loaded, Machine, Mask, Site, Space, Stop, Tag,
};

use super::Step;
use crate::alu::{Int, low_bits};
use crate::code::{Access, Action, Address, Code, Reg};
use crate::rows::Rows;
use crate::taint::{Origin, Tags, Taint, Taints, Tracker, Use};

/// The longest access, in bytes.
const WIDEST: usize = 32;

impl Address {
    #[inline(always)]
    pub(super) fn access(self, size: u32, site: Site) -> machine::Access {
        machine::Access { offset: self.offset, ..machine::Access::new(self.space, size, site) }
    }
}

impl Access {
    #[inline(always)]
    pub(super) fn element_size(&self) -> usize {
        usize::from(self.element.bits / 8)
    }

    /// For the whole vector, which must be aligned to its size.
    #[inline(always)]
    pub(super) fn whole(&self, site: Site) -> machine::Access {
        machine::Access {
            ordering: self.ordering,
            proxy: self.proxy,
            ..self.address.access(self.element_size() as u32 * self.values.len, site)
        }
    }

    #[inline(always)]
    fn first_element(&self, site: Site) -> machine::Access {
        machine::Access { size: self.element_size() as u32, ..self.whole(site) }
    }

    #[inline(always)]
    fn is_scalar(&self) -> bool {
        self.values.len == 1 && self.element.bits <= 64
    }
}

impl Action {
    /// Whether it is arithmetic or a scalar load, which have a loop of their own.
    #[inline(always)]
    pub(crate) fn is_common(&self) -> bool {
        match self {
            Self::Arithmetic(_) => true,
            Self::Load(access) => access.is_scalar(),
            _ => false,
        }
    }
}

/// A scalar load of at most 32 bits, made ready for the case that it is [of an input](Inputs).
pub(crate) struct InputLoad {
    access: InputAccess,
    /// The rows of the address.
    low: Reg,
    high: Reg,
    result: Reg,
}

impl InputLoad {
    fn new(access: &Access, result: Reg, site: Site) -> Option<Self> {
        let base = access.address.base;
        let extends_sign = access.element.signed && access.element.bits < 32;
        if !access.is_scalar() || result.is_wide() || extends_sign || base.bits() < 32 {
            return None;
        }
        let high = if base.is_wide() { base.word(1) } else { Reg::ZERO };
        Some(Self { access: access.first_element(site).for_input()?, low: base, high, result })
    }

    /// Says whether it was of an input, and is done.
    #[inline(always)]
    pub(crate) fn run(&self, inputs: Inputs<'_>, rows: &mut Rows<'_>) -> bool {
        let addresses = Halves { low: rows.row(self.low), high: rows.row(self.high) };
        let Some(words) = inputs.load(&self.access, rows.mask, &addresses) else { return false };
        rows.put(self.result, words);
        true
    }
}

impl Code {
    pub(crate) fn list_input_loads(&mut self) {
        for op in &mut self.ops {
            if let Action::Load(access) = &op.action
                && let Some(load) = InputLoad::new(access, self.lists[access.values.start as usize], op.site)
            {
                op.input_load = Some(self.input_loads.len() as u32);
                self.input_loads.push(load);
            }
        }
    }
}

/// The load of one element of at most 64 bits by each running lane.
pub(crate) struct ElementLoad {
    access: machine::Access,
    addresses: Lanes<u64>,
    element: Int,
    result: Reg,
}

impl ElementLoad {
    /// For a load that [`Access::is_scalar`], or for the first element of another.
    #[inline(always)]
    pub(crate) fn new(rows: &Rows<'_>, access: &Access, result: Reg, site: Site) -> Self {
        Self {
            access: access.first_element(site),
            addresses: rows.values(access.address.base),
            element: access.element,
            result,
        }
    }

    /// Leaves the taint of the result as it was. See [`Self::taint`].
    #[inline(always)]
    pub(crate) fn run(&self, machine: &mut Machine<'_>, rows: &mut Rows<'_>) -> Result<Loaded, Stop> {
        if !self.result.is_wide() && (self.element.bits == 32 || !self.element.signed) {
            return machine.load(&self.access, rows.mask, &self.addresses, &mut rows.rows[self.result.row()]);
        }
        let mut values = Lanes::splat(0u64);
        let loaded = machine.load(&self.access, rows.mask, &self.addresses, &mut values)?;
        let unused = if self.element.signed { 64 - self.element.bits } else { 0 };
        rows.put_values(self.result, Lanes::from_fn(|lane| ((values[lane] << unused) as i64 >> unused) as u64));
        Ok(loaded)
    }

    /// Taints the result in the lanes that have `loaded` more than plain bytes.
    #[inline(always)]
    pub(crate) fn taint(&self, machine: &mut Machine<'_>, taints: &mut Taints, tracker: &mut Tracker, loaded: Loaded) {
        for lane in (loaded.tagged | loaded.racy).lanes() {
            let tags = &mut [0; 8][..self.access.size as usize];
            tracker.loaded(machine, &self.access, lane, self.addresses[lane], loaded, tags);
            taints.set_element(self.result, lane, self.element, tags);
        }
    }
}

impl Taints {
    /// A signed element has its sign extended, and so the taint of that.
    pub(super) fn set_element(&mut self, result: Reg, lane: usize, element: Int, tags: &[Tag]) {
        if element.bits > 64 {
            return self.set_tags(result, lane, tags);
        }
        self.set(result, lane, Taint::from_tags(tags).map(|bits| element.value(bits) as u64));
    }
}

impl Step<'_, '_> {
    pub(super) fn load(&mut self, access: &Access) -> Result<(), Stop> {
        let results = self.code.list(access.values);
        let addresses = self.rows.values(access.address.base);
        results.iter().for_each(|&result| self.taints.clear(result, self.rows.mask));
        if access.is_scalar() {
            return self.load_by_element(access);
        }
        if access.element.bits <= 64 && access.ordering.is_weak() && self.load_by_element(access).is_ok() {
            return Ok(());
        }
        let whole = access.whole(self.site);
        let bytes = &mut [0; WIDEST][..whole.size as usize];
        let tags = &mut [0; WIDEST][..whole.size as usize];
        for lane in self.rows.mask.lanes() {
            let loaded = self.machine.read(&whole, lane, addresses[lane], bytes)?;
            self.tracker.loaded(self.machine, &whole, lane, addresses[lane], loaded, tags);
            self.set_elements(access, lane, bytes, tags);
        }
        Ok(())
    }

    /// Quicker than going by lane, but it fails where a vector runs past the end of its object, which may be allowed.
    fn load_by_element(&mut self, access: &Access) -> Result<(), Stop> {
        let results = self.code.list(access.values);
        let mut load = ElementLoad::new(&self.rows, access, results[0], self.site);
        for &result in results {
            load.result = result;
            let loaded = load.run(self.machine, &mut self.rows)?;
            load.taint(self.machine, self.taints, self.tracker, loaded);
            load.access.offset = load.access.offset.wrapping_add(load.access.size.into());
            load.access.align = load.access.size.into();
        }
        Ok(())
    }

    /// Gives one lane of the values of `access` what it has loaded.
    pub(super) fn set_elements(&mut self, access: &Access, lane: usize, bytes: &[u8], tags: &[Tag]) {
        let elements = bytes.chunks(access.element_size()).zip(tags.chunks(access.element_size()));
        for (&result, (bytes, tags)) in self.code.list(access.values).iter().zip(elements) {
            if access.element.bits > 64 {
                self.rows.set_bytes(result, lane, bytes);
            } else {
                let bits = bytes.iter().rfold(0, |bits, &byte| bits << 8 | u64::from(byte));
                self.rows.set(result, lane, access.element.value(bits) as u64);
            }
            self.taints.set_element(result, lane, access.element, tags);
        }
    }

    /// One lane's `registers`, end to end, with `size` bytes of each.
    pub(super) fn elements(&self, registers: &[Reg], lane: usize, size: usize) -> [u8; WIDEST] {
        let mut buffer = [0; WIDEST];
        for (&register, bytes) in registers.iter().zip(buffer.chunks_mut(size)) {
            self.rows.get_bytes(register, lane, bytes);
        }
        buffer
    }

    /// The tags of those [`elements`](Self::elements).
    pub(super) fn element_tags(&self, registers: &[Reg], lane: usize, size: usize) -> [Tag; WIDEST] {
        let mut buffer = [0; WIDEST];
        for (&register, tags) in registers.iter().zip(buffer.chunks_mut(size)) {
            self.taints.get_tags(register, lane, tags);
        }
        buffer
    }

    /// The running lanes that store a taint with `sources`. Where the tags are not for taints, none does, and such a
    /// lane counts as steered.
    pub(super) fn storing_taint(&mut self, sources: &[Reg], bits: u8) -> Result<Mask, Stop> {
        if self.tracker.tags == Tags::Taints {
            return Ok(self.tainted(sources));
        }
        for stored in sources.iter().flat_map(|source| source.with_bits(bits).halves()) {
            self.steer_by(stored, self.rows.mask, Use::Store)?;
        }
        Ok(Mask::NONE)
    }

    pub(super) fn store(&mut self, access: &Access) -> Result<(), Stop> {
        let whole = access.whole(self.site);
        let addresses = self.rows.values(access.address.base);
        let sources = self.code.list(access.values);
        let storing = self.machine.storing_lanes(&whole, self.rows.mask, &addresses);
        if access.is_scalar() {
            self.machine.store(&whole, storing, &addresses, &self.rows.values(sources[0]))?;
        } else {
            for lane in storing.lanes() {
                let bytes = self.elements(sources, lane, access.element_size());
                self.machine.write(&whole, lane, addresses[lane], &bytes[..whole.size as usize], &[])?;
            }
        }
        for lane in (self.storing_taint(sources, access.element.bits)? & storing).lanes() {
            let tags = &mut self.element_tags(sources, lane, access.element_size())[..whole.size as usize];
            if self.is_no_padding(&whole, addresses[lane], tags) {
                tags.iter_mut().for_each(|tag| *tag = Taint::computed_tag(*tag));
            }
            self.machine.set_tags(&whole, lane, addresses[lane], tags);
        }
        Ok(())
    }

    /// A compiler stores padding from an unset register beside a field. It makes no store for padding alone.
    fn is_no_padding(&self, access: &machine::Access, address: u64, tags: &[Tag]) -> bool {
        let is_unset_register = |tag: &Tag| {
            let taint = Taint::from_tags(&[*tag]);
            taint.bits == low_bits(8) && matches!(self.tracker.origin(taint.cause), Origin::Register(_))
        };
        let addressing = self.machine.addressing();
        let space = addressing.space_of(address.wrapping_add(addressing.window(access.space)));
        space == Space::Global && tags.iter().all(is_unset_register)
    }
}

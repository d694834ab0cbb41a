//! Runs the intrinsics of textures and surfaces, one lane at a time.

use warpsmith_launch::{FaultKind, Filter, ImageKind};
use warpsmith_machine::{Access, Mask, Space, Stop, TexelIndex, Texels};

use super::turn::Turn;
use crate::code::Reg;
use crate::scalar::format::Format;
use crate::scalar::signed;
use crate::shadow::CONTROL;
use crate::taint::{Cause, Taint, Unknown, Val};
use crate::texture::filter::{Lookup, Span};
use crate::texture::texel::{demote, holds_floats, promote};
use crate::texture::{Boundary, Detail, Fetch, ImagePlace, SurfacePlace, Texture};

impl Turn<'_, '_, '_> {
    pub(super) fn texture(&mut self, op: &Texture) -> Result<(), Stop> {
        let mut rely_on_handle = |handle: Reg| self.rely_on(handle, 64, "a handle that is");
        match op {
            Texture::Fetch(fetch) => {
                std::iter::once(fetch.place.handle).chain(fetch.sampler).try_for_each(rely_on_handle)?
            }
            Texture::Query { handle, .. } | Texture::IsKind { handle, .. } => rely_on_handle(*handle)?,
            Texture::Locate { place: SurfacePlace { place, .. }, .. }
            | Texture::StoreFormatted { place: SurfacePlace { place, .. }, .. } => {
                rely_on_handle(place.handle)?;
                for &reg in place.coordinates.iter().chain([&place.layer]) {
                    self.rely_on(reg, 32, "a coordinate of a surface that is")?;
                }
            }
        }
        self.mask.lanes().try_for_each(|lane| self.texture_lane(op, lane))
    }

    fn texture_lane(&mut self, op: &Texture, lane: usize) -> Result<(), Stop> {
        match *op {
            Texture::Fetch(ref fetch) => {
                let channels = self.fetch_channels(fetch, lane)?;
                fetch.results.into_iter().zip(channels).for_each(|(dst, val)| self.set(dst, lane, val));
            }
            Texture::Locate { ref place, size, address, is_inside } => {
                let texels = self.image(ImageKind::Surface, &place.place, lane)?;
                let byte = self.coordinate(&place.place, 0, lane);
                let found = self.surface_address(place, &texels, lane, byte, size)?;
                self.set(address, lane, Val::exact(found.unwrap_or(0)));
                self.set(is_inside, lane, Val::exact(found.is_some().into()));
            }
            Texture::StoreFormatted { ref place, ref values } => self.store_formatted(place, values, lane)?,
            Texture::Query { kind, property, handle, dst } => {
                let answer =
                    self.machine.map().query(kind, (property, 0), (lane, self.row(handle)[lane]), self.site())?;
                self.set(dst, lane, answer.map_or_else(|| unspecified(32), |answer| Val::exact(answer.into())));
            }
            Texture::IsKind { kind, handle, dst } => {
                let holds = self.machine.map().handle_kind(self.row(handle)[lane]) == Some(kind);
                self.set(dst, lane, Val::exact(holds.into()));
            }
        }
        Ok(())
    }

    fn image(&self, kind: ImageKind, place: &ImagePlace, lane: usize) -> Result<Texels, Stop> {
        self.machine.map().image(kind, place.geometry, (lane, self.row(place.handle)[lane]), self.site())
    }

    /// As an integer. It is 0 on an axis that the geometry lacks.
    fn coordinate(&self, place: &ImagePlace, axis: usize, lane: usize) -> i64 {
        place.coordinates.get(axis).map_or(0, |&reg| signed(self.row(reg)[lane], 32))
    }

    fn fetch_channels(&mut self, fetch: &Fetch, lane: usize) -> Result<[Val; 4], Stop> {
        let (site, place) = (self.site(), &fetch.place);
        let texels = self.image(ImageKind::Texture, place, lane)?;
        let image = texels.image;
        let mut sampler = match fetch.sampler {
            Some(handle) => self.machine.map().sampler((lane, self.row(handle)[lane]), site)?,
            None => image.sampler,
        };
        if !fetch.has_float_coordinates {
            sampler.filter = Filter::Nearest;
        }
        let blends = sampler.filter == Filter::Linear || sampler.level_filter == Filter::Linear && image.levels > 1;
        if blends && !holds_floats(&texels) && !matches!(fetch.detail, Detail::Gather(_)) {
            return Err(self.fault(FaultKind::Undefined, Mask::only(lane), "integers of a texture are to be filtered"));
        }

        let mut operands = Operands::default();
        let layer = operands.integer(self.get(place.layer, lane)) as u32;
        let mut coordinates = [Span::default(); 3];
        for (span, &reg) in coordinates.iter_mut().zip(&place.coordinates) {
            *span = match fetch.has_float_coordinates {
                true => operands.float(self.get(reg, lane)),
                false => Span::exactly(signed(operands.integer(self.get(reg, lane)), 32) as f64),
            };
        }
        let details: Vec<Span> = match &fetch.detail {
            Detail::Level(level) if image.levels > 1 => std::slice::from_ref(level),
            Detail::Gradients(derivatives) if image.levels > 1 => derivatives,
            _ => &[][..],
        }
        .iter()
        .map(|&reg| operands.float(self.get(reg, lane)))
        .collect();
        let mut lookup = Lookup {
            image,
            sampler,
            is_normalized: fetch.has_float_coordinates && image.normalized_coords && !sampler.force_unnormalized,
            coordinates,
            base: TexelIndex { layer: layer.min(image.layers - 1), ..TexelIndex::default() },
            format: holds_floats(&texels).then_some(Format::Single),
            open: (layer >= image.layers).then_some(Cause::Unspecified),
        };
        if image.geometry.is_cube {
            lookup.enter_cube();
        }

        let read = &mut |index| Ok(self.machine.read_texel(&texels, index, lane, site)?.map(|it| promote(&texels, it)));
        let (mut results, channels) = match fetch.detail {
            Detail::Gather(channel) => (lookup.gather(channel, read)?, [channel; 4]),
            Detail::Gradients(_) if !details.is_empty() => {
                let levels = lookup.levels_of(&details);
                (lookup.filter(levels, read)?, [0, 1, 2, 3])
            }
            _ => (lookup.filter(details.first().copied().unwrap_or_default(), read)?, [0, 1, 2, 3]),
        };
        for (val, channel) in results.iter_mut().zip(channels) {
            if operands.unknown.mask != 0 {
                val.taint = operands.unknown.spread(32).into();
            } else if channel >= image.channels as usize {
                *val = unspecified(32);
            }
        }
        Ok(results)
    }

    /// Of `size` bytes at `byte` of the row that `surface` names. `None` where the access is left out.
    fn surface_address(
        &self,
        surface: &SurfacePlace,
        texels: &Texels,
        lane: usize,
        byte: i64,
        size: u32,
    ) -> Result<Option<u64>, Stop> {
        let (place, size) = (&surface.place, i64::from(size));
        let fault =
            |kind, what: &str| self.fault(kind, Mask::only(lane), format!("{size}-byte access to a surface {what}"));
        if byte % size != 0 {
            return Err(fault(FaultKind::Misaligned, &format!("that is misaligned, at byte {byte} of its row")));
        }
        let [width, height, depth] = texels.image.size.map(i64::from);
        let last_byte = (width * i64::from(texels.texel_size()) / size - 1) * size;
        let mut is_beyond = last_byte < 0;
        let mut within = |at: i64, last: i64| {
            is_beyond |= at < 0 || at > last;
            at.clamp(0, last.max(0))
        };
        let offset = within(byte, last_byte) as u64;
        let y = within(self.coordinate(place, 1, lane), height - 1) as u32;
        let z = within(self.coordinate(place, 2, lane), depth - 1) as u32;
        let layer = within(self.row(place.layer)[lane].cast_signed(), i64::from(texels.image.layers) - 1) as u32;
        match surface.boundary {
            Boundary::Zero if is_beyond => Ok(None),
            _ if last_byte < 0 || is_beyond && surface.boundary == Boundary::Trap => {
                Err(fault(FaultKind::Trap, "that traps, since it lies outside"))
            }
            _ => Ok(Some(texels.address(TexelIndex { layer, place: [0, y, z], ..TexelIndex::default() }) + offset)),
        }
    }

    fn store_formatted(&mut self, surface: &SurfacePlace, values: &[Reg], lane: usize) -> Result<(), Stop> {
        let texels = self.image(ImageKind::Surface, &surface.place, lane)?;
        let byte = self.coordinate(&surface.place, 0, lane) * i64::from(texels.texel_size());
        let Some(start) = self.surface_address(surface, &texels, lane, byte, texels.texel_size())? else {
            return Ok(());
        };
        let size = texels.ty.size();
        let width = 8 * size as u32;
        for channel in 0..texels.image.channels as usize {
            let element = match values.get(channel).map(|&reg| self.get(reg, lane)) {
                Some(val) if width == 32 => val,
                Some(val) => {
                    let is_nan = holds_floats(&texels) && Format::Single.is_nan(val.bits);
                    let payload = Unknown::open(is_nan.into(), Cause::NanPayload);
                    Val { bits: demote(&texels, val.bits), taint: val.unknown(32).merge(payload).spread(width).into() }
                }
                None => unspecified(width),
            };
            let tags = match self.control.tainted.has(lane) {
                true => [CONTROL; 8].into(),
                false => self.run.state.shadow.tags(&element, width),
            };
            let access = Access::new(Space::Global, size as u32, self.site());
            let address = start + (channel * size) as u64;
            self.machine.write(&access, lane, address, &element.bits.to_le_bytes()[..size], &tags[..size])?;
        }
        Ok(())
    }
}

fn unspecified(width: u32) -> Val {
    Val { bits: 0, taint: Taint::open(width, Cause::Unspecified) }
}

/// Reads the operands of one fetch, and notes why its results may be anything.
#[derive(Default)]
struct Operands {
    unknown: Unknown,
}

impl Operands {
    fn integer(&mut self, val: Val) -> u64 {
        self.unknown = self.unknown.merge(val.unknown(32));
        val.bits
    }

    fn float(&mut self, val: Val) -> Span {
        let shown = Format::Single.widen(val.bits);
        let unknown = match val.interval(Format::Single) {
            Ok(interval) if !interval.nan => {
                let (low, high) = interval.or_flushed().ends();
                return Span { shown, low, high };
            }
            Ok(_) => Unknown::open(1, Cause::Unspecified),
            Err(unknown) => unknown,
        };
        self.unknown = self.unknown.merge(unknown);
        Span::exactly(if shown.is_nan() { 0.0 } else { shown })
    }
}

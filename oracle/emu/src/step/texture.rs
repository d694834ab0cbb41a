//! Textures and surfaces, one lane at a time.

use warpsmith_launch::{FaultKind, ImageKind};
use warpsmith_machine::{Access, Mask, Space, Stop, TexelIndex, Texels};

use super::Step;
use crate::alu::{Format, Rounding};
use crate::code::Reg;
use crate::operands::Role;
use crate::taint::Taint;
use crate::texture::sample::{self, Coordinates, Lookup, Taps};
use crate::texture::{Fetch, FetchMode, Outside, SurfacePlace, Texture};

/// What `sust.p` leaves in the channels that it has no value for.
const UNPREDICTABLE: u64 = 0xcdcd_cdcd_cdcd_cdcd;

impl Step<'_, '_> {
    pub(super) fn texture(&mut self, action: &Texture) -> Result<(), Stop> {
        for lane in self.rows.mask.lanes() {
            let mut taint = Taint::CLEAN;
            action.operands(&mut |role, registers| {
                for &reg in registers.iter().filter(|_| role == Role::Data) {
                    taint = taint.or(self.taints.get(reg, lane));
                }
            });
            self.texture_lane(action, lane)?;
            action.operands(&mut |role, registers| {
                for &reg in registers.iter().filter(|_| role == Role::Result) {
                    self.taints.set(reg, lane, taint.everywhere());
                }
            });
        }
        Ok(())
    }

    fn texture_lane(&mut self, action: &Texture, lane: usize) -> Result<(), Stop> {
        match *action {
            Texture::Fetch(ref fetch) => self.fetch_texels(fetch, lane)?,
            Texture::Locate { ref place, size, step, address, is_inside, is_signed } => {
                let texels = self.surface(place, lane)?;
                let found = self.surface_address(place, &texels, lane, [size, step])?;
                if found.is_some_and(|address| !address.is_multiple_of(size.into())) {
                    return Err(Stop::not_modelled("a surface whose rows are no multiple of the access", self.site));
                }
                self.rows.set(address, lane, found.unwrap_or(0));
                self.rows.set(is_inside, lane, found.is_some().into());
                self.rows.set(is_signed, lane, texels.ty.is_signed().into());
            }
            Texture::StoreFormatted { ref place, ref values } => self.store_formatted(place, values, lane)?,
            Texture::Query { kind, property, handle, level, result } => {
                let asked = (property, self.rows.row(level)[lane]);
                let answer = self.machine.map().query(kind, asked, (lane, self.rows.get(handle, lane)), self.site)?;
                self.rows.set(result, lane, answer.unwrap_or(0).into());
            }
            Texture::IsKind { kind, handle, result } => {
                let holds = self.machine.map().handle_kind(self.rows.get(handle, lane)) == Some(kind);
                self.rows.set(result, lane, holds.into());
            }
        }
        Ok(())
    }

    fn fetch_texels(&mut self, fetch: &Fetch, lane: usize) -> Result<(), Stop> {
        let map = self.machine.map();
        let handle = |reg: Reg| (lane, self.rows.get(reg, lane));
        let word = |reg: Reg| self.rows.row(reg)[lane];
        let integer = |reg: Reg| word(reg).cast_signed();
        let float = |reg: Reg| f32::from_bits(word(reg));
        let texels = map.image(ImageKind::Texture, fetch.geometry, handle(fetch.handle), self.site)?;
        let sampler = fetch.sampler.map_or(Ok(texels.image.sampler), |reg| map.sampler(handle(reg), self.site))?;
        let coordinates = match fetch.is_integral {
            true => Coordinates::Integers(fetch.coordinates.map(integer)),
            false => Coordinates::Floats(fetch.coordinates.map(float)),
        };
        let indices = [fetch.layer, fetch.sample].map(word);
        let lookup = Lookup::new(texels.image, sampler, coordinates, fetch.offsets.map(integer), indices);
        let level = match fetch.mode {
            FetchMode::Level(level) if fetch.is_integral => integer(level).into(),
            FetchMode::Level(level) => float(level).into(),
            FetchMode::Gradient(gradients) => lookup.level_of(gradients.map(|gradient| gradient.map(float))),
            FetchMode::Gather(channel) => {
                let mut words = [0; 4];
                for (word, index) in words.iter_mut().zip(lookup.footprint()) {
                    *word = self.texel(&texels, index, lane)?[channel];
                }
                self.set_channels(fetch, lane, words);
                return Ok(());
            }
        };
        if lookup.filters() && !sample::gives_floats(&texels) {
            let message = "a linear filter on a texture that gives integers";
            return Err(self.machine.fault(FaultKind::Undefined, Mask::only(lane), self.site, message));
        }
        let words = self.blend(&texels, &lookup.taps(level), lane)?;
        self.set_channels(fetch, lane, words);
        Ok(())
    }

    fn texel(&mut self, texels: &Texels, index: Option<TexelIndex>, lane: usize) -> Result<[u32; 4], Stop> {
        let channels = index.map_or(Ok([0; 4]), |index| self.machine.read_texel(texels, index, lane, self.site))?;
        Ok(sample::widen(texels, channels))
    }

    /// The sum is rounded once.
    fn blend(&mut self, texels: &Texels, taps: &Taps, lane: usize) -> Result<[u32; 4], Stop> {
        if let [(only, _)] = taps[..] {
            return self.texel(texels, only, lane);
        }
        let mut sums = [0.0; 4];
        for &(index, weight) in taps {
            for (sum, word) in sums.iter_mut().zip(self.texel(texels, index, lane)?) {
                *sum += weight * f64::from(f32::from_bits(word));
            }
        }
        Ok(sums.map(|sum| Format::F32.round(sum, Rounding::Nearest) as u32))
    }

    fn set_channels(&mut self, fetch: &Fetch, lane: usize, words: [u32; 4]) {
        let channels = words.map(|word| match fetch.channel_bits {
            16 => Format::F16.round(f32::from_bits(word).into(), Rounding::Nearest),
            _ => word.into(),
        });
        for (&result, part) in fetch.results.iter().zip(channels.chunks(4 / fetch.results.len())) {
            self.rows.set(result, lane, part.iter().rfold(0, |bits, channel| bits << fetch.channel_bits | channel));
        }
    }

    fn surface(&self, place: &SurfacePlace, lane: usize) -> Result<Texels, Stop> {
        self.machine.map().image(
            ImageKind::Surface,
            place.geometry,
            (lane, self.rows.get(place.handle, lane)),
            self.site,
        )
    }

    /// Of an access of `size` bytes, whose x counts units of `step` bytes. `None` where it is dropped.
    fn surface_address(
        &self,
        place: &SurfacePlace,
        texels: &Texels,
        lane: usize,
        [size, step]: [u32; 2],
    ) -> Result<Option<u64>, Stop> {
        let fault = |kind, message| self.machine.fault(kind, Mask::only(lane), self.site, message);
        let [x, y, z] = place.coordinates.map(|reg| i64::from(self.rows.row(reg)[lane].cast_signed()));
        let (byte, size) = (x * i64::from(step), i64::from(size));
        if byte % size != 0 {
            return Err(fault(
                FaultKind::Misaligned,
                format!("a {size}-byte access to byte {byte} of a surface's row"),
            ));
        }
        let [width, height, depth] = texels.image.size.map(i64::from);
        let wanted = [byte / size, y, z, self.rows.row(place.layer)[lane].into()];
        let counts = [width * i64::from(texels.texel_size()) / size, height, depth, texels.image.layers.into()];
        let nearest = [0, 1, 2, 3].map(|axis| wanted[axis].min(counts[axis] - 1).max(0));
        match place.outside {
            _ if nearest == wanted && counts[0] > 0 => {}
            Outside::Clamp if counts[0] > 0 => {}
            Outside::Zero => return Ok(None),
            _ => {
                return Err(fault(
                    FaultKind::Trap,
                    format!("an access outside its surface, at byte {byte} of row {y}"),
                ));
            }
        }
        let [_, y, z, layer] = nearest.map(|index| index as u32);
        let row = texels.address(TexelIndex { layer, place: [0, y, z], ..TexelIndex::default() });
        Ok(Some(row + (nearest[0] * size) as u64))
    }

    fn store_formatted(&mut self, place: &SurfacePlace, values: &[Reg], lane: usize) -> Result<(), Stop> {
        let texels = self.surface(place, lane)?;
        let Some(address) = self.surface_address(place, &texels, lane, [texels.texel_size(); 2])? else {
            return Ok(());
        };
        let size = texels.ty.size();
        for channel in 0..texels.image.channels as usize {
            let value = values.get(channel).copied();
            let bits = value.map_or(UNPREDICTABLE, |reg| sample::narrow(&texels, self.rows.row(reg)[lane]));
            let mut tags = [0; 8];
            if let Some(reg) = value
                && self.storing_taint(&[reg], 32)?.has(lane)
            {
                self.taints.get(reg, lane).everywhere().to_tags(&mut tags);
            }
            let access =
                Access { offset: (channel * size) as i64, ..Access::new(Space::Global, size as u32, self.site) };
            self.machine.write(&access, lane, address, &bits.to_le_bytes()[..size], &tags[..size])?;
        }
        Ok(())
    }
}

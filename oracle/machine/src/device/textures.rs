//! Where the texels of textures and surfaces lie, and what their handles stand for. What a coordinate or a texel means
//! is the executor's to say.
//!
//! The handle of an image is the address of its memory. That of a sampler holds its settings, so it is the same in each
//! executor, whether the launch or the module has made it.

use warpsmith_launch::{
    AddressMode, BufferKey, ElementType, FaultKind, Filter, Geometry, Image, ImageKind, Launch, Sampler,
};

use crate::{Access, Loader, Machine, Mask, MemoryMap, Site, Space, Stop};

/// Above the settings in a sampler's handle. No buffer lies so low.
const SAMPLER_MARK: u64 = 0x5a000;
/// Of each setting there.
const SETTING_BITS: usize = 2;
/// In bytes.
const LARGEST_TEXEL: usize = 16;

/// An image of the launch.
#[derive(Clone, Copy, Debug)]
pub struct Texels {
    pub image: Image,
    pub ty: ElementType,
    start: u64,
}

/// Names one texel of an image, within its bounds.
#[derive(Clone, Copy, Debug, Default)]
pub struct TexelIndex {
    pub level: u32,
    pub layer: u32,
    pub face: u32,
    pub place: [u32; 3],
    pub sample: u32,
}

/// What `txq` and `suq` ask for (PTX ISA 9.7.10.5 and 9.7.11.4).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Property {
    /// On this axis.
    Size(usize),
    ChannelType,
    ChannelOrder,
    Layers,
    Levels,
    Samples,
    MemoryLayout,
    NormalizedCoords,
    ForceUnnormalized,
    Filter,
    AddressMode(usize),
}

/// What a handle stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum HandleKind {
    Image(ImageKind),
    Sampler,
}

impl Texels {
    /// In bytes, with all its channels.
    pub fn texel_size(&self) -> u32 {
        self.image.channels * self.ty.size() as u32
    }

    /// In global memory.
    pub fn address(&self, TexelIndex { level, layer, face, place: [x, y, z], sample }: TexelIndex) -> u64 {
        let image = &self.image;
        let [width, height, depth] = image.size_at(level);
        let inner = [(face, image.geometry.faces()), (z, depth), (y, height), (x, width), (sample, image.samples)];
        let number =
            inner.into_iter().fold(u64::from(layer), |outer, (at, size)| outer * u64::from(size) + u64::from(at));
        self.start + image.elements_below(level) * self.ty.size() as u64 + number * u64::from(self.texel_size())
    }

    /// The numbers are OpenCL's, which alone has any (PTX ISA 5.3.3).
    fn channel_type(&self) -> Option<u32> {
        use ElementType::{F16, F32, I8, I16, I32, U8, U16, U32};
        let (first, types): (u32, &[ElementType]) = match self.image.normalized_values {
            true => (0x10d0, &[I8, I16, U8, U16]),
            false => (0x10d7, &[I8, I16, I32, U8, U16, U32, F16, F32]),
        };
        types.iter().position(|&ty| ty == self.ty).map(|position| first + position as u32)
    }

    fn property(&self, property: Property, level: u32) -> Option<u32> {
        let Self { image, .. } = self;
        let count_if = |is_there: bool, count: u32| Some(if is_there { count } else { 0 });
        match property {
            Property::Size(axis) => {
                (axis < image.geometry.axes && level < image.levels).then(|| image.size_at(level)[axis])
            }
            Property::ChannelType => self.channel_type(),
            Property::ChannelOrder => [0x10b0, 0x10b2, 0x10b4, 0x10b5].get(image.channels as usize - 1).copied(),
            Property::Layers => count_if(image.geometry.is_layered, image.layers),
            Property::Levels => count_if(image.levels > 1, image.levels),
            Property::Samples => count_if(image.geometry.is_multisampled, image.samples),
            Property::MemoryLayout => None,
            Property::NormalizedCoords => Some(image.normalized_coords.into()),
            _ => sampler_property(image.sampler, property),
        }
    }
}

fn sampler_property(sampler: Sampler, property: Property) -> Option<u32> {
    match property {
        Property::ForceUnnormalized => Some(sampler.force_unnormalized.into()),
        Property::Filter => Some((sampler.filter == Filter::Linear).into()),
        Property::AddressMode(axis) => Some(match sampler.address[axis] {
            AddressMode::Wrap => 0,
            AddressMode::Mirror => 1,
            AddressMode::Clamp => 3,
            AddressMode::Border => 4,
        }),
        _ => None,
    }
}

fn handle_of(Sampler { filter, level_filter, address: [x, y, z], force_unnormalized }: Sampler) -> u64 {
    let settings = [filter as u64, level_filter as u64, x as u64, y as u64, z as u64, force_unnormalized.into()];
    SAMPLER_MARK | settings.into_iter().rfold(0, |all, setting| all << SETTING_BITS | setting)
}

fn sampler_of(handle: u64) -> Option<Sampler> {
    let setting = |number: usize| (handle >> (SETTING_BITS * number)) as usize % (1 << SETTING_BITS);
    let sampler = Sampler {
        filter: *Filter::ALL.get(setting(0))?,
        level_filter: *Filter::ALL.get(setting(1))?,
        address: [2, 3, 4].map(|number| AddressMode::ALL[setting(number)]),
        force_unnormalized: setting(5) == 1,
    };
    (handle_of(sampler) == handle).then_some(sampler)
}

impl Loader<'_, '_> {
    /// Once the launch's buffers have their places.
    pub(super) fn place_images(&mut self, launch: &Launch) -> Result<(), Stop> {
        for (name, &sampler) in &launch.samplers {
            self.memory.buffer_addresses.insert(BufferKey::Memory(name.clone()), handle_of(sampler));
        }
        for memory in &launch.memories {
            let Some(&image) = launch.images.get(&memory.name) else { continue };
            if image.elements() != memory.buffer.contents.count() {
                return Err(Stop::mismatch(format!("`{}` is not as large as its {}", memory.name, image.kind.name())));
            }
            let start = self.map().buffer_address(&BufferKey::Memory(memory.name.clone()));
            self.memory.images.push(Texels { image, ty: memory.buffer.ty, start });
        }
        self.memory.images.sort_by_key(|texels| texels.start);
        Ok(())
    }

    /// The handle of the module's opaque variable `name`, which is bound to what has that name in the launch. Where the
    /// launch has nothing, a sampler has its `initial` settings, and an image has a handle that stands for nothing.
    pub fn bind_opaque(&mut self, name: &str, initial: Option<Sampler>) -> u64 {
        let bound = self.memory.buffer_addresses.get(&BufferKey::Memory(name.into())).copied();
        let handle = bound.or(initial.map(handle_of)).unwrap_or(0);
        self.memory.symbols.insert(name.into(), (Space::Global, handle));
        handle
    }
}

impl MemoryMap<'_, '_> {
    fn texels(&self, handle: u64) -> Option<&Texels> {
        let images = &self.memory.images;
        images.binary_search_by_key(&handle, |texels| texels.start).ok().map(|index| &images[index])
    }

    /// `istypep`
    pub fn handle_kind(&self, handle: u64) -> Option<HandleKind> {
        let of_image = self.texels(handle).map(|texels| HandleKind::Image(texels.image.kind));
        of_image.or(sampler_of(handle).map(|_| HandleKind::Sampler))
    }

    fn bad_handle(&self, wanted: &str, (lane, handle): (usize, u64), site: Site) -> Stop {
        let message = format!("the handle {handle:#x} is that of no {wanted} in the launch");
        self.fault(FaultKind::BadAccess, Mask::only(lane), site, message)
    }

    /// The image behind one lane's handle, which must be of this kind and geometry.
    pub fn image(&self, kind: ImageKind, geometry: Geometry, handle: (usize, u64), site: Site) -> Result<Texels, Stop> {
        let found = self.texels(handle.1).filter(|texels| texels.image.kind == kind);
        let texels = *found.ok_or_else(|| self.bad_handle(kind.name(), handle, site))?;
        if texels.image.geometry != geometry {
            let message = format!("a `.{geometry}` access to a {} that is `.{}`", kind.name(), texels.image.geometry);
            return Err(self.fault(FaultKind::BadAccess, Mask::only(handle.0), site, message));
        }
        Ok(texels)
    }

    pub fn sampler(&self, handle: (usize, u64), site: Site) -> Result<Sampler, Stop> {
        sampler_of(handle.1).ok_or_else(|| self.bad_handle("sampler", handle, site))
    }

    /// `None` where nothing says what the answer is. For a `Texture`, the handle may be a sampler's too.
    pub fn query(
        &self,
        kind: ImageKind,
        (property, level): (Property, u32),
        handle: (usize, u64),
        site: Site,
    ) -> Result<Option<u32>, Stop> {
        match (self.texels(handle.1), sampler_of(handle.1)) {
            (Some(texels), _) if texels.image.kind == kind => Ok(texels.property(property, level)),
            (_, Some(sampler)) if kind == ImageKind::Texture => Ok(sampler_property(sampler, property)),
            _ => Err(self.bad_handle(kind.name(), handle, site)),
        }
    }
}

impl Machine<'_> {
    /// The bits of each channel of one texel of a texture. Those that it lacks are zero.
    pub fn read_texel(
        &mut self,
        texels: &Texels,
        index: TexelIndex,
        lane: usize,
        site: Site,
    ) -> Result<[u64; 4], Stop> {
        let size = (texels.texel_size() as usize).min(LARGEST_TEXEL);
        let (mut bytes, mut tags) = ([0; LARGEST_TEXEL], [0; LARGEST_TEXEL]);
        let (access, address) = (Access::new(Space::Global, 1, site), texels.address(index));
        self.operations().fetch(None, &access, (lane, address), &mut bytes[..size], &mut tags[..size])?;
        if tags != [0; LARGEST_TEXEL] {
            return Err(Stop::not_modelled("a texel of which some bits are not fixed", site));
        }
        Ok([0, 1, 2, 3].map(|channel| texels.ty.read(bytes.get(channel * texels.ty.size()..).unwrap_or(&[]))))
    }
}

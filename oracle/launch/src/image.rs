//! Textures, surfaces and samplers. An image is a memory with a description, and its handle is that memory's address.

use std::fmt;

/// The faces of a cube.
pub(crate) const FACES: u32 = 6;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ImageKind {
    Texture,
    Surface,
}

/// What an instruction must know of an image to name one texel.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Geometry {
    /// From 1 to 3. The faces of a cube have 2.
    pub axes: usize,
    pub is_layered: bool,
    pub is_cube: bool,
    pub is_multisampled: bool,
}

/// How the elements of a memory form texels. From the outermost on, they are ordered by level, layer, face, z, y, x,
/// sample and channel.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Image {
    pub kind: ImageKind,
    pub geometry: Geometry,
    /// Of level 0, in texels. It is 1 on the axes that the image lacks, as each count below is where it has no use.
    pub size: [u32; 3],
    pub layers: u32,
    pub levels: u32,
    pub samples: u32,
    pub channels: u32,
    /// Whether an integer element stands for a float from 0, or from -1, to 1.
    pub normalized_values: bool,
    /// Whether a float coordinate of 1 is the whole size.
    pub normalized_coords: bool,
    /// For an instruction that names no other.
    pub sampler: Sampler,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Sampler {
    pub filter: Filter,
    /// Between two levels.
    pub level_filter: Filter,
    /// For each axis.
    pub address: [AddressMode; 3],
    /// Whether it overrides a texture's [`normalized_coords`](Image::normalized_coords).
    pub force_unnormalized: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Filter {
    #[default]
    Nearest,
    Linear,
}

/// What lies outside a texture.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum AddressMode {
    #[default]
    Clamp,
    /// Zeros.
    Border,
    Wrap,
    Mirror,
}

impl ImageKind {
    /// As a launch file spells it.
    pub fn name(self) -> &'static str {
        ["texture", "surface"][self as usize]
    }
}

impl Filter {
    pub const ALL: [Self; 2] = [Self::Nearest, Self::Linear];

    pub(crate) fn name(self) -> &'static str {
        ["nearest", "linear"][self as usize]
    }
}

impl AddressMode {
    pub const ALL: [Self; 4] = [Self::Clamp, Self::Border, Self::Wrap, Self::Mirror];

    pub(crate) fn name(self) -> &'static str {
        ["clamp", "border", "wrap", "mirror"][self as usize]
    }
}

impl Geometry {
    /// For each layer.
    pub fn faces(self) -> u32 {
        if self.is_cube { FACES } else { 1 }
    }
}

/// As in `a2d`, which is how PTX spells it.
impl fmt::Display for Geometry {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(if self.is_layered { "a" } else { "" })?;
        match self {
            Self { is_cube: true, .. } => f.write_str("cube"),
            Self { axes, is_multisampled, .. } => write!(f, "{axes}d{}", if *is_multisampled { "ms" } else { "" }),
        }
    }
}

impl Image {
    /// One texel with one channel, which is read as it is.
    pub fn new(kind: ImageKind, geometry: Geometry) -> Self {
        Self {
            kind,
            geometry,
            size: [1; 3],
            layers: 1,
            levels: 1,
            samples: 1,
            channels: 1,
            normalized_values: false,
            normalized_coords: false,
            sampler: Sampler::default(),
        }
    }

    /// PTX ISA 9.7.10.2.
    pub fn size_at(&self, level: u32) -> [u32; 3] {
        self.size.map(|size| size.checked_shr(level).unwrap_or(0).max(1))
    }

    /// How many elements the levels below `level` have. Saturates.
    pub fn elements_below(&self, level: u32) -> u64 {
        let per_texel = [self.layers, self.geometry.faces(), self.samples, self.channels];
        let of_level =
            |level| self.size_at(level).into_iter().chain(per_texel).map(u64::from).fold(1, u64::saturating_mul);
        (0..level).map(of_level).fold(0, u64::saturating_add)
    }

    /// How many elements its memory has.
    pub fn elements(&self) -> u64 {
        self.elements_below(self.levels)
    }
}

impl Sampler {
    /// Each `key = value` that is not the default.
    pub(crate) fn settings(&self) -> Vec<String> {
        let filters = [("filter", self.filter), ("level_filter", self.level_filter)];
        let filters = filters.into_iter().filter(|&(_, filter)| filter != Filter::default());
        let mut settings: Vec<String> = filters.map(|(key, filter)| format!("{key} = {:?}", filter.name())).collect();
        match self.address.map(AddressMode::name) {
            _ if self.address == Self::default().address => {}
            [x, y, z] if x == y && y == z => settings.push(format!("address = {x:?}")),
            modes => settings.push(format!("address = {modes:?}")),
        }
        settings.extend(self.force_unnormalized.then(|| "force_unnormalized = true".to_owned()));
        settings
    }
}

/// As the line of a launch file.
impl fmt::Display for Image {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Geometry { axes, is_layered, is_cube, is_multisampled } = self.geometry;
        let mut settings = vec![format!("size = {:?}", &self.size[..axes])];
        let counts = [
            ("channels", self.channels, self.channels > 1),
            ("layers", self.layers, is_layered),
            ("levels", self.levels, self.levels > 1),
            ("samples", self.samples, is_multisampled),
        ];
        settings.extend(counts.iter().filter(|it| it.2).map(|(key, count, _)| format!("{key} = {count}")));
        let switches = [
            ("cube", is_cube),
            ("normalized_values", self.normalized_values),
            ("normalized_coords", self.normalized_coords),
        ];
        settings.extend(switches.iter().filter(|it| it.1).map(|(key, _)| format!("{key} = true")));
        settings.extend(self.sampler.settings());
        write!(f, "{} = {{ {} }}", self.kind.name(), settings.join(", "))
    }
}

//! Makes the texture, the surface or the sampler that suits what is done with a handle.

use warpsmith_launch::{AddressMode, Buffer, ElementType, Filter, Geometry, Image, ImageKind, Launch, Memory, Sampler};

use super::numbers::Numbers;

/// In texels, by the number of axes. No coordinate is out of a texture's bounds, so it can be small.
const TEXTURE_SIZES: [[u32; 3]; 3] = [[128, 1, 1], [16, 16, 1], [8, 8, 4]];
/// In words. A row has room for a vector from each of a block's threads.
const SURFACE_SIZES: [[u32; 3]; 3] = [[4096, 1, 1], [128, 32, 1], [32, 8, 8]];
const LAYERS: u32 = 3;
const LEVELS: u32 = 3;
const SAMPLES: u32 = 2;

/// What a handle is taken for.
#[derive(Clone, Copy, Debug)]
pub(super) enum Handle {
    /// It is only asked for a property.
    Queried(ImageKind),
    Image(Image, ElementType),
    Sampler,
}

impl Handle {
    /// That of the first operand of an instruction, by its opcode or by its intrinsic's name after `llvm.nvvm.`.
    pub(super) fn used_by(name: &str) -> Option<Self> {
        let words: Vec<&str> = name.split('.').collect();
        let kind = match words[0] {
            "txq" => return Some(Self::Queried(ImageKind::Texture)),
            "suq" => return Some(Self::Queried(ImageKind::Surface)),
            "tex" | "tld4" => ImageKind::Texture,
            "suld" | "sust" | "sured" => ImageKind::Surface,
            _ => return None,
        };
        let mut geometry = words.iter().find_map(|word| geometry(word))?;
        geometry.is_layered |= words.contains(&"array");
        let mut image = sized(kind, geometry);
        if words.contains(&"level") || words.contains(&"grad") {
            image.levels = LEVELS;
        }
        let ty = match words.iter().rev().nth(1).map(|word| word.trim_start_matches("v4")) {
            Some("s32") if kind == ImageKind::Texture => ElementType::I32,
            Some("u32") => ElementType::U32,
            _ => ElementType::F32,
        };
        Some(Self::Image(image, ty))
    }

    /// What suits both uses, as far as anything does.
    pub(super) fn and(self, other: Option<Self>) -> Self {
        match (self, other) {
            (Self::Queried(_), Some(other)) => other,
            (Self::Image(image, ty), Some(Self::Image(other, _))) if image.geometry == other.geometry => {
                Self::Image(Image { levels: image.levels.max(other.levels), ..image }, ty)
            }
            _ => self,
        }
    }

    /// Adds it to `launch` under `name`. Nothing shows whether a kernel's coordinates are normalised, so by turns they
    /// count texels, and are filtered fractions that wrap.
    pub(super) fn add_to(self, launch: &mut Launch, name: &str, turn: u64, numbers: &mut Numbers) {
        let is_smooth = turn % 2 == 1;
        let (mut image, ty) = match self {
            Self::Sampler => {
                // It may meet integers, which cannot be filtered.
                let sampler = Sampler { address: [AddressMode::Wrap; 3], ..Sampler::default() };
                launch.samplers.insert(name.to_owned(), sampler);
                return;
            }
            Self::Queried(kind) => (sized(kind, Geometry { axes: 3, ..Geometry::default() }), ElementType::F32),
            Self::Image(image, ty) => (image, ty),
        };
        if is_smooth && image.kind == ImageKind::Texture {
            image.normalized_coords = true;
            image.sampler.address = [AddressMode::Wrap; 3];
            image.sampler.filter = if ty.is_float() { Filter::Linear } else { Filter::Nearest };
        }
        let element = |_| if ty.is_float() { numbers.float(ty) } else { numbers.integer(32) as u64 };
        launch
            .memories
            .push(Memory { name: name.to_owned(), buffer: Buffer::from_bits(ty, (0..image.elements()).map(element)) });
        launch.images.insert(name.to_owned(), image);
    }
}

/// As in `a2dms`.
fn geometry(word: &str) -> Option<Geometry> {
    let plain = word.trim_start_matches('a').trim_end_matches("ms");
    let axes = 1 + ["1d", "2d", "3d"].iter().position(|&known| known == if plain == "cube" { "2d" } else { plain })?;
    Some(Geometry {
        axes,
        is_layered: word.starts_with('a'),
        is_cube: plain == "cube",
        is_multisampled: word.ends_with("ms"),
    })
}

fn sized(kind: ImageKind, geometry: Geometry) -> Image {
    let (sizes, channels) = if kind == ImageKind::Texture { (TEXTURE_SIZES, 4) } else { (SURFACE_SIZES, 1) };
    Image {
        size: sizes[geometry.axes - 1].map(|size| if geometry.is_cube { size.min(4) } else { size }),
        channels,
        layers: if geometry.is_layered { LAYERS } else { 1 },
        samples: if geometry.is_multisampled { SAMPLES } else { 1 },
        ..Image::new(kind, geometry)
    }
}

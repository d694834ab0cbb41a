//! Reads a memory's `texture` or `surface`, and a `[[sampler]]`, with the rules of `cuTexObjectCreate`.

use std::collections::BTreeMap;

use super::value::{array, boolean, count, dimensions, string};
use super::{Item, Read, Table, refuse, suggestion};
use crate::{AddressMode, ElementType, Filter, Geometry, Image, ImageKind, Memory, Sampler};

pub(super) const SAMPLER_KEYS: &[&str] = &["name", "filter", "level_filter", "address", "force_unnormalized"];
const SURFACE_KEYS: &[&str] = &["size", "channels", "layers", "normalized_values"];
const TEXTURE_KEYS: &[&str] = &[
    "size",
    "channels",
    "layers",
    "cube",
    "levels",
    "samples",
    "normalized_values",
    "normalized_coords",
    "filter",
    "level_filter",
    "address",
];

/// The descriptions in these `tables`, of which the `memories` were read.
pub(super) fn images(tables: &[Table<'_>], memories: &[Memory]) -> Read<BTreeMap<String, Image>> {
    let mut images = BTreeMap::new();
    for (table, Memory { name, buffer }) in tables.iter().zip(memories) {
        let Some((key, item)) = table.one_of(&["texture", "surface"])? else { continue };
        let (kind, keys) =
            if key == "texture" { (ImageKind::Texture, TEXTURE_KEYS) } else { (ImageKind::Surface, SURFACE_KEYS) };
        let Some(entries) = item.get_ref().as_table() else {
            return refuse(item.span(), "expected a table with a `size`");
        };
        let image = Table::new(entries, item.span(), keys)?.image(kind)?;
        if let Some(reason) = objection(&image, buffer.ty) {
            return refuse(item.span(), reason);
        }
        let (needed, given) = (image.elements(), buffer.contents.count());
        if needed != given {
            return refuse(item.span(), format!("this {key} has {needed} elements, and the memory has {given}"));
        }
        images.insert(name.clone(), image);
    }
    Ok(images)
}

pub(super) fn samplers(tables: &[Table<'_>]) -> Read<BTreeMap<String, Sampler>> {
    tables.iter().map(|table| Ok((string(table.require("name")?)?.to_owned(), table.sampler()?))).collect()
}

/// Why no driver makes such an image of such elements.
fn objection(image: &Image, ty: ElementType) -> Option<&'static str> {
    use ElementType::{F16, F32, I8, I16, I32, I64, U8, U16, U32, U64};
    let Geometry { axes, is_layered, is_cube, is_multisampled } = image.geometry;
    let is_wide_surface = image.kind == ImageKind::Surface && matches!(ty, I64 | U64);
    let filters = [image.sampler.filter, image.sampler.level_filter].contains(&Filter::Linear);
    let rules = [
        (
            matches!(ty, I8 | U8 | I16 | U16 | I32 | U32 | F16 | F32) || is_wide_surface,
            "a texel is made of `f16`, `f32` or integers of up to 32 bits",
        ),
        ([1, 2, 4].contains(&image.channels), "`channels` is 1, 2 or 4"),
        (!is_layered || axes < 3, "an image of three dimensions has no `layers`"),
        (!is_cube || axes == 2 && image.size[0] == image.size[1], "a `cube` needs two equal sizes"),
        (
            !is_multisampled || axes == 2 && !is_cube && image.levels == 1,
            "`samples` needs two sizes, and neither `cube` nor `levels`",
        ),
        (
            image.size.iter().any(|size| size.ilog2() + 1 >= image.levels),
            "the size does not halve into so many `levels`",
        ),
        (
            !image.normalized_values || matches!(ty, I8 | U8 | I16 | U16),
            "`normalized_values` is for integers of 8 or 16 bits",
        ),
        (!filters || ty.is_float() || image.normalized_values, "integers are filtered only with `normalized_values`"),
    ];
    rules.into_iter().find(|(holds, _)| !holds).map(|(_, reason)| reason)
}

fn choice<T: Copy, const N: usize>(item: &Item<'_>, all: [T; N], name: fn(T) -> &'static str) -> Read<T> {
    let given = string(item)?;
    let unknown = || refuse(item.span(), format!("unknown mode `{given}`; {}", suggestion(given, &all.map(name))));
    all.into_iter().find(|&it| name(it) == given).map_or_else(unknown, Ok)
}

impl Table<'_> {
    fn switch(&self, key: &str) -> Read<bool> {
        self.get(key).map_or(Ok(false), boolean)
    }

    /// 1 if it is left out.
    fn positive(&self, key: &str) -> Read<u32> {
        self.get(key).map_or(Ok(1), |item| match count(item)? {
            0 => refuse(item.span(), format!("`{key}` must be 1 or more")),
            count => Ok(count),
        })
    }

    fn image(&self, kind: ImageKind) -> Read<Image> {
        let size = self.require("size")?;
        let geometry = Geometry {
            axes: array(size).map_or(1, <[_]>::len),
            is_layered: self.get("layers").is_some(),
            is_cube: self.switch("cube")?,
            is_multisampled: self.get("samples").is_some(),
        };
        Ok(Image {
            kind,
            geometry,
            size: dimensions(size)?,
            layers: self.positive("layers")?,
            levels: self.positive("levels")?,
            samples: self.positive("samples")?,
            channels: self.positive("channels")?,
            normalized_values: self.switch("normalized_values")?,
            normalized_coords: self.switch("normalized_coords")?,
            sampler: self.sampler()?,
        })
    }

    fn sampler(&self) -> Read<Sampler> {
        let filter = |key| self.get(key).map_or(Ok(Filter::default()), |item| choice(item, Filter::ALL, Filter::name));
        let mode = |item| choice(item, AddressMode::ALL, AddressMode::name);
        let mut address = [AddressMode::default(); 3];
        match self.get("address").map(|item| (item, array(item))) {
            Some((_, Ok(items))) if (1..=address.len()).contains(&items.len()) => {
                for (axis, item) in address.iter_mut().zip(items) {
                    *axis = mode(item)?;
                }
            }
            Some((item, Ok(_))) => return refuse(item.span(), "expected one to three modes"),
            Some((item, Err(_))) => address.fill(mode(item)?),
            None => {}
        }
        Ok(Sampler {
            filter: filter("filter")?,
            level_filter: filter("level_filter")?,
            address,
            force_unnormalized: self.switch("force_unnormalized")?,
        })
    }
}

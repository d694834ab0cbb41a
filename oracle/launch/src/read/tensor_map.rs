//! Reads a `tensor_map`, with the rules of `cuTensorMapEncodeTiled` or `cuTensorMapEncodeIm2col`.
//! It becomes a plain value of 128 bytes.

use super::value::{array, count, integer, string};
use super::{Item, Read, Reader, Table, refuse, suggestion};
use crate::{Element, ElementType, MapField, TensorMap, Value};

const KEYS: &[&str] = &[
    "memory",
    "shape",
    "box",
    "swizzle",
    "atomicity",
    "offset",
    "strides",
    "type",
    "fill",
    "element_strides",
    "lower",
    "upper",
];
const LARGEST_BOX: u32 = 256;
const MOST_PIXELS: u32 = 1024;
const LARGEST_ELEMENT_STRIDE: u32 = 8;
/// Rows, of the tensor and of the box, are multiples of so many bytes.
const ROW_UNIT: u64 = 16;

/// The types that only a tensor map has, each with its bits in memory and its number in PTX ISA table 33.
const OWN_TYPES: [(&str, u64, u64); 4] =
    [("tf32", 32, 11), ("b4x16", 4, 13), ("b4x16_p64", 4, 14), ("b6x16_p32", 6, 15)];

/// PTX ISA table 33. A copy does not look at the sign of a narrow integer.
fn type_number(ty: ElementType) -> u64 {
    match ty {
        ElementType::I8 | ElementType::U8 | ElementType::E4m3 | ElementType::E5m2 => 0,
        ElementType::I16 | ElementType::U16 => 1,
        ElementType::U32 => 2,
        ElementType::I32 => 3,
        ElementType::U64 => 4,
        ElementType::I64 => 5,
        ElementType::F16 => 6,
        ElementType::F32 => 7,
        ElementType::F64 => 9,
        ElementType::Bf16 => 10,
    }
}

fn sizes(item: &Item<'_>, largest: u32) -> Read<Vec<u64>> {
    let size = |item: &Item<'_>| match count::<u32>(item)? {
        size if (1..=largest).contains(&size) => Ok(u64::from(size)),
        _ => refuse(item.span(), format!("this size must be from 1 to {largest}")),
    };
    let sizes: Vec<u64> = array(item)?.iter().map(size).collect::<Read<_>>()?;
    if !(1..=usize::from(TensorMap::AXES)).contains(&sizes.len()) {
        return refuse(item.span(), "expected one to five sizes");
    }
    Ok(sizes)
}

fn check_rows(sizes: &[u64], bits: u64, item: &Item<'_>) -> Read<()> {
    if sizes.len() > 1 && !(sizes[0] * bits).is_multiple_of(8 * ROW_UNIT) {
        return refuse(item.span(), format!("the first size must come to a multiple of {ROW_UNIT} bytes"));
    }
    Ok(())
}

fn aligned_bytes(item: &Item<'_>) -> Read<u64> {
    match count::<u64>(item)? {
        bytes if bytes.is_multiple_of(ROW_UNIT) => Ok(bytes),
        _ => refuse(item.span(), format!("this must be a multiple of {ROW_UNIT} bytes")),
    }
}

/// In bytes, of each axis after the first. With no `strides`, the tensor is dense.
fn strides(table: &Table<'_>, shape: &[u64], bits: u64) -> Read<Vec<u64>> {
    let Some(item) = table.get("strides") else {
        check_rows(shape, bits, table.require("shape")?)?;
        let grow = |stride: &mut u64, &size: &u64| {
            *stride = stride.saturating_mul(size);
            Some(*stride / 8)
        };
        return Ok(shape.iter().scan(bits, grow).collect());
    };
    if array(item)?.len() + 1 != shape.len() {
        return refuse(item.span(), "`strides` needs a number for each axis but the first");
    }
    array(item)?.iter().map(aligned_bytes).collect()
}

/// Of the bounding box of `im2col`, one for each axis of the image.
fn corners(item: &Item<'_>, axes: usize) -> Read<Vec<i16>> {
    if axes < 3 || array(item)?.len() + 2 != axes {
        return refuse(
            item.span(),
            "this needs a number for each axis but the first and the last, of three axes or more",
        );
    }
    let corner =
        |item: &Item<'_>| i16::try_from(integer(item)?).or_else(|_| refuse(item.span(), "a corner has 16 bits"));
    array(item)?.iter().map(corner).collect()
}

/// Gives `map` its box, and the mark of its mode.
fn set_box(map: &mut TensorMap, table: &Table<'_>, axes: usize, bits: u64) -> Read<()> {
    let item = table.require("box")?;
    let is_im2col = table.get("lower").or(table.get("upper")).is_some();
    let box_sizes = sizes(item, if is_im2col { MOST_PIXELS } else { LARGEST_BOX })?;
    if is_im2col {
        if box_sizes.len() != 2 || box_sizes[0] > LARGEST_BOX.into() {
            return refuse(
                item.span(),
                format!("with corners, `box` has up to {LARGEST_BOX} channels and then the pixels"),
            );
        }
        let lower = corners(table.require("lower")?, axes)?;
        for ((lower, upper), axis) in lower.into_iter().zip(corners(table.require("upper")?, axes)?).zip(1..) {
            map.set_corners(axis, [lower, upper]);
        }
    } else if box_sizes.len() != axes {
        return refuse(item.span(), "`box` needs as many sizes as `shape`");
    }
    check_rows(&box_sizes, bits, item)?;
    (0..).zip(box_sizes).for_each(|(axis, size)| map.set(MapField::BoxSize(axis), size));
    let mark = if is_im2col { TensorMap::IM2COL_MARK } else { TensorMap::MARK };
    map.0[TensorMap::SIZE - mark.len()..].copy_from_slice(&mark);
    Ok(())
}

/// The modes stand in the order of their numbers in PTX ISA table 33.
fn set_swizzle(map: &mut TensorMap, table: &Table<'_>) -> Read<()> {
    let mut bytes: u32 = 0;
    if let Some(item) = table.get("swizzle") {
        bytes = count(item)?;
        let Some(mode) = [0, 32, 64, 128, 96].iter().position(|&known| known == bytes) else {
            return refuse(item.span(), "`swizzle` is 0, 32, 64, 96 or 128");
        };
        map.set(MapField::Swizzle, mode as u64);
    }
    let Some(item) = table.get("atomicity") else { return Ok(()) };
    let name = string(item)?;
    match ["16B", "32B", "32B_flip_8B", "64B"].iter().position(|&known| known == name) {
        None => refuse(item.span(), r#"`atomicity` is "16B", "32B", "32B_flip_8B" or "64B""#),
        Some(1..) if bytes != 128 => refuse(item.span(), "this atomicity needs `swizzle = 128`"),
        Some(mode) => {
            map.set(MapField::SwizzleAtomicity, mode as u64);
            Ok(())
        }
    }
}

fn element_strides(table: &Table<'_>, axes: usize) -> Read<Vec<u64>> {
    let Some(item) = table.get("element_strides") else { return Ok(vec![1; axes]) };
    let strides = sizes(item, LARGEST_ELEMENT_STRIDE)?;
    if strides.len() == axes { Ok(strides) } else { refuse(item.span(), "this needs as many numbers as `shape`") }
}

impl Reader<'_> {
    pub(super) fn tensor_map(&self, item: &Item<'_>) -> Read<Value> {
        let Some(entries) = item.get_ref().as_table() else {
            return refuse(item.span(), "expected a table with `memory`, `shape` and `box`");
        };
        let table = Table::new(entries, item.span(), KEYS)?;
        let memory = table.require("memory")?;
        let name = string(memory)?;
        let Some(position) = self.memories.iter().position(|&known| known == name) else {
            let message = format!("no `[[memory]]` is named `{name}`; {}", suggestion(name, self.memories));
            return refuse(memory.span(), message);
        };
        let plain = |ty: ElementType| (8 * ty.size() as u64, type_number(ty), ty.is_float());
        let (bits, number, is_float) = match table.get("type").map(string).transpose()? {
            Some(name) if let Some(&(_, bits, number)) = OWN_TYPES.iter().find(|it| it.0 == name) => {
                (bits, number, bits == 32)
            }
            Some(_) => plain(table.element_type()?),
            None => plain(self.bulk.element_type(&self.tables[position])?),
        };
        let shape = sizes(table.require("shape")?, u32::MAX)?;
        let mut map = TensorMap([0; TensorMap::SIZE]);
        set_box(&mut map, &table, shape.len(), bits)?;
        let strides = strides(&table, &shape, bits)?;
        map.set(MapField::Rank, shape.len() as u64 - 1);
        map.set(MapField::ElementType, number);
        set_swizzle(&mut map, &table)?;
        if let Some(fill) = table.get("fill") {
            match string(fill)? {
                "zero" => {}
                "nan" if is_float => map.set(MapField::Fill, 1),
                _ => return refuse(fill.span(), "`fill` is \"zero\", or for floats \"nan\""),
            }
        }
        for (&stride, axis) in strides.iter().zip(0..) {
            map.set(MapField::Stride(axis), stride);
        }
        for ((&size, step), axis) in shape.iter().zip(element_strides(&table, shape.len())?).zip(0..) {
            map.set(MapField::Size(axis), size);
            map.set(MapField::ElementStride(axis), step);
        }
        let mut elements: Vec<_> = map.0.chunks(8).map(|word| Element::Bits(ElementType::U64.read(word))).collect();
        elements[0] =
            Element::Address { memory: name.into(), offset: table.get("offset").map_or(Ok(0), aligned_bytes)? };
        Ok(Value { ty: ElementType::U64, elements })
    }
}

//! Reads a `tensor_map`, with the rules of `cuTensorMapEncodeTiled`. It becomes a plain value of 128 bytes.

use super::value::{array, count, string};
use super::{Item, Read, Reader, Table, refuse, suggestion};
use crate::{Element, ElementType, MapField, TensorMap, Value};

const KEYS: &[&str] = &["memory", "shape", "box", "swizzle", "offset", "strides", "type", "fill"];
const LARGEST_BOX: u32 = 256;
/// Rows, of the tensor and of the box, are multiples of so many bytes.
const ROW_UNIT: u64 = 16;

/// In the same table. It is an `f32` in memory, which a copy rounds.
const TF32: u64 = 11;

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

fn check_rows(sizes: &[u64], ty: ElementType, item: &Item<'_>) -> Read<()> {
    if sizes.len() > 1 && !(sizes[0] * ty.size() as u64).is_multiple_of(ROW_UNIT) {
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
fn strides(table: &Table<'_>, shape: &[u64], ty: ElementType) -> Read<Vec<u64>> {
    let Some(item) = table.get("strides") else {
        check_rows(shape, ty, table.require("shape")?)?;
        let grow = |stride: &mut u64, &size: &u64| {
            *stride = stride.saturating_mul(size);
            Some(*stride)
        };
        return Ok(shape.iter().scan(ty.size() as u64, grow).collect());
    };
    if array(item)?.len() + 1 != shape.len() {
        return refuse(item.span(), "`strides` needs a number for each axis but the first");
    }
    array(item)?.iter().map(aligned_bytes).collect()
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
        let (ty, number) = match table.get("type").map(string).transpose()? {
            Some("tf32") => (ElementType::F32, TF32),
            Some(_) => table.element_type().map(|ty| (ty, type_number(ty)))?,
            None => self.bulk.element_type(&self.tables[position]).map(|ty| (ty, type_number(ty)))?,
        };
        let shape = sizes(table.require("shape")?, u32::MAX)?;
        let box_item = table.require("box")?;
        let box_sizes = sizes(box_item, LARGEST_BOX)?;
        if box_sizes.len() != shape.len() {
            return refuse(box_item.span(), "`box` needs as many sizes as `shape`");
        }
        let strides = strides(&table, &shape, ty)?;
        check_rows(&box_sizes, ty, box_item)?;

        let mut map = TensorMap([0; TensorMap::SIZE]);
        map.0[TensorMap::SIZE - TensorMap::MARK.len()..].copy_from_slice(&TensorMap::MARK);
        map.set(MapField::Rank, shape.len() as u64 - 1);
        map.set(MapField::ElementType, number);
        if let Some(swizzle) = table.get("swizzle") {
            let bytes: u32 = count(swizzle)?;
            let Some(mode) = [0, 32, 64, 128].iter().position(|&known| known == bytes) else {
                return refuse(swizzle.span(), "`swizzle` is 0, 32, 64 or 128");
            };
            map.set(MapField::Swizzle, mode as u64);
        }
        if let Some(fill) = table.get("fill") {
            match string(fill)? {
                "zero" => {}
                "nan" if ty.is_float() => map.set(MapField::Fill, 1),
                _ => return refuse(fill.span(), "`fill` is \"zero\", or for floats \"nan\""),
            }
        }
        for (&stride, axis) in strides.iter().zip(0..) {
            map.set(MapField::Stride(axis), stride);
        }
        for ((&size, &box_size), axis) in shape.iter().zip(&box_sizes).zip(0..) {
            map.set(MapField::Size(axis), size);
            map.set(MapField::BoxSize(axis), box_size);
            map.set(MapField::ElementStride(axis), 1);
        }
        let mut elements: Vec<_> = map.0.chunks(8).map(|word| Element::Bits(ElementType::U64.read(word))).collect();
        elements[0] =
            Element::Address { memory: name.into(), offset: table.get("offset").map_or(Ok(0), aligned_bytes)? };
        Ok(Value { ty: ElementType::U64, elements })
    }
}

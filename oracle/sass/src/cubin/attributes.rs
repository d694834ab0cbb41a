//! The `.nv.info` sections. Each is a list of a format, an attribute, and 16 bits that are a value or a payload's length.

use std::ops::Range;

use super::{Elf, Error, section_bytes};

const WITH_PAYLOAD: u8 = 4;

const LARGEST_BLOCK: u8 = 0x05;
const PARAMETER_BANK: u8 = 0x0a;
const REQUIRED_BLOCK: u8 = 0x10;
const LEAST_STACK: u8 = 0x12;
const PARAMETER: u8 = 0x17;
const CLUSTER_SIZE: u8 = 0x3d;
const EXPLICIT_CLUSTER: u8 = 0x3e;
/// In a kernel with more than 4 kB of parameters.
const LARGE_PARAMETER: u8 = 0x45;

/// What the driver must know of a kernel.
#[derive(Clone, Debug, Default)]
pub(crate) struct Attributes {
    /// Each as bytes of bank 0, in order.
    pub(crate) parameters: Vec<Range<usize>>,
    /// It may need more, for recursion and `alloca`.
    pub(crate) stack_bytes: u32,
    pub(crate) required_block: Option<[u32; 3]>,
    pub(crate) largest_block: Option<[u32; 3]>,
    pub(crate) has_clusters: bool,
}

impl Attributes {
    /// `symbol` is the number of the kernel's symbol.
    pub(super) fn read(elf: &Elf<'_>, kernel: &str, symbol: usize) -> Result<Self, Error> {
        let mut attributes = Self::default();
        let mut start = 0;
        let mut parameters = Vec::new();
        for (attribute, words) in entries(section_bytes(elf, &format!(".nv.info.{kernel}"))?)? {
            match (attribute, &words[..]) {
                (PARAMETER_BANK, &[_, place]) => start = place & 0xffff,
                (PARAMETER, &[_, place, flags]) => parameters.push((place & 0xffff, place >> 16, flags >> 18)),
                (LARGE_PARAMETER, &[_, place, flags]) => parameters.push((place & 0xffff, place >> 16, flags & 0xffff)),
                (REQUIRED_BLOCK, &[x, y, z]) => attributes.required_block = Some([x, y, z]),
                (LARGEST_BLOCK, &[x, y, z]) => attributes.largest_block = Some([x, y, z]),
                (CLUSTER_SIZE | EXPLICIT_CLUSTER, _) => attributes.has_clusters = true,
                _ => {}
            }
        }
        parameters.sort_unstable();
        let bytes = |(_, offset, size)| (start + offset) as usize..(start + offset + size) as usize;
        attributes.parameters = parameters.into_iter().map(bytes).collect();
        for (attribute, words) in entries(section_bytes(elf, ".nv.info")?)? {
            if let (LEAST_STACK, &[owner, bytes]) = (attribute, &words[..])
                && owner as usize == symbol
                && bytes != u32::MAX
            {
                attributes.stack_bytes = bytes;
            }
        }
        Ok(attributes)
    }
}

/// Each attribute, with the words of its payload.
fn entries(mut bytes: &[u8]) -> Result<Vec<(u8, Vec<u32>)>, Error> {
    let mut entries = Vec::new();
    while let Some((&[format, attribute, low, high], rest)) = bytes.split_first_chunk() {
        let length = if format == WITH_PAYLOAD { u16::from_le_bytes([low, high]).into() } else { 0 };
        let (payload, rest) =
            rest.split_at_checked(length).ok_or_else(|| Error::Damaged("an attribute is cut short".into()))?;
        entries.push((attribute, payload.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)).collect()));
        bytes = rest;
    }
    Ok(entries)
}

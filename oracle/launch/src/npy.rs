//! NumPy's `.npy` files: a header that gives the type and the shape, and then the elements.

use std::fs::{self, File};
use std::io::{self, Read, Seek};
use std::path::Path;

use npyz::{DType, Endianness, NpyHeader, Order, TypeChar, WriteOptions, WriterBuilder};

use crate::ElementType;

/// Far more than the header of an array of plain numbers takes.
const LONGEST_HEADER: u64 = 4096;
/// Such a header has two. The parser of headers takes exponential time over many that are nested.
const MOST_BRACKETS: usize = 6;

/// NumPy's names. It has none for the narrow floats.
const NAMES: [(ElementType, &str); 11] = [
    (ElementType::I8, "|i1"),
    (ElementType::U8, "|u1"),
    (ElementType::I16, "<i2"),
    (ElementType::U16, "<u2"),
    (ElementType::I32, "<i4"),
    (ElementType::U32, "<u4"),
    (ElementType::I64, "<i8"),
    (ElementType::U64, "<u8"),
    (ElementType::F16, "<f2"),
    (ElementType::F32, "<f4"),
    (ElementType::F64, "<f8"),
];

/// An open file, of which only the header has been read.
pub(crate) struct Npy {
    /// Booleans and raw items are unsigned, and a complex number is two floats.
    pub(crate) ty: ElementType,
    /// Of all elements, in bytes.
    pub(crate) size: u64,
    item_size: usize,
    is_big_endian: bool,
    header: NpyHeader,
    file: File,
}

fn invalid(message: impl Into<String>) -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, message.into())
}

fn element_type(kind: TypeChar, size: usize) -> Option<ElementType> {
    let named = |name: String| NAMES.into_iter().find(|(_, known)| known[1..] == name).map(|(ty, _)| ty);
    match kind {
        TypeChar::Bool | TypeChar::RawData => ElementType::unsigned(size),
        TypeChar::Complex => named(format!("f{}", size / 2)),
        _ => named(format!("{kind}{size}")),
    }
}

impl Npy {
    pub(crate) fn open(path: &Path) -> io::Result<Self> {
        let not_numbers = || invalid("its elements are not plain numbers of up to 64 bits");
        // Opening a pipe would wait for a writer.
        if !fs::metadata(path)?.is_file() {
            return Err(invalid("it is not a plain file"));
        }
        let mut file = File::open(path)?;
        let mut start = Vec::new();
        (&mut file).take(LONGEST_HEADER).read_to_end(&mut start)?;
        if !start.starts_with(b"\x93NUMPY") {
            return Err(invalid("it is not a .npy file"));
        }
        let brackets = |bytes: &[u8]| bytes.iter().filter(|byte| b"([{".contains(byte)).count();
        let length = start.get(8..10).map_or(0, |length| ElementType::U16.read(length) as usize);
        if brackets(&start[..start.len().min(10 + length)]) > MOST_BRACKETS {
            return Err(not_numbers());
        }
        let mut rest = &start[..];
        let header = NpyHeader::from_reader(&mut rest)?;
        let header_size = (start.len() - rest.len()) as u64;

        let DType::Plain(item) = header.dtype() else { return Err(not_numbers()) };
        let item_size = item.num_bytes().ok_or_else(not_numbers)?;
        let ty = element_type(item.type_char(), item_size).ok_or_else(not_numbers)?;
        let size = header.shape().iter().fold(item_size as u64, |size, &length| size.saturating_mul(length));
        let held = file.metadata()?.len().saturating_sub(header_size);
        if held != size {
            return Err(invalid(format!("its header promises {size} bytes, and {held} follow")));
        }
        file.seek(io::SeekFrom::Start(header_size))?;
        Ok(Self { ty, size, item_size, is_big_endian: item.endianness() == Endianness::Big, header, file })
    }

    /// Little-endian, and with the last index running fastest, however they were saved.
    pub(crate) fn bytes(mut self) -> io::Result<Vec<u8>> {
        let mut bytes = vec![0; self.size as usize];
        self.file.read_exact(&mut bytes)?;
        if self.is_big_endian {
            bytes.chunks_mut(self.ty.size()).for_each(<[u8]>::reverse);
        }
        if self.header.order() == Order::C {
            return Ok(bytes);
        }
        let item = |mut index: u64| {
            let mut saved = 0;
            for (length, stride) in self.header.shape().iter().zip(self.header.strides()).rev() {
                saved += index % length * stride;
                index /= length;
            }
            &bytes[saved as usize * self.item_size..][..self.item_size]
        };
        Ok((0..self.header.len()).flat_map(item).copied().collect())
    }
}

/// The `.npy` file of one row of elements. The narrow floats, which NumPy lacks, are saved as unsigned integers.
pub fn npy_file(ty: ElementType, bytes: &[u8]) -> Vec<u8> {
    let name_of = |wanted| NAMES.into_iter().find(|(ty, _)| Some(*ty) == wanted).map(|(_, name)| name);
    let name = name_of(Some(ty)).or(name_of(ElementType::unsigned(ty.size())));
    let item = name.and_then(|name| name.parse().ok()).expect("each size has an unsigned type, which NumPy has");
    let count = bytes.len().div_ceil(ty.size());
    let options = WriteOptions::new_header_only().dtype(DType::Plain(item)).shape(&[count as u64]);
    let mut file = options.writer(Vec::new()).write_header_only().expect("a vector takes any header");
    let size = file.len() + count * ty.size();
    file.extend_from_slice(bytes);
    file.resize(size, 0);
    file
}

//! A cubin: an ELF file with a section of code for each kernel, which mostly also holds all that the kernel calls.

mod attributes;
mod lines;
mod link;
mod variables;

use object::elf::{EM_CUDA, ET_EXEC, FileHeader64};
use object::read::elf::{ElfFile64, FileHeader};
use object::{LittleEndian, Object, ObjectSection};

pub(crate) use self::attributes::Attributes;
use self::link::Linked;
pub(crate) use self::variables::{Home, Patch, Relocation, Symbol};

type Elf<'a> = ElfFile64<'a, LittleEndian>;

/// The size of every instruction.
pub(crate) const INSTRUCTION_BYTES: usize = 16;
/// From this version of the ABI on, the architecture is in the second byte of the flags, and not in the first.
const SECOND_BYTE_ABI: u8 = 8;

/// Why a cubin cannot be run.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    #[error("it is no cubin, or a damaged one: {0}")]
    Damaged(String),
    #[error("it is relocatable; link it with nvlink first")]
    Relocatable,
    #[error("the disassembly lacks the instruction at offset {0:#x}")]
    Unlisted(usize),
}

impl From<object::Error> for Error {
    fn from(error: object::Error) -> Self {
        Self::Damaged(error.to_string())
    }
}

/// The kernels and variables of a cubin.
#[derive(Clone, Debug)]
pub struct Cubin {
    sm: u32,
    pub(crate) kernels: Vec<Kernel>,
    /// By their numbers in the file.
    pub(crate) symbols: Vec<Symbol>,
    /// The first bytes of `.global` variables, of bank 3, which is `.const`, and of bank 4, which holds addresses.
    pub(crate) globals: Image,
    pub(crate) constants: Image,
    pub(crate) addresses: Image,
}

/// A section of data.
#[derive(Clone, Debug, Default)]
pub(crate) struct Image {
    pub(crate) bytes: Vec<u8>,
    pub(crate) relocations: Vec<Relocation>,
}

#[derive(Clone, Debug)]
pub(crate) struct Kernel {
    pub(crate) name: String,
    pub(crate) code: Linked,
    pub(crate) attributes: Attributes,
    /// With what the driver reserves before it.
    pub(crate) shared_bytes: u64,
    /// Bank 2: jump tables and literals.
    pub(crate) tables: Image,
    /// Offsets in the code, rising, each with the line of PTX that starts there.
    pub(crate) ptx_lines: Vec<(u64, u32)>,
}

impl Cubin {
    pub fn parse(bytes: &[u8]) -> Result<Self, Error> {
        let elf = Elf::parse(bytes)?;
        let header: &FileHeader64<LittleEndian> = elf.elf_header();
        if header.e_machine(LittleEndian) != EM_CUDA {
            return Err(Error::Damaged("it is for another kind of processor".into()));
        }
        if header.e_type(LittleEndian) != ET_EXEC {
            return Err(Error::Relocatable);
        }
        let flags = header.e_flags(LittleEndian).0.to_le_bytes();
        Ok(Self {
            sm: flags[usize::from(header.e_ident.abi_version >= SECOND_BYTE_ABI)].into(),
            kernels: kernels(&elf)?,
            symbols: variables::symbols(&elf)?,
            globals: Image::read(&elf, ".nv.global.init")?,
            constants: Image::read(&elf, ".nv.constant3")?,
            addresses: Image::read(&elf, ".nv.constant4")?,
        })
    }

    /// The number in the name of its target.
    pub fn sm(&self) -> u32 {
        self.sm
    }

    /// Whether its target is one whose instructions are modelled.
    pub fn is_modelled(&self) -> bool {
        (80..=121).contains(&self.sm)
    }

    /// As `nvdisasm -b` takes it, such as `SM80`. From sm_90 on it is the variant that has every instruction.
    pub fn architecture(&self) -> String {
        format!("SM{}{}", self.sm, if self.sm >= 90 { "a" } else { "" })
    }

    /// Whether it has a `.global` or a `.const` variable of this name.
    pub fn has_variable(&self, name: &str) -> bool {
        self.symbols.iter().any(|symbol| symbol.name == name && !matches!(symbol.home, Home::Driver | Home::Other))
    }

    /// The instructions of all its kernels.
    pub fn code(&self) -> Vec<u8> {
        self.kernels.iter().flat_map(|kernel| &kernel.code.bytes).copied().collect()
    }

    /// The kernel and the offset of an instruction of only zeros, which no card takes.
    pub fn blank_instruction(&self) -> Option<(&str, usize)> {
        self.kernels.iter().find_map(|kernel| {
            let index = kernel.code.bytes.chunks(INSTRUCTION_BYTES).position(|word| word == [0; INSTRUCTION_BYTES])?;
            Some((kernel.name.as_str(), index * INSTRUCTION_BYTES))
        })
    }
}

fn kernels(elf: &Elf<'_>) -> Result<Vec<Kernel>, Error> {
    let mut ptx_lines = lines::by_section(elf)?;
    let mut kernels = Vec::new();
    for symbol in variables::entries(elf) {
        let name = symbol.name;
        let shared = elf.section_by_name(&format!(".nv.shared.{name}"));
        kernels.push(Kernel {
            name: name.into(),
            code: link::link(elf, symbol.section)?,
            attributes: Attributes::read(elf, name, symbol.number)?,
            shared_bytes: shared.map_or(0, |section| section.size()),
            tables: Image::read(elf, &format!(".nv.constant2.{name}"))?,
            ptx_lines: ptx_lines.remove(&symbol.section).unwrap_or_default(),
        });
    }
    Ok(kernels)
}

/// The bytes of a section, or none if it is missing.
fn section_bytes<'a>(elf: &Elf<'a>, name: &str) -> Result<&'a [u8], Error> {
    Ok(elf.section_by_name(name).map(|section| section.data()).transpose()?.unwrap_or_default())
}

impl Image {
    fn read(elf: &Elf<'_>, name: &str) -> Result<Self, Error> {
        let Some(section) = elf.section_by_name(name) else { return Ok(Self::default()) };
        Ok(Self { bytes: section.data()?.to_vec(), relocations: variables::relocations(&section) })
    }
}

//! In the code of `ptxas -g` each function has a section of its own, and the driver puts in the addresses of calls and
//! returns. Here a kernel's callees are laid behind it, as ptxas does at other times, and an address is an offset.

use object::{Object, ObjectSection, ObjectSymbol, RelocationFlags, RelocationTarget, SectionIndex, SymbolKind};

use super::{Elf, Error, INSTRUCTION_BYTES};

const LOW_WORD: u32 = 0x38;
const HIGH_WORD: u32 = 0x39;
/// Before sm_90, and from there on.
const CALLS: [u32; 2] = [0x3a, 0x4b];

/// A kernel with all that it calls.
#[derive(Clone, Debug, Default)]
pub(crate) struct Linked {
    pub(crate) bytes: Vec<u8>,
    /// The offsets of the instructions whose last operand the driver sets, each with that operand.
    pub(crate) operands: Vec<(usize, u64)>,
    /// Whether the driver must set more than these, such as the address of a variable.
    pub(crate) is_incomplete: bool,
}

pub(super) fn link(elf: &Elf<'_>, kernel: SectionIndex) -> Result<Linked, Error> {
    let mut linked = Linked::default();
    // Each section that has been laid down, with its start.
    let mut placed = vec![(kernel, linked.append(elf, kernel)?)];
    let mut done = 0;
    while let Some(&(section, start)) = placed.get(done) {
        done += 1;
        for (offset, relocation) in elf.section_by_index(section)?.relocations() {
            let (RelocationTarget::Symbol(symbol), RelocationFlags::Elf { r_type }) =
                (relocation.target(), relocation.flags())
            else {
                linked.is_incomplete = true;
                continue;
            };
            let symbol = elf.symbol_by_index(symbol)?;
            let is_known = [LOW_WORD, HIGH_WORD].contains(&r_type.0) || CALLS.contains(&r_type.0);
            let Some(home) = symbol.section_index().filter(|_| is_known && symbol.kind() == SymbolKind::Text) else {
                linked.is_incomplete = true;
                continue;
            };
            let base = match placed.iter().find(|&&(other, _)| other == home) {
                Some(&(_, base)) => base,
                None => {
                    // One bank cannot hold the tables of two functions.
                    linked.is_incomplete |= elf.section_by_name(&format!(".nv.constant2.{}", symbol.name()?)).is_some();
                    let base = linked.append(elf, home)?;
                    placed.push((home, base));
                    base
                }
            };
            let address = (base as u64).wrapping_add(symbol.address()).wrapping_add_signed(relocation.addend());
            let operand = if r_type.0 == HIGH_WORD { address >> 32 } else { address };
            linked.operands.push((start.saturating_add(offset as usize), operand));
        }
    }
    Ok(linked)
}

impl Linked {
    /// Gives the start of `section`.
    fn append(&mut self, elf: &Elf<'_>, section: SectionIndex) -> Result<usize, Error> {
        let section = elf.section_by_index(section)?;
        let code = section.data()?;
        if code.len() % INSTRUCTION_BYTES != 0 {
            return Err(Error::Damaged(format!("the code of `{}` ends within an instruction", section.name()?)));
        }
        self.bytes.extend(code);
        Ok(self.bytes.len() - code.len())
    }
}

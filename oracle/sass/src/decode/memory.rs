//! Loads, stores, atomics, fences and asynchronous copies.

use warpsmith_machine::{Addressing, Mask, Ordering, Scope, Semantics, Space};

use super::bits::selection;
use super::operands::Kind;
use super::{Decoded, Decoder, Refusal, ensure};
use crate::bank::SHARED_WINDOW;
use crate::code::{Action, AsyncCopy, Atomic, Content, Reduction, Transfer, Update, Words};
use crate::number::Format;
use crate::registers::{Flag, Predicate, Row, Source};
use crate::syntax::{bank_reference, integer};

/// Modifiers that only steer caches.
const HINTS: [&str; 17] = [
    "EF", "EN", "EL", "LU", "EU", "NA", "CONSTANT", "PRIVATE", "BYPASS", "LTC64B", "LTC128B", "LTC256B", "ENL2",
    "EFL2", "ELL2", "U", "SPIN",
];

const SCOPES: [(&str, Scope); 5] =
    [("CTA", Scope::Block), ("SM", Scope::Block), ("VC", Scope::Gpu), ("GPU", Scope::Gpu), ("SYS", Scope::System)];

/// The bytes of an access, and whether it is extended by its sign.
const SIZES: [(&str, (u32, bool)); 8] = [
    ("U8", (1, false)),
    ("S8", (1, true)),
    ("U16", (2, false)),
    ("S16", (2, true)),
    ("32", (4, false)),
    ("64", (8, false)),
    ("128", (16, false)),
    ("256", (32, false)),
];

/// Machine code does not say which accesses acquire or release, so each strong one is taken to do both.
const STRONG: Ordering = Ordering { semantics: Semantics::AcqRel, scope: Scope::System };

impl Decoder<'_> {
    /// `None` if `name` is of another family.
    pub(super) fn memory(&mut self, name: &str) -> Option<Decoded> {
        Some(match name {
            "LD" => self.load(Space::Generic),
            "LDG" => self.load(Space::Global),
            "LDS" => self.load(Space::Shared),
            "LDL" => self.load(Space::Local),
            "LDC" | "LDCU" => self.load_constant(),
            "ST" => self.store(Space::Generic),
            "STG" => self.store(Space::Global),
            "STS" => self.store(Space::Shared),
            "STL" => self.store(Space::Local),
            "ATOM" => self.atomic(Space::Generic),
            "ATOMG" => self.atomic(Space::Global),
            "ATOMS" => self.atomic(Space::Shared),
            "RED" | "REDG" => self.atomic(Space::Global),
            "QSPC" => self.query_space(),
            "LDGSTS" => self.async_copy(),
            "LDGDEPBAR" => Ok(Action::CommitCopies),
            "DEPBAR" => self.wait_for_copies(),
            "MEMBAR" => self.fence(),
            "CCTL" | "CCTLL" => self.cache_control(),
            "ERRBAR" | "CGAERRBAR" => Ok(Action::Nothing),
            _ => return None,
        })
    }

    /// Takes the modifiers that all accesses to `space` share.
    fn ordering(&mut self, space: Space) -> Decoded<Ordering> {
        self.ignore(&HINTS);
        // It says that addresses have 64 bits.
        ensure(self.has("E") == matches!(space, Space::Generic | Space::Global))?;
        let is_strong = self.pick(&[("STRONG", ()), ("MMIO", ())]).is_some();
        self.pick(&SCOPES);
        Ok(if is_strong { STRONG } else { Ordering::WEAK })
    }

    fn size(&mut self) -> (u32, bool) {
        self.pick(&SIZES).unwrap_or((4, false))
    }

    fn load(&mut self, space: Space) -> Decoded {
        let ordering = self.ordering(space)?;
        let (bytes, is_signed) = self.size();
        if bytes == 32 {
            return self.load_eight_words(space, ordering);
        }
        let words = self.result_words(bytes.div_ceil(4))?;
        Ok(Action::Load(Transfer { address: self.address(space)?, bytes, is_signed, words, ordering }))
    }

    /// `LDG.256 high, low, address [, mask]`. In each half, the words of the mask arrive packed.
    fn load_eight_words(&mut self, space: Space, ordering: Ordering) -> Decoded {
        let high = self.register()?;
        let low = self.register()?;
        let address = self.address(space)?;
        let wanted = if self.is_at_end() { 0xff } else { self.number()? };
        let mut words = Words::new();
        for (first, wanted) in [(low, wanted & 0xf), (high, wanted >> 4)] {
            for index in 0..4 {
                let earlier = (wanted & ((1 << index) - 1)).count_ones();
                words.push(if wanted >> index & 1 == 1 { self.written(first.word(earlier)) } else { Row::SINK });
            }
        }
        Ok(Action::Load(Transfer { address, bytes: 32, is_signed: false, words, ordering }))
    }

    fn store(&mut self, space: Space) -> Decoded {
        let ordering = self.ordering(space)?;
        let (bytes, is_signed) = self.size();
        let address = self.address(space)?;
        let mut words = self.source_words(bytes.div_ceil(4).min(4), "")?;
        if bytes == 32 {
            words.extend(self.source_words(4, "")?);
        }
        Ok(Action::Store(Transfer { address, bytes, is_signed, words, ordering }))
    }

    fn load_constant(&mut self) -> Decoded {
        let (bytes, is_signed) = self.size();
        let words = self.result_words(bytes.div_ceil(4))?;
        let (bank, terms) = bank_reference(self.peek()).ok_or(Refusal::Form)?;
        if matches!(bytes, 4 | 8) && integer(terms).is_some() {
            let result = [words[0], words.get(1).copied().unwrap_or(Row::SINK)];
            return selection(result, [self.source(Kind::integer(8 * bytes))?, Source::ZERO], Predicate::TRUE);
        }
        self.take()?;
        let address = self.address_of(terms, Space::Const)?;
        Ok(Action::LoadConstant {
            bank,
            transfer: Transfer { address, bytes, is_signed, words, ordering: Ordering::WEAK },
        })
    }

    /// `ATOM [p,] [d,] address, operand [, replacement]`, and `RED`, which has no results.
    fn atomic(&mut self, space: Space) -> Decoded {
        self.ordering(space)?;
        let counts_lanes = self.has("POPC") && self.has("INC");
        let (update, bytes) =
            if counts_lanes { (Update::Integer(Reduction::Add), self.size().0) } else { self.update()? };
        let count = bytes.div_ceil(4);
        let done = self.flag();
        let words = if self.peek().contains('[') { Words::new() } else { self.result_words(count)? };
        let address = self.address(space)?;
        let operand = match counts_lanes {
            true => Words::from_slice(&[self.row(Content::Immediate(1))]),
            false => self.source_words(count, "")?,
        };
        let swaps = matches!(update, Update::CompareSwap | Update::CompareStore);
        let replacement = if swaps { self.source_words(count, "")? } else { Words::new() };
        ensure(bytes <= 8 || bytes == 16 && !matches!(update, Update::Integer(_)))?;
        ensure(!counts_lanes || words.iter().all(|&row| row == Row::SINK))?;
        ensure(update != Update::CompareStore || words.is_empty() || done == Flag::SINK)?;
        let transfer = Transfer { address, bytes, is_signed: false, words, ordering: STRONG };
        Ok(Action::Atomic(Box::new(Atomic { transfer, update, operand, replacement, done })))
    }

    /// With the bytes that it updates.
    fn update(&mut self) -> Decoded<(Update, u32)> {
        let floats = [
            ("F16x2", (Format::F16, 4)),
            ("F16x4", (Format::F16, 8)),
            ("F16x8", (Format::F16, 16)),
            ("BF16x2", (Format::Bf16, 4)),
            ("BF16x4", (Format::Bf16, 8)),
            ("BF16x8", (Format::Bf16, 16)),
            ("F32", (Format::F32, 4)),
            ("F32x2", (Format::F32, 8)),
            ("F32x4", (Format::F32, 16)),
            ("F64", (Format::F64, 8)),
        ];
        if let Some((format, bytes)) = self.pick(&floats) {
            self.ignore(&["RN"]);
            let updates = [
                ("ADD", Update::FloatAdd { format, flushes: self.has("FTZ") }),
                ("MIN", Update::FloatExtreme { format, is_minimum: true }),
                ("MAX", Update::FloatExtreme { format, is_minimum: false }),
            ];
            return Ok((self.require(&updates)?, bytes));
        }
        let (bytes, is_signed) = self.pick(&[("S32", (4, true)), ("S64", (8, true))]).unwrap_or_else(|| self.size());
        let others = [
            ("INC", Update::Increment),
            ("DEC", Update::Decrement),
            ("EXCH", Update::Exchange),
            ("CAS", Update::CompareSwap),
            ("CAST", Update::CompareStore),
        ];
        let update = self.reduction(is_signed).map(Update::Integer).or_else(|| self.pick(&others));
        Ok((update.ok_or(Refusal::Form)?, bytes))
    }

    pub(super) fn reduction(&mut self, is_signed: bool) -> Option<Reduction> {
        self.pick(&[
            ("ADD", Reduction::Add),
            ("SUM", Reduction::Add),
            ("AND", Reduction::And),
            ("OR", Reduction::Or),
            ("XOR", Reduction::Xor),
            ("MIN", Reduction::Min { is_signed }),
            ("MAX", Reduction::Max { is_signed }),
        ])
    }

    /// `QSPC p, RZ, address`. With no clusters, the cluster's shared memory (`.D`) is the block's.
    fn query_space(&mut self) -> Decoded {
        ensure(self.has("E"))?;
        let wanted =
            self.require(&[("G", Space::Global), ("L", Space::Local), ("S", Space::Shared), ("D", Space::Shared)])?;
        let flag = self.flag();
        ensure(self.result()? == Row::SINK)?;
        let address = self.address(Space::Generic)?;
        Ok(Action::Compute(Box::new(move |registers, mask| {
            let space = |generic: u64| match Addressing::Wide.space_of(generic) {
                Space::Local => Space::Local,
                Space::Global if generic >> 32 == SHARED_WINDOW.into() => Space::Shared,
                _ => Space::Global,
            };
            let addresses = address.of_lanes(registers);
            registers.set_flag(flag, mask, Mask::from_fn(|lane| space(addresses[lane]) == wanted));
        })))
    }

    /// `LDGSTS shared, global [, p]`
    fn async_copy(&mut self) -> Decoded {
        self.ordering(Space::Global)?;
        let (bytes, _) = self.size();
        ensure(matches!(bytes, 4 | 8 | 16))?;
        Ok(Action::Copy(Box::new(AsyncCopy {
            to: self.address(Space::Shared)?,
            from: self.address(Space::Global)?,
            bytes,
            reads: self.predicate_or(Predicate::TRUE)?,
            is_partial: self.has("ZFILL"),
        })))
    }

    /// `DEPBAR.LE SB0, n`. The other scoreboards count instructions that are done at once here.
    fn wait_for_copies(&mut self) -> Decoded {
        ensure(self.has("LE"))?;
        let counts_copies = self.take()? == "SB0";
        let pending = self.number()? as u64;
        self.current.operands.clear();
        Ok(if counts_copies { Action::WaitForCopies { pending } } else { Action::Nothing })
    }

    fn fence(&mut self) -> Decoded {
        self.require(&[("SC", ()), ("ALL", ())])?;
        self.require(&SCOPES).map(Action::Fence)
    }

    /// Memory is coherent here, so to invalidate or to prefetch does nothing.
    fn cache_control(&mut self) -> Decoded {
        self.ignore(&["E"]);
        self.require(&[("IVALL", ()), ("PF1", ()), ("PF2", ())])?;
        self.current.operands.clear();
        Ok(Action::Nothing)
    }
}

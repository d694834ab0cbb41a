//! Special registers, and the instructions in which lanes see each other's values.

use warpsmith_machine::Space;

use super::operands::Kind;
use super::{Decoded, Decoder, Refusal, ensure};
use crate::bank::SHARED_WINDOW;
use crate::code::{
    Action, Brought, Element, Exchange, ExchangeKind, Fragment, Matrix, Product, Reduction, Shuffle, Special, Vote,
};
use crate::number::Format;
use crate::registers::{Flag, Predicate, Row};

fn exchange(kind: ExchangeKind, brought: Brought, result: Row, flag: Flag) -> Decoded {
    Ok(Action::Exchange(Box::new(Exchange { kind, brought, result, flag })))
}

fn matrix(matrix: Matrix) -> Decoded {
    Ok(Action::Matrix(Box::new(matrix)))
}

impl Decoder<'_> {
    /// `None` if `name` is of another family.
    pub(super) fn warp(&mut self, name: &str) -> Option<Decoded> {
        Some(match name {
            "S2R" | "S2UR" => self.special(32),
            "CS2R" | "CS2UR" if self.has("32") => self.special(32),
            "CS2R" | "CS2UR" => self.special(64),
            "SHFL" => self.shuffle(),
            "VOTE" | "VOTEU" => self.vote(),
            "MATCH" => self.match_lanes(),
            "REDUX" | "CREDUX" => self.reduce(),
            "R2UR" => self.first_lane(),
            "ELECT" => self.elect(),
            "LDSM" => self.load_matrices(),
            "STSM" => self.store_matrices(),
            "MOVM" => self.transpose(),
            "HMMA" => self.float_matrix_product(),
            "IMMA" => self.integer_matrix_product(),
            _ => return None,
        })
    }

    fn special(&mut self, bits: u32) -> Decoded {
        let result = self.target(bits)?;
        let special = match self.take()? {
            "SRZ" => Special::Constant(0),
            name if bits == 64 => return Err(Refusal::Because(format!("the special register {name}"))),
            "SR_TID.X" => Special::Thread(0),
            "SR_TID.Y" => Special::Thread(1),
            "SR_TID.Z" => Special::Thread(2),
            "SR_CTAID.X" => Special::Block(0),
            "SR_CTAID.Y" => Special::Block(1),
            "SR_CTAID.Z" => Special::Block(2),
            "SR_LANEID" => Special::Lane,
            "SR_VIRTID" => Special::VirtualId,
            "SR_LTMASK" => Special::LaneMask([true, false, false]),
            "SR_LEMASK" => Special::LaneMask([true, true, false]),
            "SR_EQMASK" => Special::LaneMask([false, true, false]),
            "SR_GEMASK" => Special::LaneMask([false, true, true]),
            "SR_GTMASK" => Special::LaneMask([false, false, true]),
            "SR_LMEMHIOFF" => Special::StackLimit,
            "SR_SWINHI" => Special::Constant(SHARED_WINDOW),
            // The launch has no clusters.
            "SR_CgaCtaId" | "SR_CgaSize" => Special::Constant(0),
            name => return Err(Refusal::Because(format!("the special register {name}"))),
        };
        Ok(Action::Special(special, result))
    }

    /// `SHFL p, d, a, lane, bounds`
    fn shuffle(&mut self) -> Decoded {
        let modes =
            [("IDX", Shuffle::Index), ("UP", Shuffle::Up), ("DOWN", Shuffle::Down), ("BFLY", Shuffle::Butterfly)];
        let mode = self.require(&modes)?;
        let flag = self.flag();
        let result = self.result()?;
        let [value, lane, bounds] = self.sources(3, Kind::Word)?;
        exchange(ExchangeKind::Shuffle { mode, lane, bounds }, Brought::Value(value), result, flag)
    }

    /// `VOTE [ballot,] p, vote`
    fn vote(&mut self) -> Decoded {
        let vote = self.require(&[("ALL", Vote::All), ("ANY", Vote::Any), ("EQ", Vote::Equal)])?;
        let result = if self.is_at_predicate() { Row::SINK } else { self.result()? };
        let flag = self.flag();
        exchange(ExchangeKind::Vote(vote), Brought::Vote(self.predicate()?), result, flag)
    }

    fn match_lanes(&mut self) -> Decoded {
        let kind = self.require(&[("ANY", ExchangeKind::MatchAny), ("ALL", ExchangeKind::MatchAll)])?;
        let width = if self.has("U64") { Kind::Long } else { Kind::Word };
        let flag = self.flag();
        let result = self.result()?;
        exchange(kind, Brought::Value(self.source(width)?), result, flag)
    }

    fn reduce(&mut self) -> Decoded {
        let is_signed = self.has("S32");
        let reduction = self.reduction(is_signed).unwrap_or(Reduction::And);
        let result = self.result()?;
        exchange(ExchangeKind::Reduce(reduction), Brought::Value(self.source(Kind::Word)?), result, Flag::SINK)
    }

    /// `R2UR [p,] d, a`
    fn first_lane(&mut self) -> Decoded {
        let flag = self.flag();
        let result = self.result()?;
        exchange(ExchangeKind::First, Brought::Value(self.source(Kind::Word)?), result, flag)
    }

    /// `ELECT p, d, PT`
    fn elect(&mut self) -> Decoded {
        let flag = self.flag();
        let result = self.result()?;
        ensure(self.predicate()? == Predicate::TRUE)?;
        exchange(ExchangeKind::Elect, Brought::Vote(Predicate::TRUE), result, flag)
    }

    /// Whether the matrices of 8 by 8 halves are transposed, and how many they are.
    fn matrix_shape(&mut self) -> Decoded<(bool, u32)> {
        ensure(self.has("16"))?;
        Ok((self.require(&[("M88", false), ("MT88", true)])?, self.pick(&[("2", 2), ("4", 4)]).unwrap_or(1)))
    }

    fn load_matrices(&mut self) -> Decoded {
        let (transposes, count) = self.matrix_shape()?;
        let words = self.result_words(count)?;
        matrix(Matrix::Load { address: self.address(Space::Shared)?, words, transposes })
    }

    fn store_matrices(&mut self) -> Decoded {
        let (transposes, count) = self.matrix_shape()?;
        matrix(Matrix::Store {
            address: self.address(Space::Shared)?,
            words: self.source_words(count, "")?,
            transposes,
        })
    }

    fn transpose(&mut self) -> Decoded {
        ensure(self.matrix_shape()? == (true, 1))?;
        matrix(Matrix::Transpose { result: self.result()?, source: self.source_words(1, "")?[0] })
    }

    fn float_matrix_product(&mut self) -> Decoded {
        let shape = self.require(&[("1684", (16, 4)), ("1688", (16, 8)), ("16816", (16, 16))])?;
        let sum = Element::Float(self.require(&[("F16", Format::F16), ("F32", Format::F32)])?);
        let factor = self.pick(&[("BF16", Element::Float(Format::Bf16)), ("TF32", Element::Tf32)]);
        let factor = factor.unwrap_or(Element::Float(Format::F16));
        // Each lane has a word of B or more.
        ensure(shape.1 * factor.bits() >= 128)?;
        self.matrix_product(shape, [factor, factor, sum])
    }

    fn integer_matrix_product(&mut self) -> Decoded {
        let shape = self.require(&[("8816", (8, 16)), ("16816", (16, 16)), ("16832", (16, 32))])?;
        let bytes =
            [("S8", true), ("U8", false)].map(|(name, is_signed)| (name, Element::Integer { bits: 8, is_signed }));
        let elements = [self.require(&bytes)?, self.require(&bytes)?, Element::Integer { bits: 32, is_signed: true }];
        self.matrix_product(shape, elements)
    }

    fn matrix_product(&mut self, (rows, depth): (u32, u32), [a, b, c]: [Element; 3]) -> Decoded {
        const COLUMNS: u32 = 8;
        let words = |elements: u32, element: Element| elements * element.bits() / (32 * 32);
        matrix(Matrix::Multiply(Product {
            rows: rows as usize,
            depth: depth as usize,
            d: self.result_words(words(rows * COLUMNS, c))?,
            a: Fragment { words: self.source_words(words(rows * depth, a), ".ROW")?, element: a },
            b: Fragment { words: self.source_words(words(depth * COLUMNS, b), ".COL")?, element: b },
            c: Fragment { words: self.source_words(words(rows * COLUMNS, c), "")?, element: c },
        }))
    }
}

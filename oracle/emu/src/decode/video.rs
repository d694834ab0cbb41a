//! Decodes the video instructions, whose operands carry selectors such as `.b0` and `.h10`.

use warpsmith_ptx::{Ident, Operand};

use super::opcode::Inst;
use super::operand::Resolve;
use super::{Decoded, Decoder, Refusal};
use crate::alu::{Alu, Field, Int, Relations, Secondary, Ty, Video, VideoOp};
use crate::code::Reg;

/// The width of the fields that a selector picks, and their positions as written: the highest lane first.
type Selector<'a> = Option<(u8, &'a [u8])>;

impl<'a> Decoder<'a> {
    pub(super) fn video(&mut self, inst: &mut Inst<'_>) -> Decoded<()> {
        let name = inst.name.trim_end_matches(['2', '4']);
        let lanes = inst.name[name.len()..].parse().unwrap_or(1);
        let &[d, a, b, ref c @ ..] = inst.operands else { return Err(Refusal::Form) };
        let [(a, a_negated), (b, b_negated), (c, c_negated)] = [a, b, c.first().copied().unwrap_or(Operand::Int(0))]
            .map(|operand| match operand {
                Operand::Negated(ident) if name == "vmad" => (ident.into(), true),
                _ => (operand, false),
            });
        let op = match name {
            "vmad" => VideoOp::Mad {
                negate: [a_negated != b_negated, c_negated],
                plus_one: inst.has("po"),
                shift: inst.choose(&[("shr7", 7), ("shr15", 15)]).unwrap_or(0),
            },
            "vadd" => VideoOp::Add,
            "vsub" => VideoOp::Sub,
            "vavrg" => VideoOp::Average,
            "vabsdiff" => VideoOp::AbsDiff,
            "vmin" => VideoOp::Min,
            "vmax" => VideoOp::Max,
            "vset" => VideoOp::Set(inst.pick(Relations::from_name).ok_or(Refusal::Form)?),
            _ => VideoOp::Shift { left: name == "vshl", clamp: inst.clamps()? },
        };
        let types = [if name == "vset" { Int::U32 } else { inst.int()? }, inst.int()?, inst.int()?];
        let secondary = inst.choose(&[("add", Secondary::Add), ("min", Secondary::Min), ("max", Secondary::Max)]);
        let [(a, a_selector), (b, b_selector)] = [self.selected(a, Self::source)?, self.selected(b, Self::source)?];
        let (d, d_selector) = self.selected(d, Self::dest)?;
        let c = self.source(c, Ty::U32)?;
        let video = Video {
            op,
            saturate: inst.has("sat"),
            secondary: secondary.unwrap_or(Secondary::Merge),
            result: written(types[0], lanes, d_selector)?,
            a: read(types[1], lanes, 0, a_selector)?,
            b: read(types[2], lanes, 1, b_selector)?,
        };
        self.alu(Alu::Video(video), d, &[a, b, c]);
        Ok(())
    }

    fn selected(&mut self, operand: Operand, plain: Resolve<'a>) -> Decoded<(Reg, Selector<'a>)> {
        if let Operand::Ident(Ident::Name(text)) = operand
            && let Some((name, selector)) = self.body.str(text).rsplit_once('.')
            && let [width @ (b'b' | b'h'), positions @ ..] = selector.as_bytes()
            && !positions.is_empty()
        {
            return Ok((self.named_register(name)?, Some((if *width == b'b' { 8 } else { 16 }, positions))));
        }
        Ok((plain(self, operand, Ty::U32)?, None))
    }
}

fn position(digit: u8, end: u8) -> Decoded<u8> {
    Some(digit.wrapping_sub(b'0')).filter(|&position| position < end).ok_or(Refusal::Form)
}

/// The fields of source number `which`, 0 or 1.
fn read(ty: Int, lanes: u8, which: u8, selector: Selector<'_>) -> Decoded<Field> {
    let bits = selector.map_or(32 / lanes, |(bits, _)| bits);
    let per_word = 32 / bits;
    let mut positions = [None; 4];
    for lane in 0..lanes {
        positions[usize::from(lane)] = Some(match selector {
            None => which * per_word + lane,
            Some((_, &[digit])) if lanes == 1 => which * per_word + position(digit, per_word)?,
            Some((_, digits)) if digits.len() == usize::from(lanes) && per_word == lanes => {
                position(digits[usize::from(lanes - 1 - lane)], 2 * per_word)?
            }
            Some(_) => return Err(Refusal::Form),
        });
    }
    Ok(Field { ty: ty.with_bits(bits), positions })
}

fn written(ty: Int, lanes: u8, selector: Selector<'_>) -> Decoded<Field> {
    let Some((bits, digits)) = selector.filter(|_| lanes > 1) else { return read(ty, lanes, 0, selector) };
    let mut positions = [None; 4];
    for &digit in digits {
        let lane = position(digit, if bits == 32 / lanes { lanes } else { 0 })?;
        positions[usize::from(lane)] = Some(lane);
    }
    Ok(Field { ty: ty.with_bits(bits), positions })
}

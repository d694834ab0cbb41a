//! Puts copies that happen all at once into a sequence.

use rustc_hash::FxHashMap;
use warpsmith_ptx::Reg;

/// Orders `moves`, each `(to, from)` with its own `to`, so that none overwrites what a later one reads. A cycle goes
/// through a register that `spare` gives.
pub(super) fn sequence(moves: &[(Reg, Reg)], mut spare: impl FnMut(Reg) -> Reg) -> Vec<(Reg, Reg)> {
    let moves = moves.iter().copied().filter(|(to, from)| to != from);
    let mut source: FxHashMap<Reg, Reg> = moves.clone().collect();
    let mut readers = FxHashMap::<Reg, u32>::default();
    moves.clone().for_each(|(_, from)| *readers.entry(from).or_default() += 1);

    let mut ordered = Vec::with_capacity(source.len());
    for (mut to, _) in moves.clone() {
        while readers.get(&to).is_none_or(|&count| count == 0) {
            let Some(from) = source.remove(&to) else { break };
            ordered.push((to, from));
            readers.entry(from).and_modify(|count| *count -= 1);
            to = from;
        }
    }
    // All that is left is cycles.
    for (first, _) in moves {
        if source.contains_key(&first) {
            let (saved, mut to) = (spare(first), first);
            ordered.push((saved, first));
            while let Some(from) = source.remove(&to) {
                ordered.push((to, if from == first { saved } else { from }));
                to = from;
            }
        }
    }
    ordered
}

#[cfg(test)]
mod tests {
    use warpsmith_ptx::RegClass;

    use super::*;

    const REGISTERS: u32 = 5;

    #[test]
    fn every_assignment_of_five_registers_is_kept() {
        let reg = |index| Reg::new(RegClass::B32, index);
        for code in 0..REGISTERS.pow(REGISTERS) {
            let wanted: Vec<u32> = (0..REGISTERS).map(|to| code / REGISTERS.pow(to) % REGISTERS).collect();
            let moves: Vec<_> = (0..).zip(&wanted).map(|(to, &from)| (reg(to), reg(from))).collect();
            let ordered = sequence(&moves, |_| reg(REGISTERS));

            let mut held: Vec<u32> = (0..=REGISTERS).collect();
            ordered.iter().for_each(|(to, from)| held[to.index as usize] = held[from.index as usize]);
            assert_eq!(held[..REGISTERS as usize], wanted, "{ordered:?}");
            let saves = ordered.iter().filter(|(to, _)| to.index == REGISTERS).count();
            assert_eq!(ordered.len() - saves, moves.iter().filter(|(to, from)| to != from).count());
        }
    }
}

//! `switch`: a table where the cases are dense, a chain where they are few, and otherwise a search that ends in those.

use warpsmith_ir::{Block, InstData, Op};
use warpsmith_ptx::{Needs, Operand, Reg, RegClass, Statement};

use super::control::Exits;
use super::{Selector, type_name_of};
use crate::error::Result;

const BRANCH_TABLE: Needs = Needs::new(30, 60);

/// The most cases that are tested one by one.
const LONGEST_CHAIN: usize = 3;

/// The fewest cases that make a table worth its indirect branch.
const SHORTEST_TABLE: usize = 8;

/// The most entries of a table for each case in it.
const SPARSEST_TABLE: i128 = 4;

/// The values from `low` to `high`, as signed numbers, that go to one block.
#[derive(Clone, Copy)]
struct Case {
    low: i64,
    high: i64,
    target: Block,
}

struct Switch<'a> {
    exits: &'a Exits,
    value: Reg,
    default: Block,
}

impl Selector<'_> {
    pub(super) fn switch(&mut self, exits: &Exits, data: &InstData, value: Reg) -> Result {
        self.arithmetic_width(self.type_of(data.operands[0]), data)?;
        let mut default = data.blocks[0];
        let cases = data.operands.iter().zip(&data.blocks).skip(1).filter(|&(_, &target)| target != default);
        let mut cases: Vec<Case> = cases
            .filter_map(|(&number, &target)| {
                self.cx.as_sint(number).map(|number| Case { low: number as i64, high: number as i64, target })
            })
            .collect();
        cases.sort_unstable_by_key(|case| case.low);
        cases.dedup_by(|next, case| {
            let joins = next.target == case.target && next.low.checked_sub(1) == Some(case.high);
            case.high = if joins { next.high } else { case.high };
            joins
        });
        if matches!(self.body[default].insts[..], [only] if self.body[only].op == Op::Unreachable) {
            default = cases.pop().map_or(default, |last| last.target);
        }
        self.search(&Switch { exits, value, default }, &cases, true);
        Ok(())
    }

    /// Branches to the one of `targets` that `index` gives the position of.
    pub(super) fn branch_by_index(&mut self, index: Reg, targets: &[Block]) {
        let Some((&default, others)) = targets.split_first() else { return };
        let cases: Vec<Case> = (1..).zip(others).map(|(low, &target)| Case { low, high: low, target }).collect();
        self.search(&Switch { exits: &Exits::default(), value: index, default }, &cases, true);
    }

    /// Branches to the case that holds the value. Only the last part of the search may fall into the next block.
    fn search(&mut self, switch: &Switch, cases: &[Case], is_last: bool) {
        if cases.len() <= LONGEST_CHAIN {
            return self.chain(switch, cases, switch.exits.next.filter(|_| is_last));
        }
        let span = i128::from(cases[cases.len() - 1].high) - i128::from(cases[0].low) + 1;
        if cases.len() >= SHORTEST_TABLE
            && span <= SPARSEST_TABLE * cases.len() as i128
            && self.target.offers(BRANCH_TABLE)
        {
            return self.branch_table(switch, cases);
        }
        let ((lower, upper), label) = (cases.split_at(cases.len() / 2), self.fresh_label("cases"));
        let opcode = ["setp.ge", type_name_of('s', switch.value)];
        let is_upper = self.compute(RegClass::Pred, &opcode, &[switch.value.into(), Operand::Int(upper[0].low)]);
        self.emit(&["bra"], &[label.into()]).when(is_upper);
        self.search(switch, lower, false);
        self.out.push(Statement::Label(label));
        self.search(switch, upper, is_last);
    }

    /// `value - low`, and whether `value` lies from `low` to `high`.
    fn test_range(&mut self, value: Reg, low: i64, high: i64) -> (Reg, Reg) {
        let index = match low {
            0 => value,
            _ => self.compute(value.class, &["sub", type_name_of('s', value)], &[value.into(), Operand::Int(low)]),
        };
        let last = Operand::Int(high.wrapping_sub(low));
        (index, self.compute(RegClass::Pred, &["setp.le", type_name_of('u', value)], &[index.into(), last]))
    }

    fn test_case(&mut self, value: Reg, case: &Case) -> Reg {
        if case.low < case.high {
            return self.test_range(value, case.low, case.high).1;
        }
        self.compute(RegClass::Pred, &["setp.eq", type_name_of('s', value)], &[value.into(), Operand::Int(case.low)])
    }

    /// Tests the cases one by one. One that goes to `next` comes last, and falls into it.
    fn chain(&mut self, switch: &Switch, cases: &[Case], next: Option<Block>) {
        let falling = cases.iter().find(|case| Some(case.target) == next && case.target != switch.default);
        for case in cases.iter().filter(|case| falling.is_none_or(|falling| falling.low != case.low)) {
            let (matches, label) = (self.test_case(switch.value, case), self.destination(switch.exits, case.target));
            self.emit(&["bra"], &[label.into()]).when(matches);
        }
        if let Some(case) = falling {
            let (matches, label) = (self.test_case(switch.value, case), self.destination(switch.exits, switch.default));
            self.emit(&["bra"], &[label.into()]).unless(matches);
        } else if next != Some(switch.default) {
            self.jump(switch.exits, switch.default);
        }
    }

    fn branch_table(&mut self, switch: &Switch, cases: &[Case]) {
        let (low, default) = (cases[0].low, self.destination(switch.exits, switch.default));
        let (index, is_within) = self.test_range(switch.value, low, cases[cases.len() - 1].high);
        self.emit(&["bra"], &[default.into()]).unless(is_within);
        let mut targets = Vec::new();
        for case in cases {
            targets.resize(case.low.abs_diff(low) as usize, default.into());
            targets.resize(case.high.abs_diff(low) as usize + 1, self.destination(switch.exits, case.target).into());
        }
        let (index, table, targets) =
            (self.resized(index, RegClass::B32), self.fresh_label("table"), self.out.list(&targets));
        self.out.push(Statement::BranchTargets(table, targets));
        self.emit(&["brx.idx"], &[index.into(), table.into()]);
    }
}

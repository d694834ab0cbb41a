//! Orders basic blocks for the scheduler, which always runs the lanes that are furthest behind.
//!
//! Lanes that part meet again as early as they can if each block comes after all that lead to it, but for the back
//! edges of loops, and if each loop's body comes before what follows the loop. Compilers order blocks as they like.

use std::ops::Range;

use crate::code::{Action, Op, Target};

/// Loops that nest deeper keep their blocks in the order of the text. That is slower to run, and no less right.
const MAX_LOOP_DEPTH: u32 = 24;

pub(super) fn ends_block(op: &Op) -> bool {
    match op.action {
        Action::Branch { .. } | Action::Switch { .. } => true,
        Action::Return | Action::Exit => op.guard.is_none(),
        _ => false,
    }
}

fn targets(op: &mut Op) -> impl Iterator<Item = &mut Target> {
    let (several, last): (&mut [Target], _) = match &mut op.action {
        Action::Branch { taken, next } => (std::slice::from_mut(taken), Some(next)),
        Action::Switch { targets, next, .. } => (targets, Some(next)),
        _ => (&mut [], None),
    };
    several.iter_mut().chain(last)
}

/// Where the block that ends in `op` leads.
pub(super) fn successors(op: &Op) -> impl Iterator<Item = Target> {
    let (several, last): (&[Target], _) = match &op.action {
        Action::Branch { taken, next } => (std::slice::from_ref(taken), Some(next)),
        Action::Switch { targets, next, .. } => (targets, Some(next)),
        _ => (&[], None),
    };
    several.iter().chain(last).copied()
}

/// Turns labels into positions, orders the blocks, and counts the steps ahead of each operation.
pub(super) fn arrange(ops: &mut Vec<Op>, labels: &[u32]) {
    let mut goes_back = false;
    for (position, op) in ops.iter_mut().enumerate() {
        for target in targets(op) {
            *target = labels[*target as usize];
            goes_back |= *target as usize <= position;
        }
    }
    skip_jumps(ops);
    if goes_back {
        reorder(ops);
    }
    let mut ahead = 0;
    let mut straight = 0;
    for op in ops.iter_mut().rev() {
        let is_straight = op.guard.is_none() && op.action.is_common();
        op.straight = if is_straight { straight } else { 0 };
        straight = if is_straight { straight + 1 } else { 0 };
        let asks_scheduler = ends_block(op) || (op.guard.is_none() && matches!(op.action, Action::Call(_)));
        // Lanes come back to a barrier, and then pay for what follows it.
        op.ahead = if asks_scheduler { 1 } else { ahead + 1 };
        ahead = if op.guard.is_none() && matches!(op.action, Action::Barrier(_)) { 0 } else { op.ahead };
    }
}

/// A branch to a jump goes straight to where that jump leads.
fn skip_jumps(ops: &mut [Op]) {
    for position in (0..ops.len()).rev() {
        let Action::Branch { taken, next } = ops[position].action else { continue };
        let [taken, next] = [taken, next].map(|target| match ops[target as usize] {
            Op { action: Action::Branch { taken, .. }, guard: None, .. } => taken,
            _ => target,
        });
        ops[position].action = Action::Branch { taken, next };
    }
}

fn reorder(ops: &mut Vec<Op>) {
    let ends = (0..ops.len()).filter(|&position| ends_block(&ops[position]));
    let blocks: Vec<Range<usize>> =
        ends.scan(0, |start, end| Some(std::mem::replace(start, end + 1)..end + 1)).collect();
    let block_at = |target: Target| blocks.partition_point(|block| block.end <= target as usize);
    let successors = blocks.iter().map(|block| successors(&ops[block.end - 1]).map(block_at).collect()).collect();
    let mut sorter = Sorter { successors, visits: vec![Visit::UNSEEN; blocks.len()], reversed: Vec::new() };
    sorter.sort(&[0], 0);
    let (mut starts, mut arranged) = (vec![0; blocks.len()], Vec::with_capacity(ops.len()));
    for &block in sorter.reversed.iter().rev() {
        starts[block] = arranged.len() as Target;
        arranged.extend_from_slice(&ops[blocks[block].clone()]);
    }
    arranged.iter_mut().flat_map(targets).for_each(|target| *target = starts[block_at(*target)]);
    *ops = arranged;
}

/// A block's place on the stack of Tarjan's algorithm, and the lowest place that it is known to reach.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Visit {
    place: usize,
    lowest: usize,
}

impl Visit {
    const UNSEEN: Self = Self { place: usize::MAX, lowest: 0 };
    const DONE: Self = Self { place: usize::MAX, lowest: usize::MAX };
}

/// Sorts the strongly connected components, and within each the components that remain without its header.
struct Sorter {
    successors: Vec<Vec<usize>>,
    visits: Vec<Visit>,
    /// The order so far, from the end. A block that cannot be reached is left out.
    reversed: Vec<usize>,
}

impl Sorter {
    fn sort(&mut self, roots: &[usize], depth: u32) {
        let (mut stack, mut path) = (Vec::new(), Vec::<(usize, usize)>::new());
        let mut roots = roots.iter().copied();
        loop {
            let next = match path.last_mut() {
                Some((block, edge)) => self.successors[*block].get(std::mem::replace(edge, *edge + 1)).copied(),
                None => roots.next(),
            };
            let reached = match next {
                Some(block) if self.visits[block] == Visit::UNSEEN => {
                    self.visits[block] = Visit { place: stack.len(), lowest: stack.len() };
                    stack.push(block);
                    path.push((block, 0));
                    continue;
                }
                Some(block) => self.visits[block].place,
                None => {
                    let Some((block, _)) = path.pop() else { return };
                    let Visit { place, lowest } = self.visits[block];
                    if lowest == place {
                        self.component(stack.split_off(place), depth);
                    }
                    lowest
                }
            };
            if let Some(&(block, _)) = path.last() {
                self.visits[block].lowest = self.visits[block].lowest.min(reached);
            }
        }
    }

    /// The first of `blocks` is the one through which the component was entered.
    fn component(&mut self, mut blocks: Vec<usize>, depth: u32) {
        let header = blocks.swap_remove(0);
        self.visits[header] = Visit::DONE;
        if depth < MAX_LOOP_DEPTH && !blocks.is_empty() {
            blocks.iter().for_each(|&block| self.visits[block] = Visit::UNSEEN);
            self.sort(&self.successors[header].clone(), depth + 1);
        } else {
            blocks.iter().for_each(|&block| self.visits[block] = Visit::DONE);
            blocks.sort_unstable_by(|a, b| b.cmp(a));
            self.reversed.append(&mut blocks);
        }
        self.reversed.push(header);
    }
}

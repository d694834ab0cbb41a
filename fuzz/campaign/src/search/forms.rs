//! Chooses which of the own back end's cases ptxas sees. It costs more than the whole rest of the loop, so it gets few
//! and small cases that between them hold each new form of instruction, and each opcode that is new to so old a target.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, BinaryHeap};

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap};
use serde::{Deserialize, Serialize};
use warpsmith_diff::Program;
use warpsmith_ptx::isa::{Mnemonic, Modifier, Opcode};
use warpsmith_ptx::{Space, Target};

use crate::Assemble;

/// One case in so many goes to ptxas whatever it holds. It is prime, so that the sample moves through the batch.
const SAMPLE: u64 = 1021;

/// What a case costs ptxas besides its instructions, in instructions.
const COST_OF_A_CASE: usize = 50;
/// Keeps the fraction of a gain divided by a cost.
const WORTH_SCALE: usize = 1 << 20;

/// A processor's number, and ten times a version of PTX.
type Level = [u32; 2];

/// The level of what counts as seen on every target.
const ANY_LEVEL: Level = [u32::MAX; 2];

/// The forms and opcodes that ptxas has seen, each with the lowest processor and the lowest version that it came with.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Forms(#[serde(serialize_with = "sorted")] FxHashMap<String, Level>);

fn sorted<S: serde::Serializer>(forms: &FxHashMap<String, Level>, serializer: S) -> Result<S::Ok, S::Error> {
    forms.iter().collect::<BTreeMap<_, _>>().serialize(serializer)
}

/// A case, and what in it was new when its round began.
pub(super) struct Candidate {
    seed: u64,
    news: Vec<(String, Level)>,
    is_sampled: bool,
    cost: usize,
}

impl Forms {
    fn covers(&self, name: &str, level: Level) -> bool {
        self.0.get(name).is_some_and(|lowest| lowest[0] <= level[0] && lowest[1] <= level[1])
    }

    /// How far `candidate` takes these forms towards `goal`, for its cost. An opcode that another case has on a lower
    /// level is worth nothing, since that case must be chosen anyway.
    fn worth(&self, candidate: &Candidate, goal: &Forms) -> usize {
        let is_wanted = |(name, level): &&(String, Level)| {
            let is_unmet = |at: usize| self.0.get(name).is_none_or(|seen| seen[at] > level[at]);
            (0..level.len()).any(|at| goal.0[name][at] == level[at] && is_unmet(at))
        };
        let gain = candidate.news.iter().filter(is_wanted).count() + usize::from(candidate.is_sampled);
        (gain * WORTH_SCALE).div_ceil(candidate.cost)
    }

    fn add(&mut self, candidate: &Candidate) {
        for (name, level) in &candidate.news {
            let lowest = self.0.entry(name.clone()).or_insert(*level);
            *lowest = [lowest[0].min(level[0]), lowest[1].min(level[1])];
        }
    }

    /// The case of `seed`, whose PTX has these forms, unless ptxas can do without it.
    pub(super) fn candidate<'a>(
        &self,
        seed: u64,
        program: &Program,
        forms: impl Iterator<Item = &'a str>,
        assemble: Assemble,
    ) -> Option<Candidate> {
        let module = program.module();
        let processor = module.target.first().and_then(|name| name.parse::<Target>().ok());
        let level = [processor.map_or(0, |target| target.sm.into()), module.version.number()];
        let mut news = Vec::new();
        for text in forms {
            // What a target lacks is an opcode. The kinds of operand that it takes are the same on all.
            for (name, level) in [(opcode_of(text).text(), level), (text, ANY_LEVEL)] {
                if !self.covers(name, level) {
                    news.push((name.to_owned(), level));
                }
            }
        }
        news.sort_unstable();
        news.dedup();
        let is_sampled = assemble == Assemble::All || seed.is_multiple_of(SAMPLE);
        (is_sampled || !news.is_empty()).then(|| {
            let bodies = module.functions().flat_map(|function| &function.body);
            let cost = COST_OF_A_CASE + bodies.map(|body| body.instructions().count()).sum::<usize>();
            Candidate { seed, news, is_sampled, cost }
        })
    }

    /// Covers all that is new in `batches`, and gives the chosen seeds of each.
    pub(super) fn choose(&mut self, batches: &[&[Candidate]]) -> Vec<Vec<u64>> {
        let mut goal = Forms::default();
        batches.iter().copied().flatten().for_each(|candidate| goal.add(candidate));
        // A greedy cover. A case's worth only falls, so it is worked out again only when the case comes first.
        let places =
            batches.iter().enumerate().flat_map(|(batch, cases)| (0..cases.len()).map(move |case| (batch, case)));
        let mut queue: BinaryHeap<_> = places.map(|place| (usize::MAX, Reverse(place))).collect();
        let mut chosen = vec![Vec::new(); batches.len()];
        while let Some((earlier_worth, Reverse((batch, case)))) = queue.pop() {
            let candidate = &batches[batch][case];
            match self.worth(candidate, &goal) {
                0 => {}
                worth if worth < earlier_worth => queue.push((worth, Reverse((batch, case)))),
                _ => {
                    self.add(candidate);
                    chosen[batch].push(candidate.seed);
                }
            }
        }
        chosen
    }
}

fn opcode_of(form: &str) -> Opcode<'_> {
    Opcode::new(form.split_once(' ').map_or(form, |(opcode, _)| opcode))
}

/// Whether a second run of PTX with this form can end otherwise: its threads meet, or ptxas may fuse a product.
pub(super) fn may_vary(form: &str) -> bool {
    use Mnemonic::*;
    let opcode = opcode_of(form);
    match opcode.mnemonic() {
        Some(Bar | Barrier | Atom | Red | Redux | Shfl | Vote | Match | Fence | Membar | Mbarrier | Cp) => true,
        // A product with a stated rounding never fuses.
        Some(Mul) => !opcode
            .modifiers()
            .any(|modifier| matches!(modifier, Modifier::Rounding(_) | Modifier::Word("lo" | "hi" | "wide"))),
        Some(Ld | St | Cvta | Isspacep | Ldmatrix | Stmatrix) => {
            opcode.semantics().is_some() || opcode.spaces().any(|space| space.declared() == Space::Shared)
        }
        _ => false,
    }
}

/// The forms of one batch. Its cases have most of them in common, so each is stored once.
#[derive(Default)]
pub(super) struct FormTable(IndexSet<String, FxBuildHasher>);

/// The distinct forms of one program, as positions in a table.
#[derive(Default)]
pub(super) struct FormSet(Vec<usize>);

impl FormTable {
    pub(super) fn add(&mut self, program: &Program) -> FormSet {
        let mut positions = Vec::new();
        program.module().for_each_form(|form| {
            positions.push(self.0.get_index_of(form).unwrap_or_else(|| self.0.insert_full(form.to_owned()).0));
        });
        positions.sort_unstable();
        positions.dedup();
        FormSet(positions)
    }

    pub(super) fn names(&self, forms: &FormSet) -> impl Iterator<Item = &str> {
        forms.0.iter().map(|&position| self.0[position].as_str())
    }

    pub(super) fn opcodes(&self) -> BTreeSet<String> {
        self.0.iter().map(|form| opcode_of(form).to_string()).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn case(seed: u64, cost: usize, news: &[(&str, Level)]) -> Candidate {
        let news = news.iter().map(|&(name, level)| (name.to_owned(), level)).collect();
        Candidate { seed, news, is_sampled: false, cost }
    }

    #[test]
    fn each_opcode_is_chosen_at_its_lowest_levels_in_the_smallest_case() {
        let cases = [
            case(0, 10, &[("add", [90, 80]), ("mul", [90, 80])]),
            case(1, 900, &[("add", [50, 60])]),
            case(2, 100, &[("add", [50, 60])]),
            case(3, 200, &[("mul", [50, 70])]),
            case(4, 300, &[("mul", [60, 60])]),
            Candidate { is_sampled: true, ..case(5, usize::MAX, &[]) },
        ];
        let mut forms = Forms::default();
        assert_eq!(forms.choose(&[&cases]), [[2, 3, 4, 5]]);
        assert_eq!(forms.choose(&[&cases]), [[5]]);
    }

    #[test]
    fn a_new_type_modifier_state_space_or_kind_of_operand_is_chosen() {
        let mut forms = Forms::default();
        let mut is_chosen = |instruction: &str| {
            let header = ".version 8.0\n.target sm_80\n.address_size 64\n";
            let body = format!(".reg .b32 %r<2>; .reg .b64 %rd<2>; {instruction};");
            let program = Program::parse(&format!("{header}.entry k() {{ {body} }}")).unwrap();
            let mut table = FormTable::default();
            let set = table.add(&program);
            let candidate = forms.candidate(1, &program, table.names(&set), Assemble::New);
            forms.choose(&[candidate.as_slice()]) == [[1]]
        };
        assert!(is_chosen("st.global.b32 [%rd1], %r1"));
        assert!(!is_chosen("st.global.b32 [%rd0+4], %r0"));
        assert!(is_chosen("st.relaxed.gpu.global.u32 [%rd1], %r1"));
        assert!(is_chosen("st.param.b32 [%rd1], %r1"));
        assert!(is_chosen("st.global.b32 [%r1], %r1"));
    }
}

//! Cases and variants are defined, and the interpreter finds what the generator worked out.

use warpsmith_emu::InlineAssembly;
use warpsmith_interp::{Interpreter, Options};
use warpsmith_ir::{DataLayout, Module, parse};
use warpsmith_launch::{Launch, Outcome};
use warpsmith_smith::{Config, Error, Mutator, traits};

use crate::cases;

fn options_for(launch: &Launch) -> Options {
    let has = |flag: &str| launch.flags.iter().any(|other| other == flag);
    let mut options = Options::default();
    options.layout = DataLayout::nvptx(!has("-mtriple=nvptx-nvidia-cuda"), has("-nvptx-short-ptr"));
    options
}

fn interpret(module: &Module, launch: &Launch, steps: Option<u64>) -> Option<Outcome> {
    let mut options = options_for(launch);
    options.run.limits.steps = steps.unwrap_or(1_000_000);
    Interpreter::new(module, &options).with_inline_ptx(&mut InlineAssembly::default()).run(launch).ok()
}

#[test]
fn the_interpreter_finds_what_the_generator_worked_out() {
    let config = Config::default();
    let (mut predicted, mut elements) = (0, 0);
    let mut for_llc = config.clone();
    (for_llc.llvm, for_llc.features) = (Some(22), "variadics".parse().unwrap());
    for case in cases(&config, 0..250).chain(cases(&for_llc, 0..3)) {
        let outcome = interpret(&case.module, &case.launch, None).unwrap_or_else(|| panic!("no run:\n{case:?}"));
        assert!(outcome.finished(), "{}\n{case:?}", outcome.end);
        assert_eq!(case.launch.check(&outcome).first(), None, "{case:?}");
        for (_, expect) in case.launch.expects() {
            predicted += expect.elements.iter().flatten().count();
            elements += expect.elements.len();
        }
    }
    assert!(predicted * 4 > elements * 3, "{predicted} of {elements}");
}

fn has_one_result_under_any_schedule(features: &str, flags: &[&str], count: u64) {
    let mut config = Config::default();
    config.features = features.parse().unwrap();
    config.flags = flags.iter().map(|&flag| flag.to_owned()).collect();
    for case in cases(&config, 0..count) {
        for schedule in 0..4 {
            let mut options = options_for(&case.launch);
            options.run.seed = schedule;
            let mut inline_ptx = InlineAssembly::default();
            let outcome = Interpreter::new(&case.module, &options).with_inline_ptx(&mut inline_ptx).run(&case.launch);
            let outcome = outcome.unwrap_or_else(|error| panic!("{error}\n{case:?}"));
            assert!(outcome.finished(), "{}\n{case:?}", outcome.end);
            assert_eq!(case.launch.check(&outcome).first(), None, "{case:?}");
        }
    }
}

#[test]
fn threads_that_meet_have_no_race_and_one_result_under_any_schedule() {
    for features in ["messages", "messages,branches,calls,vectors", "convergence,loops,branches,calls", "dynamic-stack"]
    {
        has_one_result_under_any_schedule(features, &[], 12);
    }
}

#[test]
fn asynchronous_operations_have_no_race_and_one_result_under_any_schedule() {
    for features in ["mbarriers", "async-copies", "clusters", "mbarriers,async-copies,branches,calls"] {
        has_one_result_under_any_schedule(features, &["-mcpu=sm_90a"], 5);
    }
    has_one_result_under_any_schedule("mbarriers,async-copies,loops", &["-mcpu=sm_80"], 5);
}

#[test]
fn the_points_of_a_stencil_are_the_cells_that_the_generator_worked_out() {
    has_one_result_under_any_schedule("stencils,flags,branches,calls", &[], 40);
}

#[test]
fn matrices_are_multiplied_and_moved_as_the_generator_worked_out() {
    has_one_result_under_any_schedule("matrices", &["-mcpu=sm_100a"], 2);
}

const DIVISION: &str = "
    define ptx_kernel void @k(ptr %cells) {
    entry:
      br label %loop
    loop:
      %i = phi i32 [ 0, %entry ], [ %next, %loop ]
      %cell = getelementptr inbounds i32, ptr %cells, i32 %i
      %x = load i32, ptr %cell
      %y = sdiv i32 1000, %x
      %z = shl i32 %y, 3
      store i32 %z, ptr %cell
      %next = add i32 %i, 1
      %again = icmp ult i32 %next, 4
      br i1 %again, label %loop, label %done
    done:
      ret void
    }";

fn launch(cells: &str) -> Launch {
    Launch::parse(&format!("[[arg]]\ntype = \"i32\"\nbuffer = [{cells}]\n")).unwrap()
}

#[test]
fn variants_differ_and_stay_defined() {
    let (module, mut config) = (parse(DIVISION).unwrap(), Config::default());
    config.avoid = vec![["urem".to_owned()].into(), ["sdiv".to_owned()].into()];
    let mutator = Mutator::new(&module, &launch("1, -2, 3, 7"), &interpret).unwrap();
    let mut texts = std::collections::BTreeSet::new();
    for seed in 0..100 {
        let variant = mutator.variant(&config, seed).unwrap();
        let outcome = interpret(&variant.module, &variant.launch, None).unwrap();
        assert!(outcome.finished() && !outcome.buffers[0].is_undefined(0..16), "{}", variant.module);
        assert!(!traits(&variant.module).contains("urem"));
        texts.insert(variant.module.to_string());
    }
    assert!(texts.len() > 70, "{}", texts.len());
}

#[test]
fn a_kernel_that_is_not_defined_is_not_mutated() {
    let refusal = Mutator::new(&parse(DIVISION).unwrap(), &launch("1, 0, 3, 7"), &interpret).err();
    assert_eq!(refusal, Some(Error::OriginalDoesNotRun));
}

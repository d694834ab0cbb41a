//! Verdicts, from files and from compilers that misbehave on purpose.

mod card;
mod culprits;
mod derived;
mod evidence;
mod floats;
mod forms;
mod intrinsics;
mod long_runs;
mod lowering;
mod machine_code;
mod orderings;
mod outside;
mod promises;
mod recorded;
mod tensor;
mod textures;
mod threads;
mod verdicts;

use warpsmith_diff::{Case, Compiler, Report, Settings, check};
use warpsmith_launch::Launch;
use warpsmith_testkit::{Trial, file_tests, run};

/// A trial for each function that is named.
macro_rules! trials {
    ($($test:path),* $(,)?) => {
        vec![$(Trial::test(stringify!($test), || {
            $test();
            Ok(())
        })),*]
    };
}

fn report(case: &Case, launch: Option<&Launch>, compiler: &Compiler) -> Report {
    check(case, launch, compiler, &Settings::default()).unwrap()
}

fn main() {
    warpsmith_diff::serve_if_helper();
    let mut tests = trials![
        verdicts::a_wrong_value_is_traced_to_its_store_and_origin,
        verdicts::a_lost_store_shows_where_its_value_has_no_bound,
        verdicts::each_way_for_ptx_to_go_wrong_is_a_miscompile,
        verdicts::what_the_ir_leaves_open_raises_no_alarm,
        verdicts::a_sum_that_ptxas_may_fuse_needs_the_ir_to_allow_it,
        verdicts::what_is_not_modelled_is_inconclusive,
        verdicts::a_derived_launch_finds_a_fault_and_shows_it_again,
        verdicts::a_known_deviation_labels_only_what_it_can_have_caused,
        verdicts::a_signature_outlasts_names_types_and_addresses,
        verdicts::a_library_of_the_users_gives_the_maths_that_ptx_lacks,
        culprits::a_wrong_result_of_the_own_back_end_is_laid_to_the_pass_that_brings_it,
        culprits::a_crash_of_the_own_back_end_names_the_pass_that_was_running,
        culprits::a_deviation_that_does_no_harm_does_not_label_the_fault_of_an_installed_compiler,
        derived::a_module_agrees_only_if_each_kernel_did_its_work,
        derived::the_largest_part_that_never_ran_is_named,
        derived::a_launch_file_fixes_only_what_it_names,
        floats::either_way_to_round_is_compared_in_full,
        floats::an_inexact_term_of_an_atomic_in_inline_ptx_is_compared,
        floats::a_fault_shows_though_the_bounds_are_lost,
        textures::the_emulator_stays_within_the_bounds_of_the_interpreter,
        textures::handles_of_intrinsics_and_variables_get_images,
        long_runs::each_way_to_load_from_an_input_gives_its_words,
        long_runs::a_lane_that_strays_from_an_input_is_caught,
        long_runs::a_copy_from_an_input_needs_its_wait,
        promises::a_broken_promise_clears_the_compiler_or_is_a_note,
        orderings::ir_that_relies_on_lockstep_clears_the_compiler,
        machine_code::other_machine_code_is_blamed_only_for_what_ptx_fixes,
        machine_code::a_race_shows_in_a_cubin_only_if_it_matters,
        machine_code::a_cubin_gets_a_launch_and_says_what_ran,
        machine_code::debug_code_is_linked,
        machine_code::a_packed_extreme_says_which_halves_it_kept,
        machine_code::what_ptxas_folds_into_an_operand_is_modelled,
        machine_code::the_own_back_end_keeps_a_clamped_nan_from_ptxas,
        machine_code::a_damaged_cubin_is_refused,
        outside::a_command_that_fails_is_classified,
        outside::a_hang_is_cut_off_with_its_children,
        outside::a_child_that_is_left_behind_is_ended,
        outside::a_flood_of_output_is_cut_off,
        outside::a_full_disk_or_a_missing_program_is_no_finding,
        outside::a_flag_reaches_a_command_as_text,
        outside::ptxas_names_the_line_that_it_refuses,
        outside::a_narrow_address_is_refused_once_ptxas_generates_code,
        outside::each_compiler_gets_the_dialect_that_it_reads,
        outside::libdevice_gives_the_maths_that_ptx_lacks,
        outside::nvcc_is_held_to_the_ir_of_clang,
        outside::an_atomic_of_cuda_orders_nothing,
        outside::the_host_agrees_with_the_interpreter,
        outside::cuda_source_is_held_to_the_rules_of_cuda,
        card::a_right_card_is_not_blamed_and_a_wrong_one_is,
    ];
    tests.extend(file_tests("tests/blame", "ll", verdicts::blames_the_input_and_not_its_twin));
    tests.extend(file_tests("tests/derived", "ll", verdicts::runs_every_function));
    tests.extend(file_tests("tests/search", "ll", derived::does_the_work));
    tests.extend(file_tests("tests/threads", "ll", threads::blames_only_the_wrong_twin));
    tests.extend(file_tests("tests/tensor", "ll", tensor::gives_what_is_expected));
    tests.extend(file_tests("tests/trunk", "ll", tensor::gives_what_is_expected));
    tests.extend(file_tests("tests/textures", "ll", textures::tells_right_from_wrong));
    tests.extend(file_tests("tests/textures", "cu", textures::agrees_under_a_derived_launch));
    tests.extend(file_tests("tests/lost", "ll", orderings::names_the_lost_ordering));
    tests.extend(file_tests("tests/evidence", "ll", evidence::gives_each_verdict));
    tests.extend(file_tests("tests/litmus", "ll", evidence::gives_each_verdict));
    tests.extend(file_tests("tests/ptxas/right", "ptx", machine_code::agrees_on_each_target));
    tests.extend(file_tests("tests/ptxas/wrong", "ptx", machine_code::is_wrong_only_when_optimised));
    tests.extend(file_tests("tests/ptxas/avoided", "ll", machine_code::is_written_another_way));
    tests.extend(lowering::trials());
    tests.extend(recorded::trials());
    tests.extend(intrinsics::trials());
    run(tests);
}

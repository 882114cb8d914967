"""The kinds of fault that users of other tools have met, and the tests that keep each out of radscore.

As a pytest plugin, this marks those tests: `pytest tests -m scenario` runs them all, and
`-m 'scenario(kind="Ranks")'` those of one kind.
A test is listed as `<suite>/<file>::<function>`, without `test_`.
"""

from collections import defaultdict

import pytest

SCENARIOS = {
    # New releases of torch, transformers and TRL can be installed beside it, and change no result.
    "Library drift": [
        "unit/project::no_requirement_holds_back_torch_transformers_or_trl",
        "upstream/common_versions::every_pair_gets_the_same_row_on_transformers_4_and_5",
        "end_to_end/training::grpo_logs_the_direct_rewards_and_trains_as_on_fixed_numbers",
    ],
    # Loading is lenient about leftovers, and strict about what the model needs.
    "Checkpoint drift": [
        "unit/changed_checkpoints::a_position_ids_buffer_may_come_or_go",
        "unit/changed_checkpoints::a_missing_weight_is_named",
        "unit/changed_checkpoints::a_file_that_is_cut_short_is_named",
    ],
    # Weights fetched once are enough, wherever the folder goes and whatever stopped the first run.
    "Caches": [
        "end_to_end/hub::the_second_run_makes_no_request_and_writes_nothing",
        "end_to_end/offline::every_metric_scores_from_it_with_no_socket_and_no_write",
        "unit/radgraph::an_archive_opens_when_the_cache_cannot_be_written",
        "unit/radgraph::an_interrupted_unpacking_is_done_again",
    ],
    # What needs no weights never opens a socket.
    "No network": [
        "end_to_end/processes::no_heavy_import_connection_or_changed_variable",
        "end_to_end/common_processes::text_metrics_connect_to_nothing_and_only_evaluate_imports_torch",
    ],
    # Work done at the same time is never mixed up.
    "Shared home": [
        "end_to_end/common_processes::eight_processes_in_one_home_each_get_their_own_answer",
        "unit/common::four_threads_on_one_module_each_get_their_own_answer",
    ],
    # The number of processes does not show in a score.
    "Ranks": [
        "end_to_end/common_processes::four_ranks_merge_101_padded_pairs_to_one_processs_scores",
        "end_to_end/ranks::four_processes_merge_101_pairs_to_one_processs_scores",
        "end_to_end/training::two_processes_give_the_scores_of_one_on_seven_rows",
    ],
    # compute_metrics takes a Trainer's arrays, gives what it can log, and does not alter training.
    "Trainer": [
        "unit/compute_metrics::every_metric_gives_its_direct_scores_as_flat_floats",
        "unit/compute_metrics::unloading_frees_the_models_and_keeps_the_annotations_and_the_random_state",
        "unit/common::loading_and_scoring_have_no_side_effects",
        "end_to_end/training::scoring_changes_no_loss_and_annotates_each_reference_once",
    ],
    # A reward is the metric itself in any training loop, pays nothing for invention, and repeats no work.
    "Rewards": [
        "unit/rewards::every_metric_gives_its_standalone_values_in_any_batch_under_autocast",
        "unit/rewards::an_invented_pneumothorax_and_silence_earn_less_than_a_right_normal_report",
        "unit/common_meaning::an_invented_pneumothorax_never_raises_a_reward",
        "unit/common_models::a_groups_reference_is_read_once_for_all_steps",
    ],
    # A setting takes effect or is refused.
    "Options": [
        "unit/common_models::no_batch_is_larger_than_batch_size",
        "unit/common::the_device_is_honoured",
        "unit/common::unknown_options_suggest_the_nearest",
        "unit/scoring::wrong_settings_are_refused",
    ],
    # A report without words is scored and counted, and keeps its place.
    "Empty text": [
        "unit/common::empty_predictions_are_finite_aligned_and_counted",
        "unit/common::empty_references_are_finite_and_counted",
        "unit/common::empty_references_move_no_other_row",
    ],
    # The last sentence counts, however many come before it.
    "Long text": [
        "unit/common::the_end_of_a_long_report_is_read",
        "unit/common_meaning::the_rules_find_a_pneumothorax_after_900_words",
        "unit/chexbert::a_finding_after_900_words_is_seen_unless_truncated",
        "unit/green::reports_are_cut_only_on_request",
    ],
    # Input that is not two equal lists of text is refused, with the place of the fault.
    "Shapes": [
        "unit/common::unequal_lengths_give_both_counts",
        "unit/common::only_lists_of_reports_are_taken",
        "unit/common::a_bad_row_is_named",
        "unit/common::a_bad_reference_is_named",
    ],
    # The model decides how much text fits, not its tokenizer's settings.
    "Tokenizers": ["unit/changed_checkpoints::no_tokenizer_need_declare_a_maximum_length"],
    # A pair's neighbours do not move its score.
    "Batches": [
        "unit/common::a_pair_scores_alike_in_any_batch_and_order",
        "unit/common::a_pair_scores_alike_alone",
        "unit/common_meaning::a_pair_scores_alike_alone_given_the_same_corpus",
    ],
    # A run can be repeated exactly, and an interval only adds to it.
    "Randomness": [
        "end_to_end/processes::two_processes_give_identical_digits_for_every_metric",
        "unit/common::an_interval_changes_no_score_and_repeats_exactly",
    ],
    # Each way of averaging labels is there, under a name that says which it is.
    "Conventions": [
        "unit/common_meaning::every_average_and_policy_has_a_name_and_comes_from_one_pass",
        "unit/chexbert::every_average_equals_scikit_learns",
        "unit/common::output_is_flat_named_and_in_range",
    ],
    # RadGraph's two treatments of case can be told apart.
    "Variants": ["unit/radgraph::case_is_kept_or_folded_and_the_signature_says_which"],
    # Lower is better, the scale is the published one, and its reciprocal is another score.
    "RadCliQ": [
        "unit/radcliq::perfect_half_right_and_wrong_reports_are_ordered_and_a_perfect_one_alone_scores_minus_1_44",
        "unit/radcliq::the_reciprocal_is_of_the_mean_and_its_interval_stays_open_near_zero",
    ],
    # Omission and invention show apart, report by report.
    "Detail": [
        "unit/common_meaning::recall_loses_what_is_dropped_and_precision_what_is_invented",
        "unit/common_meaning::a_dropped_sentence_lowers_recall_and_an_invented_one_precision",
        "unit/chexbert::a_dropped_finding_lowers_recall_and_an_invented_one_precision",
    ],
    # Any labeller gets the averages and intervals, and labels come with their findings' names.
    "Own labeller": [
        "unit/chexbert::a_users_labeller_gets_its_own_names_intervals_and_findings",
        "unit/common_meaning::labels_are_returned_by_name",
    ],
    # Every interface says when a system writes one report for all studies.
    "Collapse": [
        "unit/collapse::the_table_says_it_in_one_line",
        "unit/common_meaning::a_collapse_is_reported",
        "unit/compute_metrics::a_collapse_shows_in_the_logs",
        "unit/columns::a_collapse_is_seen_across_batches_while_the_predictions_are_kept",
    ],
    # A metric says which studies it is for, and how many pairs it had nothing to say about.
    "Scope": [
        "unit/common_meaning::the_card_and_the_scorer_state_one_modality",
        "unit/common_meaning::a_knee_mri_is_counted_as_nothing_to_compare",
        "unit/common::pairs_with_nothing_to_compare_are_counted_and_get_the_declared_value",
    ],
    # A report's words stay in memory, whether the run ends well or badly.
    "Privacy": [
        "unit/common::report_text_reaches_no_file_log_or_error",
        "unit/common_models::a_model_that_fails_leaves_report_text_nowhere",
    ],
}


def node_id(test):
    return "tests/" + test.replace("/", "/test_").replace("::", ".py::test_")


def pytest_configure(config):
    config.addinivalue_line(
        "markers", "scenario(kind): guards against a kind of fault in support/scenarios.py"
    )


@pytest.hookimpl(tryfirst=True)  # before -m selects
def pytest_collection_modifyitems(items):
    kinds = defaultdict(list)
    for kind, tests in SCENARIOS.items():
        for test in tests:
            kinds[node_id(test)].append(kind)
    for item in items:
        for kind in kinds[item.nodeid.partition("[")[0]]:
            item.add_marker(pytest.mark.scenario(kind=kind))

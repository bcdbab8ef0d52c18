//! Seeds that have found a fault in the machine, named for what now holds.
//!
//! A seed tells the same story only while `Plan::draw` and `Setup::draw` stay as they are.

use crate::campaign;

macro_rules! pinned {
    ($($name:ident: $seed:literal,)*) => {
        $(#[test]
        fn $name() {
            campaign::assert_passes($seed);
        })*
    };
}

pinned! {
    two_starts_in_doubt_do_not_wait_for_each_other: 847,
    work_that_missed_the_journal_outlives_the_lease: 360,
    a_tab_that_takes_over_a_failing_journal_finishes_its_work: 1_195,
    a_reply_that_is_stopped_from_another_tab_is_saved: 1_977,
    a_prompt_that_rested_while_unsent_is_saved_once_it_is_carried: 640,
    two_turns_do_not_feed_one_reply: 1_841,
    any_tab_follows_up_a_missing_row: 907,
    segments_on_two_pages_do_not_shrink_their_reply: 72,
    older_pages_get_past_rows_of_old_versions: 1_634,
    a_watcher_matches_a_saved_reply_by_its_turn: 1_044,
    a_thawed_tab_does_not_repeat_a_turn: 34_200,
    tabs_do_not_trim_and_restore_a_record_for_ever: 4_670,
    tabs_do_not_end_and_follow_a_reply_for_ever: 26_854,
    a_failing_save_is_bounded_as_tabs_trade_the_lease: 6_191,
    pushes_missed_while_offline_make_a_reply_incomplete: 7_384,
    a_repeated_start_may_have_missed_pushes: 5_122,
    a_merge_does_not_confirm_another_tabs_text: 4_051,
    a_reply_behind_an_unsent_prompt_says_that_it_is_unsaved: 6_763,
    a_stale_read_of_a_paged_thread_doubles_no_save: 22_389,
    a_late_segment_does_not_shorten_a_reply: 22_138,
    a_row_that_is_committed_after_its_deletion_is_deleted_again: 19_179,
    an_old_version_is_guarded_before_it_is_confirmed: 38_724,
    a_prompt_is_found_ahead_of_the_reply_before_it: 50_276,
    a_reply_does_not_shrink_as_its_segments_are_deleted: 57_829,
    two_versions_do_not_give_way_to_each_other: 55_088,
    a_discarded_reply_does_not_return_by_a_resumed_stream: 55_867,
    pushes_that_the_holder_dealt_with_are_not_replayed: 37_678,
    a_takeover_does_not_forget_a_missing_row: 38_480,
    segments_outrank_a_partial_row: 43_243,
    an_ended_reply_outlives_its_prompt: 8_006,
    two_messages_of_one_row_are_not_both_hidden: 12_494,
    two_streams_do_not_feed_one_reply: 65_990,
    held_pushes_do_not_repeat_another_tabs_text: 62_413,
    a_withheld_reply_is_erased_in_every_tab: 62_160,
    a_stopped_reply_is_not_resumed_past_an_unsent_prompt: 78_501,
    an_older_page_with_a_tombstones_row_keeps_its_order: 69_295,
    a_complete_row_outranks_a_later_partial_one: 64_823,
    a_discarded_prompt_is_not_parked_for_a_retry: 8_987,
    two_replies_with_one_id_both_stay: 9_682,
    a_save_that_was_denied_is_not_repeated_after_a_discard: 96_975,
    a_version_that_came_back_stays_guarded_when_another_tab_confirms_it: 84_136,
    older_pages_get_past_a_row_that_is_known_by_its_turn: 58_827,
    a_tab_with_a_full_journal_takes_over_from_a_silent_one: 183_518,
    a_clock_jump_does_not_bring_a_discarded_prompt_back: 111_469,
    a_stale_read_does_not_give_a_named_reply_anothers_row: 154_661,
    a_discarded_prompt_is_sought_past_the_first_page: 685_430,
    a_reply_whose_row_is_stored_is_not_fed_by_a_later_turn: 373_886,
    a_tab_with_no_journal_finishes_a_save_that_it_shows: 718_858,
    a_blank_regeneration_does_not_claim_a_row_that_no_server_wrote: 900_429,
    tabs_agree_on_when_a_deletion_was_asked_for: 470_613,
    a_retry_that_missed_the_journal_goes_ahead: 504_469,
    tabs_agree_on_the_order_of_deletions: 195_621,
    a_discard_deletes_no_row_that_only_resembled_a_named_reply: 755_023,
    a_stopped_reply_does_not_take_a_later_reply_with_its_letters: 482_938,
    a_reply_with_holes_does_not_take_a_row_that_another_matches_exactly: 90_861,
    an_old_version_does_not_hide_its_trimmed_successor: 825_425,
}

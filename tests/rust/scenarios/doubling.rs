//! What may have reached the server is not sent again on a guess.

use replykeep::machine::SaveState::*;
use replykeep::machine::*;
use serde_json::json;

use crate::world::*;

#[test]
fn one_stale_read_repeats_no_append_whatever_takes_the_work_up_again() {
    type Resume = fn(&mut World);
    let resumptions: [(Fault, Resume); 3] = [
        (Fault::Slow(HOUR_MS / 2), World::reload),
        (Fault::LoseAnswer, |world| world.input(Input::Signal(Signal::Visible))),
        (Fault::LoseAnswer, |world| {
            world.damage_header("reply0");
            world.reload();
            world.wait(10);
            world.retry(1);
        }),
    ];
    for (fault, resume) in resumptions {
        let mut world = World::with(append_only(), |it, _| it.settings.max_attempts = 1);
        world.server.fail(Route::SaveReply, fault, 1);
        world.send_and_watch();
        world.server.fail(Route::Read, Fault::Stale(1_200), usize::MAX);
        world.wait(700);
        assert_eq!(world.server.count(Route::SaveReply), 1);
        resume(&mut world);
        world.settle();
        world.assert_stored(&["Hi", &reply(1)]);
    }
}

#[test]
fn an_append_under_way_is_not_repeated_when_other_requests_are_taken_back() {
    let mut world = World::new(append_only());
    world.send_and_settle();
    world.server.fail(Route::SavePrompt, Fault::Slow(2_000), 1);
    world.send_and_watch();
    world.server.fail(Route::Read, Fault::Stale(3_000), usize::MAX);
    world.stop();
    world.discard(1);
    world.settle();
    assert_eq!(world.server.count(Route::SavePrompt), 2);
}

#[test]
fn a_reply_that_goes_on_after_its_half_was_appended_gets_no_second_row() {
    let mut world = World::new(append_only());
    world.send_and_watch();
    world.pause_model(true);
    world.server.fail(Route::Resume, Fault::Lie(json!(null)), 1);
    world.cut_streams();
    world.until(|screen| screen.last().status() == (Outcome::Interrupted, Confirmed));
    world.refetch();
    world.pause_model(false);
    world.settle();
    assert_eq!(world.screen().texts(), ["Hi", &reply(1)]);
    assert_eq!(world.screen().last().status(), (Outcome::Complete, Unsaved));
    assert_eq!(world.server.rows().len(), 2);
}

#[test]
fn a_prompt_that_was_out_when_the_page_died_is_resent_only_to_a_server_that_deduplicates() {
    for dedupes in [true, false] {
        let mut world = World::with(http(SavedBy::Both), |config, server| {
            (config.facts.idempotent_turns, server.dedupes_turns) = (dedupes, dedupes);
        });
        world.server.fail(Route::Start, Fault::Slow(1_000), 1);
        world.send("Hi");
        world.wait(200);
        world.reload();
        world.settle();
        world.assert_stored(&["Hi", &reply(1)]);
        assert_eq!(world.server.count(Route::Start), 1 + usize::from(dedupes));
    }
}

#[test]
fn retrying_a_refused_turn_does_not_store_its_prompt_again() {
    let mut world = World::new(http(SavedBy::Client));
    world.server.fail(Route::Start, Fault::Refuse(Code::Transient), 1);
    world.send_and_settle();
    world.store(&[row("other", "user", "Later")]);
    world.refetch();
    world.settle();
    world.retry(0);
    assert_eq!(world.screen().texts(), ["Hi", "Later"]);
    world.settle();
    assert_eq!(world.server.count(Route::SavePrompt), 1);
}

#[test]
fn a_save_that_waited_for_a_token_is_dropped_if_another_tab_has_made_it() {
    let mut world = World::with(append_only(), |it, _| it.can.renew_auth = true);
    world.server.fail(Route::SaveReply, Fault::Refuse(Code::Auth), 1);
    let first = world.page;
    world.send("Hi");
    world.wait(2_000);
    assert_eq!(world.renewals, 1);
    world.freeze(first);
    world.has_channel = false;
    world.open_tab();
    world.settle();
    world.page = first;
    world.thaw(first);
    world.input(Input::Renewed(true));
    world.settle();
    world.assert_stored(&["Hi", &reply(1)]);
}

#[test]
fn a_prompt_whose_header_is_damaged_is_still_recognised_under_the_stores_id() {
    let mut world = World::new(unnamed());
    world.send_and_get(&[finish()]);
    world.damage_header(&world.screen().last().id());
    world.store(&[row("1", "user", "Hi")]);
    world.reload();
    world.settle();
    world.assert_stored(&["Hi"]);
}

#[test]
fn a_reply_is_not_repaired_while_the_response_that_would_save_it_is_open() {
    let mut world = World::new(http(SavedBy::Both));
    world.send_and_pause();
    world.say(&[delta("One"), finish()]);
    world.wait(7_000);
    assert_eq!(world.server.count(Route::SaveReply), 0);
    world.wait(7_000);
    world.assert_stored(&["Hi", "One"]);
}

#[test]
fn a_row_that_another_device_is_still_writing_is_not_saved_by_us() {
    let mut world = World::new(http(SavedBy::Client));
    let mut growing = row("a", "assistant", "One");
    growing["parts"][0]["state"] = json!("streaming");
    world.store(&[row("q", "user", "Hi"), growing]);
    world.settle();
    assert_eq!(world.screen().texts(), ["Hi", "One"]);
    assert_eq!(world.server.count(Route::SaveReply), 0);
}

#[test]
fn reads_that_come_back_empty_do_not_have_an_edit_inserted_again() {
    let mut world = World::with(append_only(), |_, server| server.truncates = true);
    world.send_and_settle();
    world.edit(0, "Edited");
    world.wait(2_000);
    world.server.fail(Route::Read, Fault::Lie(json!([])), usize::MAX);
    world.refetch();
    world.settle();
    assert_eq!(world.server.texts(), ["Edited", &reply(2)]);
}

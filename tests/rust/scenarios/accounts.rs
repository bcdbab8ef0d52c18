//! Logging out, expired credentials, and threads that are to leave nothing behind.

use replykeep::machine::*;
use serde_json::json;

use crate::world::*;

fn with_unsaved_reply() -> World {
    let mut world = World::new(http(SavedBy::Client));
    world.server.fail(Route::SaveReply, Fault::Refuse(Code::Permanent), 1);
    world.send_and_settle();
    world
}

fn take_stock(world: &mut World, command: AccountCommand) -> Report {
    world.input(Input::Account(command, 0));
    world.settle();
    world.reports.pop().unwrap()
}

fn texts(report: &Report) -> Vec<String> {
    report.unsaved.iter().map(|it| it.message.text()).collect()
}

fn renewing() -> World {
    World::with(http(SavedBy::Client), |config, _| config.can.renew_auth = true)
}

#[test]
fn unsaved_messages_are_listed_from_threads_that_are_not_open() {
    let mut world = with_unsaved_reply();
    world.restart();
    let report = take_stock(&mut world, AccountCommand::ListUnsaved);
    assert_eq!((texts(&report), &*report.unsaved[0].thread_id), (vec![reply(1)], THREAD));
    assert!(world.device.mentions("Reply1"));
}

#[test]
fn logout_reports_what_is_unsaved_and_then_purges_it() {
    let mut world = with_unsaved_reply();
    let report = take_stock(&mut world, AccountCommand::Logout);
    assert_eq!((texts(&report), report.error), (vec![reply(1)], None));
    assert!(world.device.records.is_empty());
}

#[test]
fn a_logout_that_cannot_purge_says_so() {
    for is_hanging in [false, true] {
        let mut world = with_unsaved_reply();
        (world.device.is_failing, world.device.is_hanging) = (!is_hanging, is_hanging);
        let report = take_stock(&mut world, AccountCommand::Logout);
        assert_eq!(texts(&report), [reply(1)]);
        assert_eq!(report.error.unwrap().code, Code::Storage);
    }
}

#[test]
fn a_late_delta_in_another_tab_cannot_refill_the_device_after_a_logout() {
    for has_channel in [true, false] {
        let mut world = World::new(http(SavedBy::Client));
        world.has_channel = has_channel;
        let streaming = world.page;
        world.send_and_watch();
        let leaving = world.open_tab();
        take_stock(&mut world, AccountCommand::Logout);
        assert_eq!(world.logged_out, [leaving, streaming]);
        assert!(world.device.records.is_empty());
        assert_eq!(world.server.count(Route::SaveReply), 0);
    }
}

#[test]
fn a_tab_that_missed_a_logout_writes_nothing_though_the_account_is_in_use_again() {
    // It has written to the first thread before, and never to the second.
    for thread in [THREAD, "other"] {
        let mut world = World::new(http(SavedBy::Device));
        world.has_channel = false;
        let stale = world.page;
        world.send_and_settle();
        world.open("other");
        world.settle();
        let leaving = world.open_tab();
        take_stock(&mut world, AccountCommand::Logout);
        world.open_tab();
        world.send_and_settle();
        world.page = stale;
        world.send_in(thread, "Late");
        world.settle();
        assert_eq!(world.logged_out, [leaving, stale]);
        assert!(!world.device.mentions("Late"));
    }
}

#[test]
fn the_account_works_again_in_a_client_made_after_its_logout() {
    let mut world = with_unsaved_reply();
    take_stock(&mut world, AccountCommand::Logout);
    world.reload();
    world.send("More");
    world.settle();
    world.assert_stored(&["Hi", "More", &reply(2)]);
    assert!(world.screen().last().save.on_device);
}

#[test]
fn an_expired_token_pauses_everything_is_renewed_once_and_spends_no_attempts() {
    let mut world = renewing();
    world.config.settings.max_attempts = 1;
    world.reload();
    world.send_and_watch();
    world.server.fail(Route::Read, Fault::Refuse(Code::Auth), 1);
    world.server.fail(Route::SaveReply, Fault::Refuse(Code::Auth), 1);
    world.until(|screen| screen.status() == Status::Ready);
    world.refetch();
    world.wait(1_000);
    let requests = world.server.requests.len();
    world.wait(60_000);
    assert_eq!((world.renewals, world.server.requests.len()), (1, requests));
    assert_eq!(world.screen().state.as_ref().unwrap().connection, Connection::Reconnecting);
    world.server.faults.clear();
    world.input(Input::Renewed(true));
    world.settle();
    world.assert_stored(&["Hi", &reply(1)]);
    assert_eq!(world.renewals, 1);
    assert_eq!(world.told(), ["setback auth auth", "recovered auth"]);
}

#[test]
fn a_prompt_that_was_denied_goes_out_again_under_the_same_turn_id() {
    let mut world = renewing();
    world.server.fail(Route::Start, Fault::Refuse(Code::Auth), 1);
    world.send_and_settle();
    assert_eq!(world.screen().status(), Status::Submitted);
    world.input(Input::Renewed(true));
    world.settle();
    world.assert_stored(&["Hi", &reply(1)]);
    assert!(world.server.generations[0].turn_id.starts_with("turn"));
}

#[test]
fn a_denial_stands_if_renewing_fails_or_does_not_help() {
    for is_renewed in [false, true] {
        let mut world = renewing();
        world.server.fail(Route::SaveReply, Fault::Refuse(Code::Auth), usize::MAX);
        world.send_and_settle();
        world.input(Input::Renewed(is_renewed));
        world.settle();
        assert_eq!(world.screen().last().save.state, SaveState::Unsaved);
        assert_eq!(world.renewals, 1);
    }
}

#[test]
fn a_temporary_thread_leaves_nothing_on_the_device_or_in_the_store() {
    let mut world = World::new(http(SavedBy::Client));
    world.settle();
    world.server.requests.clear();
    world.input(Input::OpenTemporary("secret"));
    world.send_in("secret", "Hi");
    world.settle();
    assert_eq!(world.screen_of("secret").texts(), ["Hi", &reply(1)]);
    assert!(world.device.records.keys().all(|(thread, ..)| thread != "secret"));
    assert_eq!(world.server.requests.len(), world.server.count(Route::Start));
    assert!(world.machine().is_safe_to_leave());
}

#[test]
fn a_forgotten_thread_is_erased_with_no_write_and_stays_so() {
    let mut world = World::new(http(SavedBy::Client));
    world.send_and_watch();
    world.expect_removal();
    world.server.requests.clear();
    world.command(&json!("forget"));
    world.wait(1_000);
    assert!(world.screen().bubbles.is_empty() && !world.device.mentions("Hi"));
    world.edit_store(THREAD, Vec::clear);
    world.settle();
    world.assert_survives_reload();
    assert!(world.screen().bubbles.is_empty() && !world.device.mentions("Hi"));
    assert!(world.server.requests.iter().all(|(_, route)| *route == Route::Read));
}

#[test]
fn a_logout_ends_the_stream_and_nothing_is_asked_of_the_server_after_it() {
    let mut world = World::new(http(SavedBy::Client));
    world.send_and_watch();
    world.server.requests.clear();
    take_stock(&mut world, AccountCommand::Logout);
    world.send_and_settle();
    assert_eq!((world.aborted.len(), &world.server.requests), (1, &Vec::new()));
}

#[test]
fn a_tab_with_nothing_to_write_hears_of_a_logout_but_one_opened_after_it_goes_on() {
    let mut world = World::new(http(SavedBy::Client));
    let idle = world.page;
    world.settle();
    let leaving = world.open_tab();
    world.freeze(idle);
    take_stock(&mut world, AccountCommand::Logout);
    world.open_tab();
    world.settle();
    for late in world.broadcasts.clone().iter().filter(|news| !news.contains("wrote")) {
        world.input(Input::Heard(late));
    }
    world.settle();
    world.thaw(idle);
    assert_eq!(world.logged_out, [leaving, idle]);
}

#[test]
fn with_the_device_as_the_store_everything_is_only_there() {
    let mut world = World::new(http(SavedBy::Device));
    world.send_and_settle();
    world.send_and_watch();
    world.device.is_failing = true;
    world.settle();
    assert_eq!(
        texts(&take_stock(&mut world, AccountCommand::ListUnsaved)),
        ["Hi", &reply(1), "Hi", &reply(2)]
    );
}

#[test]
fn after_a_failed_renewal_the_host_is_asked_again_only_when_the_user_acts() {
    let mut world = renewing();
    world.server.fail(Route::SavePrompt, Fault::Refuse(Code::Auth), usize::MAX);
    world.server.fail(Route::Read, Fault::Spare, 2);
    world.server.fail(Route::Read, Fault::Refuse(Code::Auth), 1);
    world.send_and_settle();
    world.input(Input::Renewed(false));
    world.settle();
    assert_eq!((world.renewals, world.screen().bubbles[0].save.state), (1, SaveState::Unsaved));
    world.retry(0);
    world.settle();
    assert_eq!(world.renewals, 2);
}

#[test]
fn a_request_that_is_denied_for_the_old_token_does_not_renew_the_new_one() {
    let mut world = renewing();
    world.settle();
    world.server.fail(Route::Read, Fault::Refuse(Code::Auth), 1);
    world.refetch();
    world.wait(15);
    world.open("other");
    world.server.fail(Route::Read, Fault::Refuse(Code::Auth), 1);
    world.wait(10);
    world.input(Input::Renewed(true));
    world.settle();
    assert_eq!(world.renewals, 1);
    assert_eq!(world.told(), ["setback auth auth", "recovered auth"]);
}

#[test]
fn a_temporary_thread_still_has_the_servers_other_abilities() {
    let mut world = World::new(http(SavedBy::Client));
    world.input(Input::OpenTemporary("secret"));
    world.send_in("secret", "Hi");
    world.wait(250);
    world.cut_streams();
    world.settle();
    let last = world.screen_of("secret").last();
    assert_eq!((last.text(), &last.states[1..]), (reply(1), &[SaveState::Unsaved][..]));
}

#[test]
fn a_client_that_read_the_device_just_before_the_purge_is_logged_out_too() {
    let mut world = with_unsaved_reply();
    let leaving = world.page;
    world.device.is_hanging = true;
    world.input(Input::Account(AccountCommand::Logout, 0));
    world.wait(3_000);
    world.device.is_hanging = false;
    let early = world.open_tab();
    world.wait(100);
    assert!(world.screen().shows("Reply1"));
    world.finish_purge(leaving);
    world.settle();
    assert_eq!(world.logged_out, [leaving, early]);
}

#[test]
fn half_a_reply_is_listed_as_such() {
    let mut world = World::new(http(SavedBy::Client));
    world.server.fail(Route::SaveReply, Fault::Refuse(Code::Permanent), 1);
    world.send_and_watch();
    world.stop();
    world.settle();
    let listed = take_stock(&mut world, AccountCommand::ListUnsaved).unsaved.remove(0).message;
    assert_eq!(value(&listed.metadata), json!({ "replykeep": { "outcome": "stopped" } }));
}

#[test]
fn a_device_that_cannot_be_searched_does_not_pass_for_one_with_nothing_unsaved() {
    let breakages: [fn(&mut World); 3] = [
        |world| world.device.is_failing = true,
        |world| world.device.is_hanging = true,
        |world| world.device.is_stuck_loading = true,
    ];
    for break_device in breakages {
        let mut world = World::new(http(SavedBy::Device));
        world.send_and_settle();
        break_device(&mut world);
        world.restart();
        let report = take_stock(&mut world, AccountCommand::ListUnsaved);
        assert_eq!(report.error.map(|it| it.code), Some(Code::Storage));
    }
}

#[test]
fn a_tab_that_missed_a_logout_passes_nothing_to_a_client_made_after_it() {
    let mut world = World::new(http(SavedBy::Device));
    let stale = world.page;
    world.send_and_settle();
    world.has_channel = false;
    world.open_tab();
    take_stock(&mut world, AccountCommand::Logout);
    let fresh = world.open_tab();
    world.settle();
    world.has_channel = true;
    world.device.is_failing = true;
    world.page = stale;
    world.send("Late");
    world.wait(10_000);
    assert!(world.screen_in(fresh).bubbles.is_empty(), "{}", world.screen_in(fresh));
    world.device.is_failing = false;
    world.input(Input::Signal(Signal::Visible));
    world.settle();
    assert!(world.logged_out.contains(&stale));
    assert!(!world.device.mentions("Late") && !world.device.mentions("Reply1"));
}

//! Each failure that the machine gets over by itself is told, and so is its end.

use replykeep::machine::*;
use serde_json::json;

use crate::world::*;

fn settled(set_up: (Config, Server)) -> World {
    let mut world = World::new(set_up);
    world.send_and_settle();
    assert_eq!(world.notices, []);
    world
}

#[test]
fn a_stream_that_is_cut_or_silent_and_then_resumed() {
    let cut: fn(&mut World) = World::cut_streams;
    for (fault, code) in [(cut, "interrupted"), (World::mute_streams, "unknown")] {
        let mut world = World::new(http(SavedBy::Server));
        world.send_and_watch();
        fault(&mut world);
        world.settle();
        assert_eq!(world.told(), [&format!("setback turn {code}"), "recovered turn"]);
        assert!(world.notices.iter().all(|it| it.message_id.as_deref() == Some("reply0")));
    }
}

#[test]
fn a_reply_that_outlives_a_reload() {
    let mut world = World::new(http(SavedBy::Server));
    world.send_and_watch();
    world.reload();
    world.settle();
    assert_eq!(world.told(), ["recovered turn"]);
}

#[test]
fn a_start_whose_answer_is_lost_names_no_reply_until_one_is_shown() {
    let mut world = World::new(http(SavedBy::Server));
    world.server.fail(Route::Start, Fault::LoseAnswer, 1);
    world.send_and_settle();
    assert_eq!(world.told(), ["setback turn unknown", "recovered turn"]);
    assert_eq!(world.notices[0].message_id, None);
}

#[test]
fn a_reply_that_stays_broken_has_not_recovered() {
    let mut world = World::new(http(SavedBy::Device));
    world.send_and_watch();
    world.server.fail(Route::Resume, Fault::Refuse(Code::Transient), 1);
    world.crash_server();
    world.settle();
    let expected = ["setback turn interrupted", "setback turn transient", "interrupted"];
    assert_eq!(world.told(), expected);
}

#[test]
fn an_interrupted_reply_that_the_server_stores_whole() {
    let mut world = World::with(http(SavedBy::Server), |it, _| it.can.resume_turn = false);
    world.send_and_watch();
    world.cut_streams();
    world.settle();
    assert_eq!(world.told(), ["setback turn interrupted", "interrupted", "recovered turn"]);
}

#[test]
fn a_search_for_a_running_turn_fails_unless_there_is_no_such_route() {
    for (code, count) in [(Code::Transient, 1), (Code::Unsupported, 0)] {
        let mut world = settled(http(SavedBy::Server));
        world.server.fail(Route::Resume, Fault::Refuse(code), 1);
        world.reload();
        world.settle();
        assert_eq!(world.told(), ["setback turn transient"][..count]);
    }
}

#[test]
fn a_reply_that_the_server_forgets_is_a_setback_before_it_is_repaired() {
    let mut world = World::with(http(SavedBy::Both), |_, server| server.saves_replies = false);
    world.send_and_settle();
    assert_eq!(world.told(), ["setback save not-stored", "repaired"]);
}

#[test]
fn an_unsaved_reply_that_the_server_stores_late() {
    let mut world = World::with(http(SavedBy::Server), |_, server| server.save_delay_ms = 20_000);
    world.send_and_settle();
    let of_reply = world.notices.iter().filter(|it| it.message_id.as_deref() == Some("reply0"));
    let of_reply: Vec<_> = of_reply.map(|it| (it.kind, it.subject)).collect();
    assert_eq!(
        of_reply,
        [(NoticeKind::Unsaved, None), (NoticeKind::Recovered, Some(Operation::Save))]
    );
}

#[test]
fn a_read_that_works_again() {
    let mut world = settled(http(SavedBy::Server));
    world.server.fail(Route::Read, Fault::Refuse(Code::Permanent), 1);
    for _ in 0..3 {
        world.refetch();
        world.settle();
    }
    assert_eq!(world.told(), ["error permanent", "recovered read"]);
}

#[test]
fn a_deletion_and_a_stop_that_are_made_again() {
    let mut world = settled(http(SavedBy::Client));
    world.server.fail(Route::Delete, Fault::Refuse(Code::Transient), 1);
    world.discard(1);
    world.settle();
    assert_eq!(world.told(), ["setback delete transient", "recovered delete"]);

    let mut world = World::new(http(SavedBy::Device));
    world.server.fail(Route::Stop, Fault::Refuse(Code::Transient), 1);
    world.send_and_watch();
    world.stop();
    world.settle();
    assert_eq!(world.told(), ["setback stop transient", "recovered stop"]);
}

#[test]
fn storage_that_works_again() {
    let mut world = settled(http(SavedBy::Device));
    world.device.is_failing = true;
    world.send_and_watch();
    world.device.is_failing = false;
    world.settle();
    assert_eq!(world.told(), ["error storage", "recovered storage"]);
}

#[test]
fn an_outage_is_told_once_for_all_threads() {
    let mut world = settled(pushing(SavedBy::Server));
    world.open("other");
    for is_online in [false, false, true, true] {
        world.set_online(is_online);
        world.settle();
    }
    assert_eq!(world.told(), ["setback connection transient", "recovered connection"]);
    assert!(world.notices.iter().all(|it| it.thread_id.is_empty()));
}

#[test]
fn a_room_that_cannot_be_joined() {
    let mut world = settled(pushing(SavedBy::Server));
    world.server.fail(Route::Watch, Fault::Refuse(Code::Permanent), 1);
    world.reload();
    world.settle();
    assert_eq!(world.told(), ["setback connection permanent"]);
}

#[test]
fn a_confirmed_row_that_goes() {
    let mut world = settled(http(SavedBy::Server));
    world.expect_removal();
    world.edit_store(THREAD, |rows| rows.truncate(1));
    for _ in 0..2 {
        world.refetch();
        world.settle();
    }
    assert_eq!(world.told(), ["vanished"]);
    assert_eq!(world.notices[0].message_id.as_deref(), Some("reply0"));
}

#[test]
fn a_reply_that_is_retracted() {
    let mut world = World::new(pushing(SavedBy::Client));
    world.send_and_watch();
    world.expect_removal();
    world.end_turns_with(&json!({ "type": "retract" }));
    world.settle();
    assert_eq!(world.told(), ["withheld"]);
}

//! The old part of a long thread, which the journal keeps many messages to a record.

use replykeep::machine::SaveState::*;
use replykeep::machine::*;
use serde_json::{Value, json};

use crate::world::*;

const TURNS: usize = 300;

/// Its messages are only on the device, each of them written by itself.
fn chatted(turns: usize) -> World {
    let (mut config, server) = http(SavedBy::Device);
    config.settings.packing =
        Packing { longest_unpacked: 4, kept_loose: 2, fewest_moved: 4, pack_bytes: 100_000 };
    let mut world = World::new((config, server));
    for turn in 0..turns {
        world.send(&format!("Prompt {turn}."));
        world.settle();
    }
    world
}

fn count(world: &World, kind: &str) -> usize {
    world.device.records.values().filter(|it| it.key.kind == kind).count()
}

fn assert_device_has_what_is_shown(world: &mut World) {
    let texts = world.screen().texts();
    world.set_online(false);
    world.reload();
    world.settle();
    assert_eq!(world.screen().texts(), texts);
}

#[test]
fn a_long_history_is_stored_in_a_few_records() {
    let mut world = World::long(SavedBy::Client, TURNS);
    assert_eq!(count(&world, HEADER), FIRST_PAGE_LENGTH);
    assert_eq!(count(&world, PACK), 1);
    assert_device_has_what_is_shown(&mut world);
}

#[test]
fn a_turn_writes_no_pack_again() {
    let mut world = World::long(SavedBy::Client, TURNS);
    let before = world.device.bytes_written;
    world.send_and_settle();
    assert!(world.device.bytes_written - before < 20_000);
}

#[test]
fn messages_move_into_packs_as_a_thread_grows_and_stay_confirmed() {
    let mut world = chatted(2);
    for _ in 0..4 {
        world.send("More");
        world.until(|screen| {
            assert!(screen.bubbles[..4].iter().all(|it| it.save.state == Confirmed));
            screen.is_all(Confirmed)
        });
    }
    assert_eq!((count(&world, PACK), count(&world, HEADER)), (2, 4));
    assert_device_has_what_is_shown(&mut world);
}

#[test]
fn a_discarded_message_leaves_its_pack_and_the_others_stay() {
    let mut world = chatted(5);
    world.discard(1);
    world.settle();
    assert!(!world.device.mentions("Reply1"));
    assert_device_has_what_is_shown(&mut world);
    assert_eq!(world.screen().bubbles.len(), 9);
}

#[test]
fn a_server_s_edit_replaces_the_packed_text() {
    let mut world = World::long(SavedBy::Client, TURNS);
    let old = world.screen().bubbles[1].text();
    world.edit_store(THREAD, |rows| rows[1]["parts"][0]["text"] = json!("Moderated"));
    world.refetch();
    world.settle();
    assert!(world.device.mentions("Moderated") && !world.device.mentions(&format!("\"{old}\"")));
    assert_device_has_what_is_shown(&mut world);
}

#[test]
fn deleting_a_thread_removes_its_packs() {
    let mut world = chatted(5);
    world.expect_removal();
    world.command(&json!("deleteThread"));
    world.settle();
    assert_eq!(count(&world, PACK), 0);
}

#[test]
fn a_tab_that_had_the_thread_only_from_another_removes_what_that_one_packed() {
    let mut world = chatted(5);
    let first = world.page;
    world.device.is_failing = true;
    world.send_and_settle();
    world.open_tab();
    world.settle();
    world.kill(first);
    world.device.is_failing = false;
    world.discard(1);
    world.settle();
    assert!(!world.device.mentions("Reply1"));
    assert_device_has_what_is_shown(&mut world);
}

#[test]
fn trimming_takes_the_oldest_of_a_pack_and_leaves_the_rest() {
    let mut world = World::long(SavedBy::Client, TURNS);
    let texts = world.screen().texts();
    world.config.settings.device_budget_bytes = 100_000;
    world.reload();
    world.settle();
    world.set_online(false);
    world.reload();
    world.settle();
    let kept = world.screen().texts();
    assert!((100..200).contains(&kept.len()) && texts.ends_with(&kept), "{}", kept.len());
}

#[test]
fn a_full_device_does_not_give_up_a_pack_whose_messages_it_cannot_put_again() {
    let mut world = chatted(5);
    let texts = world.screen().texts();
    world.device.quota = Some(0);
    world.edit(2, "Edited");
    world.wait(60_000);
    world.expect_removal();
    world.reload();
    world.wait(100);
    assert_eq!(world.screen().texts(), texts);
}

#[test]
fn a_full_device_gives_up_the_denied_copies_that_were_packed_beside_a_version() {
    let mut world = World::long(SavedBy::Client, TURNS);
    let first = format!("\"{}\"", world.screen().bubbles[1].text());
    world.regenerate(Some("a50"));
    world.settle();
    assert!(world.device.mentions(&first));
    world.device.quota = Some(0);
    world.server.fail(Route::Read, Fault::Refuse(Code::Gone), usize::MAX);
    world.expect_removal();
    world.refetch();
    world.wait(60_000);
    assert!(!world.device.mentions(&first));
}

#[test]
fn a_heavy_message_is_not_written_again_with_its_neighbours() {
    let mut world = chatted(1);
    world.send(&"Heavy. ".repeat(10_000));
    world.settle();
    (0..4).for_each(|_| world.send_and_settle());
    let before = world.device.bytes_written;
    world.discard(1);
    world.settle();
    assert!(world.device.bytes_written - before < 20_000);
}

#[test]
fn a_long_thread_in_format_1_is_packed_once_it_is_opened() {
    let (mut config, server) = http(SavedBy::Client);
    (config.settings.page_size, config.settings.packing.longest_unpacked) = (1_000, usize::MAX);
    let mut world = World::new((config, server));
    world.seed_turns(TURNS);
    world.refetch();
    world.settle();
    world.device.records.values_mut().for_each(|record| record.version = 1);
    world.config.settings.packing = Packing::default();
    world.reload();
    world.settle();
    assert!(count(&world, HEADER) < 230, "{}", count(&world, HEADER));
    assert_device_has_what_is_shown(&mut world);
    assert_eq!(world.screen().bubbles.len(), 2 * TURNS);
}

#[test]
fn a_damaged_message_costs_no_other_in_its_pack() {
    let mut world = chatted(5);
    let texts = world.screen().texts();
    for record in world.device.records.values_mut() {
        record.json = record.json.replace(r#""text":"Prompt 0.""#, r#""text":0"#);
    }
    world.expect_removal();
    world.reload();
    world.settle();
    assert_eq!(world.screen().texts(), texts[1..]);
    assert_eq!(world.screen().error().unwrap().code, Code::Storage);
}

#[test]
fn a_damaged_short_header_costs_no_other() {
    let mut world = World::long(SavedBy::Client, TURNS);
    world.open_in_fresh_browser();
    seed(&mut world);
    world.settle();
    let pack = world.device.records.values_mut().find(|it| it.key.kind == PACK).unwrap();
    let mut members: Vec<Value> = serde_json::from_str(&pack.json).unwrap();
    members.iter_mut().find(|it| it.is_array()).unwrap()[1] = json!("damaged");
    pack.json = json!(members).to_string();
    world.server.fail(Route::Read, Fault::Refuse(Code::Transient), usize::MAX);
    world.expect_removal();
    world.reload();
    world.wait(1_000);
    let doubted = world.states().into_iter().filter(|state| *state != SaveState::Confirmed);
    assert_eq!(doubted.count(), 1);
}

/// The rows of a long history, as a host gives them.
fn seed(world: &mut World) -> Vec<String> {
    world.command(&json!({ "seed": world.server.rows() }));
    world.server.texts()
}

#[test]
fn a_tab_that_is_alone_writes_a_long_seed_once_and_broadcasts_no_pack() {
    let mut world = World::new(http(SavedBy::Client));
    world.seed_turns(TURNS);
    world.restart();
    let first_reply = seed(&mut world).remove(1);
    world.settle();
    let stored: usize = world.device.records.values().map(|it| it.json.len()).sum();
    assert!(world.device.bytes_written < stored * 3 / 2, "{}", world.device.bytes_written);
    assert!(!world.broadcasts.iter().any(|it| it.contains(&first_reply)));
}

#[test]
fn a_mirror_that_the_owner_has_not_heard_from_loads_the_packs() {
    let mut world = World::new(http(SavedBy::Client));
    let mirror = world.page;
    world.send_and_settle();
    world.edit_store(THREAD, |rows| {
        rows.extend((0..2 * TURNS).map(|n| row(&format!("m{n}"), "user", &format!("Later {n}"))));
    });
    world.open_tab();
    let texts = seed(&mut world);
    world.settle();
    assert!(count(&world, PACK) > 0);
    assert_eq!(world.screen_in(mirror).texts(), texts);
}

#[test]
fn a_long_history_is_written_a_few_megabytes_at_a_time() {
    let mut world = World::new(http(SavedBy::Client));
    world.settle();
    let long = |n| row(&format!("m{n}"), "user", &format!("{n} {}", "word ".repeat(2_000)));
    world.store(&(0..600).map(long).collect::<Vec<_>>());
    world.open_in_fresh_browser();
    seed(&mut world);
    let mut largest = 0;
    for _ in 0..100 {
        let before = world.device.bytes_written;
        world.wait(1);
        largest = largest.max(world.device.bytes_written - before);
    }
    assert!(world.device.mentions("\"0 word") && largest < 3 << 20, "{largest}");
}

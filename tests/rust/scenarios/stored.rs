//! What a release has stored opens, whole, in every later one. The fixtures are never regenerated.

use replykeep::machine::SaveState::*;
use replykeep::machine::*;
use serde_json::Value;

use crate::world::*;

/// A thread with a replaced version, an unsaved reply, a tombstone, a reply cut off in mid-stream
/// and a prompt still in the queue.
const FORMAT_1: &str = include_str!("journal-1.jsonl");

fn record(line: &str) -> Record {
    let stored: Value = serde_json::from_str(line).unwrap();
    let text = |name: &str| stored[name].as_str().unwrap().to_owned();
    Record {
        key: RecordKey { kind: text("kind"), id: text("id") },
        sequence: stored["sequence"].as_u64().unwrap() as u32,
        version: 1,
        json: stored["json"].to_string(),
        position: None,
        settled_at: None,
        unpacked: None,
    }
}

#[test]
fn a_journal_in_format_1_opens_whole_and_its_work_goes_on() {
    let mut world = World::new(http(SavedBy::Client));
    world.set_online(false);
    world.settle();
    for record in FORMAT_1.lines().map(record) {
        world.device.records.insert((THREAD.into(), record.key.clone(), record.sequence), record);
    }
    let rows = [row("prompt4", "user", "One"), row("reply1", "assistant", &reply(2))];
    world.edit_store(THREAD, |stored| stored.extend(rows));
    world.server.ever_stored.extend(["Two".into(), "Four".into()]);
    world.reload();
    world.settle();
    let seen: Vec<_> = world.screen().bubbles.iter().map(|it| (it.text(), it.status())).collect();
    let expected = [
        ("One".into(), (Outcome::Complete, Confirmed)),
        (reply(2), (Outcome::Complete, Confirmed)),
        ("Two".into(), (Outcome::Complete, Confirmed)),
        (reply(3), (Outcome::Complete, Unsaved)),
        ("Four".into(), (Outcome::Complete, Confirmed)),
        ("Reply4. Red green ".into(), (Outcome::Streaming, Pending)),
        ("Five".into(), (Outcome::Complete, Pending)),
    ];
    assert_eq!(seen, expected);
    assert_eq!(world.screen().error(), None);

    world.set_online(true);
    world.until(|screen| screen.shows("Reply1"));
    assert_eq!(world.screen().bubbles[5].outcome, Outcome::Interrupted);
    assert_eq!(world.server.generations[0].messages.len(), 7);
}

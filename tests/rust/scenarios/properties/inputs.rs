//! What holds of the machine, whatever a server, a user or a device hands it.
//!
//! It does not panic, its patches apply, it comes to rest, and it can read what it journals.

use replykeep::content::{Body, Json, Role};
use replykeep::machine::*;

use super::dice::Dice;
use super::samples::{COMMANDS, EVENTS, ROWS, STREAMS};
use super::tab::Tab;
use crate::support::journal::Journal;

const MAX_STEPS: usize = 60;
const MAX_REPLY_BYTES: usize = 150;
const MAX_DEPTH: usize = 3;
const MAX_PARTS: usize = 5;

/// Pages of history, which also hold nothing that is nested too deeply.
pub fn history(data: &[u8]) {
    let dice = &mut Dice(data);
    let mut tab = Tab::open(config(dice), Journal::default());
    for _ in steps(data) {
        match dice.roll(6) {
            0 => tab.command(dice.pick(&["\"refetch\"", "\"loadOlder\""])),
            1 => _ = tab.tick(),
            _ => answer(&mut tab, dice),
        }
        assert!(tab.messages.iter().all(|message| message.depth() <= MAX_DEPTH));
    }
    come_to_rest_and_reopen(tab);
}

/// The events of a reply by every route, which never take it past a limit.
pub fn reply(data: &[u8]) {
    let dice = &mut Dice(data);
    let mut tab = Tab::open(config(dice), Journal::default());
    let call = tab.start_turn(r#"{"turnKey":"k"}"#);
    for _ in steps(data) {
        send_event(&mut tab, dice, call);
        tab.messages.iter_mut().filter(|it| it.role == Role::Assistant).for_each(check_limits);
    }
    come_to_rest_and_reopen(tab);
}

/// Commands, amid events and answers.
pub fn commands(data: &[u8]) {
    come_to_rest_and_reopen(converse(&mut Dice(data), steps(data)));
}

/// The records that a conversation left, changed or damaged.
pub fn journal(data: &[u8]) {
    let dice = &mut Dice(data);
    let length = dice.roll(12);
    let Tab { config, mut journal, .. } = converse(dice, 0..length);
    journal.records.retain(|_, record| {
        record.json = dice.vary(&record.json);
        record.sequence = if dice.one_in(32) { u32::MAX } else { record.sequence };
        !dice.one_in(32)
    });
    let mut tab = Tab::open(config, journal);
    for _ in steps(dice.0) {
        step(&mut tab, dice);
    }
    come_to_rest(&mut tab);
}

fn steps(data: &[u8]) -> std::ops::Range<usize> {
    0..MAX_STEPS.min(data.len() / 6)
}

fn config(dice: &mut Dice) -> Config {
    let mut config = Config::default();
    let Config { facts, can, settings, .. } = &mut config;
    let saved_by = dice.pick(&[SavedBy::Client, SavedBy::Both, SavedBy::Server, SavedBy::Device]);
    facts.prompts = Keeping { saved_by, idempotent: dice.one_in(2) };
    facts.replies = facts.prompts;
    facts.format = dice.pick(&STREAMS).0;
    facts.history = dice.pick(&[History::Last, History::All]);
    (facts.saves_in_place, facts.delete_replaced) = (true, true);
    (can.resume_turn, can.recover_reply, can.stop_turn) = (true, true, dice.one_in(2));
    (can.save_message, can.delete_message, can.delete_thread) = (true, true, true);
    (settings.max_event_bytes, settings.max_reply_bytes) = (200, MAX_REPLY_BYTES);
    (settings.max_json_depth, settings.max_parts) = (MAX_DEPTH, MAX_PARTS);
    config
}

fn check_limits(reply: &mut Body) {
    assert_eq!(reply.running_bytes(), reply.bytes(), "{reply:?}");
    assert!(reply.depth() <= MAX_DEPTH && reply.text_bytes() <= MAX_REPLY_BYTES, "{reply:?}");
    // A whole text that replaces none is one more.
    assert!(reply.parts.len() <= MAX_PARTS + 1, "{reply:?}");
    for part in &reply.parts {
        let is_text_twice = part.text.is_some() && part.fields.get(part.text_field()).is_some();
        assert!(!is_text_twice && part.fields.get("type").is_none(), "{part:?}");
    }
}

fn converse(dice: &mut Dice, steps: std::ops::Range<usize>) -> Tab {
    let mut tab = Tab::open(config(dice), Journal::default());
    tab.start_turn(dice.pick(&[r#"{"turnKey":"k"}"#, "{}"]));
    steps.for_each(|_| step(&mut tab, dice));
    tab
}

fn step(tab: &mut Tab, dice: &mut Dice) {
    match dice.roll(16) {
        0..4 => send_event(tab, dice, tab.stream),
        4..7 => answer(tab, dice),
        7..9 | 12..15 => tab.command(&dice.sample(COMMANDS)),
        9 => tab.tell(ThreadInput::StreamEnded(tab.stream)),
        15 => end_with_a_call(tab, dice),
        _ => _ = tab.tick(),
    }
}

/// Chance alone would seldom get a reply as far as a call that can be run or answered.
fn end_with_a_call(tab: &mut Tab, dice: &mut Dice) {
    let line = |samples: &'static str, word| samples.lines().find(|it| it.contains(word)).unwrap();
    tab.command(line(COMMANDS, "hooks"));
    for word in [dice.pick(&["input-available", "approval-requested"]), r#""finish"}"#] {
        tab.tell(ThreadInput::Event(tab.stream, Json::new(line(EVENTS, word)).unwrap()));
    }
    tab.tell(ThreadInput::StreamEnded(tab.stream));
    for word in ["output-available", "returned", "decided"].into_iter().take(dice.roll(4)) {
        tab.command(line(COMMANDS, word));
    }
}

fn list(dice: &mut Dice, samples: &str) -> String {
    let items: Vec<String> = (0..dice.roll(5)).map(|_| dice.sample(samples)).collect();
    format!("[{}]", items.join(","))
}

fn send_event(tab: &mut Tab, dice: &mut Dice, call: RequestId) {
    match dice.roll(4) {
        0 | 3 => {
            let (_, samples) = STREAMS[tab.config.facts.format as usize];
            let bytes = format!("data: {}\n\n", dice.sample(samples));
            tab.tell(ThreadInput::Bytes(call, bytes.as_bytes()));
        }
        1 => {
            let event = Json::new(&dice.sample(EVENTS)).unwrap_or_default();
            tab.tell(ThreadInput::Event(call, event));
        }
        _ => {
            let (seq, events) = (dice.pick(&["null", "0", "1", "2"]), list(dice, EVENTS));
            let push = format!(r#"{{"turnKey":"k","seq":{seq},"events":{events}}}"#);
            if let Ok(push) = Json::read(&dice.vary(&push)) {
                tab.tell(ThreadInput::Push(push));
            }
        }
    }
}

fn answer(tab: &mut Tab, dice: &mut Dice) {
    if tab.calls.is_empty() {
        return;
    }
    let (call, request) = tab.calls.remove(dice.roll(tab.calls.len()));
    let is_turn = matches!(request, Request::StartTurn { .. } | Request::ResumeTurn { .. });
    let answer = match request {
        Request::LoadMessages { .. } => {
            let (rows, has_older) = (list(dice, ROWS), dice.one_in(4));
            format!(r#"{{"messages":{rows},"hasOlder":{has_older},"metadata":{{}}}}"#)
        }
        _ if is_turn => {
            let key = dice.pick(&["null", "\"k\""]);
            format!(r#"{{"turnKey":{key},"events":{}}}"#, list(dice, EVENTS))
        }
        _ => dice.sample(ROWS),
    };
    tab.answer(call, &dice.vary(&answer), is_turn && dice.one_in(2));
}

/// From here on, the server has nothing and runs nothing.
fn come_to_rest(tab: &mut Tab) {
    for _ in 0..5_000 {
        match tab.calls.pop() {
            Some((call, _)) => tab.answer(call, "null", false),
            None if tab.tick() => {}
            None => return,
        }
    }
    panic!("it never comes to rest: {:?}", tab.calls);
}

fn come_to_rest_and_reopen(mut tab: Tab) {
    come_to_rest(&mut tab);
    let reopened = Tab::open(tab.config, tab.journal);
    assert_eq!(reopened.error, None, "{:#?}", reopened.journal);
}

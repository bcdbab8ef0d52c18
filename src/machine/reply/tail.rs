//! A resumed stream that lacks the start of the reply. It never replaces what came before it.

use super::replay::Replay;
use crate::content::{Body, Part};
use crate::machine::model::Message;

/// The lengths at which a tail that begins as the head ends is taken to repeat it. Less may well be
/// said twice, as in "1,000" and ",000".
const OVERLAP_BYTES: std::ops::RangeInclusive<usize> = 24..=4_096;

/// Takes a replay that has ended without catching up. A server that stores the reply should have it
/// whole, so the tail waits in `received`. With any other, it joins the reply.
pub fn keep_tail(reply: &mut Message, replay: &Replay, server_writes: bool) {
    if !replay.is_ours(reply) || replay.is_stale(reply.body()) {
        return;
    }
    let tail = replay.body().parts.iter().skip(reply.header().tools.kept);
    let tail = tail.skip_while(|part| part.is_blank());
    if !server_writes {
        return join(reply.body_mut(), tail);
    }
    let text: String = tail.filter(|part| part.is_text()).map(Part::text).collect();
    if !text.is_empty() {
        let head = reply.body().text();
        reply.set_received([&head, beyond(&head, &text)].concat());
    }
}

fn join<'a>(head: &mut Body, tail: impl Iterator<Item = &'a Part>) {
    for (place, part) in tail.enumerate() {
        let last = head.parts.iter().rposition(|part| !part.is_blank());
        let cut = last
            .filter(|last| place == 0 && part.is_prose() && head.parts[*last].kind == part.kind);
        let known =
            Part::identity(&part.kind, &part.fields).and_then(|identity| head.find(&identity));
        match (cut, known) {
            (Some(cut), _) => head.append(cut, beyond(head.parts[cut].text(), part.text())),
            (_, Some(known)) if part.call_state() > head.parts[known].call_state() => {
                head.edit_part(known, |slot| *slot = part.clone());
            }
            (_, Some(_)) => {}
            (None, None) => _ = head.push(part.clone()),
        }
    }
}

/// What `tail` has after the words with which `head` ends.
fn beyond<'a>(head: &str, tail: &'a str) -> &'a str {
    let lengths = [tail.len().max(*OVERLAP_BYTES.start())].into_iter().chain(OVERLAP_BYTES.rev());
    let mut cuts = lengths.filter_map(|length| tail.split_at_checked(length));
    cuts.find(|(start, _)| head.ends_with(start)).map_or(tail, |(_, rest)| rest)
}

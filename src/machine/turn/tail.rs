//! A resumed stream that lacks the start of the reply. It never replaces what came before it.

use crate::content::{Body, Part};
use crate::machine::env::Env;
use crate::machine::thread::Thread;

/// The lengths at which a tail that begins as the head ends is taken to repeat it. Less may well be
/// said twice, as in "1,000" and ",000".
const OVERLAP_BYTES: std::ops::RangeInclusive<usize> = 24..=4_096;

impl Thread {
    /// Settles a replay that has ended without catching up. A server that stores the reply should
    /// have it whole, so the tail waits in `received`. With any other, it joins the reply.
    pub(super) fn keep_tail(&mut self, env: &Env, t: usize) {
        let Some(index) = self.reply_index(t) else { return };
        let (live, reply) = (&mut self.turns[t].live, &mut self.tree[index]);
        let Some(replay) = live.replay.take_if(|it| it.lacks_head_of(&reply.body)) else { return };
        live.has_gap = true;
        let is_news = replay.is_ours(reply) && !replay.is_stale(&reply.body);
        let tail = replay.body.parts.iter().skip(reply.header.tools.kept);
        let tail = tail.skip_while(|part| part.is_blank());
        if env.config.facts.replies.server_writes() {
            let text: String = tail.filter(|part| part.is_text()).map(Part::text).collect();
            if is_news && !text.is_empty() {
                let head = reply.body.text();
                reply.header.received = Some([&head, beyond(&head, &text)].concat());
            }
            self.be_patient(env, t);
        } else if is_news {
            join(&mut reply.body, tail);
        }
    }
}

fn join<'a>(head: &mut Body, tail: impl Iterator<Item = &'a Part>) {
    for (place, part) in tail.enumerate() {
        let last = head.parts.iter().rposition(|it| !it.is_blank());
        let cut =
            last.filter(|it| place == 0 && part.is_prose() && head.parts[*it].kind == part.kind);
        let known = Part::identity(&part.kind, &part.fields).and_then(|it| head.find(&it));
        match (cut, known) {
            (Some(cut), _) => head.append(cut, beyond(head.parts[cut].text(), part.text())),
            (_, Some(known)) if part.call_state() > head.parts[known].call_state() => {
                head.edit_part(known, |it| it.clone_from(part));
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

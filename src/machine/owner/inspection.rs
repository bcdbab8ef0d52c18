//! What is being done, and when it is next tried, for `replykeep/devtools`. It changes nothing.

use super::parts::Owner;
use crate::machine::env::Env;
use crate::machine::model::{Hold, Message, Save};
use crate::machine::protocol::{Job, MessageId, Millis, Next, SaveState, Step, ThreadId, Wait};
use crate::machine::thread::Thread;

/// How far from the end of a thread a message is listed though nothing is left to do for it.
const RECENT_MESSAGES: usize = 20;

/// Adds the thread's jobs. `is_served` says that another tab is doing them.
pub fn inspect(
    env: &Env,
    owner: &Owner,
    thread_id: &ThreadId,
    is_served: bool,
    jobs: &mut Vec<Job>,
) {
    let mut add = |message: Option<&MessageId>, (step, failures, next): (Step, u32, Next)| {
        let waits_for = match (next, step) {
            (Next::After(wait), _) => Some(wait),
            (_, Step::Preview | Step::Confirmed | Step::Storage) => None,
            _ if step != Step::Read && is_served => Some(Wait::Tab),
            (_, Step::Streaming) => None,
            _ if !env.is_online() => Some(Wait::Network),
            _ => env.renewal().is_running().then_some(Wait::Auth),
        };
        let due = match next {
            Next::At(time) if time > env.steady() && waits_for.is_none() => Some(time),
            _ => None,
        };
        let (thread_id, message_id) = (thread_id.into(), message.map(String::from));
        jobs.push(Job { thread_id, message_id, step, failures, due, waits_for });
    };
    let Thread { messages, pending, reads, .. } = &owner.thread;
    for (index, message) in messages.iter().enumerate() {
        let is_recent = index + RECENT_MESSAGES >= messages.len();
        if message.is_visible()
            && (is_recent || message.is_unsaved())
            && !message.save_record().is_accepted
        {
            add(Some(message.id()), save_job(env, owner, message));
        }
    }
    for turn in owner.turns.all().iter().filter(|turn| turn.is_running()) {
        add(turn.visible_reply(&owner.thread), turn.job());
    }
    for pending in pending.all() {
        add(None, pending.job());
    }
    if reads.given_up().is_some() {
        add(None, (Step::Read, reads.failures(), Next::After(Wait::Wake)));
    } else if reads.failures() > 0 {
        add(None, (Step::Read, reads.failures(), Next::At(reads.due())));
    }
    if let Some(job) = owner.journal.job(env) {
        add(None, job);
    }
}

fn save_job(env: &Env, owner: &Owner, message: &Message) -> (Step, u32, Next) {
    let (record, progress, reads) =
        (message.save_record(), message.progress(), &owner.thread.reads);
    let after_read = |time: Millis| Next::At(time.max(reads.due()));
    let (step, next) = match message.save() {
        _ if message.is_unsent() => (Step::Unsaved, Next::After(Wait::User)),
        Save::OnDevice => match owner.journal.save_state(message, env).0 {
            SaveState::Confirmed => (Step::Confirmed, Next::Unscheduled),
            _ => (Step::Preview, Next::Unscheduled),
        },
        Save::Waiting => (Step::Preview, Next::Unscheduled),
        Save::Confirmed | Save::Deleted => (Step::Confirmed, Next::Unscheduled),
        Save::Writing => (Step::Writing, Next::Unscheduled),
        Save::WriteDue if reads.has_ended(progress.write_after_read) => {
            (Step::Due, Next::At(progress.write_at))
        }
        Save::WriteDue => (Step::Due, after_read(progress.write_at)),
        Save::Verifying => {
            (Step::Looking, after_read(progress.search.as_ref().map_or(0, |search| search.next)))
        }
        Save::Resting if record.hold == Some(Hold::UntilWake) => {
            (Step::Unsaved, Next::After(Wait::Wake))
        }
        Save::Resting => (Step::Unsaved, Next::After(Wait::User)),
    };
    (step, record.failures, next)
}

//! Running commands: this tab's own once the journal has loaded, and other tabs' from the inbox.

use super::state::{Given, Session};
use crate::content::{IntoList, Json, Object, UiMessage};
use crate::machine::env::Env;
use crate::machine::journal::InboxEntry;
use crate::machine::model::{Conversation, Header, Message};
use crate::machine::owner::{Owner, Until, export, take_leftovers, takes_seed};
use crate::machine::protocol::{
    Callback, Command, Effect, Failure, MessageId, Moment, Operation, TabId, Wanted,
};
use crate::machine::turn::Turn;

pub(super) fn take_command(env: &mut Env, session: &mut Session, json: &str, ticket: u32) {
    let read = Json::new(json).and_then(|json| Ok((json.parse()?, json)));
    let (command, json) = read.unwrap_or_else(|cause| {
        let problem = format!("The argument is not valid: {cause}.");
        (Command::Reject(Failure::invalid_argument(problem)), Json::default())
    });
    // The host ends a seed before such a command. If it has not, it is refusing one of the rows.
    if !command.is_routine() {
        session.owner.seed_so_far = None;
    }
    // These need nothing that the journal holds, and a prompt should be on screen at once.
    let can_run = session.journal().is_out_of_the_way()
        || command.is_routine()
        || matches!(command, Command::Send { edits: None, .. } | Command::Refetch);
    if can_run && session.waiting.is_empty() {
        run(env, session, (command, json, ticket, env.now()));
    } else {
        session.waiting.push((command, json, ticket, env.now()));
    }
}

pub(super) fn run_waiting_commands(env: &mut Env, session: &mut Session) {
    for given in std::mem::take(&mut session.waiting) {
        // The message that it was to edit may have gone while it waited.
        if let Command::Send { message, edits: Some(id), .. } = &given.0
            && let Err(failure) = session.owner.visible_index(id)
        {
            let edit = message.clone();
            run(env, session, given);
            keep_unsent(&mut session.owner.thread.messages, edit, &failure);
        } else {
            run(env, session, given);
        }
    }
}

fn keep_unsent(messages: &mut Conversation, prompt: UiMessage, failure: &Failure) {
    if messages.named(&prompt.id).is_none() {
        let mut prompt = Message::new(prompt, Header::default());
        prompt.mark_unsent(&failure.message);
        messages.push(prompt);
    }
}

pub(super) fn settle_commands(env: &mut Env, session: &mut Session) {
    session.running.retain(|(until, ticket)| {
        let Some(has_worked) = session.owner.result_of(env, until, *ticket) else { return true };
        if let Some(failure) = session.owner.thread.reads.failure().filter(|_| until.is_read()) {
            env.call_back(Callback::Error(failure.during(Operation::Read)));
        }
        if let Until::ExportIsRead(read) = until {
            env.call_back(Callback::Exported {
                ticket: *ticket,
                thread: export(env, &session.owner, *read),
            });
        }
        env.emit(Effect::Settle(*ticket, has_worked));
        false
    });
}

fn run(env: &mut Env, session: &mut Session, (mut command, mut json, ticket, at): Given) {
    // An edit answers to its old prompt's id, and only this tab knows which of the two it shows.
    if let Command::Discard(id) = &mut command
        && let Some(own) = session.owner.shown_id(id)
    {
        *id = own.into();
        json = Object::default().with("discard", id.as_str()).into();
    }
    if !command.is_routine() {
        session.owner.thread.error.clear(Operation::Command);
        session.owner.thread.contact.try_afresh();
        session.want();
        env.renewal_mut().allow();
    }
    // Nothing may happen to the thread after a removal, to bring about another write.
    if command.is_removal() {
        session.owner.journal.insist();
    }
    session.used = env.wall();
    let is_for_owner = command.is_for_owner();
    let is_seeded = matches!(command, Command::Seed(_)) && takes_seed(env, &session.owner.thread);
    let until = match carry_out(env, session, command, ticket) {
        Ok(until) if session.is_owner() => until,
        Ok(until) => {
            if is_for_owner {
                session.inbox.post(env, &session.owner.thread.access, at, Some(json), None);
            }
            session.inbox.has_unposted |= is_seeded;
            until
        }
        Err(failure) => {
            session.owner.thread.error.report(env, Operation::Command, failure);
            Until::Refused
        }
    };
    session.running.push((until, ticket));
}

/// Only the owner's host hears of the turns that a command ends.
fn carry_out(
    env: &mut Env,
    session: &mut Session,
    command: Command,
    ticket: u32,
) -> Result<Until, Failure> {
    let is_quiet = !session.is_owner() && command.is_for_owner();
    let owner = &mut session.owner;
    let callbacks = owner.thread.host.callbacks();
    if is_quiet {
        owner.thread.host.set_callbacks(Wanted { finish: false, ..callbacks });
    }
    let result = owner.carry_out(env, command, ticket);
    if is_quiet {
        owner.turns.retire_ended(env, &mut owner.thread);
        owner.thread.host.set_callbacks(callbacks);
    }
    result
}

/// Runs the entries that this copy has not had.
pub(super) fn run_entries(env: &mut Env, session: &mut Session) {
    while let Some((index, InboxEntry { tab, at, deletions, command, leftovers, .. })) =
        session.inbox.next_to_run()
    {
        let result = match command {
            Some(_)
                if session.owner.thread.access.deletions().have_overtaken(env, deletions, at) =>
            {
                Ok(())
            }
            Some(command) => run_for(env, session, &command, tab, at),
            None => {
                take_leftovers(
                    env,
                    &mut session.owner,
                    &leftovers.unwrap_or_default(),
                    tab,
                    &session.inbox.receipts,
                );
                Ok(())
            }
        };
        session.inbox.note_result(index, result);
    }
    if session.is_owner() && !session.inbox.is_empty() {
        session.inbox.settle_all();
    }
}

/// Runs a command that another tab posted at that time.
fn run_for(
    env: &mut Env,
    session: &mut Session,
    json: &Json,
    tab: TabId,
    at: Moment,
) -> Result<(), Failure> {
    let command: Command =
        json.parse().map_err(|cause| Failure::invalid_argument(cause.to_string()))?;
    let Owner { thread, turns, .. } = &mut session.owner;
    let is_overtaken =
        |turn: &Turn| turn.record().is_later_than(tab, at) && turn.record().queued_by().is_none();
    let prompt = match &command {
        // The turn that it was meant for has ended.
        Command::Stop if turns.any(&is_overtaken) => return Ok(()),
        Command::Send { message, .. } => Some(message.clone()),
        _ => None,
    };
    // Neither touches a prompt that it does not name.
    let spares_later = matches!(command, Command::Send { edits: None, .. } | Command::Discard(_));
    let later = if spares_later { Vec::new() } else { turns.lift_prompts_since(thread, tab, at) };
    let earlier: Vec<MessageId> =
        turns.all().iter().map(|turn| turn.record().reply.clone()).into_list();
    let deletions = thread.access.deletions().count();
    let result = carry_out(env, session, command, 0).map(drop);
    let Owner { thread, turns, .. } = &mut session.owner;
    turns.credit_new(&earlier, tab, at);
    if thread.access.deletions().count() > deletions {
        thread.access.backdate_deletion(at);
    }
    turns.put_back_prompts(env, thread, later);
    // Its tab has shown it, and the message that it was to edit has gone since.
    if let (Err(failure), Some(prompt)) = (&result, prompt) {
        keep_unsent(&mut thread.messages, prompt, failure);
    }
    result
}

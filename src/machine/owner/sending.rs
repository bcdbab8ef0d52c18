//! The commands that ask for a turn. Each returns the id of that turn.

use super::parts::Owner;
use crate::content::{CallState, Json, UiMessage};
use crate::machine::env::Env;
use crate::machine::model::{Conversation, Header, Message, Origin, calls, ids_of, save};
use crate::machine::protocol::{Code, Failure, MessageId, Operation, Regenerate, TurnId};
use crate::machine::thread::{Cause, Thread, TurnRecord};
use crate::machine::tools::open_reply;

/// What the host has chosen for a new turn.
pub(super) struct NewTurn {
    pub id: TurnId,
    pub reply: String,
    pub options: Json,
}

/// Another edit may have come first, from another tab or while the journal was loading.
fn shown_version(owner: &Owner, id: &str) -> Result<usize, Failure> {
    let messages = &owner.thread.messages;
    let named = messages.named(id).and_then(Message::first_version);
    let shown = messages.iter().rposition(|message| {
        named.is_some() && message.is_visible() && message.first_version() == named
    });
    shown.map_or_else(|| owner.visible_index(id), Ok)
}

fn check_unused(messages: &Conversation, id: &str) -> Result<(), Failure> {
    if id.is_empty() {
        return Err(Failure::invalid_argument("A message id must not be empty."));
    }
    match messages.named(id) {
        Some(_) => Err(Failure::invalid_argument(format!(
            "This thread already has a message with the id '{id}'."
        ))),
        None => Ok(()),
    }
}

pub(super) fn send(
    env: &mut Env,
    owner: &mut Owner,
    prompt: UiMessage,
    edits: Option<&str>,
    turn: NewTurn,
) -> Result<TurnId, Failure> {
    check_unused(&owner.thread.messages, &prompt.id)?;
    if prompt.parts.iter().all(|part| part.is_text() && part.text().trim().is_empty()) {
        return Err(Failure::invalid_argument("The message is empty."));
    }
    let edited = edits.map(|id| shown_version(owner, id)).transpose()?;
    if edited.is_some_and(|index| owner.thread.messages[index].is_reply()) {
        return Err(Failure::invalid_argument("Only a prompt can be edited."));
    }
    if edited.is_some() && !env.policy().can_edit {
        return Err(Failure::new(Code::Unsupported, "This server cannot edit a message."));
    }
    owner.thread.begin_again(env);
    let parent = owner.thread.messages.end_of_line();
    let prompt = Message::new(prompt, Header { parent, ..Header::default() });
    let id = prompt.id().clone();
    owner.thread.messages.push(prompt);
    if let Some(old) = edited {
        // This includes the reply of a queued regeneration, which would replace the old prompt.
        let replaced = ids_of(&owner.thread.messages[old..], &|_| true);
        owner.recall_requests(env);
        owner.stop_turns(env, &|turn| {
            let TurnRecord { prompt, reply, .. } = turn.record();
            replaced.contains(reply)
                || prompt.as_ref().is_none_or(|prompt| replaced.contains(prompt))
        });
        owner.thread.messages.begin_edit(old);
    }
    Ok(enqueue(env, owner, turn, Cause::Prompt, id, None))
}

fn enqueue(
    env: &mut Env,
    owner: &mut Owner,
    turn: NewTurn,
    cause: Cause,
    prompt: MessageId,
    target: Option<MessageId>,
) -> TurnId {
    let NewTurn { id, mut reply, options } = turn;
    // A host's `generateId` may repeat itself.
    if check_unused(&owner.thread.messages, &reply).is_err() {
        reply = env.new_id();
    }
    let reply = Message::placeholder(reply, Some(prompt.clone()), Origin::Own);
    let mut record = TurnRecord::new(env, id.clone(), cause, reply.id().clone(), options);
    record.prompt = Some(prompt);
    record.target = target;
    owner.thread.messages.push(reply);
    owner.turns.push(env, record);
    owner.updated = env.wall();
    owner.thread.error.clear(Operation::Turn);
    id
}

/// `None` if it has only asked for a save.
pub(super) fn regenerate(
    env: &mut Env,
    owner: &mut Owner,
    message_id: Option<&str>,
    turn: NewTurn,
) -> Result<Option<TurnId>, Failure> {
    let named = message_id.map(|id| owner.visible_index(id)).transpose()?;
    let messages = &owner.thread.messages;
    let is_prompt = |message: &Message| message.is_visible() && !message.is_reply();
    let candidates = &messages[..named.map_or(messages.len(), |index| index + 1)];
    let index = candidates.iter().rposition(is_prompt);
    let index =
        index.ok_or_else(|| Failure::invalid_argument("There is no prompt to answer again."))?;
    if messages[index].is_unsent() {
        return Ok(retry(env, owner, index));
    }
    let refusal = match env.policy().regenerate {
        Regenerate::Never => Some("This server cannot regenerate a reply."),
        Regenerate::Last if messages[index + 1..].iter().any(is_prompt) => {
            Some("This server can regenerate only the last reply.")
        }
        _ => None,
    };
    if let Some(refusal) = refusal {
        return Err(Failure::new(Code::Unsupported, refusal));
    }
    let prompt = messages[index].id().clone();
    // A double click must not cost a second generation.
    if let Some(running) =
        owner.turns.find(&|turn| turn.is_running() && turn.record().answers(&prompt))
    {
        return Ok(Some(running.record().id.clone()));
    }
    let target = named.map(|index| messages[index].id().clone());
    owner.tools.stop(env, &mut owner.thread);
    Ok(Some(enqueue(env, owner, turn, Cause::Regenerate, prompt, target)))
}

/// `None` if it has only asked for a save.
pub(super) fn retry(env: &mut Env, owner: &mut Owner, index: usize) -> Option<TurnId> {
    owner.journal.retry_now();
    owner.thread.reads.retry_now();
    if calls::has_failed_to_go_on(&owner.thread.messages[index])
        && let turn_id = env.new_id().into()
        && let Ok(turn_id) = continue_reply(env, owner, turn_id, None, None)
    {
        return Some(turn_id);
    }
    let thread = &mut owner.thread;
    let prompt = thread.messages[index].id().clone();
    let parked = owner.turns.take_parked(&prompt);
    if !thread.messages[index].clear_unsent() && parked.is_none() {
        thread.retry_saving(env, index);
        return None;
    }
    let (id, options) = match parked {
        // The same turn id, so that a server which did get the prompt can tell.
        Some(TurnRecord { id, reply, options, .. }) => {
            thread.messages.remove(&reply);
            (id, options)
        }
        None => (env.new_id().into(), Json::default()),
    };
    ready_for_retry(env, thread, &prompt);
    let reply = env.new_id();
    Some(enqueue(env, owner, NewTurn { id, reply, options }, Cause::Prompt, prompt, None))
}

/// Unless the store has placed an unsent prompt, it goes last.
fn ready_for_retry(env: &Env, thread: &mut Thread, id: &MessageId) {
    let Some(index) = thread.messages.index_of(id) else { return };
    let prompt = &mut thread.messages[index];
    if prompt.is_confirmed() || prompt.progress().is_acknowledged {
        return;
    }
    if prompt.save_record().written {
        thread.retry_saving(env, index);
    } else {
        save::restart(prompt);
    }
    thread.messages.detach_overtaken_edit(index);
    thread.messages.move_to_end(id);
}

/// Has the last reply go on, from the answers to its calls or from where it was cut, unless its
/// turn is running already.
pub(super) fn continue_reply(
    env: &mut Env,
    owner: &mut Owner,
    turn_id: TurnId,
    options: Option<Json>,
    usual: Option<Json>,
) -> Result<TurnId, Failure> {
    let messages = &mut owner.thread.messages;
    let can_go_on = |index: &usize| {
        let reply = &messages[*index];
        (env.policy().can_continue && calls::is_cut_short(reply))
            || reply.body().parts.iter().any(|part| part.call_state() >= CallState::Underway)
    };
    let index = open_reply(messages).filter(can_go_on).ok_or_else(|| {
        Failure::invalid_argument(
            "There is nothing to send: the last message is not a reply that can go on.",
        )
    })?;
    let reply = &mut messages[index];
    if let Some(running) =
        owner.turns.find(&|turn| turn.is_running() && turn.record().reply == *reply.id())
    {
        return Ok(running.record().id.clone());
    }
    // The same turn id, so that a server which did get the answers can tell.
    let earlier = reply.header().turn_id.clone().filter(|_| calls::has_failed_to_go_on(reply));
    let turn_id = earlier.unwrap_or(turn_id);
    calls::set_options(reply, options);
    go_on(env, owner, index, turn_id.clone(), usual);
    Ok(turn_id)
}

/// `usual` serves as the options if this device does not know those of the reply's last turn.
pub(super) fn go_on(
    env: &mut Env,
    owner: &mut Owner,
    index: usize,
    turn_id: TurnId,
    usual: Option<Json>,
) {
    let thread = &mut owner.thread;
    let (id, known) = (thread.messages[index].id(), &thread.messages[index].header().tools.options);
    let options = usual.filter(|_| known.is_null()).unwrap_or_else(|| known.clone());
    let record = TurnRecord::new(env, turn_id, Cause::Continue, id.clone(), options);
    owner.turns.put_first(env, thread, record);
    let reply = &mut thread.messages[index];
    save::restart(reply);
    calls::go_on(reply);
    thread.error.clear(Operation::Turn);
}

//! What the user asks for.

use super::env::Env;
use super::message::{Header, Message, Origin};
use super::reading::Reach;
use super::tabs::Activity;
use super::thread::{Source, Thread};
use super::turn::{Cause, Turn};
use super::{Callback, Code, Command, Effect, Failure, Regenerate};
use crate::content::{Json, UiMessage};

#[derive(Clone, Debug, Default)]
pub struct Commands {
    /// Given before the device's copy of the thread had loaded.
    waiting: Vec<(Command, u32)>,
    running: Vec<(Until, u32)>,
}

/// When a command's promise resolves.
#[derive(Clone, Debug)]
enum Until {
    Now,
    /// A change is not done until a reload would not undo it.
    Journaled(u32),
    TurnEnds(String),
    ReadEnds(u32),
    /// The read after which the thread is exported.
    ExportIsRead(u32),
    OlderPageEnds,
    BackfillEnds,
}

type Outcome = Result<Until, Failure>;

pub fn invalid(message: impl Into<String>) -> Failure {
    Failure::new(Code::InvalidArgument, message)
}

impl Command {
    /// Whether it comes from the host's wiring, and not from anything that the user did.
    fn is_routine(&self) -> bool {
        use Command::*;
        matches!(self, Attend(_) | Hooks(_) | Seed(_) | Returned(_) | Decided { .. })
    }
}

impl Thread {
    pub(super) fn command(&mut self, env: &mut Env, json: &str, ticket: u32) {
        let command = Json::read(json).unwrap_or_else(|cause| {
            Command::Reject(invalid(format!("The argument is not valid: {cause}.")))
        });
        // These need nothing that the journal holds, and a prompt should be on screen at once.
        let can_run = self.journal.is_out_of_the_way()
            || command.is_routine()
            || matches!(command, Command::Send { edits: None, .. } | Command::Refetch);
        if can_run && self.commands.waiting.is_empty() {
            self.run(env, command, ticket);
        } else {
            self.commands.waiting.push((command, ticket));
        }
    }

    pub(super) fn run_waiting_commands(&mut self, env: &mut Env) {
        for (command, ticket) in std::mem::take(&mut self.commands.waiting) {
            self.run(env, command, ticket);
        }
    }

    pub(super) fn settle_commands(&mut self, env: &mut Env) {
        for (until, ticket) in std::mem::take(&mut self.commands.running) {
            if !self.has_come_to(env, &until, ticket) {
                self.commands.running.push((until, ticket));
                continue;
            }
            if let Until::ExportIsRead(read) = until {
                env.call_back(
                    &self.id,
                    Callback::Exported { ticket, thread: self.export(env, read) },
                );
            }
            env.effects.push(Effect::Settle(ticket));
        }
    }

    fn has_come_to(&self, env: &Env, until: &Until, ticket: u32) -> bool {
        match until {
            Until::Now => true,
            Until::Journaled(write) => self.journal.is_past(env, *write),
            Until::TurnEnds(id) => !self.turns.iter().any(|it| it.id == *id && it.is_running()),
            Until::ReadEnds(read) | Until::ExportIsRead(read) => self.reading.has_ended(*read),
            Until::OlderPageEnds => !self.reading.wants_older,
            Until::BackfillEnds => self.backfill.as_ref().is_none_or(|it| it.ticket != ticket),
        }
    }

    fn run(&mut self, env: &mut Env, command: Command, ticket: u32) {
        if !command.is_routine() {
            self.clear_error(Source::Command);
            self.tabs.wish(Activity::Working);
            env.renewal.allow();
        }
        // Nothing may happen to the thread after a removal, to bring about another write.
        if matches!(command, Command::Discard(_) | Command::DeleteThread | Command::Forget) {
            self.journal.insist();
        }
        self.used = env.now.wall;
        let until = self.carry_out(env, command, ticket).unwrap_or_else(|failure| {
            self.report(env, Source::Command, failure);
            Until::Now
        });
        self.commands.running.push((until, ticket));
    }

    fn carry_out(&mut self, env: &mut Env, command: Command, ticket: u32) -> Outcome {
        env.config.settings.check_command(&command)?;
        let is_kept = !command.is_routine() && !matches!(command, Command::Stop);
        match command {
            Command::Attend(is_attended) => self.is_attended = is_attended,
            Command::Hooks(wanted) => self.hooks.wanted = wanted,
            Command::Send { message, edits, turn_id, reply_id, options } => {
                let turn = Turn::new(env, turn_id, Cause::Prompt, reply_id, options);
                return self.send(env, message, edits, turn);
            }
            Command::Continue { turn_id, options } => {
                return self.continue_reply(env, turn_id, options).map(Until::TurnEnds);
            }
            Command::Answer { id, fields } => self.answer_call(env, &id, fields)?,
            Command::Returned(call) => self.call_returned(&call),
            Command::Decided { turn_id } => self.decided(env, turn_id),
            Command::SwitchVersion { message_id, index } => {
                self.switch_version(env, self.visible_index(&message_id)?, index)?;
            }
            Command::SetTitle(title) => {
                self.check_not_deleted()?;
                self.title = Some(title).filter(|title| !title.is_empty());
            }
            Command::Seed(rows) => self.seed(env, &rows)?,
            Command::Import(data) => self.import(env, &data)?,
            Command::Export => {
                self.reading.retry_now();
                return Ok(Until::ExportIsRead(self.reading.request(env, Reach::Whole)));
            }
            Command::Regenerate { message_id, turn_id, reply_id, options } => {
                return self.regenerate(env, message_id, turn_id, reply_id, options);
            }
            Command::Stop => {
                self.stop_turns(env, |_| true);
                self.stop_tools();
            }
            Command::Retry(id) => return self.retry(env, &id),
            Command::Discard(id) => self.discard(env, self.visible_index(&id)?)?,
            Command::Refetch => return Ok(Until::ReadEnds(self.refresh(env, Reach::Loaded))),
            Command::LoadOlder => {
                self.reading.request_older();
                return Ok(Until::OlderPageEnds);
            }
            Command::Backfill { turns, dry_run } => {
                self.begin_backfill(env, turns, dry_run, ticket)?;
                return Ok(Until::BackfillEnds);
            }
            Command::DeleteThread => self.delete(env)?,
            Command::Forget => self.forget(env),
            Command::Reject(failure) => return Err(failure),
        }
        Ok(if is_kept { Until::Journaled(self.journal.require_write()) } else { Until::Now })
    }

    fn visible_index(&self, id: &str) -> Result<usize, Failure> {
        let index = self.tree.iter().rposition(|it| it.is_visible() && it.is_called(id));
        index.ok_or_else(|| invalid(format!("This thread has no message with the id '{id}'.")))
    }

    /// Another edit may have come first, from another tab or while the journal was loading.
    fn shown_version(&self, id: &str) -> Result<usize, Failure> {
        let group = |message: &Message| Some(message.header.version.as_ref()?.of.clone());
        let named = self.tree.find(id).and_then(group);
        let shown = self
            .tree
            .iter()
            .rposition(|it| named.is_some() && it.is_visible() && group(it) == named);
        shown.map_or_else(|| self.visible_index(id), Ok)
    }

    fn check_unused(&self, id: &str) -> Result<(), Failure> {
        if id.is_empty() {
            return Err(invalid("A message id must not be empty."));
        }
        match self.tree.find(id) {
            Some(_) => {
                Err(invalid(format!("This thread already has a message with the id '{id}'.")))
            }
            None => Ok(()),
        }
    }

    pub(super) fn check_not_deleted(&self) -> Result<(), Failure> {
        match self.is_deleted {
            true => Err(Failure::new(Code::Gone, "This thread has been deleted.")),
            false => Ok(()),
        }
    }

    fn send(
        &mut self,
        env: &mut Env,
        prompt: UiMessage,
        edits: Option<String>,
        turn: Turn,
    ) -> Outcome {
        self.check_not_deleted()?;
        self.check_unused(&prompt.id)?;
        if prompt.parts.iter().all(|part| part.is_text() && part.text().trim().is_empty()) {
            return Err(invalid("The message is empty."));
        }
        let edited = edits.map(|id| self.shown_version(&id)).transpose()?;
        if edited.is_some_and(|index| self.tree[index].is_reply()) {
            return Err(invalid("Only a prompt can be edited."));
        }
        if edited.is_some() && !env.config.facts.edits {
            return Err(Failure::new(Code::Unsupported, "This server cannot edit a message."));
        }
        let parent = self.tree.iter().rfind(|it| it.is_on_line()).map(|it| it.id().to_owned());
        let prompt_id = prompt.id.clone();
        self.tree.messages.push(Message::new(prompt, Header { parent, ..Header::default() }));
        edited.inspect(|old| self.begin_edit(env, *old));
        Ok(self.enqueue(env, turn, prompt_id))
    }

    fn enqueue(&mut self, env: &mut Env, mut turn: Turn, prompt_id: String) -> Until {
        // A host's `generateId` may repeat itself.
        if self.check_unused(&turn.reply).is_err() {
            turn.reply = env.new_id();
        }
        let reply = Message::placeholder(turn.reply.clone(), Some(prompt_id.clone()), Origin::Own);
        self.tree.messages.push(reply);
        turn.prompt = Some(prompt_id);
        let until = Until::TurnEnds(turn.id.clone());
        self.turns.push(turn);
        self.updated = env.now.wall;
        self.clear_error(Source::Turn);
        until
    }

    fn regenerate(
        &mut self,
        env: &mut Env,
        message_id: Option<String>,
        turn_id: String,
        reply_id: String,
        options: Json,
    ) -> Outcome {
        let named = message_id.map(|id| self.visible_index(&id)).transpose()?;
        let is_prompt = |message: &Message| message.is_visible() && !message.is_reply();
        let candidates = &self.tree[..named.map_or(self.tree.len(), |index| index + 1)];
        let index = candidates.iter().rposition(is_prompt);
        let index = index.ok_or_else(|| invalid("There is no prompt to answer again."))?;
        let prompt_id = self.tree[index].id().to_owned();
        if self.tree[index].header.unsent.is_some() {
            return self.retry(env, &prompt_id);
        }
        let refusal = match env.config.facts.regenerate {
            Regenerate::Never => Some("This server cannot regenerate a reply."),
            Regenerate::Last if self.tree[index + 1..].iter().any(is_prompt) => {
                Some("This server can regenerate only the last reply.")
            }
            _ => None,
        };
        if let Some(refusal) = refusal {
            return Err(Failure::new(Code::Unsupported, refusal));
        }
        // A double click must not cost a second generation.
        let mut running = self.turns.iter().filter(|turn| turn.is_running());
        if let Some(turn) = running.find(|turn| turn.prompt.as_ref() == Some(&prompt_id)) {
            return Ok(Until::TurnEnds(turn.id.clone()));
        }
        let mut turn = Turn::new(env, turn_id, Cause::Regenerate, reply_id, options);
        turn.target = named.map(|index| self.tree[index].id().to_owned());
        Ok(self.enqueue(env, turn, prompt_id))
    }

    fn retry(&mut self, env: &mut Env, id: &str) -> Outcome {
        let index = self.visible_index(id)?;
        let id = self.tree[index].id().to_owned();
        self.journal.retry_now();
        self.reading.retry_now();
        if self.tree[index].has_unsent_answers()
            && let turn_id = env.new_id()
            && let Ok(turn_id) = self.continue_reply(env, turn_id, None)
        {
            return Ok(Until::TurnEnds(turn_id));
        }
        let is_its_turn = |turn: &Turn| turn.is_parked() && turn.prompt.as_ref() == Some(&id);
        let parked = self.turns.iter().position(is_its_turn);
        if self.tree[index].header.unsent.take().is_none() && parked.is_none() {
            self.retry_saving(env, index);
            return Ok(Until::Now);
        }
        let (turn_id, options) = match parked {
            Some(parked) => {
                // The same turn id, so that a server which did get the prompt can tell.
                let Turn { id, reply, options, .. } = self.turns.remove(parked);
                self.tree.remove(&reply);
                (id, options)
            }
            None => (env.new_id(), Json::default()),
        };
        self.reoffer_prompt(env, &id);
        let reply_id = env.new_id();
        Ok(self.enqueue(env, Turn::new(env, turn_id, Cause::Prompt, reply_id, options), id))
    }
}

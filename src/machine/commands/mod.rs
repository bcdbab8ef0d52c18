//! What the user asks for.

mod sending;

use super::env::Env;
use super::message::{Header, Message};
use super::reading::Reach;
use super::thread::{Source, Thread};
use super::turn::{Cause, Turn};
use super::{Callback, Code, Command, Effect, Failure, Moment, TabId};
use crate::content::Json;

#[derive(Clone, Debug, Default)]
pub struct Commands {
    /// Given before the device's copy of the thread had loaded.
    waiting: Vec<(Command, Json, u32)>,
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

impl Commands {
    pub fn is_empty(&self) -> bool {
        self.waiting.is_empty() && self.running.is_empty()
    }

    /// Whether the host waits for something that only the owner can ask the store.
    pub fn await_read(&self) -> bool {
        let is_change =
            |it: &Until| matches!(it, Until::Now | Until::Journaled(_) | Until::TurnEnds(_));
        !self.running.iter().all(|(until, _)| is_change(until))
    }

    /// Whether a removal still waits for the journal to load.
    pub fn would_forget_removal(&self) -> bool {
        self.waiting.iter().any(|(command, ..)| command.is_removal())
    }
}

impl Command {
    fn is_removal(&self) -> bool {
        matches!(self, Self::Discard(_) | Self::DeleteThread | Self::Forget)
    }

    /// Whether it comes from the host's wiring, and not from anything that the user did.
    fn is_routine(&self) -> bool {
        use Command::*;
        matches!(self, Attend(_) | Release(_) | Hooks(_) | Seed(_) | Returned(_) | Decided { .. })
    }

    /// Whether it changes the thread, and is no mere question of this tab's.
    fn is_for_owner(&self) -> bool {
        use Command::*;
        !self.is_routine() && !matches!(self, Export | Refetch | LoadOlder | Backfill { .. })
    }
}

impl Thread {
    pub(super) fn command(&mut self, env: &mut Env, json: &str, ticket: u32) {
        let read = Json::new(json).and_then(|json| Ok((json.parse()?, json)));
        let (command, json) = read.unwrap_or_else(|cause| {
            let problem = format!("The argument is not valid: {cause}.");
            (Command::Reject(invalid(problem)), Json::default())
        });
        // These need nothing that the journal holds, and a prompt should be on screen at once.
        let can_run = self.journal.is_out_of_the_way()
            || command.is_routine()
            || matches!(command, Command::Send { edits: None, .. } | Command::Refetch);
        if can_run && self.commands.waiting.is_empty() {
            self.run(env, command, json, ticket);
        } else {
            self.commands.waiting.push((command, json, ticket));
        }
    }

    pub(super) fn run_waiting_commands(&mut self, env: &mut Env) {
        for (command, json, ticket) in std::mem::take(&mut self.commands.waiting) {
            self.run(env, command, json, ticket);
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

    fn run(&mut self, env: &mut Env, command: Command, json: Json, ticket: u32) {
        if !command.is_routine() {
            self.clear_error(Source::Command);
            self.tabs.want();
            env.renewal.allow();
            self.contact.try_afresh();
        }
        // Nothing may happen to the thread after a removal, to bring about another write.
        if command.is_removal() {
            self.journal.insist();
        }
        self.used = env.now.wall;
        let is_posted = command.is_for_owner() && !self.tabs.is_owner();
        let result = self.carry_out_quietly(env, command, ticket);
        if is_posted && result.is_ok() {
            self.post_entry(env, Some(json), None);
        }
        let until = result.unwrap_or_else(|failure| {
            self.report(env, Source::Command, failure);
            Until::Now
        });
        self.commands.running.push((until, ticket));
    }

    /// Runs the command of an entry, which that tab posted at that time.
    pub(super) fn run_for(
        &mut self,
        env: &mut Env,
        json: &Json,
        tab: TabId,
        at: Moment,
    ) -> Result<(), Failure> {
        let command: Command = json.parse().map_err(|cause| invalid(cause.to_string()))?;
        let is_overtaken = |it: &Turn| it.is_later_than(tab, at) && it.queued_by().is_none();
        let prompt = match &command {
            // The turn that it was meant for has ended.
            Command::Stop if self.turns.iter().any(is_overtaken) => return Ok(()),
            Command::Send { message, .. } => Some(message.clone()),
            _ => None,
        };
        let only_adds = matches!(command, Command::Send { edits: None, .. });
        let later = if only_adds { Vec::new() } else { self.lift_prompts_since(tab, at) };
        let earlier: Vec<String> = self.turns.iter().map(|turn| turn.reply.clone()).collect();
        let deletions = self.deletions.count();
        let result = self.carry_out_quietly(env, command, 0).map(drop);
        let turns = self.turns.iter_mut();
        turns.filter(|turn| !earlier.contains(&turn.reply)).for_each(|turn| turn.credit(tab, at));
        if self.deletions.count() > deletions {
            self.deletions.backdate(at);
        }
        self.put_back_prompts(env, later);
        // Its tab has shown it, and the message that it was to edit has gone since.
        if let (Err(failure), Some(prompt)) = (&result, prompt)
            && self.tree.find(&prompt.id).is_none()
        {
            let mut prompt = Message::new(prompt, Header::default());
            prompt.header.unsent = Some(failure.message.clone());
            self.tree.push(prompt);
        }
        result
    }

    /// Only the owner's host hears of the turns that a command ends.
    fn carry_out_quietly(&mut self, env: &mut Env, command: Command, ticket: u32) -> Outcome {
        if self.tabs.is_owner() || !command.is_for_owner() {
            return self.carry_out(env, command, ticket);
        }
        let wanted = std::mem::take(&mut self.hooks.wanted.finish);
        let result = self.carry_out(env, command, ticket);
        self.retire_ended_turns(env);
        self.hooks.wanted.finish = wanted;
        result
    }

    fn carry_out(&mut self, env: &mut Env, command: Command, ticket: u32) -> Outcome {
        env.config.settings.check_command(&command)?;
        // A prompt is refused by its turn, which keeps it on screen.
        let needs_thread =
            !matches!(command, Command::Send { .. } | Command::Stop | Command::Export);
        if let Some(refusal) =
            self.refusal.as_ref().filter(|_| needs_thread && !command.is_routine())
        {
            return Err(refusal.clone());
        }
        let is_kept = !command.is_routine() && !matches!(command, Command::Stop);
        match command {
            Command::Attend(is_attended) => self.is_attended = is_attended,
            Command::Release(is_released) => self.is_released = is_released,
            Command::Hooks(wanted) => self.hooks.wanted = wanted,
            Command::Send { message, edits, turn_id, reply_id, options } => {
                let turn = Turn::new(env, turn_id, Cause::Prompt, reply_id, options);
                return self.send(env, message, edits, turn);
            }
            Command::Continue { turn_id, options, usual } => {
                return self.continue_reply(env, turn_id, options, usual).map(Until::TurnEnds);
            }
            Command::Answer { id, fields, options } => {
                self.answer_call(env, &id, fields, options)?
            }
            Command::Returned(call) => self.call_returned(&call),
            Command::Decided { turn_id, usual } => self.decided(env, turn_id, usual),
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
                self.stop_turns(env, &|_| true);
                self.stop_tools(env);
            }
            Command::Retry(id) => match self.missing_index(&id) {
                Some(index) => self.restore(env, index),
                None => return self.retry(env, &id),
            },
            Command::Discard(id) => match self.missing_index(&id) {
                Some(_) => self.bury(env, &id),
                None => self.withdraw(env, self.visible_index(&id)?)?,
            },
            Command::Accept(id) => {
                return self.accept(env, self.visible_index(&id)?).map(Until::ReadEnds);
            }
            Command::Refetch => {
                self.end_settling(env);
                return Ok(Until::ReadEnds(self.refresh(env, Reach::Loaded)));
            }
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
        index.ok_or_else(|| match self.journal.is_unread() {
            true => Failure::new(Code::Storage, "This thread has not been read from the device."),
            false => invalid(format!("This thread has no message with the id '{id}'.")),
        })
    }

    pub(super) fn check_not_deleted(&self) -> Result<(), Failure> {
        match self.is_deleted {
            true => Err(Failure::new(Code::Gone, "This thread has been deleted.")),
            false => Ok(()),
        }
    }
}

//! What the user asks for.

use super::backfill::Backfill;
use super::parts::Owner;
use super::removing::{delete_thread, discard, forget_thread, tombstone};
use super::sending::{NewTurn, continue_reply, go_on, regenerate, retry, send};
use super::transfer::{import, seed, seed_part};
use super::until::Until;
use crate::content::Json;
use crate::machine::env::Env;
use crate::machine::model::{ReadDepth, Save, save};
use crate::machine::protocol::{Code, Command, Failure, Limit, MessageId, Operation, TurnId};

impl Owner {
    pub fn carry_out(
        &mut self,
        env: &mut Env,
        command: Command,
        ticket: u32,
    ) -> Result<Until, Failure> {
        env.settings().check(Limit::JsonDepth, depth_of(&command))?;
        // A prompt is refused by its turn, which keeps it on screen.
        let needs_thread =
            !matches!(command, Command::Send { .. } | Command::Stop | Command::Export);
        if let Some(refusal) =
            self.thread.access.refusal().filter(|_| needs_thread && !command.is_routine())
        {
            return Err(refusal.clone());
        }
        let is_kept = !command.is_routine() && !matches!(command, Command::Stop);
        let until_turn = |turn: Option<TurnId>| turn.map_or(Until::Now, Until::TurnEnds);
        match command {
            Command::Attend(is_attended) => self.thread.host.set_attended(is_attended),
            Command::Release(is_released) => self.thread.host.set_released(is_released),
            Command::Hooks(callbacks) => self.thread.host.set_callbacks(callbacks),
            Command::Send { message, edits, turn_id, reply_id, options } => {
                let turn = NewTurn { id: turn_id.into(), reply: reply_id, options };
                return send(env, self, message, edits.as_deref(), turn).map(Until::TurnEnds);
            }
            Command::Regenerate { message_id, turn_id, reply_id, options } => {
                let turn = NewTurn { id: turn_id.into(), reply: reply_id, options };
                return regenerate(env, self, message_id.as_deref(), turn).map(until_turn);
            }
            Command::Continue { turn_id, options, usual } => {
                return continue_reply(env, self, turn_id.into(), options, usual)
                    .map(Until::TurnEnds);
            }
            Command::Answer { id, fields, options } => {
                self.tools.answer(env, &mut self.thread, &id, fields, options)?
            }
            Command::Returned(call) => self.tools.call_returned(&mut self.thread.messages, &call),
            Command::Decided { turn_id, usual } => {
                let reply = self.tools.decided(&mut self.thread.messages, turn_id.is_some());
                if let (Some(reply), Some(turn_id)) = (reply, turn_id) {
                    go_on(env, self, reply, turn_id.into(), usual);
                }
            }
            Command::SwitchVersion { message_id, index } => {
                self.switch_version(env, self.visible_index(&message_id)?, index)?
            }
            Command::SetTitle(_) if self.thread.access.is_deleted() => {
                return Err(Failure::new(Code::Gone, "This thread has been deleted."));
            }
            Command::SetTitle(title) => self.title = Some(title).filter(|title| !title.is_empty()),
            Command::SeedPart(rows) => seed_part(self, &rows),
            Command::Seed(rows) => seed(env, self, &rows)?,
            Command::Import(data) => import(env, self, &data)?,
            Command::Export => {
                return Ok(Until::ExportIsRead(self.read_afresh(env, ReadDepth::Whole)));
            }
            Command::Stop => {
                self.stop_turns(env, &|_| true);
                self.tools.stop(env, &mut self.thread);
            }
            Command::Retry(id) => return self.retry(env, &id),
            Command::Discard(id) => match self.hidden_index(&id) {
                Some(_) => tombstone(env, &mut self.thread, &id.into()),
                None => discard(env, self, self.visible_index(&id)?)?,
            },
            Command::Accept(id) => return self.accept(env, self.visible_index(&id)?),
            Command::Refetch => {
                self.thread.access.end_settling(env);
                return Ok(Until::ReadEnds(self.refresh(env, ReadDepth::Loaded)));
            }
            Command::LoadOlder => {
                self.thread.reads.set_wants_older(self.thread.coverage.has_older());
                self.thread.reads.retry_now();
                return Ok(Until::OlderPageEnds);
            }
            Command::Backfill { .. } if self.backfill.is_some() => {
                return Err(Failure::invalid_argument("This thread is already being backfilled."));
            }
            Command::Backfill { turns, dry_run } => {
                self.backfill =
                    Some(Backfill::begin(env, &mut self.thread.reads, turns, dry_run, ticket)?);
                return Ok(Until::BackfillEnds);
            }
            Command::DeleteThread => delete_thread(env, self)?,
            Command::Forget => forget_thread(env, self),
            Command::Reject(failure) => return Err(failure),
        }
        Ok(if is_kept { Until::Journaled(self.thread.barrier.require_write()) } else { Until::Now })
    }

    fn read_afresh(&mut self, env: &Env, depth: ReadDepth) -> u32 {
        self.thread.reads.retry_now();
        self.thread.reads.request(env, depth)
    }

    /// A message that is missing, or another version. The one shown may have its id as its row's.
    fn hidden_index(&self, id: &str) -> Option<usize> {
        let mut messages = self.thread.messages.iter();
        messages.rposition(|ours| ours.id() == id && !ours.is_on_line() && !ours.is_deleted())
    }

    /// The own id of the message that this tab shows under this name, unless a missing one has it.
    pub fn shown_id(&self, id: &str) -> Option<&MessageId> {
        let messages = &self.thread.messages;
        let is_missing = self.hidden_index(id).is_some_and(|index| messages[index].is_missing());
        Some(messages[self.visible_index(id).ok().filter(|_| !is_missing)?].id())
    }

    fn retry(&mut self, env: &mut Env, id: &str) -> Result<Until, Failure> {
        let missing = self.hidden_index(id).filter(|at| self.thread.messages[*at].is_missing());
        let index = missing.map_or_else(|| self.visible_index(id), Ok)?;
        let saved = Until::SaveEnds(self.thread.messages[index].id().clone());
        if missing.is_some() {
            self.restore(env, index);
            return Ok(saved);
        }
        Ok(retry(env, self, index).map_or(saved, Until::TurnEnds))
    }

    /// Puts a missing message back, with the prompt that it answers, and saves both again.
    fn restore(&mut self, env: &Env, index: usize) {
        let messages = &mut self.thread.messages;
        if let Some(prompt) = messages.prompt_of(index) {
            save::restore(&mut messages[prompt], env);
        }
        save::restore(&mut messages[index], env);
        self.thread.retry_saving(env, index);
    }

    /// The user settles for what the store has of a message, which a read then fetches.
    fn accept(&mut self, env: &Env, index: usize) -> Result<Until, Failure> {
        let message = &mut self.thread.messages[index];
        match message.save() {
            _ if message.awaits_turn() => Err(Failure::invalid_argument(
                "This message cannot be accepted until its turn has ended.",
            )),
            Save::Confirmed if !message.is_unsent() => Ok(Until::Now),
            _ => {
                save::accept(message);
                Ok(Until::ReadEnds(self.read_afresh(env, ReadDepth::Loaded)))
            }
        }
    }

    fn switch_version(
        &mut self,
        env: &mut Env,
        index: usize,
        wanted: usize,
    ) -> Result<(), Failure> {
        let versions = self.thread.messages.versions_of(index);
        let chosen = versions.get(wanted).copied().or((wanted == 0).then_some(index));
        let chosen = chosen.ok_or_else(|| {
            let last = versions.len().max(1) - 1;
            Failure::invalid_argument(format!(
                "This message has no version {wanted}. Its last is {last}."
            ))
        })?;
        if chosen == index {
            return Ok(());
        }
        self.check_idle()?;
        self.recall_requests(env);
        self.retire_turns(env, &|turn| !turn.is_parked());
        let thread = &mut self.thread;
        thread.messages.change_line(
            env,
            &mut thread.reads,
            &thread.messages.line_from(index),
            chosen,
        );
        thread.error.clear(Operation::Turn);
        Ok(())
    }
}

/// How deeply the host's own values nest in a command.
fn depth_of(command: &Command) -> usize {
    // The object that holds a turn's options is ours, and does not count.
    let within = |options: &Json| options.depth().saturating_sub(1);
    match command {
        Command::Send { message, options, .. } => message.depth().max(within(options)),
        Command::Regenerate { options, .. } | Command::Continue { options: Some(options), .. } => {
            within(options)
        }
        Command::Answer { fields, .. } => {
            fields.iter().map(|(_, value)| value.depth() + 1).fold(0, usize::max)
        }
        // The export, its list, an entry and the message's list of parts are ours.
        Command::Import(data) => data.depth().saturating_sub(5),
        Command::Backfill { turns, .. } => {
            turns.iter().flat_map(|turn| &turn.metadata).map(Json::depth).fold(0, usize::max)
        }
        _ => 0,
    }
}

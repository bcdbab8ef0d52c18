//! The commands that ask for a turn.

use super::{Outcome, Until, invalid};
use crate::content::{Json, UiMessage};
use crate::machine::env::Env;
use crate::machine::message::{Header, Message, Origin};
use crate::machine::thread::{Source, Thread};
use crate::machine::turn::{Cause, Turn};
use crate::machine::{Code, Failure, Regenerate};

impl Thread {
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

    pub(super) fn send(
        &mut self,
        env: &mut Env,
        prompt: UiMessage,
        edits: Option<String>,
        turn: Turn,
    ) -> Outcome {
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
        self.begin_again(env);
        let parent = self.tree.iter().rfind(|it| it.is_on_line()).map(|it| it.id().to_owned());
        let prompt_id = prompt.id.clone();
        self.tree.push(Message::new(prompt, Header { parent, ..Header::default() }));
        edited.inspect(|old| self.begin_edit(env, *old));
        Ok(self.enqueue(env, turn, prompt_id))
    }

    fn enqueue(&mut self, env: &mut Env, mut turn: Turn, prompt_id: String) -> Until {
        // A host's `generateId` may repeat itself.
        if self.check_unused(&turn.reply).is_err() {
            turn.reply = env.new_id();
        }
        let reply = Message::placeholder(turn.reply.clone(), Some(prompt_id.clone()), Origin::Own);
        self.tree.push(reply);
        turn.prompt = Some(prompt_id);
        let until = Until::TurnEnds(turn.id.clone());
        self.turns.push(turn);
        self.updated = env.now.wall;
        self.clear_error(Source::Turn);
        until
    }

    pub(super) fn regenerate(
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
        self.stop_tools(env);
        let mut turn = Turn::new(env, turn_id, Cause::Regenerate, reply_id, options);
        turn.target = named.map(|index| self.tree[index].id().to_owned());
        Ok(self.enqueue(env, turn, prompt_id))
    }

    pub(super) fn retry(&mut self, env: &mut Env, id: &str) -> Outcome {
        let index = self.visible_index(id)?;
        let id = self.tree[index].id().to_owned();
        self.journal.retry_now();
        self.reading.retry_now();
        if self.tree[index].has_unsent_answers()
            && let turn_id = env.new_id()
            && let Ok(turn_id) = self.continue_reply(env, turn_id, None, None)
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

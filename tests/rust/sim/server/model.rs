//! Generations: a few words each, told to whoever listens, and stored if the server stores.

use replykeep::content::{Json, Role, UiMessage};
use replykeep::machine::*;

use super::wire::{Beat, FIRST_STEP_WORDS};
use crate::habit::Habit;
use crate::network::json;
use crate::oracle::Writer;
use crate::setup::{Fault, OldRows, Quirk, TEMPORARY, Transport, pick};
use crate::text::{self, Call, Said, Wording, first_words};
use crate::world::{Chat, World};

const CALLS: &[Option<&str>] = &[None, None, Some("input-available"), Some("approval-requested")];

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum End {
    Finished,
    Stopped,
    Failed,
    Retracted,
    /// Without a word to anyone.
    Lost,
}

pub struct Generation {
    pub chat: Chat,
    pub wording: Wording,
    pub length: usize,
    pub spoken: usize,
    pub beats: Vec<Beat>,
    /// The state of the tool call that its reply ends with, if it does.
    pub call: Option<&'static str>,
    /// Set if it goes on with an earlier generation's reply: a number for it, and the answered call.
    pub sequel: Option<(u32, String)>,
    /// A restart has wiped it from the server's memory.
    pub is_forgotten: bool,
    turn_id: String,
    end: Option<End>,
    /// The ids of the rows that it replaces.
    replaces: Vec<String>,
    listeners: Vec<(usize, RequestId)>,
}

impl Generation {
    pub fn key(&self) -> String {
        let sequel = self.sequel.as_ref().map(|(number, _)| format!("c{number}"));
        format!("k{}{}", self.wording.message, sequel.unwrap_or_default())
    }

    fn said(&self) -> Said {
        Said { message: self.wording.message, words: first_words(self.spoken) }
    }
}

impl World {
    pub(super) fn start_turn(
        &mut self,
        chat: Chat,
        writer: Writer,
        turn_id: String,
        (trigger, names_message): (Trigger, bool),
        history: &[UiMessage],
    ) -> usize {
        let (prompt, earlier) = history.split_last().expect("a turn has a prompt");
        let repeat = self.server.generations.iter().position(|it| it.turn_id == turn_id);
        if let Some(index) = repeat.filter(|_| self.setup.config.facts.idempotent_turns) {
            return index;
        }
        if prompt.role == Role::Assistant {
            return self.go_on(writer, turn_id, prompt);
        }
        let asked = text::read(prompt).ok().flatten().expect("the oracle has read it");
        let length = self.rng.usize(2..=4);
        let call = self.setup.has_tools().then(|| pick(&mut self.rng, CALLS)).flatten();
        let is_echo = self.repeats_wording();
        let message =
            self.oracle.generation_began(asked.message, &turn_id, trigger, length, is_echo, writer);
        trace!(self, "SERVER generates m{message}, {length} words, for m{}", asked.message);
        if trigger == Trigger::SubmitMessage && names_message {
            self.cut_thread(chat, &prompt.id, message);
        }
        let mut replaces = Vec::new();
        if self.setup.does(Habit::MergedById) {
            self.merge_by_id(chat, writer, earlier);
        }
        if self.setup.does(Habit::WholesaleSaves) && chat.thread != TEMPORARY {
            self.save_wholesale(chat, writer, history, message);
        } else if trigger == Trigger::RegenerateMessage {
            let rows = self.store(chat).rows.iter();
            let later = rows.skip_while(|row| row.message() != Some(asked.message)).skip(1);
            replaces = later.map(|row| row.id.clone()).collect();
        } else if self.setup.config.facts.prompts.server_writes() && !self.strikes(Fault::FalseAck)
        {
            let mut prompt = prompt.clone();
            if self.setup.has(Quirk::OwnPromptIds) {
                prompt.id = format!("s{}", self.count());
            }
            let row = self.row_of(&prompt, writer);
            self.put(chat, row, None);
        }
        let (index, wording) = (self.server.generations.len(), self.wording(message, is_echo));
        self.server.generations.push(Generation {
            chat,
            wording,
            length,
            spoken: 0,
            beats: Vec::new(),
            call,
            sequel: None,
            is_forgotten: false,
            turn_id,
            end: None,
            replaces,
            listeners: Vec::new(),
        });
        self.drop_old_rows(index, OldRows::DeletedFirst);
        self.emit(index, Beat::Start);
        self.think(index);
        index
    }

    pub fn repeats_wording(&mut self) -> bool {
        self.setup.does(Habit::RepeatedWording) && self.rng.u8(..4) > 0
    }

    pub fn wording(&self, message: usize, is_echo: bool) -> Wording {
        Wording { message, is_echo, has_markup: self.setup.does(Habit::RewrittenText) }
    }

    /// The reply of this turn, and whether the server has ended it.
    pub fn reply_of(&self, turn_id: &str) -> Option<(usize, bool)> {
        let generation = self.server.generations.iter().rfind(|it| it.turn_id == turn_id)?;
        Some((generation.wording.message, generation.end.is_some()))
    }

    /// A server that stores prompts takes an edit by deleting the old one, and all that follows it.
    fn cut_thread(&mut self, chat: Chat, id: &str, successor: usize) {
        if !self.setup.config.facts.prompts.server_writes() {
            return;
        }
        let rows = self.store(chat).rows.iter().skip_while(|row| row.id != id);
        let ids: Vec<String> = rows.map(|row| row.id.clone()).collect();
        for row in self.remove_rows(chat, |row| ids.contains(&row.id)) {
            self.oracle.row_replaced(row, successor);
        }
        self.store(chat).tombstones.retain(|it| it != id);
    }

    /// The second turn of a reply adds a source, and no words.
    fn go_on(&mut self, writer: Writer, turn_id: String, reply: &UiMessage) -> usize {
        let mut call =
            reply.parts.iter().find(|part| part.is_tool()).expect("it has a call").clone();
        let message = text::caller_of(&call);
        trace!(self, "SERVER goes on with m{message}");
        self.oracle.continuation_began(message, writer);
        if text::call_of(reply) == Some(Call::Approved) {
            call.set("state", "output-available".into());
            call.set("output", "done".into());
        }
        let sequel = Some((self.count(), Json::of(&call).text().to_owned()));
        let generations = &mut self.server.generations;
        let first = generations.iter().find(|it| it.wording.message == message).expect("it began");
        generations.push(Generation {
            spoken: first.length,
            beats: Vec::new(),
            sequel,
            is_forgotten: false,
            turn_id,
            end: None,
            replaces: Vec::new(),
            listeners: Vec::new(),
            ..*first
        });
        let index = generations.len() - 1;
        self.emit(index, Beat::Start);
        self.think(index);
        index
    }

    fn drop_old_rows(&mut self, index: usize, when: OldRows) {
        let Generation { chat, wording, replaces, .. } = &self.server.generations[index];
        let (chat, successor, ids) = (*chat, wording.message, replaces.clone());
        if self.setup.old_rows == when {
            for row in self.remove_rows(chat, |row| ids.contains(&row.id)) {
                self.oracle.row_replaced(row, successor);
            }
        }
    }

    /// It stalls once at most, so that a turn stays shorter than the longest that is set.
    fn think(&mut self, index: usize) {
        let is_first_word = self.server.generations[index].spoken == 1;
        let stalls = is_first_word && self.strikes(Fault::ModelStall);
        let ms = if stalls { self.rng.i64(500..2_000) } else { self.rng.i64(5..60) };
        self.after(ms, move |world| world.speak(index));
    }

    fn speak(&mut self, index: usize) {
        let Generation { spoken, length, end: None, .. } = self.server.generations[index] else {
            return;
        };
        if spoken == length {
            if self.server.generations[index].call.is_some() {
                self.emit(index, Beat::Call);
            }
            return self.end_generation(index, End::Finished);
        }
        if self.rng.bool() && self.strikes(Fault::ModelError) {
            return self.end_generation(index, End::Failed);
        }
        let may_retract = self.setup.transport != Transport::Bytes && spoken == 1;
        if may_retract && self.strikes(Fault::Retraction) {
            return self.end_generation(index, End::Retracted);
        }
        self.server.generations[index].spoken += 1;
        self.emit(index, Beat::Word(spoken));
        if spoken == 1 && self.setup.has(Quirk::Checkpoints) {
            self.store_reply(index, Some("streaming"), false);
        }
        self.think(index);
    }

    pub(super) fn end_generations(&mut self, which: impl Fn(&Generation) -> bool, end: End) {
        for index in 0..self.server.generations.len() {
            let generation = &self.server.generations[index];
            if generation.end.is_none() && which(generation) {
                self.end_generation(index, end);
            }
        }
    }

    fn end_generation(&mut self, index: usize, end: End) {
        let generation = &mut self.server.generations[index];
        generation.end = Some(end);
        let (message, spoken) = (generation.wording.message, generation.spoken);
        trace!(self, "SERVER ends m{message}: {end:?}");
        if end == End::Retracted {
            self.oracle.retracted(message);
        }
        if end == End::Finished && self.setup.has(Quirk::Segments) {
            (0..2).for_each(|segment| self.emit(index, Beat::Segment(segment)));
        }
        if end != End::Lost {
            self.emit(index, Beat::End(end));
        }
        self.hang_up_on(index, |_| true, true);
        let keeps_partial = self.setup.has(Quirk::SavesPartials) && spoken > 0;
        let outcome = match end {
            End::Finished if self.setup.config.facts.replies.server_writes() => None,
            End::Stopped if keeps_partial => Some("stopped"),
            End::Failed if keeps_partial => Some("failed"),
            _ => return,
        };
        if self.strikes(Fault::FalseAck) {
            return;
        }
        let is_late = self.strikes(Fault::LateCommit);
        let delay = if is_late { self.rng.i64(100..2_000) } else { self.rng.i64(0..20) };
        self.after(delay, move |world| {
            world.store_reply(index, outcome, is_late);
            if outcome.is_none() {
                world.drop_old_rows(index, OldRows::DeletedLast);
            }
        });
    }

    fn store_reply(&mut self, index: usize, outcome: Option<&str>, is_late: bool) {
        let generation = &self.server.generations[index];
        let (chat, rows) = (generation.chat, generation.rows(&self.setup, outcome));
        let is_in_steps = self.setup.has_steps() && generation.spoken > FIRST_STEP_WORDS;
        let writer = Writer { tab: None, sent: self.oracle.stamp(), is_late };
        for row in rows {
            let mut row = self.row_of(&json(&row).parse().expect("it is a message"), writer);
            row.stored.is_segment |= is_in_steps && self.setup.does(Habit::RowPerStep);
            row.stored.is_abridged |= is_in_steps && self.setup.does(Habit::LastStepOnly);
            self.put(chat, row, None);
        }
    }

    fn emit(&mut self, index: usize, beat: Beat) {
        let generation = &mut self.server.generations[index];
        let seq = self.setup.has(Quirk::NumbersPushes).then_some(generation.beats.len() as u32);
        generation.beats.push(beat);
        let events = generation.events(&self.setup, beat);
        let (chat, said) = (generation.chat, Some(generation.said()).filter(|it| it.words != 0));
        if self.setup.transport == Transport::Pushes {
            let events = events.iter().map(|event| json(event)).collect();
            let push =
                Push { turn_key: generation.key(), seq, epoch: None, unprompted: None, events };
            return self.push(chat, Some(&push));
        }
        for (tab, call) in generation.listeners.clone() {
            self.stream(tab, call, events.clone(), said);
        }
    }

    pub fn subscribe(&mut self, index: usize, tab: usize, call: RequestId) {
        let generation = &mut self.server.generations[index];
        generation.listeners.push((tab, call));
        let (events, has_ended) = (generation.so_far(&self.setup), generation.end.is_some());
        self.stream(tab, call, events, None);
        if has_ended {
            self.hang_up_on(index, |_| true, true);
        }
    }

    /// Sends these tabs no more of any stream. If `is_heard`, they see the body end.
    pub fn drop_listeners(&mut self, tabs: &[usize], is_heard: bool) {
        for index in 0..self.server.generations.len() {
            self.hang_up_on(index, |tab| tabs.contains(&tab), is_heard);
        }
    }

    fn hang_up_on(&mut self, index: usize, which: impl Fn(usize) -> bool, is_heard: bool) {
        let listeners = &mut self.server.generations[index].listeners;
        let dropped: Vec<_> = listeners.extract_if(.., |(tab, _)| which(*tab)).collect();
        for (tab, call) in dropped {
            match is_heard {
                true => self.end_stream(tab, call),
                false => self.mute(tab, call),
            }
        }
    }

    /// A server that is polled can still tell of a turn that has ended.
    pub(super) fn resumable(&self, chat: Chat, key: Option<String>) -> Option<usize> {
        let is_polled = self.setup.transport == Transport::Polls;
        self.server.generations.iter().rposition(|it| {
            let is_recalled = is_polled && !it.is_forgotten && it.end != Some(End::Lost);
            it.chat == chat
                && key.as_ref().is_none_or(|key| *key == it.key())
                && (it.end.is_none() || (is_recalled && key.is_some()))
        })
    }

    pub(super) fn stop_turn(&mut self, chat: Chat, turn_id: Option<String>, key: Option<String>) {
        let is_named = |it: &Generation| match (&key, &turn_id) {
            (Some(key), _) => *key == it.key(),
            (None, Some(id)) => *id == it.turn_id,
            (None, None) => true,
        };
        self.end_generations(|it| it.chat == chat && is_named(it), End::Stopped);
    }

    pub(super) fn second_copy(&self, chat: Chat, key: Option<String>) -> String {
        let mut finished =
            self.server.generations.iter().filter(|it| it.end == Some(End::Finished));
        let generation = finished.find(|it| it.chat == chat && Some(it.key()) == key);
        generation.map_or("null".into(), |it| it.copy(&self.setup))
    }
}

//! The model server's generations: a word every 100 ms, as a stream or as pushes.

use replykeep::machine::*;
use serde_json::{Value, json};

use super::{LATENCY_MS, Line, Server, World, row};

const WORD_MS: Millis = 100;

/// The text of the server's `n`th generation, counted from 1.
pub fn reply(n: usize) -> String {
    format!("Reply{n}. Red green blue gold end{n}.")
}

pub struct Generation {
    pub thread: String,
    pub turn_id: String,
    pub messages: Vec<Value>,
    pub is_running: bool,
    pub is_paused: bool,
    pub is_finished: bool,
    id: String,
    words: usize,
    script: Option<Vec<Value>>,
    log: Vec<Value>,
    lines: Vec<Line>,
}

impl Server {
    pub(super) fn running_in(&self, thread: &str) -> Option<usize> {
        self.generations.iter().rposition(|it| it.thread == thread && it.is_running)
    }

    pub(super) fn copy_of(&self, key: Option<String>) -> Value {
        let is_kept = |index: &usize| self.keeps_copies && self.generations[*index].is_finished;
        let index = key.and_then(|key| key[1..].parse().ok()).filter(is_kept);
        index.map_or(Value::Null, |it| row(&self.generations[it].id, "assistant", &reply(it + 1)))
    }
}

fn continued(messages: &[Value]) -> Option<&Value> {
    messages.last().filter(|it| it["role"] == "assistant")
}

pub fn sse(events: &[Value]) -> Vec<u8> {
    events.iter().map(|event| format!("data: {event}\n\n")).collect::<String>().into_bytes()
}

impl World {
    /// A turn that this page did not ask for: another device's, or with no prompt the server's own.
    pub fn start_elsewhere(&mut self, thread: &str, prompt: Option<&str>) {
        let mut messages = self.server.rows_at(thread, Millis::MAX);
        let id = format!("elsewhere{}", self.count());
        messages.extend(prompt.map(|text| row(&id, "user", text)));
        self.start_turn(thread, id, Trigger::SubmitMessage, messages);
    }

    pub fn start_turn(
        &mut self,
        thread: &str,
        turn_id: String,
        trigger: Trigger,
        messages: Vec<Value>,
    ) -> usize {
        let repeat = self.server.generations.iter().position(|it| it.turn_id == turn_id);
        if let Some(index) = repeat.filter(|_| self.server.dedupes_turns) {
            return index;
        }
        let index = self.server.generations.len();
        let mut id = format!("reply{index}");
        let rows = self.server.rows_at(thread, Millis::MAX);
        let prompt = messages.last().filter(|it| it["role"] == "user").cloned();
        let place =
            rows.iter().position(|row| Some(&row["id"]) == prompt.as_ref().map(|it| &it["id"]));
        if let (Trigger::RegenerateMessage, Some(place)) = (trigger, place) {
            let old =
                rows[place + 1..].iter().filter_map(|row| row["id"].as_str().map(str::to_owned));
            if self.server.reuses_ids {
                id = old.clone().next().unwrap_or(id);
            }
            if self.server.deletes_first {
                self.server.tombstones.extend(old);
                self.edit_store(thread, |rows| rows.truncate(place + 1));
            }
        }
        let keeps_row = !self.server.scripts.is_empty() && !self.server.stores_each_turn;
        if let Some(reply) = continued(&messages).filter(|_| keeps_row) {
            id = reply["id"].as_str().unwrap().to_owned();
        }
        let is_new = trigger == Trigger::SubmitMessage && !self.server.saves_wholesale;
        if let Some(mut prompt) = prompt.filter(|_| is_new && self.server.saves_prompts) {
            if !self.server.shares_ids {
                prompt["id"] = json!(self.count());
            }
            self.put(thread, prompt, None);
        }
        let message_id = self.server.shares_ids.then(|| id.clone());
        let (thread, log, lines) = (thread.to_owned(), Vec::new(), Vec::new());
        let (is_running, is_paused, is_finished) = (true, false, false);
        self.server.generations.push(Generation {
            thread,
            turn_id,
            messages,
            is_running,
            is_paused,
            is_finished,
            id,
            words: 0,
            script: self.server.scripts.pop_front(),
            log,
            lines,
        });
        self.emit(index, json!({ "type": "start", "messageId": message_id }));
        self.after(WORD_MS, move |world| world.generate(index));
        index
    }

    fn generate(&mut self, index: usize) {
        let generation = &mut self.server.generations[index];
        if !generation.is_running || generation.is_paused {
            return;
        }
        if let Some(script) = &generation.script {
            let Some(chunk) = script.get(generation.words).cloned() else {
                return self.finish(index, "");
            };
            generation.words += 1;
            self.emit(index, chunk);
            return self.after(WORD_MS, move |world| world.generate(index));
        }
        let text = reply(index + 1);
        let Some(word) = text.split_inclusive(' ').nth(generation.words) else {
            return self.finish(index, &text);
        };
        generation.words += 1;
        self.emit(index, json!({ "type": "text-delta", "id": "0", "delta": word }));
        self.after(WORD_MS, move |world| world.generate(index));
    }

    fn finish(&mut self, index: usize, text: &str) {
        let mut finish = json!({ "type": "finish" });
        if self.server.pushes {
            finish["text"] = json!(text);
        }
        if self.server.sends_segments {
            let words: Vec<&str> = text.split(' ').collect();
            for (number, pair) in words.chunks(2).enumerate() {
                let text = pair.join(" ");
                self.emit(
                    index,
                    json!({ "type": "segment", "index": number, "total": 3, "text": text }),
                );
            }
            finish["segmentTotal"] = json!(3);
        }
        self.server.generations[index].is_finished = true;
        self.emit(index, finish);
        self.close(index);
        let generation = &self.server.generations[index];
        let mut stored = row(&generation.id, "assistant", text);
        if self.server.pushes {
            stored["metadata"] = json!({ "replykeep": { "turnKey": format!("k{index}") } });
        }
        let (thread, mut messages) = (generation.thread.clone(), generation.messages.clone());
        if let Some(script) = &generation.script {
            stored["parts"] = json!([]);
            stored = messages.pop_if(|it| it["id"] == stored["id"]).unwrap_or(stored);
            super::agent::fold(&mut stored, script);
        }
        self.after(self.server.save_delay_ms, move |world| {
            if world.server.saves_replies && world.server.saves_wholesale {
                messages.push(stored);
                world.edit_store(&thread, |rows| *rows = messages);
            } else if world.server.saves_replies {
                world.put(&thread, stored, None);
            }
        });
    }

    pub fn emit(&mut self, index: usize, event: Value) {
        let generation = &mut self.server.generations[index];
        generation.log.push(event.clone());
        let (thread, seq) = (generation.thread.clone(), generation.log.len() - 1);
        let is_unprompted = generation.messages.last().is_none_or(|it| it["role"] != "user")
            && !generation.turn_id.starts_with("turn");
        self.emit_bytes(index, &sse(std::slice::from_ref(&event)));
        let is_lost = self.server.lost_pushes.iter().any(|it| event.to_string().contains(it));
        if self.server.pushes && self.is_linked && self.is_online && !is_lost {
            let push = json!({ "turnKey": format!("k{index}"), "seq": seq, "unprompted": is_unprompted, "events": [event] });
            if self.server.rooms.contains(&thread) {
                for page in self.page_ids() {
                    let push = ThreadInput::Push(super::json(&push).parse().unwrap());
                    self.send_later(LATENCY_MS / 2, page, &thread, push);
                }
            }
        }
    }

    pub fn emit_bytes(&mut self, index: usize, bytes: &[u8]) {
        let Generation { thread, lines, .. } = &self.server.generations[index];
        let thread = thread.clone();
        for line in lines.clone() {
            self.stream(line, &thread, Some(bytes.to_vec()));
        }
    }

    pub(super) fn subscribe(&mut self, line: Line, index: usize) {
        let generation = &mut self.server.generations[index];
        generation.lines.push(line);
        let (thread, replay) = (generation.thread.clone(), sse(&generation.log));
        let is_running = generation.is_running;
        self.stream(line, &thread, Some(replay));
        if !is_running {
            self.cut_streams_of(index);
        }
    }

    fn close(&mut self, index: usize) {
        self.server.generations[index].is_running = false;
        self.cut_streams_of(index);
    }

    fn cut_streams_of(&mut self, index: usize) {
        let generation = &mut self.server.generations[index];
        let thread = generation.thread.clone();
        for line in std::mem::take(&mut generation.lines) {
            self.stream(line, &thread, None);
        }
    }

    /// Ends every response body, while generation goes on.
    pub fn cut_streams(&mut self) {
        self.log("cut".into());
        (0..self.server.generations.len()).for_each(|index| self.cut_streams_of(index));
    }

    /// The bodies stay open, and nothing more ever comes through them.
    pub fn mute_streams(&mut self) {
        self.log("mute".into());
        self.server.generations.iter_mut().for_each(|generation| generation.lines.clear());
    }

    pub fn crash_server(&mut self) {
        self.log("crash".into());
        (0..self.server.generations.len()).for_each(|index| self.close(index));
    }

    /// Ends the running generations with this event.
    pub fn end_turns_with(&mut self, event: &Value) {
        for index in 0..self.server.generations.len() {
            if self.server.generations[index].is_running {
                self.emit(index, event.clone());
                self.close(index);
            }
        }
    }

    pub fn pause_model(&mut self, is_paused: bool) {
        let index = self.server.generations.len() - 1;
        self.server.generations[index].is_paused = is_paused;
        if !is_paused {
            self.after(WORD_MS, move |world| world.generate(index));
        }
    }

    pub(super) fn stop_turn(&mut self, thread: &str, turn_id: Option<String>, key: Option<String>) {
        let is_named = |index: &usize| match (&turn_id, &key) {
            (_, Some(key)) => *key == format!("k{index}"),
            (Some(id), _) => *id == self.server.generations[*index].turn_id,
            _ => true,
        };
        if let Some(index) = self.server.running_in(thread).filter(is_named) {
            let finish = json!({ "type": "finish", "outcome": "stopped" });
            self.emit(index, if self.server.pushes { finish } else { json!({ "type": "abort" }) });
            self.close(index);
        }
    }
}

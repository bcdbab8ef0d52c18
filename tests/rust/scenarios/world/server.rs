//! The model server's store, and its routes.

use std::collections::{HashMap, HashSet, VecDeque};

use replykeep::content::without_whitespace;
use replykeep::machine::*;
use serde_json::{Value, json};

use super::turns::Generation;
use super::{Fault, LATENCY_MS, Line, Route, THREAD, World, value};

#[derive(Default)]
pub struct Server {
    pub saves_prompts: bool,
    pub saves_replies: bool,
    /// Replaces the thread with the turn's `messages` when it saves.
    pub saves_wholesale: bool,
    pub save_delay_ms: Millis,
    /// How long a proxy holds back the bytes of a stream.
    pub buffers_ms: Millis,
    /// Streams the reply's id, and stores rows under the ids that it is given.
    pub shares_ids: bool,
    /// Adds a row for every save, whatever its id.
    pub only_appends: bool,
    pub dedupes_turns: bool,
    /// Deletes the old reply as it starts to regenerate, and refuses that id from then on.
    pub deletes_first: bool,
    pub reuses_ids: bool,
    /// Deletes an edited prompt, and all that follows it, as the edit's turn starts.
    pub truncates: bool,
    /// Gives a turn that goes on with a reply a row of its own.
    pub stores_each_turn: bool,
    /// What the next generations say, in place of their usual words.
    pub scripts: VecDeque<Vec<Value>>,
    pub starts: Vec<Value>,
    /// Has only the route that starts a turn.
    pub is_stock: bool,
    /// Sends events over the link, and not in responses.
    pub pushes: bool,
    pub sends_segments: bool,
    /// Keeps finished replies in a second store.
    pub keeps_copies: bool,
    /// A push that mentions one of these is not delivered.
    pub lost_pushes: Vec<&'static str>,
    /// The threads whose pushes the page has asked for.
    pub rooms: HashSet<String>,
    pub generations: Vec<Generation>,
    pub requests: Vec<(Millis, Route)>,
    /// How many rows its reads have given in all.
    pub rows_read: usize,
    /// The most rows that a page may have, and whether to refuse a larger limit or to lower it.
    pub cap: Option<(u32, bool)>,
    pub loader: Option<Loader>,
    pub stops: Vec<Request>,
    pub faults: Vec<(Route, Fault, usize)>,
    pub ever_stored: HashSet<String>,
    history: HashMap<String, Vec<(Millis, Vec<Value>)>>,
    pub(super) tombstones: HashSet<String>,
}

/// Makes a page, from the rows before the cursor and the limit.
pub type Loader = fn(&[Value], usize) -> Value;

pub fn row(id: &str, role: &str, text: &str) -> Value {
    json!({ "id": id, "role": role, "parts": [{ "type": "text", "text": text }] })
}

fn text_of(row: &Value) -> String {
    let parts = row["parts"].as_array().into_iter().flatten().filter(|it| it["type"] == "text");
    parts.filter_map(|part| part["text"].as_str()).collect()
}

fn id_of(row: &Value) -> String {
    row["id"].to_string().trim_matches('"').to_owned()
}

fn is_complete(row: &Value) -> bool {
    row["metadata"]["replykeep"]["outcome"].is_null()
}

impl Server {
    pub fn fail(&mut self, route: Route, fault: Fault, times: usize) {
        self.faults.push((route, fault, times));
    }

    pub fn count(&self, route: Route) -> usize {
        self.requests.iter().filter(|(_, it)| *it == route).count()
    }

    pub fn rows(&self) -> Vec<Value> {
        self.rows_at(THREAD, Millis::MAX)
    }

    pub fn texts(&self) -> Vec<String> {
        self.rows().iter().map(text_of).collect()
    }

    pub fn rows_at(&self, thread: &str, time: Millis) -> Vec<Value> {
        let versions = self.history.get(thread).into_iter().flatten();
        versions.rev().find(|(since, _)| *since <= time).map(|it| it.1.clone()).unwrap_or_default()
    }

    fn next_fault(&mut self, route: Route) -> Option<Fault> {
        let (_, fault, times) = self.faults.iter_mut().find(|it| it.0 == route && it.2 > 0)?;
        *times -= 1;
        Some(fault.clone())
    }
}

impl World {
    /// Changes the store behind the client's back.
    pub fn edit_store(&mut self, thread: &str, edit: impl FnOnce(&mut Vec<Value>)) {
        let mut rows = self.server.rows_at(thread, Millis::MAX);
        edit(&mut rows);
        let mut replies: HashMap<String, Vec<(u64, String)>> = HashMap::new();
        for row in &rows {
            let segment = &row["metadata"]["replykeep"]["segment"];
            let of = segment.get("of").unwrap_or(&row["id"]).to_string();
            replies
                .entry(of)
                .or_default()
                .push((segment["index"].as_u64().unwrap_or(0), text_of(row)));
            self.server.ever_stored.insert(without_whitespace(&text_of(row)));
        }
        for mut segments in replies.into_values() {
            segments.sort();
            self.server
                .ever_stored
                .insert(segments.iter().map(|it| without_whitespace(&it.1)).collect());
        }
        self.log(format!(
            "store {:?}",
            rows.iter().rev().take(8).rev().map(text_of).collect::<Vec<_>>()
        ));
        self.server.history.entry(thread.to_owned()).or_default().push((self.now, rows));
    }

    /// Deletes this row and all that follow it.
    pub fn truncate(&mut self, thread: &str, id: &str) {
        let rows = self.server.rows_at(thread, Millis::MAX);
        let place = rows.iter().position(|row| id_of(row) == id).unwrap_or(rows.len());
        if self.server.deletes_first {
            self.server.tombstones.extend(rows[place..].iter().map(id_of));
        }
        self.edit_store(thread, |rows| rows.truncate(place));
    }

    pub(super) fn put(&mut self, thread: &str, row: Value, after: Option<&str>) {
        let only_appends = self.server.only_appends;
        self.edit_store(thread, |rows| {
            match rows.iter_mut().find(|it| id_of(it) == id_of(&row) && !only_appends) {
                Some(old) if is_complete(old) && !is_complete(&row) => {}
                Some(old) => *old = row,
                None => {
                    let after = rows.iter().position(|it| Some(id_of(it).as_str()) == after);
                    let place = after.filter(|_| !only_appends).map_or(rows.len(), |it| it + 1);
                    rows.insert(place, row);
                }
            }
        });
    }

    pub(super) fn serve(&mut self, line: Line, thread: &str, request: Request) {
        let route = Route::of(&request);
        self.server.requests.push((self.now, route));
        self.server.stops.extend((route == Route::Stop).then(|| request.clone()));
        self.server.starts.extend((route == Route::Start).then(|| value(&request)));
        let fault = match self.is_online {
            true => self.server.next_fault(route).unwrap_or(Fault::Spare),
            false => Fault::Refuse(Code::Unknown),
        };
        self.log(format!("{route:?} {fault:?}"));
        let as_of = match fault {
            Fault::Hang => return,
            Fault::Refuse(code) => return self.answer(line, thread, Err(code), false),
            Fault::Lie(value) => return self.answer(line, thread, Ok(value), false),
            Fault::Status(code, status) => {
                let mut failure = Failure::new(code, "Refused.");
                failure.status = Some(status);
                let answer = ThreadInput::Answer(line.1, Err(failure));
                return self.send_later(LATENCY_MS, line.0, thread, answer);
            }
            Fault::Throttle(ms) => {
                let mut failure = Failure::new(Code::Transient, "429");
                failure.retry_after_ms = Some(ms);
                return self.send_later(
                    LATENCY_MS,
                    line.0,
                    thread,
                    ThreadInput::Answer(line.1, Err(failure)),
                );
            }
            Fault::Stream(bytes) => {
                self.answer(line, thread, Ok(json!({})), true);
                // One byte at a time is the worst that a network can do.
                bytes.iter().for_each(|byte| self.stream(line, thread, Some(vec![*byte])));
                return self.stream(line, thread, None);
            }
            Fault::Heartbeats => {
                for second in 1..=600 {
                    let (thread, beat) = (thread.to_owned(), b":\n\n".to_vec());
                    self.after(second * 1_000, move |it| it.stream(line, &thread, Some(beat)));
                }
                return self.answer(line, thread, Ok(json!({})), true);
            }
            Fault::Stale(age) => self.now - age,
            _ => self.now,
        };
        let (answer, generation) = self.carry_out(thread, request, as_of);
        let thread = thread.to_owned();
        let delay = if let Fault::Slow(ms) = fault { ms } else { 0 };
        self.after(delay, move |world| {
            if fault == Fault::LoseAnswer {
                return world.answer(line, &thread, Err(Code::Unknown), false);
            }
            let streamed = generation.filter(|_| !world.server.pushes);
            world.answer(line, &thread, answer, streamed.is_some());
            streamed.inspect(|generation| world.subscribe(line, *generation));
        });
    }

    /// Returns the answer, and the generation that it streams.
    fn carry_out(
        &mut self,
        thread: &str,
        request: Request,
        as_of: Millis,
    ) -> (Result<Value, Code>, Option<usize>) {
        if let Request::StartTurn { truncate: Some(true), message_id: Some(id), .. } = &request
            && self.server.truncates
        {
            self.truncate(thread, id);
        }
        let generation = match request {
            Request::StartTurn { turn_id, trigger, messages: posted, .. } => Some(self.start_turn(
                thread,
                turn_id,
                trigger,
                posted.messages.iter().map(value).collect(),
            )),
            Request::ResumeTurn { .. } | Request::StopTurn { .. } if self.server.is_stock => {
                return (Err(Code::Unsupported), None);
            }
            Request::ResumeTurn { .. } => self.server.running_in(thread),
            other => return (self.use_store(thread, other, as_of), None),
        };
        let key = generation.filter(|_| self.server.pushes).map(|index| format!("k{index}"));
        (Ok(generation.map_or(Value::Null, |_| json!({ "turnKey": key }))), generation)
    }

    fn use_store(&mut self, thread: &str, request: Request, as_of: Millis) -> Result<Value, Code> {
        match request {
            Request::LoadMessages { limit, before } => {
                let (cap, is_strict) = self.server.cap.unwrap_or((u32::MAX, false));
                if is_strict && limit > cap {
                    return Err(Code::Permanent);
                }
                let rows = self.server.rows_at(thread, as_of);
                let end = before.and_then(|id| rows.iter().position(|row| id_of(row) == id));
                let end = end.unwrap_or(rows.len());
                if let Some(loader) = self.server.loader {
                    return Ok(loader(&rows[..end], limit as usize));
                }
                let start = end.saturating_sub(limit.min(cap) as usize);
                self.server.rows_read += end - start;
                // This is how many routes tell, and it is wrong of a page that was capped.
                let has_older = start > 0 && end - start == limit as usize;
                return Ok(json!({ "messages": rows[start..end], "hasOlder": has_older }));
            }
            Request::SaveMessage { message, after } => {
                if self.server.tombstones.contains(&message.id) {
                    return Err(Code::Gone);
                }
                let mut row = value(&message);
                if !self.server.shares_ids && self.server.only_appends {
                    row["id"] = json!(self.count());
                }
                let id = row["id"].clone();
                self.put(thread, row, after.as_deref());
                return Ok(json!({ "id": id }));
            }
            Request::DeleteMessage { message_id } => self.edit_store(thread, |rows| {
                rows.retain(|row| id_of(row) != message_id);
            }),
            Request::DeleteThread => self.edit_store(thread, Vec::clear),
            Request::StopTurn { turn_id, turn_key, .. } => {
                self.stop_turn(thread, turn_id, turn_key)
            }
            Request::RecoverReply { turn_key, .. } => return Ok(self.server.copy_of(turn_key)),
            _ => _ = self.server.rooms.insert(thread.to_owned()),
        }
        Ok(Value::Null)
    }
}

//! Rows that are no messages to us, for their role or their shape.
//!
//! They are not shown, and the error names the first. A history that the server may save wholesale
//! has each as it came, in its place, or a send would erase it.

use super::{Flight, Older};
use crate::content::{Json, UiMessage};
use crate::machine::rows::Row;
use crate::machine::thread::Thread;
use crate::machine::{Code, Failure};

#[derive(Clone, Debug)]
pub struct Unreadable {
    json: Json,
    /// Its own id, if it has one.
    id: String,
    problem: String,
    /// The id of the readable row that follows it. `None` if it was the newest.
    next: Option<String>,
}

impl Thread {
    /// Takes them out of a read's rows, in place of those that earlier reads had in that stretch.
    pub(super) fn set_unreadable_aside(&mut self, flight: &mut Flight) {
        let (mut found, mut next) = (Vec::new(), flight.start.clone());
        for Row { content, has_id, problem, .. } in flight.rows.iter().rev() {
            match problem.clone().zip(content.metadata.clone()) {
                Some((problem, json)) => {
                    let (id, next) = (content.id.clone(), next.clone());
                    found.push(Unreadable { json, id, problem, next });
                }
                None if *has_id => next = Some(content.id.clone()),
                None => {}
            }
        }
        // What comes before its first row is out of its sight, unless the thread begins there.
        let unseen = usize::from(flight.older == Older::Likely);
        let is_read_anew = |old: &Unreadable| match &old.next {
            Some(next) => flight.rows.iter().skip(unseen).any(|row| row.content.id == *next),
            None => flight.number.is_some() && !flight.rows.is_empty(),
        };
        let known = &mut self.reading.unreadable;
        known.retain(|old| !is_read_anew(old) && found.iter().all(|new| new.json != old.json));
        known.extend(found.into_iter().rev());
        flight.rows.retain(|row| row.problem.is_none());
    }

    pub(super) fn unreadable_row_error(&self) -> Option<Failure> {
        let first = self.reading.unreadable.first()?;
        Some(Failure::new(Code::InvalidResponse, first.problem.clone()))
    }

    pub(in crate::machine) fn has_unreadable_rows(&self) -> bool {
        !self.reading.unreadable.is_empty()
    }

    /// Each such row that belongs in this history, with the index of the message that follows it.
    pub(in crate::machine) fn unreadable_rows_in(
        &self,
        history: &[UiMessage],
    ) -> Vec<(usize, Json)> {
        let place_of = |id: &str| history.iter().position(|message| message.id == id);
        let is_stored =
            |message: &UiMessage| self.tree.find(&message.id).is_some_and(|it| it.is_confirmed());
        let place = |row: &Unreadable| match &row.next {
            Some(next) => place_of(next).or_else(|| {
                let reply = self.tree.iter().find(|it| it.header.steps.contains(next))?;
                Some(place_of(reply.store_id())? + 1)
            }),
            None => Some(history.iter().rposition(is_stored).map_or(0, |last| last + 1)),
        };
        let others = self.reading.unreadable.iter().filter(|row| place_of(&row.id).is_none());
        // What follows the history's last message is being replaced.
        let placed = others.filter_map(|row| Some((place(row)?, row.json.clone())));
        placed.filter(|(place, _)| *place < history.len()).collect()
    }
}

//! What the journal keeps of a reply's tool calls.

use serde::{Deserialize, Serialize};

use crate::content::{CallState, Json, UiMessage};
use crate::machine::protocol::TurnKey;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ToolRuns {
    #[serde(default)]
    pub runs: Vec<Run>,
    /// How many turns have continued the reply.
    #[serde(default)]
    pub round: usize,
    /// How many of its parts were there before the last of them.
    #[serde(default)]
    pub kept: usize,
    /// The server's names for the turns before the last, whose events may still come.
    #[serde(default)]
    pub ended: Vec<TurnKey>,
    /// Whether a turn before the last missed events, which no later one makes up for.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub has_hole: bool,
    /// Whether the last turn goes on from one that was cut short, which the server may yet finish.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub was_cut: bool,
    /// Whether the host is still to be asked if the reply should go on.
    #[serde(default)]
    pub is_due: bool,
    /// How far the calls of a row must have come for it to confirm the reply.
    #[serde(default)]
    pub owed: usize,
    /// How many calls it had when this device's turn ended. Later ones are another device's to run.
    pub made: Option<usize>,
    /// Of the turn that made the calls, for the one that carries their answers.
    pub options: Json,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Run {
    pub id: String,
    /// Some servers use an id again in each step.
    #[serde(default)]
    pub nth: usize,
    pub is_running: bool,
    pub answer: Option<Json>,
}

/// How far all of a reply's calls have come.
pub fn call_progress(content: &UiMessage) -> usize {
    content.parts.iter().map(|part| part.call_state() as usize).sum()
}

impl Run {
    fn answered_as(&self) -> Option<CallState> {
        Some(CallState::of(&self.answer.as_ref()?.object()?))
    }
}

impl ToolRuns {
    pub fn is_unused(&self) -> bool {
        *self == Self::default()
    }

    pub fn is_running(&self) -> bool {
        self.runs.iter().any(|run| run.is_running)
    }

    pub fn position_of(&self, id: &str, nth: usize) -> Option<usize> {
        self.runs.iter().position(|run| run.id == id && run.nth == nth)
    }

    pub(super) fn run_mut(&mut self, id: String, nth: usize) -> &mut Run {
        let known = self.position_of(&id, nth);
        let index = known.unwrap_or(self.runs.len());
        self.runs.extend(known.is_none().then(|| Run { id, nth, ..Run::default() }));
        &mut self.runs[index]
    }

    /// Adds the claims and answers of another copy of the same reply.
    pub(super) fn take_runs(&mut self, other: &mut Self) {
        for run in std::mem::take(&mut other.runs) {
            let is_known = self.position_of(&run.id, run.nth).is_some();
            let merged = self.run_mut(run.id.clone(), run.nth);
            merged.is_running = run.is_running && (merged.is_running || !is_known);
            if run.answered_as() > merged.answered_as() {
                merged.answer = run.answer;
            }
        }
    }
}

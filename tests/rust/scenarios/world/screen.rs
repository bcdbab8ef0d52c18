//! What the user sees, rebuilt from patches, with the promise checked after each one.

use std::collections::HashSet;
use std::fmt;

use replykeep::content::{Body, without_whitespace};
use replykeep::machine::*;

use crate::support::screen::{Patched, Problem, Shown, patch_list};

#[derive(Clone, Debug)]
pub struct Bubble {
    pub body: Body,
    pub outcome: Outcome,
    pub save: SaveStatus,
    /// Which version it is, and of how many.
    pub version: (usize, usize),
    pub is_queued: bool,
    /// Every save state that it has been shown in, in order.
    pub states: Vec<SaveState>,
    shown: Shown,
}

#[derive(Default)]
pub struct Screen {
    pub bubbles: Vec<Bubble>,
    /// The texts of the missing messages.
    pub missing: Vec<String>,
    pub state: Option<ThreadState>,
    pub patches: usize,
    /// Set once the user or the server has asked for something to go.
    pub may_lose_text: bool,
}

impl Bubble {
    pub fn id(&self) -> String {
        self.body.id.clone()
    }

    pub fn text(&self) -> String {
        self.body.text()
    }

    pub fn status(&self) -> (Outcome, SaveState) {
        (self.outcome, self.save.state)
    }
}

impl Screen {
    pub fn texts(&self) -> Vec<String> {
        self.bubbles.iter().map(Bubble::text).collect()
    }

    #[track_caller]
    pub fn last(&self) -> &Bubble {
        self.bubbles.last().expect("the screen is empty")
    }

    pub fn shows(&self, text: &str) -> bool {
        self.bubbles.iter().any(|bubble| bubble.text().contains(text))
    }

    pub fn status(&self) -> Status {
        self.state.as_ref().unwrap().status
    }

    pub fn error(&self) -> Option<&Failure> {
        self.state.as_ref()?.error.as_ref()
    }

    pub fn is_all(&self, state: SaveState) -> bool {
        self.bubbles.iter().all(|bubble| bubble.save.state == state)
    }

    pub fn apply(&mut self, patch: Patch, ever_stored: Option<&HashSet<String>>) {
        self.patches += 1;
        let before = self.bubbles.clone();
        if let Err(problem) = patch_list(&mut self.bubbles, patch.splice, patch.messages) {
            panic!("a message {problem}");
        }
        if let Some(missing) = patch.missing {
            self.missing = missing.iter().map(|it| it.content.text()).collect();
        }
        if let (Some(old), Some(new)) = (&self.state, &patch.state) {
            assert!(old.loading || !new.loading, "it is loading again: {self}");
        }
        self.state = patch.state.or(self.state.take());
        self.state.take_if(|_| patch.released.is_some());
        self.check(&before, ever_stored);
    }

    fn check(&self, before: &[Bubble], ever_stored: Option<&HashSet<String>>) {
        let mut ids = HashSet::new();
        for bubble in &self.bubbles {
            assert!(ids.insert(bubble.id()), "shown twice: {self}");
            let text = without_whitespace(&bubble.text());
            if let (SaveState::Confirmed, Some(stored)) = (bubble.save.state, ever_stored) {
                assert!(text.is_empty() || stored.contains(&text), "falsely confirmed: {self}");
            }
        }
        for old in before.iter().filter(|_| !self.may_lose_text) {
            let new = self.bubbles.iter().find(|new| new.body.id == old.body.id);
            let is_kept = new.is_some_and(|new| {
                new.body.text_without_whitespace().len() >= old.body.text_without_whitespace().len()
            });
            assert!(is_kept, "'{}' has vanished or shrunk: {self}", old.text());
        }
    }
}

impl Patched for Bubble {
    fn id(&self) -> &str {
        &self.body.id
    }

    fn patched(before: Option<Self>, change: MessagePatch) -> Result<Self, Problem> {
        let (shown, states) = before.map(|old| (old.shown, old.states)).unzip();
        let shown = Shown::patched(shown, change)?;
        let MessageStatus { outcome, save, version, queued, .. } = shown.status.clone();
        let mut states = states.unwrap_or_default();
        states.push(save.state);
        states.dedup();
        Ok(Self {
            body: Body::new(shown.content.clone().into()),
            outcome,
            save,
            version: version.map_or((0, 1), |mark| (mark.index, mark.count)),
            is_queued: queued.is_some(),
            states,
            shown,
        })
    }
}

impl fmt::Display for Screen {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{:?}", self.state.as_ref().map(|state| state.status))?;
        for bubble in &self.bubbles[self.bubbles.len().saturating_sub(8)..] {
            write!(f, " [{} {:?} {:?}]", bubble.text(), bubble.outcome, bubble.save.state)?;
        }
        Ok(())
    }
}

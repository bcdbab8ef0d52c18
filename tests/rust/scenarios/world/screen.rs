//! What the user sees, rebuilt from patches, with the promise checked after each one.

use std::collections::HashSet;
use std::fmt;

use replykeep::content::{Body, squeeze};
use replykeep::machine::*;

#[derive(Clone, Debug)]
pub struct Bubble {
    pub body: Body,
    pub outcome: Outcome,
    pub save: Save,
    /// Which version it is, and of how many.
    pub version: (usize, usize),
    pub is_queued: bool,
    /// Every save state that it has been shown in, in order.
    pub states: Vec<SaveState>,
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

    pub fn standing(&self) -> (Outcome, SaveState) {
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
        let before = std::mem::take(&mut self.bubbles);
        let mut slots: Vec<Option<Bubble>> = before.iter().cloned().map(Some).collect();
        if let Some(Splice { start, remove, ids }) = patch.splice {
            let removed = &before[start..start + remove];
            let kept = ids.iter().map(|id| removed.iter().find(|it| it.body.id == *id).cloned());
            slots.splice(start..start + remove, kept);
        }
        for change in patch.messages {
            let slot = &mut slots[change.index];
            *slot = Some(patched(slot.take(), change));
        }
        self.bubbles =
            slots.into_iter().map(|slot| slot.expect("a message has no content")).collect();
        if let Some(missing) = patch.missing {
            self.missing = missing.iter().map(|it| it.content.text()).collect();
        }
        self.state = patch.state.or(self.state.take());
        self.check(&before, ever_stored);
    }

    fn check(&self, before: &[Bubble], ever_stored: Option<&HashSet<String>>) {
        let mut ids = HashSet::new();
        for bubble in &self.bubbles {
            assert!(ids.insert(bubble.id()), "shown twice: {self}");
            let text = squeeze(&bubble.text());
            if let (SaveState::Confirmed, Some(stored)) = (bubble.save.state, ever_stored) {
                assert!(text.is_empty() || stored.contains(&text), "falsely confirmed: {self}");
            }
        }
        for old in before.iter().filter(|_| !self.may_lose_text) {
            let new = self.bubbles.iter().find(|new| new.body.id == old.body.id);
            let is_kept =
                new.is_some_and(|new| new.body.squeezed().len() >= old.body.squeezed().len());
            assert!(is_kept, "'{}' has vanished or shrunk: {self}", old.text());
        }
    }
}

fn patched(before: Option<Bubble>, change: MessagePatch) -> Bubble {
    let mut states = before.as_ref().map(|it| it.states.clone()).unwrap_or_default();
    let (version, is_queued) = match &change.standing {
        Some(it) => (it.version.map_or((0, 1), |it| (it.index, it.count)), it.queued.is_some()),
        None => before.as_ref().map(|it| (it.version, it.is_queued)).unwrap(),
    };
    let (outcome, save) = match change.standing {
        Some(standing) => (standing.outcome, standing.save),
        None => before.as_ref().map(|it| (it.outcome, it.save.clone())).unwrap(),
    };
    let mut body = change.content.map(Body::new).or(before.map(|it| it.body)).unwrap();
    change.edits.into_iter().for_each(|edit| body.redo(edit));
    states.push(save.state);
    states.dedup();
    Bubble { body, outcome, save, version, is_queued, states }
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

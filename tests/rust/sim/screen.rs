//! What one tab shows of one thread, rebuilt from patches.

use std::fmt;

use replykeep::content::{Role, UiMessage};
use replykeep::machine::*;

use crate::support::screen::{Patched, Problem, Shown, patch_list};
use crate::text::{self, Call, Said, Words};

pub struct Bubble {
    pub content: UiMessage,
    pub status: MessageStatus,
    pub said: Option<Said>,
}

/// The part of a bubble that the oracle compares from one patch to the next.
#[derive(Clone, Debug, PartialEq)]
pub struct Glimpse {
    pub id: String,
    pub said: Said,
    pub outcome: Outcome,
    pub state: SaveState,
    pub on_device: bool,
    pub call: Option<Call>,
    pub has_versions: bool,
    /// Whether it says that the store has only its last step.
    pub has_local_text: bool,
    /// Whether its text is as it was written or streamed.
    pub is_original: bool,
    /// The words of ours that it offers beside the store's text.
    pub received: Words,
}

#[derive(Default)]
pub struct Screen {
    pub bubbles: Vec<Bubble>,
    pub state: Option<ThreadState>,
    /// The id and the words of each message that the store has lost.
    pub missing: Vec<(String, Said)>,
}

impl Screen {
    pub fn apply(&mut self, patch: Patch) -> Result<(), Problem> {
        self.state = patch.state.or(self.state.take());
        if let Some(missing) = patch.missing {
            let read =
                |it: MissingMessage| Some((text::read(&it.content).ok()??, it.content.id.clone()));
            self.missing =
                missing.into_iter().filter_map(read).map(|(said, id)| (id, said)).collect();
        }
        patch_list(&mut self.bubbles, patch.splice, patch.messages)
    }

    pub fn glimpses(&self) -> Vec<Glimpse> {
        let glimpse = |bubble: &Bubble| {
            let MessageStatus { outcome, save, version, received, .. } = &bubble.status;
            Some(Glimpse {
                id: bubble.content.id.clone(),
                said: bubble.said?,
                outcome: *outcome,
                state: save.state,
                on_device: save.on_device,
                call: text::call_of(&bubble.content),
                has_versions: version.is_some(),
                has_local_text: save.local_only.iter().flatten().any(|kind| kind == "text"),
                is_original: !text::is_rewritten(&bubble.content),
                received: received.as_ref().map_or(0, |it| text::words_in(it, &bubble.content)),
            })
        };
        self.bubbles.iter().filter_map(glimpse).collect()
    }

    pub fn is_generating(&self) -> bool {
        self.state
            .as_ref()
            .is_some_and(|it| matches!(it.status, Status::Submitted | Status::Streaming))
    }

    /// A row that is stored twice can make `before` ambiguous, and the user is then told so.
    pub fn can_load_older(&self) -> bool {
        let is_stuck = |it: &Failure| it.code == Code::InvalidResponse;
        self.state
            .as_ref()
            .is_some_and(|it| it.has_older && !it.error.as_ref().is_some_and(is_stuck))
    }
}

impl Patched for Bubble {
    fn id(&self) -> &str {
        &self.content.id
    }

    fn patched(before: Option<Self>, change: MessagePatch) -> Result<Self, Problem> {
        let before = before.map(|Self { content, status, .. }| Shown { content, status });
        let Shown { content, status } = Shown::patched(before, change)?;
        Ok(Self { said: text::read(&content)?, content, status })
    }
}

impl Bubble {
    pub fn is_prompt(&self) -> bool {
        self.content.role == Role::User
    }

    pub fn is_unsaved(&self) -> bool {
        self.status.save.state == SaveState::Unsaved
    }

    pub fn has_versions(&self) -> bool {
        self.status.version.is_some()
    }
}

impl fmt::Display for Screen {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        if let Some(state) = &self.state {
            write!(f, "{:?}", state.status)?;
            state.error.iter().try_for_each(|error| write!(f, "({:?})", error.code))?;
        }
        for Bubble { content, status: MessageStatus { outcome, save, .. }, said } in &self.bubbles {
            write!(f, " [{:.8}", content.id)?;
            said.iter().try_for_each(|said| write!(f, " {said:?}"))?;
            text::call_of(content).iter().try_for_each(|call| write!(f, " {call:?}"))?;
            if *outcome != Outcome::Complete {
                write!(f, " {outcome:?}")?;
            }
            write!(f, " {:?}{}]", save.state, if save.on_device { "" } else { "*" })?;
        }
        self.missing.iter().try_for_each(|(id, said)| write!(f, " (missing {id:.8} {said:?})"))?;
        Ok(())
    }
}

//! Rebuilds the list of messages from patches, as the JavaScript side does.
//!
//! It shares no logic with the machine, and refuses a patch that does not fit what is shown.

use std::sync::Arc;

use replykeep::content::{Edit, UiMessage};
use replykeep::machine::*;

/// What is wrong with a patch, in words that follow "a message".
pub type Problem = &'static str;

/// A message on screen, with whatever else a harness keeps about it.
pub trait Patched: Sized {
    fn id(&self) -> &str;

    /// `before` is none if the message is new to the list.
    fn patched(before: Option<Self>, change: MessagePatch) -> Result<Self, Problem>;
}

pub fn patch_list<M: Patched>(
    list: &mut Vec<M>,
    splice: Option<Splice>,
    changes: Vec<MessagePatch>,
) -> Result<(), Problem> {
    let mut slots: Vec<Option<M>> = list.drain(..).map(Some).collect();
    if let Some(Splice { start, remove, ids }) = splice {
        slots.get(start..start + remove).ok_or("is removed past the end of the list")?;
        let mut removed: Vec<M> = slots.drain(start..start + remove).flatten().collect();
        let kept = ids.iter().map(|id| {
            let index = removed.iter().position(|message| id == message.id())?;
            Some(removed.swap_remove(index))
        });
        slots.splice(start..start, kept);
    }
    for change in changes {
        let slot = slots.get_mut(change.index).ok_or("is patched past the end of the list")?;
        *slot = Some(M::patched(slot.take(), change)?);
    }
    *list = slots.into_iter().collect::<Option<_>>().ok_or("has no content")?;
    Ok(())
}

/// All that patches say of a message.
#[derive(Clone, Debug)]
pub struct Shown {
    pub content: UiMessage,
    pub status: MessageStatus,
}

impl Patched for Shown {
    fn id(&self) -> &str {
        &self.content.id
    }

    fn patched(before: Option<Self>, change: MessagePatch) -> Result<Self, Problem> {
        let (content, status) = before.map(|old| (old.content, old.status)).unzip();
        let mut content =
            change.content.map(Arc::unwrap_or_clone).or(content).ok_or("has no content")?;
        let status = change.status.or(status).ok_or("has no status")?;
        for edit in change.edits {
            apply_edit(&mut content, edit)?;
        }
        Ok(Self { content, status })
    }
}

fn apply_edit(content: &mut UiMessage, edit: Edit) -> Result<(), Problem> {
    match edit {
        Edit::Metadata(metadata) => content.metadata = Some(metadata),
        Edit::Put { index, part } if index == content.parts.len() => content.parts.push(part),
        Edit::Put { index, part } => {
            *content.parts.get_mut(index).ok_or("gets a part after a hole")? = part;
        }
        Edit::Append { index, at, text, .. } => {
            let part = content.parts.get_mut(index).ok_or("gets text for no part")?;
            let so_far = part.text.get_or_insert_default();
            if so_far.len() != at {
                return Err("gets text at the wrong offset");
            }
            so_far.push_str(&text);
        }
    }
    Ok(())
}

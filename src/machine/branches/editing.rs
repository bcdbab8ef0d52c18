//! An edit: a new message on the device, under the old prompt's id on the wire.

use super::ids_of;
use crate::machine::env::Env;
use crate::machine::message::{Message, Origin};
use crate::machine::thread::Thread;

impl Thread {
    /// Makes the prompt at the end of the tree a new version of the one at `old`.
    pub(in crate::machine) fn begin_edit(&mut self, env: &mut Env, old: usize) {
        let new = self.tree.len() - 1;
        // This includes the reply of a queued regeneration, which would replace the old prompt.
        let replaced = ids_of(&self.tree[old..], &|_| true);
        let is_in_tail = |id: &String| replaced.contains(id);
        self.recall_calls(env);
        self.stop_turns(env, &|turn| {
            is_in_tail(&turn.reply) || turn.prompt.as_ref().is_none_or(is_in_tail)
        });
        let edited = &self.tree[old];
        // On the wire an edit keeps its id, which tells the server where to cut the thread.
        let is_known = edited.header.custody.offered || edited.header.origin != Origin::Own;
        let server_id = (is_known || edited.is_confirmed()).then(|| edited.store_id().to_owned());
        let parent = edited.header.parent.clone();
        let header = &mut self.tree[new].header;
        (header.server_id, header.parent) = (server_id, parent);
        header.replaces = vec![replaced[0].clone()];
        self.extend_edit(new);
    }

    /// An edit replaces all that is shown between the old prompt and itself, however late it came.
    pub(in crate::machine) fn extend_edit(&mut self, index: usize) {
        let Some(old) =
            self.tree[index].header.replaces.first().and_then(|id| self.tree.index_of(id))
        else {
            return;
        };
        let later = ids_of(&self.tree[index.min(old + 1)..index], &Message::is_in_history);
        if let Some(version) = self.tree[old].header.version.as_mut() {
            version.tail.extend_from_slice(&later);
        }
        self.tree[index].header.replaces.extend_from_slice(&later);
        self.supersede(index);
    }

    /// An edit that is retried after later prompts goes as a new one, or it would replace them.
    pub(in crate::machine) fn detach_overtaken_edit(&mut self, index: usize) {
        let is_overtaken =
            self.tree[index + 1..].iter().any(|it| it.is_visible() && !it.is_reply());
        if is_overtaken && self.tree[index].is_edit() {
            let header = &mut self.tree[index].header;
            header.replaces.clear();
            header.server_id.take_if(|_| !header.custody.offered);
        }
    }

    /// Whether the server may still have the prompt that this edit replaces.
    pub(in crate::machine) fn has_rows_to_cut(&self, env: &Env, edit: &Message) -> bool {
        let mut versions = self.tree.iter().filter(|it| it.store_id() == edit.store_id());
        if env.config.facts.has_store() {
            return versions.any(|it| !(it.effort.is_rowless || it.id() == edit.id()))
                || !edit.effort.rows.is_empty();
        }
        // With no store to read, only the last version that the server took or cut for can tell.
        let has_left_a_trace = |it: &&Message| {
            it.header.has_truncated || (it.id() != edit.id() && it.header.unsent.is_none())
        };
        let is_cut = |it: &Message| it.id() == edit.id() || it.header.unsent.is_some();
        versions.rfind(has_left_a_trace).is_some_and(|it| !is_cut(it))
    }
}

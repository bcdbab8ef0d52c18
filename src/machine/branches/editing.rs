//! An edit: a new message on the device, under the old prompt's id on the wire.

use super::Choice;
use crate::machine::env::Env;
use crate::machine::message::{Message, Origin};
use crate::machine::thread::Thread;
use crate::machine::{Failure, Outcome};

impl Thread {
    /// Makes the prompt at the end of the tree a new version of the one at `old`.
    pub(in crate::machine) fn begin_edit(&mut self, env: &mut Env, old: usize) {
        let (new, replaced) = (self.tree.len() - 1, self.tree.line_from(old));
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
        let later = (old + 1..index).map(|it| &self.tree[it]).filter(|it| it.is_in_history());
        let later: Vec<String> = later.map(|it| it.id().to_owned()).collect();
        if let Some(version) = self.tree[old].header.version.as_mut() {
            version.tail.extend_from_slice(&later);
        }
        self.tree[index].header.replaces.extend(later);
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

    /// Discards a message. If it is an edit that came to nothing, the old line returns at once.
    pub(in crate::machine) fn withdraw(
        &mut self,
        env: &mut Env,
        index: usize,
    ) -> Result<(), Failure> {
        let is_failed_reply =
            |it: &Message| it.is_reply() && it.header.outcome != Outcome::Complete;
        let has_failed = self.tree[index].is_edit()
            && self.tree[index + 1..].iter().all(|it| !it.is_visible() || is_failed_reply(it));
        let (leaving, versions) = (self.tree.line_from(index), self.tree.versions_of(index));
        let edited = self.tree[index].header.replaces.first().and_then(|id| self.tree.index_of(id));
        let is_stored = self.tree[index].is_confirmed();
        self.discard(env, index)?;
        if let Some(old) = edited.filter(|old| has_failed && versions.contains(old)) {
            let old_id = self.tree[old].id().to_owned();
            self.change_line(env, &leaving, old);
            for message in self.tree.iter_mut().filter(|it| it.is_on_line()) {
                if message.header.choice == Choice::Deferred {
                    message.store_again(env, &mut self.reading);
                }
                // Its row holds the edit, and has to go unless it can be overwritten.
                message.effort.was_absent |= is_stored && message.id() == old_id;
            }
        }
        Ok(())
    }
}

//! Discarding one version of a message. Another takes its place, and nothing else is lost.

use super::{Choice, Version, ids_of};
use crate::machine::env::Env;
use crate::machine::message::{Message, Place};
use crate::machine::thread::Thread;
use crate::machine::{Failure, Outcome};

impl Thread {
    /// Discards a message that is on screen, whether or not it has other versions.
    pub(in crate::machine) fn withdraw(
        &mut self,
        env: &mut Env,
        index: usize,
    ) -> Result<(), Failure> {
        // A regeneration that is under way gives the old line back as any failed one does.
        let message = &self.tree[index];
        let is_attempt =
            message.header.outcome == Outcome::Streaming && message.header.tools.round == 0;
        let Some(heir) = self.heir_of(index).filter(|_| !is_attempt) else {
            return self.discard(env, index);
        };
        let line = self.tree.line_from(index);
        let answers = |id: &&String| {
            let parent = self.tree.find(id).filter(|it| it.is_reply()).map(|it| &it.header.parent);
            !message.is_reply() && parent.is_some_and(|it| it.as_deref() == Some(message.id()))
        };
        let (own, later) = line.split_at(1 + line[1..].iter().take_while(answers).count());
        for message in own.iter().filter_map(|id| self.tree.find(id)) {
            self.check_discardable(env, message)?;
        }
        // The store holds one line. A switch that no turn has followed has not changed which.
        let was_stored_line = message.header.choice != Choice::Deferred;
        let version = message.header.version.clone();
        let was_sent =
            message.is_reply() || message.header.custody.offered || message.is_confirmed();
        self.stop_turns_of(env, own);
        match was_stored_line {
            true => self.replace_head(env, index, own, heir),
            false => self.change_line(env, &line, heir),
        }
        own.iter().for_each(|id| self.bury(env, id));
        if was_stored_line && was_sent {
            self.store_line(env);
        } else if !was_stored_line
            && let Some((version, (first, tail))) = version.zip(later.split_first())
            && let Some(first) = self.tree.find_mut(first)
        {
            // The later turns of a line that only this device has stay within reach, in its place.
            first.header.version = Some(Version { tail: tail.to_vec(), ..version });
        }
        Ok(())
    }

    /// Shows another version in place of this one alone, if it has one. What follows it stays.
    pub(in crate::machine) fn give_way(&mut self, env: &Env, index: usize) -> bool {
        let Some(heir) = self.heir_of(index) else { return false };
        self.replace_head(env, index, &[self.tree[index].id().to_owned()], heir);
        true
    }

    fn replace_head(&mut self, env: &Env, index: usize, leaving: &[String], heir: usize) {
        // This includes the replies that queued prompts are still to get.
        let stays = |it: &Message| it.is_on_line() && !leaving.contains(&it.body.id);
        let staying = ids_of(&self.tree[index..], &stays);
        self.change_line(env, leaving, heir);
        staying.iter().for_each(|id| self.tree.move_to_end(id));
    }

    /// The version to show in place of this one: the one that the store has, or else the latest.
    fn heir_of(&self, index: usize) -> Option<usize> {
        let gave_way = Place::Aside(self.tree[index].id().to_owned());
        let fitness = |other: &usize| {
            let Message { header, effort, .. } = &self.tree[*other];
            (!effort.rows.is_empty(), header.outcome == Outcome::Complete, header.place == gave_way)
        };
        self.tree.versions_of(index).into_iter().filter(|it| *it != index).max_by_key(fitness)
    }

    /// Has the line that came back saved at once, as the store is losing the one that it had.
    fn store_line(&mut self, env: &Env) {
        for message in self.tree.iter_mut().filter(|it| it.is_on_line()) {
            if message.header.choice == Choice::Deferred {
                message.store_chosen(env, &mut self.reading);
            }
        }
    }
}

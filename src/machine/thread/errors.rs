//! The error that the thread shows.

use crate::machine::env::Env;
use crate::machine::protocol::{Code, Failure, NoticeKind};

/// Where the error on show came from, which decides what clears it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Source {
    Turn,
    Read,
    Command,
    Journal,
}

#[derive(Clone, Debug, Default)]
pub struct ShownError(Option<(Source, Failure)>);

impl ShownError {
    pub fn get(&self) -> Option<&Failure> {
        self.0.as_ref().map(|(_, failure)| failure)
    }

    /// Whether it is that of a turn, which no other takes the place of.
    pub fn has_turn_failed(&self) -> bool {
        matches!(self.0, Some((Source::Turn, _)))
    }

    pub fn report(&mut self, env: &mut Env, source: Source, failure: Failure) {
        let is_news = self.get().is_none_or(|shown| shown.message != failure.message);
        if is_news || matches!(source, Source::Turn | Source::Command) {
            env.notify(NoticeKind::Error, None, Some(&failure));
        }
        if source == Source::Turn || !self.has_turn_failed() {
            self.0 = Some((source, failure));
        } else if source == Source::Command && failure.code == Code::Unsupported {
            // The turn has still failed, but the user has to see why this was refused.
            self.show_for_turn(failure);
        }
    }

    /// Shows it, and tells nobody.
    pub fn show_for_turn(&mut self, failure: Failure) {
        self.0 = Some((Source::Turn, failure));
    }

    pub fn clear(&mut self, source: Source) {
        self.0.take_if(|(from, _)| *from == source);
    }

    pub fn clear_any(&mut self) {
        self.0 = None;
    }
}

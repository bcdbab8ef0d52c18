//! The error that the thread shows.

use crate::machine::env::Env;
use crate::machine::protocol::{Code, Failure, Operation};

/// With the operation whose next success clears it.
#[derive(Clone, Debug, Default)]
pub struct ShownError(Option<(Operation, Failure)>);

impl ShownError {
    pub fn get(&self) -> Option<&Failure> {
        self.0.as_ref().map(|(_, failure)| failure)
    }

    /// Whether it is that of a turn, which no other takes the place of.
    pub fn has_turn_failed(&self) -> bool {
        matches!(self.0, Some((Operation::Turn, _)))
    }

    pub fn report(&mut self, env: &mut Env, operation: Operation, failure: Failure) {
        let is_news = self.get().is_none_or(|shown| shown.message != failure.message);
        if is_news || matches!(operation, Operation::Turn | Operation::Command) {
            env.fail(operation, &failure);
        }
        let failure = failure.during(operation);
        if operation == Operation::Turn || !self.has_turn_failed() {
            self.0 = Some((operation, failure));
        } else if operation == Operation::Command && failure.code == Code::Unsupported {
            // The turn has still failed, but the user has to see why this was refused.
            self.0 = Some((Operation::Turn, failure));
        }
    }

    /// Shows it, and tells nobody.
    pub fn show_for_turn(&mut self, failure: Failure) {
        self.0 = Some((Operation::Turn, failure.during(Operation::Turn)));
    }

    pub fn clear(&mut self, operation: Operation) {
        self.0.take_if(|(from, _)| *from == operation);
    }

    pub fn clear_any(&mut self) {
        self.0 = None;
    }
}

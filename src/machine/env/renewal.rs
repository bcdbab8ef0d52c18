//! Expired credentials: every request pauses, the host renews them once, and all go on.

#[derive(Clone, Debug, Default)]
pub struct Renewal {
    /// Whether the host has a way to renew.
    is_offered: bool,
    /// How many have succeeded.
    count: u32,
    state: State,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
enum State {
    #[default]
    Possible,
    Running,
    /// The host may have asked the user, who should not be asked again until they do something.
    Failed,
}

impl Renewal {
    pub fn new(is_offered: bool) -> Self {
        Self { is_offered, ..Self::default() }
    }

    pub fn is_offered(&self) -> bool {
        self.is_offered
    }

    pub fn count(&self) -> u32 {
        self.count
    }

    pub fn has_failed(&self) -> bool {
        self.state == State::Failed
    }

    pub fn begin(&mut self) {
        self.state = State::Running;
    }

    pub fn is_running(&self) -> bool {
        self.state == State::Running
    }

    pub fn end(&mut self, is_renewed: bool) {
        self.count += u32::from(is_renewed);
        self.state = if is_renewed { State::Possible } else { State::Failed };
    }

    pub fn allow(&mut self) {
        if self.state == State::Failed {
            self.state = State::Possible;
        }
    }
}

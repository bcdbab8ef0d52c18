//! One machine and its screen.

use std::cell::RefCell;
use std::collections::HashMap;

use replykeep::content::Json;
use replykeep::machine::*;

use super::shared::Shared;
use crate::support::client::Client;
use crate::support::runner::DeviceInput;
use crate::support::screen::{Patched, Problem, Shown, patch_list};

const THREAD: &str = "t";

/// An input on its way to a tab.
#[derive(Clone, Debug)]
pub enum Letter {
    Command(&'static str),
    Tick,
    Visible,
    Device(DeviceInput),
    Answer(RequestId, Json),
    Stream(RequestId),
    Bytes(RequestId, &'static str),
    End(RequestId),
}

/// Letters from one source keep their order. Any source may overtake any other.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Source {
    Page,
    Journal,
    Channel,
    Lock,
    Server,
}

impl Letter {
    pub fn source(&self) -> Source {
        match *self {
            Self::Command(_) | Self::Tick | Self::Visible => Source::Page,
            Self::Device(DeviceInput::News { .. }) => Source::Channel,
            Self::Device(DeviceInput::Lock(..)) => Source::Lock,
            Self::Device(_) => Source::Journal,
            Self::Answer(..) | Self::Stream(_) | Self::Bytes(..) | Self::End(_) => Source::Server,
        }
    }

    fn input(&self) -> Input<'_> {
        let answer =
            |call, value, has_stream| ThreadInput::Answer(call, Ok(Answer { value, has_stream }));
        let input = match self {
            Self::Tick => return Input::Tick,
            Self::Visible => return Input::Signal(Signal::Visible),
            Self::Device(input) => return input.to_input(),
            Self::Command(json) => ThreadInput::Command(json, 0),
            Self::Answer(call, value) => answer(*call, value.clone(), false),
            Self::Stream(call) => answer(*call, Json::new("{}").unwrap(), true),
            Self::Bytes(call, text) => ThreadInput::Bytes(*call, text.as_bytes()),
            Self::End(call) => ThreadInput::StreamEnded(*call),
        };
        Input::Thread(THREAD, input)
    }
}

#[derive(Clone, Debug)]
pub struct Bubble {
    pub text: String,
    pub outcome: Outcome,
    pub save: SaveState,
    shown: Shown,
}

impl Patched for Bubble {
    fn id(&self) -> &str {
        self.shown.id()
    }

    fn patched(before: Option<Self>, change: MessagePatch) -> Result<Self, Problem> {
        let shown = Shown::patched(before.map(|old| old.shown), change)?;
        let (outcome, save) = (shown.status.outcome, shown.status.save.state);
        Ok(Self { text: shown.content.text(), outcome, save, shown })
    }
}

#[derive(Clone, Debug)]
pub struct Tab {
    pub client: Client,
    pub bubbles: Vec<Bubble>,
    pub has_error: bool,
    pub has_lost_text: bool,
}

type Step = (Shared<Tab>, Millis, Shared<Letter>);
type Sequel = (Shared<Tab>, Vec<Effect>);

thread_local! {
    /// The machine is pure, and the same step recurs in very many states.
    static STEPS: RefCell<HashMap<Step, Sequel>> = RefCell::default();
}

impl Tab {
    pub fn new(config: Config, seed: u64) -> Self {
        let client = Client::open(config, seed, 0);
        Self { client, bubbles: Vec::new(), has_error: false, has_lost_text: false }
    }

    pub fn texts(&self) -> impl Iterator<Item = &str> {
        self.bubbles.iter().map(|bubble| bubble.text.as_str())
    }

    pub fn describe(&self) -> Vec<(&str, Outcome, SaveState)> {
        self.bubbles.iter().map(|it| (it.text.as_str(), it.outcome, it.save)).collect()
    }

    pub fn after(tab: Shared<Self>, now: Millis, letter: Shared<Letter>) -> Sequel {
        let take = |(tab, now, letter): &Step| {
            let mut tab = Self::clone(tab);
            let effects = tab.read(*now, letter);
            (Shared::new(tab), effects)
        };
        STEPS.with_borrow_mut(|steps| {
            steps.entry((tab, now, letter)).or_insert_with_key(take).clone()
        })
    }

    fn read(&mut self, now: Millis, letter: &Letter) -> Vec<Effect> {
        let before: String = self.texts().collect();
        let effects = self.client.handle(now, 0, letter.input());
        self.client.take_patches().into_iter().for_each(|patch| self.show(patch));
        self.has_lost_text |= !self.texts().collect::<String>().starts_with(&before);
        effects
    }

    fn show(&mut self, patch: Patch) {
        if let Err(problem) = patch_list(&mut self.bubbles, patch.splice, patch.messages) {
            panic!("a message {problem}");
        }
        self.has_error = patch.state.map_or(self.has_error, |state| state.error.is_some());
    }
}

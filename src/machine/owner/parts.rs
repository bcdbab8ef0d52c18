//! The mechanisms of one thread, and what takes several of them to answer or to do.

use super::backfill::Backfill;
use crate::content::Outcome;
use crate::machine::env::Env;
use crate::machine::journal::Journal;
use crate::machine::model::{Message, ReadDepth, Save, device, save};
use crate::machine::protocol::{Code, Failure, Millis, Patch};
use crate::machine::rows::Row;
use crate::machine::sync::Reader;
use crate::machine::thread::{Purpose, Thread};
use crate::machine::tools::ToolRunner;
use crate::machine::turn::{Turn, Turns};
use crate::machine::view::{Sources, Standing, View};

#[derive(Clone, Debug, Default)]
#[repr(C)]
pub struct Owner {
    pub thread: Thread,
    pub turns: Turns,
    pub tools: ToolRunner,
    pub reader: Reader,
    pub journal: Journal,
    pub(super) backfill: Option<Box<Backfill>>,
    pub(super) title: Option<String>,
    /// When this page last added to the thread, on the wall clock.
    pub(super) updated: Millis,
    /// Whether turns wait for the store to hold the line that the user has switched to.
    pub(super) is_changing_line: bool,
    /// Whether this page has dropped its copies, which takes its first words from the list too.
    pub is_dropped: bool,
    /// The parts of a seed that is still coming. The journal's load, and so all work, waits for it.
    pub seed_so_far: Option<Vec<Row>>,
}

impl Owner {
    /// Whether there is work that needs nobody's say-so.
    pub fn is_unsettled(&self) -> bool {
        self.turns.is_running()
            || !self.thread.pending.all().is_empty()
            || self.thread.messages.awake().iter().any(Message::has_work)
    }

    pub fn has_tool_work(&self, env: &Env) -> bool {
        self.tools.has_work(env, &self.thread, &self.turns)
    }

    /// Whether the last reply may yet go on, ahead of any prompt that is queued.
    pub fn awaits_host(&self, env: &Env) -> bool {
        self.tools.is_busy() || self.has_tool_work(env)
    }

    /// Whether it has something under way that no other tab could go on with.
    pub fn is_engaged(&self) -> bool {
        self.turns.has_stream()
            || self.turns.has_started()
            || self.tools.is_busy()
            || self.thread.requests.any(&Purpose::changes_server)
    }

    /// Whether the store may have rows before the first that this page has.
    pub(super) fn lacks_start(&self) -> bool {
        let recorded = self.journal.work().summary.lacks_start && !self.thread.messages.is_empty();
        self.thread.coverage.lacks_start().unwrap_or(recorded)
    }

    /// Whether it has a title or a version that no store has, and the journal lacks.
    pub fn has_unkept_extras(&self) -> bool {
        let is_unkept =
            |message: &Message| message.header().is_aside() && !device::is_at_rest(message);
        self.title != self.journal.work().title
            || self.thread.messages.awake().iter().any(is_unkept)
    }

    pub fn take_patch(
        &mut self,
        env: &Env,
        view: &mut View,
        is_mirrored: bool,
        most: usize,
    ) -> Option<Patch> {
        let Self { thread, turns, journal, title, tools, .. } = self;
        let sources = Sources {
            turns,
            journal,
            title: title.as_ref(),
            is_host_busy: tools.is_busy(),
            is_mirrored,
            access: Standing::of(&thread.access),
        };
        view.take_patch(env, thread, &sources, most)
    }

    /// Catches up with the server: its rows, and any turn that it is running.
    pub fn refresh(&mut self, env: &Env, depth: ReadDepth) -> u32 {
        let thread = &mut self.thread;
        // The server might still be generating it.
        let may_go_on = |last: &Message| {
            last.outcome() == Outcome::Interrupted && !env.outlasts_turn(last.save_record().since)
        };
        if env.policy().has_store || thread.messages.last_visible().is_some_and(may_go_on) {
            thread.room.set_wants_discovery(true);
        }
        thread.reads.retry_now();
        thread.reads.request(env, depth)
    }

    /// Gives one more try to all that was given up.
    pub fn wake(&mut self, env: &Env) {
        for message in self.thread.messages.all_mut() {
            save::wake(message, env, &mut self.thread.reads);
        }
        self.thread.pending.wake(env);
    }

    /// Takes back the changes that have not gone out, as what they were decided on is changing.
    pub(super) fn recall_requests(&mut self, env: &mut Env) {
        let thread = &mut self.thread;
        self.turns.recall_starts(env, thread);
        self.tools.recall_claims(&mut thread.messages);
        while let Some((request, purpose)) = thread.requests.first_held_change() {
            thread.requests.forget(request);
            thread.pending.stop_awaiting(Some(request));
            if let Purpose::Save { id, .. } = purpose
                && let Some(message) = thread.messages.find_mut(&id)
                && message.save() == Save::Writing
            {
                save::recall_write(message);
            }
        }
    }

    pub(super) fn stop_turns(&mut self, env: &mut Env, which: &dyn Fn(&Turn) -> bool) {
        self.turns.stop(env, &mut self.thread, which);
    }

    pub(super) fn retire_turns(&mut self, env: &mut Env, which: &dyn Fn(&Turn) -> bool) {
        self.turns.retire(env, &mut self.thread, which);
    }

    /// Ends all work but the streams that are open.
    pub fn stand_down(&mut self, env: &mut Env) {
        self.recall_requests(env);
        let thread = &mut self.thread;
        self.reader.postpone(env, thread);
        self.turns.let_go(env, thread);
        thread
            .requests
            .hang_up_on(env, |purpose| matches!(purpose, Purpose::Discover | Purpose::Pending));
        thread.pending.stop_awaiting(None);
        self.tools.forget_question();
    }

    /// Ends its requests and streams, before it is dropped.
    pub fn shut_down(&mut self, env: &mut Env) {
        self.retire_turns(env, &|_| true);
        self.thread.requests.hang_up_on(env, |_| true);
    }

    pub fn visible_index(&self, id: &str) -> Result<usize, Failure> {
        let index = self
            .thread
            .messages
            .iter()
            .rposition(|message| message.is_visible() && message.is_called(id));
        index.ok_or_else(|| match self.journal.is_unread() {
            true => Failure::new(Code::Storage, "This thread has not been read from the device."),
            false => {
                Failure::invalid_argument(format!("This thread has no message with the id '{id}'."))
            }
        })
    }

    pub(super) fn check_idle(&self) -> Result<(), Failure> {
        match self.turns.is_running() {
            true => Err(Failure::invalid_argument(
                "This cannot be done while a reply is being generated.",
            )),
            false => Ok(()),
        }
    }
}

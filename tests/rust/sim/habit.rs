//! What ordinary servers do all the time, with nothing broken, that a client could be misled by.

use fastrand::Rng;
use replykeep::machine::{History, SavedBy};

use crate::setup::{Quirk, Setup, Transport};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Habit {
    /// Stores a reply that calls a tool as two rows.
    RowPerStep,
    /// Stores only the text after that call.
    LastStepOnly,
    /// Cuts a long text: cleanly, with an ellipsis, or in mid-character.
    CutText,
    /// Stores `[object Object]` for a reply's text.
    MangledText,
    /// Replaces the thread with the history that a turn carries.
    WholesaleSaves,
    /// Adds whichever of a turn's history it has no row for, by id.
    MergedById,
    /// Escapes HTML.
    RewrittenText,
    /// Gives its last few rows, whatever is asked for.
    NewestRowsOnly,
    /// Never says `hasOlder`.
    NoPageMarks,
    /// Gives the newest page, whichever is asked for.
    IgnoresBefore,
    /// Gives no rows, or a 404, for a while.
    EmptyReads,
    /// Gives the same rows for a while.
    CachedReads,
    /// Adds a row for every save.
    InsertingSaves,
    /// Always says that nothing runs.
    UselessResume,
    /// Answers a start only after `requestTimeoutMs`.
    SlowHeaders,
    /// Its users and its model say the same things again.
    RepeatedWording,
}

use Habit::*;

const NAMES: [(Habit, &str); 16] = [
    (RowPerStep, "row-per-step"),
    (LastStepOnly, "last-step-only"),
    (CutText, "cut-text"),
    (MangledText, "mangled-text"),
    (WholesaleSaves, "wholesale-saves"),
    (MergedById, "merged-by-id"),
    (RewrittenText, "rewritten-text"),
    (NewestRowsOnly, "newest-rows-only"),
    (NoPageMarks, "no-page-marks"),
    (IgnoresBefore, "ignores-before"),
    (EmptyReads, "empty-reads"),
    (CachedReads, "cached-reads"),
    (InsertingSaves, "inserting-saves"),
    (UselessResume, "useless-resume"),
    (SlowHeaders, "slow-headers"),
    (RepeatedWording, "repeated-wording"),
];

/// A server has at most one of these.
const WAYS_TO_STORE: [Habit; 6] =
    [RowPerStep, LastStepOnly, CutText, MangledText, WholesaleSaves, MergedById];

impl Habit {
    pub fn all() -> impl Iterator<Item = Self> {
        NAMES.into_iter().map(|(habit, _)| habit)
    }

    pub fn name(self) -> &'static str {
        NAMES[self as usize].1
    }

    /// Those that few servers can have are drawn more often, so that each gets a fair share of seeds.
    fn odds(self) -> u8 {
        match self {
            RowPerStep | LastStepOnly | WholesaleSaves | MergedById | RepeatedWording => 5,
            CutText | MangledText | NewestRowsOnly => 20,
            _ => 10,
        }
    }

    /// Whether a server with these facts, and the habits drawn so far, can have it.
    fn fits(self, setup: &Setup) -> bool {
        let (facts, can) = (&setup.config.facts, &setup.config.can);
        if WAYS_TO_STORE.contains(&self) && WAYS_TO_STORE.iter().any(|it| setup.does(*it)) {
            return false;
        }
        let has_none = |quirks: &[Quirk]| !quirks.iter().any(|quirk| setup.has(*quirk));
        match self {
            RowPerStep | LastStepOnly => {
                use Quirk::*;
                facts.replies.server_writes()
                    && has_none(&[Cumulative, FinishesWithText, Checkpoints])
            }
            CutText | MangledText => facts.has_store() && !setup.has(Quirk::Segments),
            WholesaleSaves | MergedById => {
                facts.history == History::All
                    && facts.replies.server_writes()
                    && facts.prompts.saved_by != SavedBy::Client
                    && has_none(&[Quirk::OwnPromptIds, Quirk::OwnReplyIds])
            }
            // It would erase the rows that it never gives out, whatever its client did.
            NewestRowsOnly if setup.does(WholesaleSaves) => false,
            RewrittenText | NewestRowsOnly | NoPageMarks | IgnoresBefore | EmptyReads
            | CachedReads => facts.has_store(),
            InsertingSaves => {
                can.save_message && !(facts.prompts.idempotent && facts.replies.idempotent)
            }
            UselessResume => can.resume_turn && setup.transport != Transport::Polls,
            SlowHeaders => setup.is_streamed(),
            // A segment's row has no metadata to say which message it is.
            RepeatedWording => !setup.has(Quirk::Segments),
        }
    }
}

impl Setup {
    pub fn draw_habits(&mut self, rng: &mut Rng, left_out: &[&str]) {
        for habit in Habit::all() {
            // That saves insert is one of the backend's facts, which are drawn already.
            let is_drawn = rng.u8(..habit.odds()) == 0 || habit == InsertingSaves;
            if is_drawn && habit.fits(self) {
                self.habits.push(habit);
            }
        }
        self.habits.retain(|habit| !left_out.contains(&habit.name()));
        let lags = self.does(CachedReads) || self.does(EmptyReads);
        self.config.facts.fresh_reads = rng.bool() && !lags;
    }

    pub fn does(&self, habit: Habit) -> bool {
        self.habits.contains(&habit)
    }

    /// Whether a reply has a second step, after a tool that the server runs.
    pub fn has_steps(&self) -> bool {
        self.does(RowPerStep) || self.does(LastStepOnly)
    }

    pub fn marks_pages(&self) -> bool {
        !self.does(NoPageMarks) && !self.does(NewestRowsOnly)
    }
}

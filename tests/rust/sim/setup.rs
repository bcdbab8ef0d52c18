//! What a seed fixes before the run begins: the server, the cast and the kinds of fault.

use std::fmt;

use fastrand::Rng;
use replykeep::machine::*;

use crate::habit::Habit;

pub const THREADS: [&str; 3] = ["t0", "t1", "t2"];
/// The thread that one tab of a run may open as a temporary one.
pub const TEMPORARY: usize = 2;

/// A budget that no run reaches.
pub const ROOMY: i64 = 50_000_000;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Fault {
    Refusal,
    Hang,
    LostAnswer,
    SlowAnswer,
    FalseAck,
    LateCommit,
    StaleRead,
    PartialRead,
    CutStream,
    MuteStream,
    LostPush,
    UnrulyPush,
    UnrulyNews,
    LinkDown,
    ModelError,
    ModelStall,
    Retraction,
    ServerRestart,
    Offline,
    ExpiredToken,
    Crash,
    Close,
    Freeze,
    JournalError,
    JournalFull,
    JournalHang,
    JournalFalseAlarm,
    Eviction,
    ClockJump,
}

const FAULTS: &[Fault] = {
    use Fault::*;
    &[
        Refusal,
        Hang,
        LostAnswer,
        SlowAnswer,
        FalseAck,
        LateCommit,
        StaleRead,
        PartialRead,
        CutStream,
        MuteStream,
        LostPush,
        UnrulyPush,
        UnrulyNews,
        LinkDown,
        ModelError,
        ModelStall,
        Retraction,
        ServerRestart,
        Offline,
        ExpiredToken,
        Crash,
        Close,
        Freeze,
        JournalError,
        JournalFull,
        JournalHang,
        JournalFalseAlarm,
        Eviction,
        ClockJump,
    ]
};

impl Fault {
    pub const COUNT: usize = FAULTS.len();
}

/// How a reply reaches a tab.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Transport {
    Bytes,
    Events,
    Pushes,
    Polls,
}

/// What the server does with the rows that a regeneration replaces.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum OldRows {
    Kept,
    DeletedFirst,
    DeletedLast,
}

/// What a server is free to choose, whatever facts it declares.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Quirk {
    /// Opens a reply with the id of its row.
    NamesReplies,
    OwnPromptIds,
    OwnReplyIds,
    NamesTurns,
    MarksRowsWithTurn,
    NumbersPushes,
    /// Sends the whole text so far, instead of deltas.
    Cumulative,
    FinishesWithText,
    Segments,
    /// Stores a reply while it streams, marked as streaming.
    Checkpoints,
    SavesPartials,
    /// Answers `gone` to a write of what was deleted.
    Tombstones,
    AnnouncesChanges,
    /// Answers `unsupported` to resume and stop.
    Stock,
}

#[derive(Clone)]
pub struct Setup {
    pub config: Config,
    pub transport: Transport,
    pub old_rows: OldRows,
    pub devices: usize,
    pub tabs_per_device: usize,
    /// False as on an insecure page.
    pub has_locks: bool,
    pub accounts: usize,
    pub threads: usize,
    /// Each seed has only a few kinds, so that an excuse for one does not hide what another does.
    pub faults: Vec<Fault>,
    /// One in this many chances of a fault is taken.
    pub fault_odds: u32,
    pub habits: Vec<Habit>,
    model_calls_tools: bool,
    quirks: Vec<Quirk>,
}

pub fn pick<T: Copy>(rng: &mut Rng, choices: &[T]) -> T {
    choices[rng.usize(..choices.len())]
}

impl Setup {
    pub fn draw(rng: &mut Rng, left_out: &[&str]) -> Self {
        use Transport::*;
        let transport = pick(rng, &[Bytes, Bytes, Events, Pushes, Pushes, Polls]);
        let mut facts = draw_facts(rng, transport);
        if left_out.contains(&Habit::InsertingSaves.name()) {
            (facts.prompts.idempotent, facts.replies.idempotent) = (true, true);
        }
        let can = draw_abilities(rng, &facts, transport);
        let quirks = draw_quirks(rng, &facts, &can, transport);
        let old_rows = match facts.replies.server_writes() {
            true => pick(rng, &[OldRows::Kept, OldRows::DeletedFirst, OldRows::DeletedLast]),
            false => OldRows::Kept,
        };
        let rarity = pick(rng, &[3, 6, 12]);
        let mut setup = Self {
            devices: if facts.has_store() { pick(rng, &[1, 1, 2]) } else { 1 },
            tabs_per_device: pick(rng, &[1, 1, 1, 2, 2, 3]),
            accounts: pick(rng, &[1, 1, 1, 2]),
            threads: pick(rng, &[1, 1, 1, 2]),
            faults: FAULTS.iter().copied().filter(|_| rng.u32(..rarity) == 0).collect(),
            fault_odds: pick(rng, &[2, 4, 8]),
            config: Config { backend: "sim".into(), facts, can, settings: draw_settings(rng) },
            transport,
            old_rows,
            habits: Vec::new(),
            model_calls_tools: rng.u8(..3) == 0,
            has_locks: rng.u8(..8) > 0,
            quirks,
        };
        setup.draw_habits(rng, left_out);
        setup
    }

    /// Each lacks one thing that this has, and keeps to the same facts.
    pub fn simpler(&self) -> Vec<Self> {
        use Quirk::*;
        let mut simpler = Vec::new();
        let mut add = |is_possible: bool, simplify: &dyn Fn(&mut Self)| {
            if is_possible {
                simpler.push(self.clone());
                simpler.last_mut().into_iter().for_each(simplify);
            }
        };
        for fault in &self.faults {
            add(true, &|it| it.faults.retain(|other| other != fault));
        }
        for habit in &self.habits {
            add(*habit != Habit::InsertingSaves, &|it| it.habits.retain(|other| other != habit));
        }
        add(self.model_calls_tools, &|it| it.model_calls_tools = false);
        add(!self.has_locks, &|it| it.has_locks = true);
        add(self.devices > 1, &|it| it.devices -= 1);
        add(self.tabs_per_device > 1, &|it| it.tabs_per_device -= 1);
        add(self.accounts > 1, &|it| it.accounts -= 1);
        add(self.threads > 1, &|it| it.threads -= 1);
        add(self.old_rows != OldRows::Kept, &|it| it.old_rows = OldRows::Kept);
        let Settings { page_size, device_budget_bytes, .. } = self.config.settings;
        add(page_size < 100, &|it| it.config.settings.page_size = 100);
        add(device_budget_bytes < ROOMY, &|it| it.config.settings.device_budget_bytes = ROOMY);
        for quirk in &self.quirks {
            let is_relied_on = matches!(
                quirk,
                NamesReplies | NamesTurns | NumbersPushes | Cumulative | FinishesWithText
            );
            add(!is_relied_on, &|it| it.quirks.retain(|other| other != quirk));
        }
        simpler
    }

    /// A reply that goes on has to be saved again, which takes one row that can be replaced.
    pub fn has_tools(&self) -> bool {
        let replies = self.config.facts.replies;
        let can_replace =
            replies.idempotent || matches!(replies.saved_by, SavedBy::Device | SavedBy::Server);
        let is_kept_whole = !(self.has(Quirk::Segments)
            || self.has_steps()
            || self.does(Habit::CutText)
            || self.does(Habit::MangledText));
        self.model_calls_tools && can_replace && is_kept_whole
    }

    /// Whether a reply comes in the response to its start.
    pub fn is_streamed(&self) -> bool {
        matches!(self.transport, Transport::Bytes | Transport::Events)
    }

    pub fn is_cramped(&self) -> bool {
        let Settings { page_size, device_budget_bytes, .. } = self.config.settings;
        page_size < 100 && device_budget_bytes < ROOMY
    }

    pub fn has(&self, quirk: Quirk) -> bool {
        self.quirks.contains(&quirk)
    }
}

fn draw_facts(rng: &mut Rng, transport: Transport) -> Facts {
    use SavedBy::*;
    let replies = pick(rng, &[Device, Client, Client, Server, Server, Both, Both]);
    let is_split = replies != Device && rng.u8(..3) == 0;
    let prompts = if is_split { pick(rng, &[Client, Server, Both]) } else { replies };
    let idempotent = rng.bool();
    Facts {
        prompts: Keeping { saved_by: prompts, idempotent: idempotent != (rng.u8(..5) == 0) },
        replies: Keeping { saved_by: replies, idempotent },
        history: pick(rng, &[History::All, History::Last]),
        regenerate: match rng.u8(..8) {
            0 => Regenerate::Never,
            1 | 2 => Regenerate::Last,
            _ => Regenerate::Any,
        },
        edits: true,
        continues: true,
        idempotent_turns: rng.u8(..3) == 0,
        turn_needs_saved_prompt: prompts == Client && rng.bool(),
        delete_replaced: rng.u8(..4) > 0,
        saves_in_place: rng.bool(),
        poll_every_ms: (transport == Transport::Polls).then_some(70),
        ..Facts::default()
    }
}

fn draw_abilities(rng: &mut Rng, facts: &Facts, transport: Transport) -> Abilities {
    let has_store = facts.has_store();
    let must_save = [facts.prompts, facts.replies].iter().any(|it| it.saved_by != SavedBy::Server);
    let connect = transport == Transport::Pushes || rng.u8(..8) == 0;
    Abilities {
        connect,
        watch_thread: connect && rng.bool(),
        resume_turn: transport == Transport::Polls || rng.u8(..4) > 0,
        stop_turn: rng.u8(..4) > 0,
        recover_reply: rng.u8(..4) == 0,
        save_message: has_store && (must_save || rng.bool()),
        delete_message: has_store && rng.u8(..4) > 0,
        delete_thread: has_store && rng.u8(..4) > 0,
        ping: rng.bool(),
        renew_auth: rng.bool(),
    }
}

/// Each is drawn only where it would not make a declared fact untrue.
fn draw_quirks(rng: &mut Rng, facts: &Facts, can: &Abilities, transport: Transport) -> Vec<Quirk> {
    use Quirk::*;
    let is_streamed = matches!(transport, Transport::Bytes | Transport::Events);
    let names_replies = rng.u8(..3) > 0;
    let own_prompt_ids = !facts.prompts.idempotent && rng.bool();
    let names_turns = !is_streamed || rng.u8(..4) == 0;
    let has_events = transport != Transport::Bytes;
    let is_cumulative = transport == Transport::Polls || (has_events && rng.u8(..4) == 0);
    let may_segment = has_events && !is_cumulative && facts.replies.saved_by == SavedBy::Client;
    let has_segments = may_segment && rng.bool();
    let quirks = [
        (NamesReplies, names_replies),
        (OwnPromptIds, own_prompt_ids),
        (OwnReplyIds, !names_replies && !facts.replies.idempotent && rng.bool()),
        (NamesTurns, names_turns),
        (MarksRowsWithTurn, names_turns && rng.bool()),
        (NumbersPushes, transport == Transport::Pushes && rng.u8(..3) > 0),
        (Cumulative, is_cumulative),
        (FinishesWithText, has_events && rng.bool()),
        (Segments, has_segments),
        (Checkpoints, facts.replies.server_writes() && rng.u8(..5) == 0),
        (SavesPartials, facts.replies.server_writes() && rng.bool()),
        (Tombstones, rng.bool()),
        (AnnouncesChanges, can.connect && rng.bool()),
        (Stock, is_streamed && rng.u8(..8) == 0),
    ];
    quirks.into_iter().filter(|(_, is_drawn)| *is_drawn).map(|(quirk, _)| quirk).collect()
}

/// About a tenth of the defaults, so that every limit is reached in few steps.
fn draw_settings(rng: &mut Rng) -> Settings {
    Settings {
        backoff_min_ms: 100,
        backoff_max_ms: 2_000,
        max_attempts: 3,
        absent_span_ms: 500,
        stale_read_ms: 9_000,
        longest_turn_ms: 5_000,
        request_timeout_ms: 1_000,
        silence_ms: 1_500,
        journal_interval_ms: 40,
        journal_timeout_ms: 300,
        takeover_ms: 800,
        device_budget_bytes: pick(rng, &[1_500, ROOMY, ROOMY, ROOMY]),
        max_work_age_ms: pick(rng, &[8_000, 600_000, 600_000]),
        page_size: pick(rng, &[2, 100, 100]),
        ..Settings::default()
    }
}

impl fmt::Display for Setup {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Config { facts, can, settings, .. } = &self.config;
        let Self { transport, old_rows, quirks, habits, faults, .. } = self;
        writeln!(f, "{facts:?}\n{can:?}")?;
        write!(f, "{} devices of {} tabs, ", self.devices, self.tabs_per_device)?;
        write!(f, "{}", if self.has_locks { "" } else { "no locks, " })?;
        writeln!(f, "{transport:?}, old rows {old_rows:?}, {quirks:?}, habits {habits:?}")?;
        let (page, age) = (settings.page_size, settings.max_work_age_ms);
        let budget = settings.device_budget_bytes;
        write!(f, "Pages of {page}, work is old at {age}, budget {budget}, faults {faults:?}")
    }
}

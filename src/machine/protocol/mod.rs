//! What goes into the machine and what comes out of it, as plain data.

mod callback;
mod command;
mod config;
mod effect;
mod failure;
mod ids;
mod input;
mod job;
mod marks;
mod notice;
mod patch;
mod policy;
mod record;
mod request;
mod save_status;
mod settings;
mod time;

pub use callback::{
    BackfillProgress, Callback, ExportedMessage, Listing, Obstacle, Report, ThreadExport, Unplaced,
    Unsaved,
};
pub use command::{BackfillTurn, Command, Wanted};
pub use config::{Abilities, Config, Facts, History, Keeping, Regenerate, SavedBy};
pub use effect::Effect;
pub use failure::{Code, Failure, FailureDetails, Operation};
pub use ids::{LockId, MessageId, RequestId, RowId, TabId, ThreadId, TurnId, TurnKey};
pub use input::{AccountCommand, Answer, Input, LockEvent, Push, Signal, ThreadInput};
pub use job::{Job, Next, Step, Wait};
pub use marks::{Marks, SegmentMark};
pub use notice::{Notice, NoticeKind};
pub use patch::{
    Connection, MessagePatch, MessageStatus, MissingMessage, Patch, Splice, Status, ThreadState,
    VersionMark,
};
pub use policy::Policy;
pub use record::{
    CONTENT, FIRST_PAGE_LENGTH, FORMAT_VERSION, GENERATION, HEADER, INBOX, PACK, Packed,
    PackedHeader, Record, RecordKey, WORK, Write, Written,
};
pub use request::{Posted, Request, Trigger};
pub use save_status::{SaveAction, SaveCode, SaveState, SaveStatus};
pub use settings::{Limit, Packing, Settings};
pub use time::{DAY_MS, Millis, Moment};

//! Everything that the machine can ask for.

use std::sync::Arc;

use super::callback::{BackfillProgress, Callback, Report};
use super::ids::{LockId, RequestId};
use super::notice::Notice;
use super::record::{Record, Write};
use super::request::Request;
use super::time::Millis;

#[derive(Clone, Debug)]
pub enum Effect {
    Request {
        thread_id: String,
        id: RequestId,
        /// Shared, as one that is denied is sent again, and it may carry a whole history.
        request: Arc<Request>,
    },
    /// Aborts a request and its stream. An answer that comes all the same is still delivered.
    Abort(RequestId),
    /// The listed records whose `position` is at least this, or that have none.
    ListJournal {
        since: Millis,
    },
    /// Reads the thread's records in key order, and the account's own. A long thread's last
    /// messages may be handed in first.
    LoadJournal {
        thread_id: String,
    },
    WriteJournal {
        thread_id: String,
        number: u32,
        write: Write,
    },
    /// Removes all of the account's records, and leaves this one.
    PurgeJournal(Record),
    /// Tells the account's other tabs.
    Broadcast(String),
    /// Asks for the thread's lock, and queues for it if it is taken, or takes it from its holder.
    Lock {
        thread_id: String,
        lock: LockId,
        steals: bool,
    },
    /// Lets go of a lock, or leaves its queue.
    Unlock(LockId),
    RenewAuth,
    /// Nothing of the account may stay on screen.
    LoggedOut,
    Notify(Notice),
    /// With the id of its thread.
    CallBack(String, Box<Callback>),
    Progress(u32, BackfillProgress),
    Report(u32, Report),
    /// The command with this ticket has run its course, and has worked or not.
    Settle(u32, bool),
}

//! One read of the store, and how far back it has to go.

use crate::content::{Json, Lookup};
use crate::machine::env::Env;
use crate::machine::model::{Conversation, Message, Origin, ReadDepth};
use crate::machine::protocol::{Failure, Limit, Millis};
use crate::machine::rows::{Row, lacks_fellows};

/// What is known of the rows before a page.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Older {
    /// The store says that there are none.
    Denied,
    /// We asked for them, and got none.
    NoneFound,
    /// The page is short and has no mark. Its server may have a limit of its own.
    Unsaid,
    /// The store says that there are some, or the page is full.
    Likely,
}

#[derive(Clone, Debug)]
pub(super) struct Read {
    /// `None` for a page of older rows, which says nothing about recent ones.
    pub number: Option<u32>,
    pub depth: ReadDepth,
    pub began: Millis,
    /// Whether `loadOlder` waits for it.
    pub is_for_older: bool,
    /// The row that its first page was to end before.
    pub start: Option<String>,
    /// What its latest page was asked for with.
    pub before: Option<String>,
    pub limit: u32,
    /// If that page skips ahead: a row that it has, if the store has understood.
    pub landmark: Option<String>,
    /// What its last page showed of the rows before it.
    pub older: Older,
    /// Whether that page said outright that there are some.
    pub is_promised: bool,
    pub rows: Vec<Row>,
    /// The rows that stand, unless the larger page that is asked for has more.
    pub smaller: Option<Vec<Row>>,
    pages: usize,
    bytes: usize,
}

impl Read {
    pub fn new(
        env: &Env,
        number: Option<u32>,
        depth: ReadDepth,
        before: Option<String>,
    ) -> Box<Self> {
        Box::new(Self {
            number,
            depth,
            began: env.steady(),
            is_for_older: number.is_none(),
            start: before.clone(),
            before,
            limit: env.settings().page_size,
            landmark: None,
            older: Older::Likely,
            is_promised: false,
            rows: Vec::new(),
            smaller: None,
            pages: 0,
            bytes: 0,
        })
    }

    /// Counts a page against the limits, before any of it is parsed.
    pub fn count_page(&mut self, env: &Env, page: Json) -> Result<Json, Failure> {
        self.pages += 1;
        self.bytes = self.bytes.saturating_add(page.weight());
        env.settings().check(Limit::HistoryPages, self.pages)?;
        env.settings().check(Limit::HistoryBytes, self.bytes).map(|()| page)
    }

    /// The row that the next older page ends before.
    pub fn cursor(&self) -> Option<String> {
        self.rows.iter().find(|row| row.has_id).map(|row| row.content.id.clone())
    }

    /// Whether the read has met none of the rows that we know, which may lie further back.
    pub fn is_adrift(&self, messages: &Conversation) -> bool {
        let ids = Lookup::of(&self.rows, Row::message_id);
        let mut anchors = messages.iter().rev().filter(|message| is_anchor(message)).peekable();
        self.number.is_some()
            && anchors.peek().is_some()
            && !anchors.any(|anchor| ids.has(anchor.store_id()))
    }

    /// Whether the oldest page so far goes back far enough.
    pub fn is_reached(&self, messages: &Conversation, page: &[Row]) -> bool {
        match (self.number, self.depth) {
            (None, _) => return true,
            _ if self.is_for_older => return !begins_as_thread_does(messages, page),
            (_, ReadDepth::Whole) => return false,
            _ => {}
        }
        // A store that appends may have other rows between a reply's segments.
        let rows = || page.iter().chain(&self.rows);
        let torn = rows().filter(|row| lacks_fellows(row, &mut rows()));
        let torn = torn.filter_map(|row| messages.index_named(row.message_id()));
        let sought = messages.awake_range().find(|index| may_be_found(&messages[*index]));
        let sought = torn.chain(sought).min();
        let Some(first_anchor) = messages.iter().position(is_anchor) else {
            return sought.is_none();
        };
        let end = if self.depth == ReadDepth::Loaded { first_anchor + 1 } else { messages.len() };
        let end = sought.map_or(end, |sought| sought.min(end));
        let mut anchors = messages[..end].iter().rev().filter(|message| is_anchor(message));
        // Our order may not be the store's, so a row that is missing is also sought a page further.
        let rows = if messages.awake().iter().any(Message::is_missed) { &self.rows } else { page };
        anchors.any(|anchor| rows.iter().any(|row| anchor.is_called(row.message_id())))
    }
}

/// Whether finding this message's row tells us where in the thread a page is.
pub(super) fn is_anchor(message: &Message) -> bool {
    message.is_on_line() && message.is_confirmed() && !message.save_record().is_moved
}

pub(super) fn begins_as_thread_does(messages: &Conversation, rows: &[Row]) -> bool {
    let first = messages.iter().find(|message| is_anchor(message)).zip(rows.first());
    first.is_some_and(|(message, row)| message.is_called(row.message_id()))
}

/// Whether a read has to reach this message's place, or could take its row for another message.
pub(super) fn may_be_found(message: &Message) -> bool {
    let header = message.header();
    let is_sent =
        header.save.sent_to_server || header.is_requested || header.origin == Origin::Watched;
    message.progress().search.is_some()
        || header.fingerprint.is_some()
        || header.save.was_confirmed
        || (is_sent && message.has_work())
}

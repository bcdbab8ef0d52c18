//! Writes the TypeScript types of everything that crosses the boundary.

use ts_rs::TS;

use crate::content::{Edit, Role, UiMessage};
use crate::machine::*;
use crate::stream::{Ending, Format, ReplyEvent};

const PREAMBLE: &str = "\
// Generated from the Rust types by `scripts/test rust`. Do not edit.
import type { MessagePart } from '../core/parts.js';

type Json = unknown;
type Fragment = string;
type Part = MessagePart;
";

macro_rules! declarations {
    ($($type:ty),* $(,)?) => {{
        let config = ts_rs::Config::from_env();
        [$(format!("\n{}export {}\n", <$type>::docs().unwrap_or_default(), <$type>::decl(&config))),*]
    }};
}

#[test]
fn generated_types_are_current() {
    #[rustfmt::skip]
    let declarations = declarations![
        Role, UiMessage, Edit, Outcome, Marks, SegmentMark,
        Format, ReplyEvent, Ending, Push,
        Config, Facts, Keeping, SavedBy, History, Regenerate, Abilities, Settings,
        Command, Request, Trigger, Code, FailureDetails, Notice, NoticeKind, Operation, Job, Step, Wait,
        Wanted, Callback, Listing, ThreadExport, ExportedMessage, VersionMark,
        Report, Unsaved, BackfillTurn, BackfillProgress, Unplaced, Obstacle,
        Patch, Splice, MessagePatch, MissingMessage, ThreadState, Status, Connection, MessageStatus, SaveStatus, SaveState,
        SaveCode, SaveAction,
    ];
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/js/generated/types.ts");
    let current = PREAMBLE.to_owned() + &declarations.concat();
    let committed = std::fs::read_to_string(path).unwrap_or_default();
    if committed != current {
        std::fs::write(path, current).unwrap();
        panic!("js/generated/types.ts was out of date. It has been rewritten: commit it.");
    }
}

//! The faults that the machine is known to have, as `tests/known-faults.txt` lists them.

use crate::habit::Habit;
use crate::setup::{Fault, Quirk, ROOMY, Setup};

const LIST: &str = include_str!("../../known-faults.txt");

/// A flaw of the machine that the oracle can recognise. Unlike an exception, it excuses nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum KnownFault {
    StepsOutOfView,
    MergedById,
    MatchedByPlace,
    RowsOutOfOrder,
    TangledVersions,
    TabsActAlone,
    TrimmedInOneTab,
}

use KnownFault::*;

pub fn listed_names() -> Vec<&'static str> {
    let entries = LIST.lines().filter(|line| !line.starts_with('#'));
    entries.filter_map(|line| line.split_whitespace().next()).collect()
}

impl KnownFault {
    pub const ALL: [Self; 7] = [
        StepsOutOfView,
        MergedById,
        MatchedByPlace,
        RowsOutOfOrder,
        TangledVersions,
        TabsActAlone,
        TrimmedInOneTab,
    ];

    pub fn name(self) -> &'static str {
        match self {
            StepsOutOfView => "steps-out-of-view",
            MergedById => Habit::MergedById.name(),
            MatchedByPlace => "matched-by-place",
            RowsOutOfOrder => "rows-out-of-order",
            TangledVersions => "tangled-versions",
            TabsActAlone => "tabs-act-alone",
            TrimmedInOneTab => "trimmed-in-one-tab",
        }
    }

    /// Whether a seed is worth playing in a search for it.
    pub fn is_likely_in(self, setup: &Setup) -> bool {
        let has_any = |faults: &[Fault]| faults.iter().any(|it| setup.faults.contains(it));
        match self {
            StepsOutOfView => setup.does(Habit::RowPerStep),
            MergedById => setup.does(Habit::MergedById),
            MatchedByPlace => !setup.has(Quirk::NamesReplies) && setup.config.facts.has_store(),
            RowsOutOfOrder => {
                setup.devices > 1 && setup.config.facts.has_store() && has_any(&[Fault::LateCommit])
            }
            TangledVersions => setup.devices > 1 && setup.config.facts.prompts.server_writes(),
            TabsActAlone => !setup.has_locks && has_any(&[Fault::JournalError, Fault::JournalHang]),
            TrimmedInOneTab => {
                setup.tabs_per_device > 1 && setup.config.settings.device_budget_bytes < ROOMY
            }
        }
    }
}

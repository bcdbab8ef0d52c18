//! Rows that are no messages to us, for their role or their shape.
//!
//! They are not shown, and the error names the first. A history that the server may save wholesale
//! has each as it came, in its place, or a send would erase it.

use super::read::{Older, Read};
use crate::machine::rows::Row;
use crate::machine::thread::{Coverage, UnreadableRow};

/// Takes them out of a read's rows, in place of those that earlier reads had in that stretch.
pub(super) fn set_unreadable_aside(coverage: &mut Coverage, read: &mut Read) {
    let (mut found, mut next) = (Vec::new(), read.start.clone());
    for Row { content, has_id, problem, .. } in read.rows.iter().rev() {
        match problem.clone().zip(content.metadata.clone()) {
            Some((problem, json)) => {
                let (id, next) = (content.id.clone(), next.clone());
                found.push(UnreadableRow { json, id, problem, next });
            }
            None if *has_id => next = Some(content.id.clone()),
            None => {}
        }
    }
    // What comes before its first row is out of its sight, unless the thread begins there.
    let unseen = usize::from(read.older == Older::Likely);
    let is_read_anew = |old: &UnreadableRow| match &old.next {
        Some(next) => read.rows.iter().skip(unseen).any(|row| row.content.id == *next),
        None => read.number.is_some() && !read.rows.is_empty(),
    };
    coverage.replace_unreadable(is_read_anew, found);
    read.rows.retain(|row| row.problem.is_none());
}

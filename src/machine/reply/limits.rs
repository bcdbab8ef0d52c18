//! How much a reply that arrives whole may have.

use crate::content::Body;
use crate::machine::protocol::{Failure, Limit, Settings};
use crate::machine::rows::Row;
use crate::stream::Ending;

pub fn check_ending(settings: &Settings, reply: &mut Body, ending: &Ending) -> Result<(), Failure> {
    settings.check(Limit::Segments, ending.segment_total.unwrap_or(0))?;
    let streamed = reply.text_bytes();
    ending.text.as_ref().map_or(Ok(()), |text| settings.check_trade(reply, streamed, text.bytes()))
}

pub fn check_copy(settings: &Settings, copy: &Row) -> Result<(), Failure> {
    settings.check(Limit::JsonDepth, copy.content.depth())?;
    settings.check(Limit::Parts, copy.content.parts.len())?;
    settings.check(Limit::ReplyBytes, copy.content.bytes())
}

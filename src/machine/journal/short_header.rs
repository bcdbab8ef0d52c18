//! A header in a pack may be just `[parent, position]`, as a history's rows differ in little else.
//!
//! Its row then has its message's id, and the rest is as in the last whole header before it.

use crate::content::Json;
use crate::machine::model::Header;
use crate::machine::protocol::{MessageId, PackedHeader};

fn expanded(whole: &Header, id: &str, parent: Option<MessageId>, position: Option<i64>) -> Header {
    Header { row_id: Some(id.into()), parent, position, ..whole.clone() }
}

pub(super) fn write_header(header: &Header, id: &str, last_whole: &mut Option<Header>) -> Json {
    let Header { parent, position, .. } = header;
    let fits = |whole: &Header| expanded(whole, id, parent.clone(), *position) == *header;
    if last_whole.as_ref().is_some_and(fits) {
        return Json::of(&(parent, position));
    }
    *last_whole = Some(header.clone());
    Json::of(header)
}

pub(super) fn read_header(
    packed: &PackedHeader,
    id: &str,
    last_whole: &mut Option<Header>,
) -> Option<Header> {
    match packed {
        PackedHeader::Short(fields) => {
            let (parent, position) = fields.clone()?;
            Some(expanded(last_whole.as_ref()?, id, parent, position))
        }
        PackedHeader::Whole(json) => {
            *last_whole = json.parse().ok();
            last_whole.clone()
        }
    }
}

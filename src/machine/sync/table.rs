//! The rules of matching, as a table of messages, rows and what must come of them.
//!
//! An entry is `id=text`. An id that begins with `p` is a prompt's, and any other a reply's. Each
//! reply answers the prompt before it. These words may follow:
//!
//! | Word | Meaning |
//! |---|---|
//! | `#key` | Its turn key. |
//! | `@id` | It is confirmed, by the row with this id. |
//! | `~id` | The same, but that row was matched by place. |
//! | `lost` | Its row has been found absent. |
//! | `written` | We have saved it. |

use super::matching::match_rows;
use super::window::Window;
use crate::content::{Json, Part, Role, UiMessage};
use crate::machine::model::{Conversation, Header, Message, SaveRecord, save};
use crate::machine::protocol::{Config, Policy, SavedBy};
use crate::machine::rows::Row;

/// The rule, our messages, the rows, and each message's row with the evidence for it.
type Case = [&'static str; 4];

#[rustfmt::skip]
const SAVED_BY_SERVER: &[Case] = &[
    ["an id matches wherever its row is, whatever that says",
        "p1=Hi, a=One", "a=Other, p1=Ho", "p1 Id, a Id"],
    ["a turn key comes before a place",
        "p1=Hi, a=One #k", "p1=Hi, x=One, y=Other #k", "p1 Id, y TurnKey"],
    ["a row of another turn has no place in ours",
        "p1=Hi, a=One #k", "p1=Hi, x=One #j", "p1 Id, -"],
    ["a turn with no shared id is matched by place",
        "p1=Hi, a=One", "p9=Hi, x=One", "p9 Place, x Place"],
    ["a match by place stays one",
        "p1=Hi @p1, a=One ~x", "p1=Hi, x=One", "p1 Id, x Place"],
    ["a prompt's own id overrules a match by place",
        "p1=Hi ~p9", "p9=Hi, p1=Hi", "p1 Id"],
    ["a row with other words is another message",
        "p1=Hi, a=One", "p1=Hi, x=Reminder", "p1 Id, -"],
    ["the same words in another's turn make no match",
        "p1=Hi, a=One", "p1=Hi, p9=Ho, x=One", "p1 Id, -"],
    ["a reply may be stored after our next prompt",
        "p1=Hi, a=One, p2=Ho, b=Two", "p1=Hi, p2=Ho, x=One, y=Two", "p1 Id, x Place, p2 Id, y Place"],
    ["but a turn's own reply has the first claim",
        "p1=Hi, a=OK, p2=Ho, b=OK", "p1=Hi, p2=Ho, x=OK", "p1 Id, -, p2 Id, x Place"],
    ["the same text comes before one that holds it",
        "p1=Hi, a=One", "p1=Hi, x=One, y=One_more", "p1 Id, x Place"],
    ["of two like rows, a new reply's is the later",
        "p1=Hi, a=One", "p1=Hi, x=One, y=One", "p1 Id, y Place"],
    ["a lost turn does not take the rows of its repetition",
        "p1=Hi lost, a=OK lost, p2=Hi, b=OK", "p9=Hi, x=OK", "-, -, p9 Place, x Place"],
    ["a prompt's row is the one before its reply's",
        "p1=Hi, a=One, p2=Hi, b=Two", "p9=Hi, b=Two", "-, -, p9 Place, b Id"],
    ["prompts with the same words keep their order, though a reply is stored late",
        "p1=Hi, a=One, p2=Hi", "p8=Hi, p9=Hi, a=One", "p8 Place, a Id, p9 Place"],
    ["a row is no later message's under a new id, if the first has none",
        "p1=Hi @p1, a=OK @a", "x=OK", "-, -"],
    ["an escaped prompt is matched once the one before it is",
        "p1=Salt_&_oil, p2=Salt_&_soil, a=One", "p8=Salt_&amp;_oil, p9=Salt_&amp;_soil", "p8 Place, p9 Place, -"],
    ["a prompt's row does not turn up after that of its confirmed reply",
        "p1=Hi, a=One @a", "a=One, p9=Hi", "-, a Id"],
    ["a rewritten prompt marks out its turn",
        "p1=Salt_&_oil, a=Fine", "p9=Salt_&amp;_oil, x=Fine", "p9 Place, x Place"],
    ["so do two",
        "p1=Salt_&_oil, p2=Tea_&_milk", "p8=Salt_&amp;_oil, p9=Tea_&amp;_milk", "p8 Place, p9 Place"],
    ["a rewritten prompt is not sought past another's",
        "p1=Salt_&_oil", "p8=Ho, p9=Salt_&amp;_oil", "-"],
    ["a row may be escaped, cut and marked",
        "p1=Hi, a=Salt_&_pepper_to_taste", "p1=Hi, x=Salt_&amp;_pepper…", "p1 Id, x Place"],
    ["a store may replace all its ids",
        "p1=Hi @p1, a=One ~x", "p9=Hi, y=One", "p9 Place, y Place"],
    ["or those of all its replies",
        "p1=Hi @p1, a=One ~x, p2=Ho @p2, b=Two ~y", "p1=Hi, v=One, p2=Ho, w=Two", "p1 Id, v Place, p2 Id, w Place"],
    ["but not one reply's alone",
        "p1=Hi @p1, a=One ~x, p2=Ho @p2, b=Two ~y", "p1=Hi, x=One, p2=Ho, w=Two", "p1 Id, x Place, p2 Id, -"],
    ["nor one that came from the stream",
        "p1=Hi @p1, a=One @a", "p1=Hi, y=One", "p1 Id, -"],
];

#[rustfmt::skip]
const SAVED_BY_CLIENT: &[Case] = &[
    ["what we have not saved has no row",
        "p1=Hi, a=One", "p9=Hi, x=One", "-, -"],
    ["what we have saved may have any id",
        "p1=Hi written, a=One written", "p9=Hi, x=One", "p9 Place, x Place"],
];

fn entries(list: &str) -> impl Iterator<Item = (UiMessage, Vec<&str>)> {
    list.split(", ").map(|entry| {
        let mut words = entry.split(' ');
        let (id, text) = words.next().unwrap().split_once('=').unwrap();
        let role = if id.starts_with('p') { Role::User } else { Role::Assistant };
        let parts = vec![Part::plain_text(text.replace('_', " "))];
        (UiMessage::new(id.to_owned(), role, parts), words.collect())
    })
}

/// Only a read can confirm a message, so the table does it by way of the stored form.
fn with_state(save: &SaveRecord, state: &str) -> serde_json::Value {
    let mut stored = serde_json::to_value(save).unwrap();
    stored["stage"] = state.into();
    stored
}

fn conversation_of(list: &str) -> Conversation {
    let mut messages = Conversation::default();
    for (content, words) in entries(list) {
        let parent = messages
            .iter()
            .rfind(|message| !message.is_reply())
            .map(|message| message.id().clone());
        let mut header = Header { parent, is_requested: true, ..Header::default() };
        header.save.sent_to_server = content.role != Role::Assistant;
        let (mut is_confirmed, mut is_lost) = (false, false);
        for word in words {
            match word.split_at(1) {
                ("#", key) => header.turn_key = Some(key.into()),
                (sign @ ("@" | "~"), id) => {
                    header.row_id = Some(id.into());
                    is_confirmed = true;
                    header.save.is_matched_by_place = sign == "~";
                }
                _ if word == "lost" => is_lost = true,
                _ if word == "written" => header.save.written = true,
                _ => panic!("'{word}' means nothing"),
            }
        }
        if is_confirmed {
            header.save = serde_json::from_value(with_state(&header.save, "confirmed")).unwrap();
        }
        let mut message = Message::new(content, header);
        if is_lost {
            save::cede_row(&mut message);
        }
        messages.push(message);
    }
    messages
}

fn check(saved_by: SavedBy, cases: &[Case]) {
    let mut config = Config::default();
    config.facts.prompts.saved_by = saved_by;
    config.facts.replies.saved_by = saved_by;
    let policy = Policy::of(&config);
    let window = Window { number: Some(1), began: 0, has_older: false, is_from_start: true };
    for [rule, messages, rows, expected] in cases {
        let row = |(content, words): (UiMessage, Vec<&str>)| {
            let mut row = Row::parse(&Json::of(&content)).unwrap();
            row.marks.turn_key = words.first().map(|key| key.replace('#', ""));
            row
        };
        let rows: Vec<Row> = entries(rows).map(row).collect();
        let matches = match_rows(&conversation_of(messages), &rows, window, &policy);
        let found = matches.row_of.iter().zip(matches.evidence.iter()).map(|(row, evidence)| {
            row.map_or("-".into(), |row| format!("{} {evidence:?}", rows[row].content.id))
        });
        assert_eq!(found.collect::<Vec<_>>().join(", "), *expected, "{rule}");
    }
}

#[test]
fn rows_that_the_server_saves() {
    check(SavedBy::Server, SAVED_BY_SERVER);
}

#[test]
fn rows_that_only_the_client_saves() {
    check(SavedBy::Client, SAVED_BY_CLIENT);
}

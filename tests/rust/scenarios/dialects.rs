//! What is particular to each format that is not the AI SDK's, in small streams of our own.

mod ag_ui;
mod anthropic;
mod openai_chat;
mod openai_responses;

use replykeep::stream::Format;
use serde_json::Value;

use crate::reception::Reception;

/// Also checks that no call looks executable on the way unless it ends with that same input.
fn receive(format: Format, events: &Value) -> Reception {
    let (mut reception, mut offered) = (Reception::start(format), Vec::new());
    for event in events.as_array().unwrap() {
        let data = event.as_str().map_or_else(|| event.to_string(), str::to_owned);
        reception.take(format!("data: {data}\n\n").as_bytes());
        offered.extend(reception.parts().into_iter().filter(|it| it["state"] == "input-available"));
    }
    let reception = reception.end();
    for call in offered {
        let is_it = |part: &Value| {
            ["toolCallId", "input"].iter().all(|key| part[key] == call[key])
                && part["rawInput"].is_null()
                && (part["state"] != "output-error" || reception.reply()["outcome"] != "complete")
        };
        assert!(reception.parts().iter().any(is_it), "{call}");
    }
    assert_eq!(reception.reloaded().reply(), reception.reply());
    reception
}

/// These fields of each part.
fn columns(reception: &Reception, fields: &str) -> Value {
    let row = |part: &Value| fields.split(' ').map(|field| part[field].clone()).collect::<Value>();
    reception.parts().iter().map(row).collect()
}

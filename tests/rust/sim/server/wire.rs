//! A generation as JSON: its events in each transport, and its row.

use std::ops::Range;

use super::model::{End, Generation};
use crate::habit::Habit;
use crate::setup::{Quirk, Setup, Transport};

const SOURCE: &str = r#"{"type":"source-url","sourceId":"s","url":"about:blank"}"#;
/// The tool that the server runs between two steps.
const STEP_CALL: &str =
    r#"{"type":"tool-s","toolCallId":"s","input":{},"state":"output-available","output":"done"}"#;
pub const FIRST_STEP_WORDS: usize = 1;

#[derive(Clone, Copy)]
pub enum Beat {
    Start,
    Word(usize),
    /// One of two.
    Segment(usize),
    /// The call that ends a first turn, or what the second makes of its answer.
    Call,
    End(End),
}

impl Generation {
    pub fn so_far(&self, setup: &Setup) -> Vec<String> {
        self.beats.iter().flat_map(|beat| self.events(setup, *beat)).collect()
    }

    pub fn events(&self, setup: &Setup, beat: Beat) -> Vec<String> {
        let is_ai_sdk = setup.transport == Transport::Bytes;
        let event = |kind: &str, fields: &str| format!(r#"{{"type":"{kind}"{fields}}}"#);
        let text = |words| self.wording.text(words);
        let part_of = |word| usize::from(setup.has_steps() && word >= FIRST_STEP_WORDS);
        let mut events = Vec::new();
        // It goes with every word, as only the metadata says whose they are, and a push can be lost.
        if self.wording.is_echo && matches!(beat, Beat::Word(_) | Beat::End(End::Finished)) {
            let metadata = self.wording.metadata();
            events.push(match is_ai_sdk {
                true => event("message-metadata", &format!(r#","messageMetadata":{metadata}"#)),
                false => event("metadata", &format!(r#","metadata":{metadata}"#)),
            });
        }
        match beat {
            Beat::Start => {
                let id = format!(r#","messageId":"r{}""#, self.wording.message);
                events.push(event("start", if setup.has(Quirk::NamesReplies) { &id } else { "" }));
            }
            Beat::Word(word) if setup.has(Quirk::Cumulative) => {
                let part = format!(r#"{{"type":"text","text":"{}"}}"#, text(0..word + 1));
                events.push(event("part", &format!(r#","id":"0","part":{part}"#)));
            }
            Beat::Word(word) => {
                let id = format!(r#","id":"{}""#, part_of(word));
                let begins_step = word > 0 && part_of(word) > part_of(word - 1);
                if begins_step && is_ai_sdk {
                    let call = r#","toolCallId":"s","providerExecuted":true"#;
                    events.extend([
                        event("text-end", r#","id":"0""#),
                        event(
                            "tool-input-available",
                            &format!(r#"{call},"toolName":"s","input":{{}}"#),
                        ),
                        event("tool-output-available", &format!(r#"{call},"output":"done""#)),
                        event("finish-step", ""),
                        event("start-step", ""),
                    ]);
                } else if begins_step {
                    events.push(event("part", &format!(r#","part":{STEP_CALL}"#)));
                }
                events.extend(
                    (is_ai_sdk && (word == 0 || begins_step)).then(|| event("text-start", &id)),
                );
                let fields = format!(r#"{id},"delta":"{}""#, text(word..word + 1));
                events.push(event("text-delta", &fields));
            }
            Beat::Call if is_ai_sdk => {
                let id = format!(r#","toolCallId":"c{}""#, self.wording.message);
                let approval = format!(r#"{id},"approvalId":"a{}""#, self.wording.message);
                let is_approved = self.call == Some("approval-requested");
                match &self.sequel {
                    None => {
                        events.push(event(
                            "tool-input-available",
                            &format!(r#"{id},"toolName":"t","input":{{}}"#),
                        ));
                        events
                            .extend(is_approved.then(|| event("tool-approval-request", &approval)));
                    }
                    Some((_, call)) => {
                        let output =
                            || event("tool-output-available", &format!(r#"{id},"output":"done""#));
                        events.extend((is_approved && call.contains("done")).then(output));
                        events.push(SOURCE.into());
                    }
                }
            }
            Beat::Call => {
                let part = |part: &String| event("part", &format!(r#","part":{part}"#));
                events.extend(self.parts_after_text().iter().map(part));
            }
            Beat::Segment(index) => {
                let text = text(if index == 0 { 0..1 } else { 1..self.length });
                let fields = format!(r#","index":{index},"total":2,"text":"{text}""#);
                events.push(event("segment", &fields));
            }
            Beat::End(End::Finished) if is_ai_sdk => {
                let id = format!(r#","id":"{}""#, part_of(self.length - 1));
                events.extend(self.sequel.is_none().then(|| event("text-end", &id)));
                events.push(event("finish", ""));
            }
            Beat::End(End::Finished) => {
                let mut fields = String::new();
                if setup.has(Quirk::FinishesWithText) {
                    fields += &format!(r#","text":"{}""#, text(0..self.length));
                }
                if setup.has(Quirk::Segments) {
                    fields += r#","segmentTotal":2"#;
                }
                events.push(event("finish", &fields));
            }
            Beat::End(End::Stopped) if is_ai_sdk => events.push(event("abort", "")),
            Beat::End(End::Stopped) => events.push(event("finish", r#","outcome":"stopped""#)),
            Beat::End(End::Failed) => {
                events.push(event("error", r#","message":"No luck.","errorText":"No luck.""#));
            }
            Beat::End(End::Retracted) => events.push(event("retract", "")),
            Beat::End(End::Lost) => {}
        }
        events
    }

    fn parts_after_text(&self) -> Vec<String> {
        let number = self.wording.message;
        match (&self.sequel, self.call) {
            (Some((_, call)), _) => vec![call.clone(), SOURCE.into()],
            (None, Some(state)) => {
                let asks = state == "approval-requested";
                let approval = if asks {
                    format!(r#","approval":{{"id":"a{number}"}}"#)
                } else {
                    String::new()
                };
                vec![format!(
                    r#"{{"type":"tool-t","toolCallId":"c{number}","input":{{}},"state":"{state}"{approval}}}"#
                )]
            }
            (None, None) => Vec::new(),
        }
    }

    pub fn rows(&self, setup: &Setup, outcome: Option<&str>) -> Vec<String> {
        let number = self.wording.message;
        let id = format!("{}{number}", if setup.has(Quirk::NamesReplies) { 'r' } else { 'x' });
        let (first, last) = (0..FIRST_STEP_WORDS, FIRST_STEP_WORDS..self.spoken);
        if !setup.has_steps() || last.is_empty() {
            vec![self.message(setup, &id, 0..self.spoken, outcome)]
        } else if setup.does(Habit::RowPerStep) {
            let second = self.message(setup, &format!("y{number}"), last, outcome);
            vec![self.message(setup, &id, first, outcome), second]
        } else {
            vec![self.message(setup, &id, last, outcome)]
        }
    }

    /// What a second store has, which knows the row's id only if the stream did.
    pub fn copy(&self, setup: &Setup) -> String {
        let id = setup.has(Quirk::NamesReplies).then(|| format!("r{}", self.wording.message));
        self.message(setup, &id.unwrap_or_default(), 0..self.spoken, None)
    }

    fn message(
        &self,
        setup: &Setup,
        id: &str,
        words: Range<usize>,
        outcome: Option<&str>,
    ) -> String {
        let key = setup.has(Quirk::MarksRowsWithTurn).then(|| self.key());
        let marks = [("outcome", outcome), ("turnKey", key.as_deref())].into_iter();
        let marks = marks.filter_map(|(name, value)| Some(format!(r#""{name}":"{}""#, value?)));
        let mut metadata = format!(r#""replykeep":{{{}}}"#, marks.collect::<Vec<_>>().join(","));
        if self.wording.is_echo {
            metadata += &format!(r#","number":{}"#, self.wording.message);
        }
        let is_first_step = words.end < self.spoken;
        let mut parts = vec![format!(r#"{{"type":"text","text":"{}"}}"#, self.wording.text(words))];
        parts.extend(is_first_step.then(|| STEP_CALL.to_owned()));
        let has_called = self.beats.iter().any(|beat| matches!(beat, Beat::Call));
        parts.extend(self.parts_after_text().into_iter().filter(|_| has_called));
        let parts = format!("[{}]", parts.join(","));
        format!(r#"{{"id":"{id}","role":"assistant","parts":{parts},"metadata":{{{metadata}}}}}"#)
    }
}

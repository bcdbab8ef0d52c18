//! A generation as JSON: its events in each transport, and its row.

use super::model::{End, Generation};
use crate::setup::{Quirk, Setup, Transport};

const SOURCE: &str = r#"{"type":"source-url","sourceId":"s","url":"about:blank"}"#;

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
        let mut events = Vec::new();
        match beat {
            Beat::Start => {
                let id = format!(r#","messageId":"r{}""#, self.wording.message);
                events.push(event("start", if setup.has(Quirk::NamesReplies) { &id } else { "" }));
                let metadata = self.wording.metadata();
                events.extend(self.wording.is_echo.then(|| match is_ai_sdk {
                    true => event("message-metadata", &format!(r#","messageMetadata":{metadata}"#)),
                    false => event("metadata", &format!(r#","metadata":{metadata}"#)),
                }));
            }
            Beat::Word(word) if setup.has(Quirk::Cumulative) => {
                let part = format!(r#"{{"type":"text","text":"{}"}}"#, text(0..word + 1));
                events.push(event("part", &format!(r#","id":"0","part":{part}"#)));
            }
            Beat::Word(word) => {
                events
                    .extend((is_ai_sdk && word == 0).then(|| event("text-start", r#","id":"0""#)));
                let fields = format!(r#","id":"0","delta":"{}""#, text(word..word + 1));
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
                events.extend(self.sequel.is_none().then(|| event("text-end", r#","id":"0""#)));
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

    pub fn row(&self, setup: &Setup, outcome: Option<&str>) -> String {
        let prefix = if setup.has(Quirk::NamesReplies) { 'r' } else { 'x' };
        self.message(setup, &format!("{prefix}{}", self.wording.message), outcome)
    }

    /// What a second store has, which knows the row's id only if the stream did.
    pub fn copy(&self, setup: &Setup) -> String {
        match setup.has(Quirk::NamesReplies) {
            true => self.row(setup, None),
            false => self.message(setup, "", None),
        }
    }

    fn message(&self, setup: &Setup, id: &str, outcome: Option<&str>) -> String {
        let key = setup.has(Quirk::MarksRowsWithTurn).then(|| self.key());
        let marks = [("outcome", outcome), ("turnKey", key.as_deref())].into_iter();
        let marks = marks.filter_map(|(name, value)| Some(format!(r#""{name}":"{}""#, value?)));
        let mut metadata = format!(r#""replykeep":{{{}}}"#, marks.collect::<Vec<_>>().join(","));
        if self.wording.is_echo {
            metadata += &format!(r#","number":{}"#, self.wording.message);
        }
        let mut parts =
            vec![format!(r#"{{"type":"text","text":"{}"}}"#, self.wording.text(0..self.spoken))];
        let has_called = self.beats.iter().any(|beat| matches!(beat, Beat::Call));
        parts.extend(self.parts_after_text().into_iter().filter(|_| has_called));
        let parts = format!("[{}]", parts.join(","));
        format!(r#"{{"id":"{id}","role":"assistant","parts":{parts},"metadata":{{{metadata}}}}}"#)
    }
}

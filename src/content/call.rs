//! How far a tool call has come.

use super::{Json, Object, Part};

const UNKNOWN_OUTCOME: &str = "The call was interrupted. Its outcome is unknown.";

#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub enum CallState {
    /// Its input is still coming, or the part is no call at all.
    Unready,
    Ready,
    AwaitsApproval,
    /// It has been approved or denied, or has a preliminary result.
    Underway,
    /// We closed it without knowing its result, which may yet come.
    Unknown,
    Answered,
}

impl CallState {
    pub fn of(fields: &Object) -> Self {
        match fields.string("state").as_deref().unwrap_or_default() {
            "input-available" => Self::Ready,
            "approval-requested" => Self::AwaitsApproval,
            "approval-responded" => Self::Underway,
            _ if fields.is_true("preliminary") => Self::Underway,
            _ if fields.string("errorText").as_deref() == Some(UNKNOWN_OUTCOME) => Self::Unknown,
            state if state.starts_with("output") => Self::Answered,
            _ => Self::Unready,
        }
    }
}

impl Part {
    pub fn call_state(&self) -> CallState {
        CallState::of(&self.fields)
    }

    pub fn call_id(&self) -> Option<String> {
        self.fields.string("toolCallId")
    }

    pub fn approval_id(&self) -> Option<String> {
        self.fields.get("approval").and_then(Json::object)?.string("id")
    }

    /// Whether a model API would refuse a history that goes on past it.
    pub fn is_unanswered(&self) -> bool {
        let state = self.call_state();
        state > CallState::Unready
            && state < CallState::Unknown
            && self.fields.get("output").is_none()
            && (state != CallState::Ready || !self.fields.is_true("providerExecuted"))
    }

    /// The fields that end a call which will get no answer. One that nobody approved has not run.
    pub fn abandonment(&self) -> Object {
        let approval = self.fields.get("approval").and_then(Json::object);
        match approval.filter(|approval| !approval.is_true("approved")) {
            Some(approval) => Object::default()
                .with("state", "output-denied")
                .with("approval", approval.with("approved", Json::of(&false))),
            None => {
                Object::default().with("state", "output-error").with("errorText", UNKNOWN_OUTCOME)
            }
        }
    }

    pub fn answer(&mut self, answer: Object) {
        for key in ["output", "errorText", "preliminary"] {
            self.unset(key);
        }
        // The AI SDK refuses a result beside an approval that was not given.
        let approval = self.fields.get("approval").and_then(Json::object);
        if answer.get("approval").is_none() && !approval.is_some_and(|it| it.is_true("approved")) {
            self.unset("approval");
        }
        for (key, value) in answer {
            let earlier = self.fields.get(&key).filter(|_| key == "approval");
            self.set(&key, earlier.map_or(value.clone(), |earlier| earlier.merged(&value)));
        }
    }
}

//! Calls into the host's backend, and the streams that they return.

use std::cell::RefCell;
use std::rc::Rc;

use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::{JsFuture, spawn_local};
use web_sys::{AbortController, ReadableStream, ReadableStreamDefaultReader};

use super::host::HostAnswer;
use super::pump::pump;
use super::runner::Runner;
use crate::content::{DecodeError, Json};
use crate::machine::{Answer, CallId, Code, Failure, Input, Request, ThreadInput};

struct OpenCall {
    id: CallId,
    controller: AbortController,
    reader: Option<ReadableStreamDefaultReader>,
}

#[derive(Default)]
pub struct OpenCalls(RefCell<Vec<OpenCall>>);

impl OpenCalls {
    pub fn abort(&self, id: CallId) {
        if let Some(call) = self.remove(id) {
            call.abort();
        }
    }

    pub fn abort_all(&self) {
        for call in self.0.take() {
            call.abort();
        }
    }

    fn remove(&self, id: CallId) -> Option<OpenCall> {
        let mut calls = self.0.borrow_mut();
        let index = calls.iter().position(|call| call.id == id)?;
        Some(calls.swap_remove(index))
    }

    /// Cancels the stream instead if its call has been aborted meanwhile.
    fn attach(&self, id: CallId, stream: &ReadableStream) -> Option<ReadableStreamDefaultReader> {
        let reader = ReadableStreamDefaultReader::new(stream).ok()?;
        let Some(call) = self.remove(id) else {
            cancel(&reader);
            return None;
        };
        self.0.borrow_mut().push(OpenCall { reader: Some(reader.clone()), ..call });
        Some(reader)
    }
}

impl OpenCall {
    fn abort(self) {
        if let Some(reader) = &self.reader {
            cancel(reader);
        }
        self.controller.abort();
    }
}

fn cancel(reader: &ReadableStreamDefaultReader) {
    // Awaited only so that a broken stream's rejection is not left unhandled.
    let cancelled = JsFuture::from(reader.cancel());
    spawn_local(async { _ = cancelled.await });
}

impl Runner {
    pub fn call(self: Rc<Self>, thread_id: String, id: CallId, request: &Request) {
        let Ok(controller) = AbortController::new() else { return };
        let signal = controller.signal();
        self.calls.0.borrow_mut().push(OpenCall { id, controller, reader: None });
        let runner = Rc::clone(&self);
        let thread = thread_id.clone();
        let moved = Closure::<dyn Fn()>::new(move || {
            runner.dispatch(Input::Thread(&thread, ThreadInput::Progress(id)));
        });
        let answer = self.host.call(&thread_id, Json::of(request).text(), &signal, moved.as_ref());
        let answer = JsFuture::from(answer);
        spawn_local(async move {
            let Ok(answer) = answer.await.map(HostAnswer::unchecked_from_js) else { return };
            drop(moved);
            let stream = answer.stream();
            let reader = stream.as_ref().and_then(|stream| self.calls.attach(id, stream));
            if stream.is_none() {
                // The answer may have the call made again, under the same id.
                self.calls.remove(id);
            }
            let deliver = |input: ThreadInput| self.dispatch(Input::Thread(&thread_id, input));
            deliver(ThreadInput::Answer(id, read_answer(&answer, stream.is_some())));
            if let Some(reader) = reader {
                pump(&reader, id, deliver).await;
            }
            if stream.is_some() {
                self.calls.remove(id);
                deliver(ThreadInput::StreamEnded(id));
            }
        });
    }
}

fn read_answer(answer: &HostAnswer, has_stream: bool) -> Result<Answer, Failure> {
    let unreadable = |error: DecodeError| Failure::new(Code::Unknown, error.to_string());
    let value = Json::new(&answer.json()).map_err(unreadable)?;
    if answer.failed() {
        return Err(value.parse().unwrap_or_else(unreadable));
    }
    Ok(Answer { value, has_stream })
}

//! Requests to the host's backend, and the streams that they return.

use std::cell::RefCell;
use std::rc::Rc;

use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::{JsFuture, spawn_local};
use web_sys::{AbortController, ReadableStream, ReadableStreamDefaultReader};

use super::heap::make_room;
use super::host::{Host, HostAnswer};
use super::pump::pump;
use crate::content::{DecodeError, Json};
use crate::machine::{Answer, Code, Failure, Request, RequestId, ThreadInput};

/// Roughly how much memory a page of rows takes for each byte of its JSON.
const ROOM_PER_BYTE: usize = 4;

/// A larger answer is mostly a few large parts, and memory is never given back.
const MOST_ROOM: usize = 16 << 20;

struct OpenRequest {
    id: RequestId,
    controller: AbortController,
    reader: Option<ReadableStreamDefaultReader>,
}

#[derive(Default)]
pub struct OpenRequests(RefCell<Vec<OpenRequest>>);

impl OpenRequests {
    pub fn abort(&self, id: RequestId) {
        if let Some(request) = self.remove(id) {
            request.abort();
        }
    }

    pub fn abort_all(&self) {
        for request in self.0.take() {
            request.abort();
        }
    }

    fn remove(&self, id: RequestId) -> Option<OpenRequest> {
        let mut requests = self.0.borrow_mut();
        let index = requests.iter().position(|request| request.id == id)?;
        Some(requests.swap_remove(index))
    }

    /// Cancels the stream instead if its request has been aborted meanwhile.
    fn attach(
        &self,
        id: RequestId,
        stream: &ReadableStream,
    ) -> Option<ReadableStreamDefaultReader> {
        let reader = ReadableStreamDefaultReader::new(stream).ok()?;
        let Some(request) = self.remove(id) else {
            cancel(&reader);
            return None;
        };
        self.0.borrow_mut().push(OpenRequest { reader: Some(reader.clone()), ..request });
        Some(reader)
    }
}

impl OpenRequest {
    fn abort(self) {
        if let Some(reader) = &self.reader {
            cancel(reader);
        }
        self.controller.abort();
    }
}

fn cancel(reader: &ReadableStreamDefaultReader) {
    // This handles the promise, so that a broken stream's rejection is not reported.
    _ = JsFuture::from(reader.cancel());
}

/// Makes a request. `deliver` gets its answer, and then the contents of its stream.
pub fn send(
    host: &Host,
    open: Rc<OpenRequests>,
    thread_id: &str,
    id: RequestId,
    request: &Request,
    deliver: Rc<dyn Fn(ThreadInput)>,
) {
    let Ok(controller) = AbortController::new() else { return };
    let signal = controller.signal();
    open.0.borrow_mut().push(OpenRequest { id, controller, reader: None });
    let tell = Rc::clone(&deliver);
    let moved = Closure::<dyn Fn()>::new(move || tell(ThreadInput::Progress(id)));
    let answer =
        JsFuture::from(host.call(thread_id, Json::of(request).text(), &signal, moved.as_ref()));
    let (host, thread_id) = (host.clone(), JsValue::from(thread_id));
    spawn_local(async move {
        let Ok(answer) = answer.await.map(HostAnswer::unchecked_from_js) else { return };
        drop(moved);
        let stream = answer.stream();
        let reader = stream.as_ref().and_then(|stream| open.attach(id, stream));
        if stream.is_none() {
            // The answer may have the request made again, under the same id.
            open.remove(id);
        }
        let json = host.detach(&answer.json(), &thread_id);
        deliver(ThreadInput::Answer(id, read_answer(json, answer.failed(), stream.is_some())));
        if let Some(reader) = reader {
            pump(&reader, id, &*deliver).await;
        }
        if stream.is_some() {
            open.remove(id);
            deliver(ThreadInput::StreamEnded(id));
        }
    });
}

fn read_answer(json: String, has_failed: bool, has_stream: bool) -> Result<Answer, Failure> {
    let unreadable = |error: DecodeError| Failure::new(Code::Unknown, error.to_string());
    let value = Json::new(&json).map_err(unreadable)?;
    drop(json);
    make_room(value.text().len().saturating_mul(ROOM_PER_BYTE).min(MOST_ROOM));
    if has_failed {
        return Err(value.parse().unwrap_or_else(unreadable));
    }
    Ok(Answer { value, has_stream })
}

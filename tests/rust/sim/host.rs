//! The host's callbacks: a tool that takes a while, and a reply that goes on once it is answered.

use replykeep::content::Part;
use replykeep::machine::*;

use crate::setup::pick;
use crate::tab::Life;
use crate::text::{self, Call};
use crate::world::World;

impl World {
    pub fn wire_up(&mut self, tab: usize, thread: usize) {
        if self.setup.has_tools() {
            let hooks =
                r#"{"hooks":{"toolCalls":true,"continuing":true,"data":false,"finish":false}}"#;
            self.command(tab, thread, hooks);
        }
    }

    /// The app shows its login page, and makes a new client once the old one has had time to purge.
    pub fn log_in_again(&mut self, tab: usize) {
        let (device, account) = (self.tabs[tab].device, self.tabs[tab].account);
        self.after(2 * self.setup.config.settings.journal_timeout_ms, move |world| {
            world.tabs[tab].life = Life::Dead;
            world.open_page(device, account);
        });
    }

    pub fn call_back(&mut self, tab: usize, thread: usize, callback: Callback) {
        match callback {
            Callback::ToolCall(part) => self.run_tool(tab, thread, &part),
            Callback::Continue(id) => {
                self.deliver(tab, self.now, move |it| it.decide(tab, thread, &id))
            }
            Callback::Exported { thread: export, .. } => {
                let said = export.messages.iter().filter_map(|it| text::read(&it.message).ok()?);
                self.oracle.exported(tab, thread, said.collect());
            }
            _ => {}
        }
    }

    fn run_tool(&mut self, tab: usize, thread: usize, part: &Part) {
        let id = part.call_id().expect("a call has an id");
        let message = text::caller_of(part);
        trace!(self, "HOST tab{tab} runs {id}");
        self.oracle.tool_ran(tab, message);
        let ends = self.now + pick(&mut self.rng, &[0, 20, 400, 3_000]);
        self.deliver(tab, ends, move |world| {
            let fields = r#"{"state":"output-available","output":"done"}"#;
            world.answer(tab, thread, message, &id, fields);
            world.command(tab, thread, &format!(r#"{{"returned":"{id}"}}"#));
        });
    }

    pub fn approve(&mut self, tab: usize, thread: usize) {
        let is_asking =
            |it: &crate::screen::Bubble| text::call_of(&it.content) == Some(Call::Asking);
        let Some((_, message)) = self.some_bubble(tab, thread, is_asking) else { return };
        let id = format!("a{message}");
        let fields = format!(
            r#"{{"state":"approval-responded","approval":{{"id":"{id}","approved":true}}}}"#
        );
        self.answer(tab, thread, message, &id, &fields);
    }

    fn answer(&mut self, tab: usize, thread: usize, message: usize, id: &str, fields: &str) {
        self.command(tab, thread, &format!(r#"{{"answer":{{"id":"{id}","fields":{fields}}}}}"#));
        self.oracle.answer_given(tab, message);
    }

    fn decide(&mut self, tab: usize, thread: usize, reply: &str) {
        let bubble =
            self.tabs[tab].screens[thread].bubbles.iter().find(|it| it.content.id == reply);
        let call = bubble.and_then(|bubble| text::call_of(&bubble.content));
        let turn_id = match call >= Some(Call::Closed) {
            true => format!(r#""{}""#, self.new_turn().0),
            false => "null".into(),
        };
        self.command(tab, thread, &format!(r#"{{"decided":{{"turnId":{turn_id}}}}}"#));
    }
}

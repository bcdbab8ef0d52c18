//! Seeded runs of random users against random faults. Then the faults stop, and all must settle.
//!
//! `SEEDS=1000..2000 cargo test chaos` runs other seeds. A failure prints its seed and a trace.

use std::collections::HashSet;

use fastrand::Rng;
use replykeep::machine::*;
use serde_json::json;

use crate::world::*;

#[test]
fn nothing_is_lost_or_doubled_whatever_happens() {
    let seeds = std::env::var("SEEDS").unwrap_or("0..1500".into());
    let (first, end) = seeds.split_once("..").expect("SEEDS is a range, such as 0..100");
    let fails = |seed: &u64| std::panic::catch_unwind(|| Run::new(*seed).play()).is_err();
    let failing = (first.parse().unwrap()..end.parse().unwrap()).find(fails);
    assert_eq!(failing, None, "this seed fails");
}

struct Run {
    rng: Rng,
    world: World,
    prompts: Vec<String>,
    /// For each generation, the most of it that was on screen and on the device.
    received: Vec<String>,
    has_regenerated: bool,
    has_retried: bool,
}

/// Which generation a text comes from, by its first word.
fn generation_of(text: &str) -> Option<usize> {
    text.strip_prefix("Reply")?.split('.').next()?.parse().ok()
}

impl Run {
    fn new(seed: u64) -> Self {
        let mut rng = Rng::with_seed(seed);
        let saved_by =
            rng.choice([SavedBy::Device, SavedBy::Client, SavedBy::Server, SavedBy::Both]).unwrap();
        let is_pushing = saved_by != SavedBy::Device && rng.u8(..4) == 0;
        let set_up = if is_pushing { pushing(saved_by) } else { http(saved_by) };
        let mut world = World::with(set_up, |config, server| {
            config.settings.page_size = rng.choice([3, 100]).unwrap();
            server.dedupes_turns = !is_pushing && rng.u8(..4) == 0;
            config.facts.idempotent_turns = server.dedupes_turns;
            server.is_stock = !is_pushing && rng.u8(..4) == 0;
            server.shares_ids = saved_by == SavedBy::Both || rng.u8(..3) > 0;
            server.deletes_first = saved_by == SavedBy::Both && rng.bool();
            server.sends_segments = is_pushing && saved_by == SavedBy::Client && rng.bool();
            server.saves_replies &= rng.u8(..4) > 0;
            server.save_delay_ms = rng.choice([0, 0, 300]).unwrap();
        });
        world.log(format!(
            "{:?} ids={} stock={} pushes={is_pushing} deletes={} dedupes={} page={}",
            saved_by,
            world.server.shares_ids,
            world.server.is_stock,
            world.server.deletes_first,
            world.server.dedupes_turns,
            world.config.settings.page_size
        ));
        Self {
            rng,
            world,
            prompts: Vec::new(),
            received: Vec::new(),
            has_regenerated: false,
            has_retried: false,
        }
    }

    fn play(mut self) {
        for _ in 0..self.rng.u32(3..25) {
            if self.rng.bool() {
                self.act()
            } else {
                self.disturb()
            }
            let longest = self.rng.choice([30, 300, 1_000, 10_000]).unwrap();
            self.world.wait(self.rng.i64(0..longest));
            self.observe();
        }
        self.world.server.faults.clear();
        self.world.settle();
        self.world.set_online(false);
        self.world.set_online(true);
        self.world.settle();
        self.world.refetch();
        self.world.settle();
        self.observe();
        self.check();
        self.world.assert_survives_reload();
    }

    fn act(&mut self) {
        let world = &mut self.world;
        match self.rng.u8(..10) {
            0 => world.stop(),
            1 => {
                self.has_regenerated = true;
                // For a prompt that is unsent, this is a retry.
                self.has_retried |=
                    world.screen().bubbles.iter().any(|it| it.outcome == Outcome::Failed);
                world.regenerate(None);
            }
            2 => _ = world.refetch(),
            3 => {
                let is_unsaved = |bubble: &Bubble| bubble.save.state == SaveState::Unsaved;
                if let Some(index) = world.screen().bubbles.iter().position(is_unsaved) {
                    self.has_retried = true;
                    world.retry(index);
                }
            }
            _ => {
                self.prompts.push(format!("Prompt{}?", self.prompts.len()));
                world.send(self.prompts.last().unwrap());
                // A page that dies in the same instant cannot have journaled it.
                world.wait(10);
            }
        }
    }

    fn disturb(&mut self) {
        let world = &mut self.world;
        match self.rng.u8(..14) {
            0 => world.cut_streams(),
            1 => world.mute_streams(),
            2 => world.crash_server(),
            3 => world.set_online(self.rng.bool()),
            4 => world.input(Input::Signal(Signal::Visible)),
            5 | 6 => {
                world.reload();
                if self.has_regenerated {
                    world.expect_removal();
                }
                world.wait(10);
            }
            7 => world.server.fail(Route::Read, Fault::Stale(1_500), 1),
            8 => world.server.fail(Route::SaveReply, Fault::Lie(json!(null)), 1),
            _ => {
                use Route::*;
                let route =
                    self.rng.choice([Start, Resume, Stop, Read, SavePrompt, SaveReply, Delete]);
                let refusal = Fault::Refuse(
                    self.rng.choice([Code::Transient, Code::Unknown, Code::Auth]).unwrap(),
                );
                let fault =
                    self.rng.choice([refusal, Fault::LoseAnswer, Fault::Hang, Fault::Slow(900)]);
                world.server.fail(route.unwrap(), fault.unwrap(), self.rng.usize(1..7));
            }
        }
    }

    fn observe(&mut self) {
        let mut seen = HashSet::new();
        for bubble in &self.world.screen().bubbles {
            let text = bubble.text();
            let name = text.split(' ').next().unwrap_or_default().to_owned();
            let is_named = text.starts_with("Prompt") || generation_of(&text).is_some();
            assert!(!is_named || seen.insert(name), "'{text}' is shown twice");
            if generation_of(&text).is_some()
                && bubble.outcome != Outcome::Streaming
                && bubble.save.on_device
            {
                self.received.push(text);
            }
        }
    }

    fn check(&self) {
        let (screen, server) = (self.world.screen(), &self.world.server);
        assert!(matches!(screen.status(), Status::Ready | Status::Error));
        for text in
            self.prompts.iter().chain(self.received.iter().filter(|_| !self.has_regenerated))
        {
            assert!(screen.shows(text.split(' ').next().unwrap()), "'{text}' is lost");
        }
        let rows = server.texts();
        let stored = rows.concat().replace(' ', "");
        for bubble in &screen.bubbles {
            let text = bubble.text();
            assert!(bubble.outcome != Outcome::Streaming);
            if let (Some(n), Outcome::Complete) = (generation_of(&text), bubble.outcome) {
                assert_eq!(
                    bubble.body.squeezed(),
                    reply(n).replace(' ', ""),
                    "half a reply looks whole"
                );
            }
            match bubble.save.state {
                SaveState::Confirmed if self.world.config.facts.has_store() => {
                    assert!(
                        stored.contains(&bubble.body.squeezed()),
                        "'{text}' is not in the store"
                    );
                }
                state => assert!(
                    matches!(state, SaveState::Confirmed | SaveState::Unsaved),
                    "'{text}' is unsettled"
                ),
            }
        }
        // A retry is the user's own choice to risk a second generation.
        if !self.has_retried {
            let turns: HashSet<_> = server.generations.iter().map(|it| &it.turn_id).collect();
            assert_eq!(turns.len(), server.generations.len(), "a turn was generated twice");
            let names: Vec<_> = rows
                .iter()
                .filter(|it| it.starts_with(['P', 'R']))
                .map(|it| it.split(' ').next())
                .collect();
            assert_eq!(
                names.iter().collect::<HashSet<_>>().len(),
                names.len(),
                "stored twice: {rows:?}"
            );
        }
    }
}

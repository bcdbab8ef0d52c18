//! A quick, seeded share of what `scripts/fuzz` checks at length.

mod dice;
mod inputs;
mod parsers;
mod samples;
pub mod tab;

fn check(seeds: u64, property: fn(&[u8])) {
    for seed in 0..seeds {
        let mut rng = fastrand::Rng::with_seed(seed);
        let data: Vec<u8> = (0..rng.usize(..400)).map(|_| rng.u8(..)).collect();
        assert!(std::panic::catch_unwind(|| property(&data)).is_ok(), "seed {seed}");
    }
}

#[test]
fn json_means_what_it_means_to_serde_json() {
    check(3_000, parsers::json);
}

#[test]
fn a_stream_gives_the_same_events_however_it_is_cut() {
    check(500, parsers::stream);
}

#[test]
fn any_history_is_shown_or_refused() {
    check(500, inputs::history);
}

#[test]
fn no_events_take_a_reply_past_a_limit() {
    check(1_000, inputs::reply);
}

#[test]
fn any_commands_leave_a_thread_that_comes_to_rest() {
    check(500, inputs::commands);
}

#[test]
fn any_damage_to_the_journal_leaves_a_thread_that_comes_to_rest() {
    check(500, inputs::journal);
}

#[test]
fn joined_deltas_say_what_they_would_have_said_apart() {
    check(3_000, parsers::runs);
}

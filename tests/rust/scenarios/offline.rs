//! With no network: threads open from the device, and prompts wait.

use replykeep::machine::SaveState::*;
use replykeep::machine::*;

use crate::world::*;

#[test]
fn a_thread_opens_from_the_device_and_only_asks_if_the_server_is_in_reach() {
    let mut world = World::new(http(SavedBy::Both));
    world.seed_turns(2);
    world.settle();
    world.set_online(false);
    world.server.requests.clear();
    world.assert_survives_reload();
    assert_eq!(world.screen().bubbles.len(), 4);
    let state = world.screen().state.clone().unwrap();
    assert_eq!((state.loading, state.connection), (false, Connection::Offline));
    assert_eq!((world.server.requests.len(), world.server.count(Route::Read)), (1, 1));
}

#[test]
fn prompts_from_two_tabs_wait_in_order_survive_a_reload_and_are_sent_once() {
    for saved_by in [SavedBy::Client, SavedBy::Server, SavedBy::Both] {
        let mut world = World::new(http(saved_by));
        world.set_online(false);
        world.send("One");
        world.settle();
        world.open_tab();
        world.send("Two");
        world.wait(100);
        world.reload();
        world.send("Three");
        world.wait(60_000);
        assert_eq!(world.screen().texts(), ["One", "Two", "Three"]);
        assert!(world.screen().is_all(Pending) && world.screen().last().save.on_device);
        world.set_online(true);
        world.settle();
        world.assert_stored(&["One", &reply(1), "Two", &reply(2), "Three", &reply(3)]);
        assert_eq!(world.server.count(Route::Start), 3);
    }
}

#[test]
fn a_server_that_is_in_reach_is_used_though_the_browser_says_offline() {
    for (saved_by, is_stock) in EVERY_SAVER.into_iter().flat_map(|it| [(it, false), (it, true)]) {
        let mut world = World::with(http(saved_by), |_, server| server.is_stock = is_stock);
        world.settle();
        world.input(Input::Signal(Signal::Offline));
        world.send_and_settle();
        world.assert_kept(&["Hi", &reply(1)]);
        assert_eq!(world.screen().state.as_ref().unwrap().connection, Connection::Online);
    }
}

#[test]
fn a_server_that_is_in_reach_is_read_and_saved_to_though_the_browser_says_offline() {
    let mut world = World::new(http(SavedBy::Client));
    world.send_and_watch();
    world.input(Input::Signal(Signal::Offline));
    world.settle();
    world.assert_stored(&["Hi", &reply(1)]);
    world.store(&[row("q", "user", "From a phone")]);
    world.input(Input::Signal(Signal::Offline));
    world.refetch();
    world.settle();
    assert!(world.screen().shows("From a phone"));
}

#[test]
fn a_prompt_waits_for_a_server_that_goes_out_of_reach_with_no_word_from_the_browser() {
    for saved_by in EVERY_SAVER {
        let mut world = World::new(http(saved_by));
        world.input(Input::Signal(Signal::Offline));
        world.send_and_settle();
        world.wait(60_000);
        for route in [Route::Start, Route::Read, Route::Resume, Route::SavePrompt] {
            world.server.fail(route, Fault::Refuse(Code::Unknown), usize::MAX);
        }
        world.send("Next");
        world.wait(60_000);
        assert!(world.screen().last().is_queued);
        world.server.faults.clear();
        world.settle();
        world.assert_kept(&["Hi", &reply(1), "Next", &reply(2)]);
        assert_eq!(world.server.count(Route::Start), 2);
    }
}

#[test]
fn a_server_with_only_a_chat_route_is_pinged_for_as_long_as_a_prompt_waits() {
    let mut world = World::with(http(SavedBy::Device), |config, server| {
        (config.can.resume_turn, config.can.ping) = (false, true);
        server.fail(Route::Ping, Fault::Refuse(Code::Unknown), usize::MAX);
    });
    world.input(Input::Signal(Signal::Offline));
    world.send("Hi");
    world.wait(HOUR_MS);
    assert!(world.screen().last().is_queued && world.server.count(Route::Ping) < 130);
    world.server.faults.clear();
    world.settle();
    world.assert_kept(&["Hi", &reply(1)]);
    assert_eq!(world.server.count(Route::Start), 1);
}

#[test]
fn an_error_of_the_server_itself_shows_it_to_be_in_reach_and_a_gateways_does_not() {
    for (status, starts) in [(500, 1), (429, 1), (503, 0)] {
        let mut world = World::new(http(SavedBy::Device));
        world.server.fail(Route::Resume, Fault::Status(Code::Transient, status), usize::MAX);
        world.input(Input::Signal(Signal::Offline));
        world.send("Hi");
        world.wait(10_000);
        assert_eq!(world.server.count(Route::Start), starts, "{status}");
    }
}

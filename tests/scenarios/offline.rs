//! With no network: threads open from the device, and prompts wait.

use replykeep::machine::SaveState::*;
use replykeep::machine::*;

use crate::world::*;

#[test]
fn a_thread_opens_from_the_device_with_no_request() {
    let mut world = World::new(http(SavedBy::Both));
    world.seed_turns(2);
    world.settle();
    world.set_online(false);
    world.server.requests.clear();
    world.assert_survives_reload();
    assert_eq!(world.screen().bubbles.len(), 4);
    let state = world.screen().state.clone().unwrap();
    assert_eq!((state.loading, state.connection), (false, Connection::Offline));
    assert_eq!(world.server.requests, []);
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

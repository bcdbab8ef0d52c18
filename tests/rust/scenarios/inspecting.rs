//! What the inspector is told is what the machine then does.

use replykeep::machine::*;

use crate::world::*;

fn job(world: &World, step: Step) -> Job {
    let jobs = world.machine().inspect();
    let found = jobs.iter().rfind(|job| job.step == step);
    found.unwrap_or_else(|| panic!("no {step:?} in {jobs:#?}")).clone()
}

/// Runs until a job has a time for its next attempt, and checks that the request goes out then.
#[track_caller]
fn assert_retried_when_due(world: &mut World, step: Step, route: Route) {
    let is_scheduled = |job: &Job| job.step == step && job.failures > 0 && job.due.is_some();
    let scheduled = (0..10_000).find_map(|_| {
        world.wait(1);
        world.machine().inspect().into_iter().find(is_scheduled)
    });
    let due = scheduled.expect("no retry was scheduled").due.unwrap();
    let before = world.server.count(route);
    world.wait(due - world.now - 1);
    assert_eq!(world.server.count(route), before, "{step:?} came early");
    world.wait(50);
    assert_eq!(world.server.count(route), before + 1, "{step:?} came late");
}

#[test]
fn each_retry_comes_when_it_is_said_to() {
    let failing = |route| {
        let mut world = World::new(http(SavedBy::Client));
        world.send_and_watch();
        world.server.fail(route, Fault::Throttle(7_000), usize::MAX);
        world
    };
    assert_retried_when_due(&mut failing(Route::SaveReply), Step::Due, Route::SaveReply);
    assert_retried_when_due(&mut failing(Route::Read), Step::Read, Route::Read);

    let mut world = failing(Route::Stop);
    world.stop();
    assert_retried_when_due(&mut world, Step::Stop, Route::Stop);

    let mut world = failing(Route::Resume);
    world.crash_server();
    assert_retried_when_due(&mut world, Step::Probing, Route::Resume);
}

#[test]
fn work_that_has_no_time_says_what_it_waits_for() {
    for (code, wait) in [(Code::Transient, Wait::Wake), (Code::Permanent, Wait::User)] {
        let mut world = World::new(http(SavedBy::Client));
        world.server.fail(Route::SaveReply, Fault::Refuse(code), usize::MAX);
        world.send_and_settle();
        let job = job(&world, Step::Unsaved);
        assert_eq!((job.due, job.waits_for), (None, Some(wait)));
    }

    let mut world = World::new(http(SavedBy::Server));
    world.set_online(false);
    world.send_and_settle();
    assert_eq!(job(&world, Step::Queued).waits_for, Some(Wait::Network));
}

#[test]
fn a_tab_that_only_watches_says_that_another_has_the_work() {
    let mut world = World::new(http(SavedBy::Client));
    world.send_and_pause();
    assert_eq!(job(&world, Step::Streaming).waits_for, None);
    world.page = world.open_tab();
    world.wait(1_000);
    assert_eq!(job(&world, Step::Streaming).waits_for, Some(Wait::Tab));
}

#[test]
fn of_a_long_thread_only_the_end_and_what_is_unsaved_are_listed() {
    let mut world = World::new(http(SavedBy::Client));
    world.server.fail(Route::SaveReply, Fault::Refuse(Code::Permanent), 1);
    (0..15).for_each(|_| world.send_and_settle());
    let steps: Vec<_> = world.machine().inspect().iter().map(|job| job.step).collect();
    assert_eq!(steps, [&[Step::Unsaved][..], &[Step::Confirmed; 20]].concat());
}

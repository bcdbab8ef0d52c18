//! Prints how much longer ten times the reply takes.

use std::time::{Duration, Instant};

#[path = "../tests/rust/growth/shapes.rs"]
mod shapes;
#[path = "../tests/rust/support/mod.rs"]
mod support;

fn best_time(work: impl Fn()) -> Duration {
    let time = |_| {
        let start = Instant::now();
        work();
        start.elapsed()
    };
    (0..9).map(time).min().unwrap()
}

fn main() {
    for shape in &shapes::SHAPES {
        let [small, large] = [shape.most / 10, shape.most].map(|it| best_time(shape.prepare(it)));
        let ratio = large.div_duration_f64(small);
        println!("{} {}: {large:.1?}, or {ratio:.1} times a tenth", shape.most, shape.name);
    }
}

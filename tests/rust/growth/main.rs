//! Ten times the reply takes about ten times the memory, at its peak and in all.

#![cfg(not(target_arch = "wasm32"))]

mod shapes;
#[path = "../support/mod.rs"]
mod support;

/// Ten, times the slack of buffers that grow by doubling. Quadratic cost would give a hundred.
const MAX_RATIO: u64 = 20;

#[test]
fn allocation_is_linear() {
    for shape in &shapes::SHAPES {
        let counts = [shape.most / 100, shape.most / 10];
        let [small, large] = counts.map(|count| allocation_counter::measure(shape.prepare(count)));
        let is_linear = large.bytes_total < small.bytes_total * MAX_RATIO
            && large.bytes_max < small.bytes_max * MAX_RATIO;
        assert!(is_linear, "{}: {small:?} grew to {large:?}", shape.name);
    }
}

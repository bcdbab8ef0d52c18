//! The module's allocator.

/// Smaller to download than the standard allocator.
#[global_allocator]
static ALLOCATOR: talc::wasm::WasmDynamicTalc = talc::wasm::new_wasm_dynamic_allocator();

/// Grows the memory in one step, ahead of many small allocations. The allocator would grow it by
/// 64 kB at a time, and each step can make the browser collect its garbage.
pub fn make_room(bytes: usize) {
    let mut room = Vec::<u8>::new();
    _ = room.try_reserve_exact(bytes);
    std::hint::black_box(room);
}

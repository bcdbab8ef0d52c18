#![no_main]

libfuzzer_sys::fuzz_target!(|data: &[u8]| replykeep_fuzz::inputs::history(data));

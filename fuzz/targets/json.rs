#![no_main]

libfuzzer_sys::fuzz_target!(|data: &[u8]| replykeep_fuzz::parsers::json(data));

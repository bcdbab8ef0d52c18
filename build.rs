//! Tells the tests whether there are recorded streams to replay, so that those which need them can
//! report as ignored.

fn main() {
    println!("cargo::rerun-if-env-changed=REPLYKEEP_RECORDINGS");
    println!("cargo::rustc-check-cfg=cfg(recordings)");
    if std::env::var_os("REPLYKEEP_RECORDINGS").is_some_and(|folder| !folder.is_empty()) {
        println!("cargo::rustc-cfg=recordings");
    }
}

//! Turns a panic into a message and a trace. The trace exists only while the panic begins, so a hook keeps it.

use std::backtrace::Backtrace;
use std::cell::RefCell;
use std::panic::{self, AssertUnwindSafe};

/// A panic that was caught.
pub struct Panic {
    pub message: String,
    pub trace: String,
}

thread_local! {
    /// The place and the stack of this thread's latest panic.
    static LATEST: RefCell<Option<(String, Backtrace)>> = const { RefCell::new(None) };
}

/// Installs the hook. A panic is still reported on stderr, since it may end the process.
pub fn keep_traces() {
    let report = panic::take_hook();
    panic::set_hook(Box::new(move |panic| {
        let place = panic.location().map(|place| format!("panicked at {place}")).unwrap_or_default();
        LATEST.set(Some((place, Backtrace::force_capture())));
        report(panic);
    }));
}

pub fn catch<T>(work: impl FnOnce() -> T) -> Result<T, Panic> {
    panic::catch_unwind(AssertUnwindSafe(work)).map_err(|cause| {
        let formatted = cause.downcast_ref::<String>().map(String::as_str);
        let message = formatted.or(cause.downcast_ref::<&str>().copied()).unwrap_or("see stderr").to_owned();
        let trace = LATEST.take().map(|(place, stack)| format!("{place}\n{}", own_frames(&stack.to_string())));
        Panic { message, trace: trace.unwrap_or_default() }
    })
}

/// Leaves out the frames of the hook, which the standard library marks off.
fn own_frames(stack: &str) -> &str {
    let after_mark = stack.split_once("__rust_end_short_backtrace").and_then(|(_, rest)| rest.split_once('\n'));
    after_mark.map_or(stack, |(_, frames)| frames).trim_end()
}

//! Keeps stray prints off the protocol.

use std::fs::File;
use std::io;

/// Returns the only handle that still writes to stdout. From now on, `println!` writes to stderr.
#[cfg(unix)]
pub fn take() -> io::Result<File> {
    use std::ffi::c_int;
    use std::os::fd::AsFd;

    extern "C" {
        fn dup2(from: c_int, to: c_int) -> c_int;
    }
    let own = io::stdout().as_fd().try_clone_to_owned()?;
    // SAFETY: the call takes no pointer, and descriptor 1 stays open.
    if unsafe { dup2(2, 1) } < 0 {
        return Err(io::Error::last_os_error());
    }
    Ok(own.into())
}

/// Returns the only handle that still writes to stdout. From now on, `println!` writes to stderr.
#[cfg(windows)]
pub fn take() -> io::Result<File> {
    use std::os::windows::io::{AsHandle, AsRawHandle, RawHandle};

    const STD_OUTPUT_HANDLE: u32 = -11i32 as u32;
    #[link(name = "kernel32")]
    extern "system" {
        fn SetStdHandle(which: u32, handle: RawHandle) -> i32;
    }
    let own = io::stdout().as_handle().try_clone_to_owned()?;
    // SAFETY: the handle of stderr stays open for as long as the process lives.
    if unsafe { SetStdHandle(STD_OUTPUT_HANDLE, io::stderr().as_raw_handle()) } == 0 {
        return Err(io::Error::last_os_error());
    }
    Ok(own.into())
}

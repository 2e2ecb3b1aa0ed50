//! The signals that tell gatewatch to stop.

use std::io;

/// Listens at once, and resolves on an interrupt, a request to terminate or a lost terminal. A
/// signal that gatewatch was started to ignore, as by `nohup`, stays ignored.
#[cfg(unix)]
pub fn termination() -> io::Result<impl Future<Output = ()>> {
    use std::task::Poll;

    use tokio::signal::unix::{SignalKind, signal};
    let kinds = [
        SignalKind::interrupt(),
        SignalKind::terminate(),
        SignalKind::hangup(),
        SignalKind::quit(),
    ];
    let mut heeded = Vec::new();
    for kind in kinds {
        if !is_ignored(kind.as_raw_value()) {
            heeded.push(signal(kind)?);
        }
    }
    Ok(std::future::poll_fn(move |context| {
        if heeded
            .iter_mut()
            .any(|one| one.poll_recv(context).is_ready())
        {
            Poll::Ready(())
        } else {
            Poll::Pending
        }
    }))
}

#[cfg(unix)]
fn is_ignored(signal: std::ffi::c_int) -> bool {
    use nix::libc;
    // SAFETY: all zeros are a valid `sigaction`, and with no new action the call only fills it in.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        libc::sigaction(signal, std::ptr::null(), &mut action) == 0
            && action.sa_sigaction == libc::SIG_IGN
    }
}

#[cfg(not(unix))]
pub fn termination() -> io::Result<impl Future<Output = ()>> {
    Ok(async { _ = tokio::signal::ctrl_c().await })
}

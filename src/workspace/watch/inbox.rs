//! Where the watcher waits for file events, and where it reads the time.

use std::sync::mpsc::{Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};

pub enum Arrival {
    Event(notify::Result<notify::Event>),
    Stop,
}

pub trait EventInbox {
    fn now(&self) -> Instant;

    /// Returns `None` if nothing arrives within `limit`. Without a limit, waits until it does.
    fn receive(&mut self, limit: Option<Duration>) -> Option<Arrival>;
}

impl EventInbox for Receiver<Arrival> {
    fn now(&self) -> Instant {
        Instant::now()
    }

    fn receive(&mut self, limit: Option<Duration>) -> Option<Arrival> {
        match self.recv_timeout(limit.unwrap_or(Duration::MAX)) {
            Ok(arrival) => Some(arrival),
            Err(RecvTimeoutError::Timeout) => None,
            Err(RecvTimeoutError::Disconnected) => Some(Arrival::Stop),
        }
    }
}

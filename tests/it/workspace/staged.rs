//! Runs the watcher on real file events, but on a clock that moves only when a test says so.
//!
//! The test and the watcher take turns. While the test writes files, the watcher's time stands
//! still; while the watcher works, the test waits. So no outcome depends on how threads are run.

use std::collections::VecDeque;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::time::{Duration, Instant};

use gatewatch::workspace::watch::{Arrival, EventInbox, follow, system_events};
use gatewatch::workspace::{Change, Loader};
use notify::{Event, RecursiveMode};
use tempfile::TempDir;

/// Only a broken watcher takes this long, and then the test should fail rather than hang.
pub const PATIENCE: Duration = Duration::from_secs(120);

pub struct StagedWatcher {
    turns: Sender<Duration>,
    turn_ends: Receiver<()>,
    changes: Receiver<Change>,
}

impl StagedWatcher {
    pub fn start(loader: Loader) -> Self {
        Self::spawn(loader, || {
            let (sender, events) = channel();
            let mut source = system_events(sender).unwrap();
            let folder = tempfile::tempdir().unwrap();
            let real = folder.path().canonicalize().unwrap();
            source.watch(&real, RecursiveMode::NonRecursive).unwrap();
            (
                source,
                Some(SystemEvents {
                    events,
                    folder,
                    flushes: 0,
                }),
            )
        })
    }

    /// Starts on a system that refuses every watch.
    pub fn start_without_watches(loader: Loader) -> Self {
        Self::spawn(loader, || (Box::new(OutOfWatches), None))
    }

    fn spawn(
        loader: Loader,
        connect: fn() -> (Box<dyn notify::Watcher>, Option<SystemEvents>),
    ) -> Self {
        let (turns, next_turns) = channel();
        let (end_turn, turn_ends) = channel();
        let (report, changes) = channel();
        std::thread::spawn(move || {
            let (source, system) = connect();
            let now = Instant::now();
            let inbox = StagedInbox {
                system,
                queue: VecDeque::new(),
                now,
                turn_end: now,
                next_turns,
                end_turn,
            };
            follow(loader, Ok(source), inbox, |change| {
                report.send(change).unwrap()
            });
        });
        let watcher = Self {
            turns,
            turn_ends,
            changes,
        };
        watcher.wait_for_turn();
        watcher
    }

    /// Lets the watcher see all that was written so far, and lets `time` pass on its clock.
    pub fn pass(&self, time: Duration) {
        self.turns.send(time).unwrap();
        self.wait_for_turn();
    }

    /// Lets more time pass than the watcher ever waits, and returns what it has newly reported.
    pub fn changes(&self) -> Vec<Change> {
        self.pass(Duration::from_secs(5));
        self.changes.try_iter().collect()
    }

    fn wait_for_turn(&self) {
        self.turn_ends
            .recv_timeout(PATIENCE)
            .expect("the watcher did not come to rest");
    }
}

struct StagedInbox {
    system: Option<SystemEvents>,
    queue: VecDeque<notify::Result<Event>>,
    now: Instant,
    turn_end: Instant,
    next_turns: Receiver<Duration>,
    end_turn: Sender<()>,
}

impl EventInbox for StagedInbox {
    fn now(&self) -> Instant {
        self.now
    }

    fn receive(&mut self, limit: Option<Duration>) -> Option<Arrival> {
        let deadline = limit.map(|limit| self.now + limit);
        loop {
            if self.queue.is_empty()
                && let Some(system) = &mut self.system
            {
                self.queue = system.flush();
            }
            if let Some(event) = self.queue.pop_front() {
                return Some(Arrival::Event(event));
            }
            if let Some(deadline) = deadline
                && deadline <= self.turn_end
            {
                self.now = deadline;
                return None;
            }
            self.now = self.turn_end;
            self.end_turn.send(()).unwrap();
            match self.next_turns.recv() {
                Ok(time) => self.turn_end += time,
                Err(_) => return Some(Arrival::Stop),
            }
        }
    }
}

struct SystemEvents {
    events: Receiver<notify::Result<Event>>,
    /// A watched folder outside the workspace, in which `flush` makes its markers.
    folder: TempDir,
    flushes: usize,
}

impl SystemEvents {
    /// Returns the events of all that has happened so far. The system reports events in order, so
    /// they have all come once a marker that is made now has been reported.
    fn flush(&mut self) -> VecDeque<notify::Result<Event>> {
        self.flushes += 1;
        let folder = self.folder.path().canonicalize().unwrap();
        let marker = folder.join(self.flushes.to_string());
        std::fs::create_dir(&marker).unwrap();
        let mut events = VecDeque::new();
        loop {
            match self.events.recv_timeout(PATIENCE).expect("no event came") {
                Ok(event) if event.paths.contains(&marker) => return events,
                Ok(event) if event.paths.iter().any(|path| path.starts_with(&folder)) => {}
                event => events.push_back(event),
            }
        }
    }
}

struct OutOfWatches;

impl notify::Watcher for OutOfWatches {
    fn new<F: notify::EventHandler>(_: F, _: notify::Config) -> notify::Result<Self> {
        Ok(Self)
    }

    fn watch(&mut self, _: &std::path::Path, _: notify::RecursiveMode) -> notify::Result<()> {
        Err(notify::Error::new(notify::ErrorKind::MaxFilesWatch))
    }

    fn unwatch(&mut self, _: &std::path::Path) -> notify::Result<()> {
        Ok(())
    }

    fn kind() -> notify::WatcherKind {
        notify::WatcherKind::NullWatcher
    }
}

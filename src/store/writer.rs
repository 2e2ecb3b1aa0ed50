//! The one thread that writes a process's runs. It writes in batches, so that a run waits for the
//! disk only when it asks to.

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::mpsc::{self, Receiver, Sender};
use std::time::{Duration, Instant};

use indexmap::IndexMap;
use parking_lot::Mutex;
use rusqlite::Connection;
use tokio::sync::oneshot;

use super::database::{begin, json, open_to_write, set_durable};
use super::folder::FileIdentity;
use super::pending::PendingRun;
use super::waiting::{Refused, Waiting};
use super::{DatabaseError, Error, Folder, History, RunExtras};
use crate::run::Event;

/// How long events gather before they are written, and so the most that a killed run loses.
const LINGER: Duration = Duration::from_millis(40);

/// How long a batch waits for the write lock before it is set aside.
const PATIENCE: Duration = Duration::from_millis(250);

/// Tells the runs of one process apart.
type RunKey = u64;

/// Takes the outcome of the batch that an order was part of.
type Receipt = oneshot::Sender<Result<(), Error>>;

enum Order {
    Open(RunKey, RunExtras),
    Add(RunKey, Event),
    /// Write this run's events so far, and wait for the disk.
    Persist(RunKey, Receipt),
    /// No more of this run will come.
    End(RunKey, Option<Receipt>),
    Reject(Event),
    /// Write everything, and close the database once no run is under way.
    Close(Receipt),
}

/// A handle on the thread, which starts when there is first something to write.
pub struct Writer {
    history: History,
    thread: Mutex<Option<Sender<Order>>>,
    next_key: AtomicU64,
}

/// Takes one run's events. If it is dropped before the run's last, the run is `interrupted`.
pub struct RunWriter {
    key: RunKey,
    orders: Sender<Order>,
}

impl Writer {
    pub fn new(history: History) -> Self {
        Self {
            history,
            thread: Mutex::default(),
            next_key: AtomicU64::default(),
        }
    }

    pub fn history(&self) -> &History {
        &self.history
    }

    pub fn open(&self, extras: RunExtras) -> RunWriter {
        let key = self.next_key.fetch_add(1, Ordering::Relaxed);
        let orders = self.orders();
        _ = orders.send(Order::Open(key, extras));
        RunWriter { key, orders }
    }

    /// Stores an `input.rejected` event, apart from the runs.
    pub fn reject(&self, event: Event) {
        _ = self.orders().send(Order::Reject(event));
    }

    /// Waits until all that the thread was given has been written.
    pub async fn close(&self) -> Result<(), Error> {
        let thread = self.thread.lock().take();
        match thread {
            Some(orders) => confirm(&orders, Order::Close).await,
            None => Ok(()),
        }
    }

    fn orders(&self) -> Sender<Order> {
        let mut thread = self.thread.lock();
        let orders = thread.get_or_insert_with(|| {
            let (orders, inbox) = mpsc::channel();
            let history = self.history.clone();
            std::thread::spawn(move || WriterThread::new(history).serve(&inbox));
            orders
        });
        orders.clone()
    }
}

impl Drop for Writer {
    fn drop(&mut self) {
        if let Some(orders) = self.thread.get_mut().take() {
            let (receipt, written) = oneshot::channel();
            _ = orders.send(Order::Close(receipt));
            _ = futures::executor::block_on(tokio::task::unconstrained(written));
        }
    }
}

impl RunWriter {
    pub fn add(&self, event: Event) {
        _ = self.orders.send(Order::Add(self.key, event));
    }

    /// Waits until the events so far are on the disk itself.
    pub async fn persist(&self) -> Result<(), Error> {
        confirm(&self.orders, |receipt| Order::Persist(self.key, receipt)).await
    }

    /// Waits until the whole run has been written.
    pub async fn end(&self) -> Result<(), Error> {
        confirm(&self.orders, |receipt| Order::End(self.key, Some(receipt))).await
    }
}

impl Drop for RunWriter {
    fn drop(&mut self) {
        _ = self.orders.send(Order::End(self.key, None));
    }
}

async fn confirm(
    orders: &Sender<Order>,
    order: impl FnOnce(Receipt) -> Order,
) -> Result<(), Error> {
    let (receipt, written) = oneshot::channel();
    _ = orders.send(order(receipt));
    written.await.unwrap_or(Err(Error::WriterStopped))
}

struct WriterThread {
    history: History,
    database: Option<OpenDatabase>,
    runs: IndexMap<RunKey, PendingRun>,
    batch: Batch,
    has_opened: bool,
    is_closing: bool,
    /// The last batch could not get the write lock, so the next does not wait for it.
    is_locked_out: bool,
}

struct OpenDatabase {
    connection: Connection,
    file: Option<FileIdentity>,
}

/// What the orders since the last write have asked for, besides events.
#[derive(Default)]
struct Batch {
    rejections: Vec<Refused>,
    /// The runs that wait for the disk.
    persisting: Vec<RunKey>,
    ended: Vec<RunKey>,
    receipts: Vec<Receipt>,
}

impl WriterThread {
    fn new(history: History) -> Self {
        Self {
            history,
            database: None,
            runs: IndexMap::new(),
            batch: Batch::default(),
            has_opened: false,
            is_closing: false,
            is_locked_out: false,
        }
    }

    fn serve(mut self, inbox: &Receiver<Order>) {
        while let Ok(first) = inbox.recv() {
            self.take(first);
            self.gather(inbox);
            let batch = std::mem::take(&mut self.batch);
            let outcome = self.write(&batch).map_err(|cause| self.history.fail(cause));
            for key in batch.ended {
                self.runs.shift_remove(&key);
            }
            // Pruning on a full disk needs the database to itself.
            if (self.is_closing || outcome.is_err()) && self.runs.is_empty() {
                self.database = None;
            }
            for receipt in batch.receipts {
                _ = receipt.send(outcome.clone());
            }
        }
    }

    /// Takes more orders for a moment, or only those that have come already if someone is waiting.
    fn gather(&mut self, inbox: &Receiver<Order>) {
        let deadline = Instant::now() + LINGER;
        while let Some(left) = deadline.checked_duration_since(Instant::now()) {
            // Opening takes the longest, so it starts while the run waits for its first reply.
            let is_awaited = !self.has_opened || !self.batch.receipts.is_empty();
            match inbox.recv_timeout(if is_awaited { Duration::ZERO } else { left }) {
                Ok(order) => self.take(order),
                Err(_) => break,
            }
        }
    }

    fn take(&mut self, order: Order) {
        match order {
            Order::Open(key, extras) => {
                self.runs.insert(key, PendingRun::new(extras));
            }
            Order::Add(key, event) => {
                if let Some(run) = self.runs.get_mut(&key) {
                    run.push(event);
                }
            }
            Order::Persist(key, receipt) => {
                self.batch.persisting.push(key);
                self.batch.receipts.push(receipt);
            }
            Order::End(key, receipt) => {
                self.batch.ended.push(key);
                if let Some(receipt) = receipt {
                    self.batch.receipts.push(receipt);
                }
            }
            Order::Reject(event) => {
                let at_ms = jiff::Timestamp::now().as_millisecond();
                let event = json(&event);
                self.batch.rejections.push(Refused { at_ms, event });
            }
            Order::Close(receipt) => {
                self.is_closing = true;
                self.batch.receipts.push(receipt);
            }
        }
    }

    fn write(&mut self, batch: &Batch) -> Result<(), DatabaseError> {
        let folder = self.history.folder.clone();
        folder.shut_out_links()?;
        let replaced = self.database.take_if(|open| open.file != folder.identity());
        if replaced.is_some() {
            self.runs.values_mut().for_each(PendingRun::forget_database);
        }
        for (key, run) in &mut self.runs {
            // SQLite waits for the disk only at a commit that changes something, so a run whose
            // events an earlier batch has written still gets a chunk, though an empty one.
            if run.has_unsealed_events() || batch.persisting.contains(key) {
                run.seal()?;
            }
        }
        if due(&mut self.runs).next().is_none() && batch.rejections.is_empty() {
            return Ok(());
        }
        self.has_opened = true;
        let outcome = self.commit(batch, &folder);
        self.is_locked_out = outcome.as_ref().is_err_and(DatabaseError::is_busy);
        if self.is_locked_out {
            for run in due(&mut self.runs) {
                run.set_aside(&folder, !batch.persisting.is_empty())?;
            }
            for refused in &batch.rejections {
                refused.set_aside(&folder)?;
            }
        } else {
            outcome?;
        }
        folder.signal();
        Ok(())
    }

    fn commit(&mut self, batch: &Batch, folder: &Folder) -> Result<(), DatabaseError> {
        let patience = if self.is_locked_out {
            Duration::ZERO
        } else {
            PATIENCE
        };
        let open = match &mut self.database {
            Some(open) => open,
            closed => closed.insert(OpenDatabase {
                connection: open_to_write(folder, patience)?,
                file: folder.identity(),
            }),
        };
        open.connection.busy_timeout(patience)?;
        if self.is_locked_out {
            // What waits is not worth reading until the lock is free.
            begin(&mut open.connection)?.rollback()?;
        }
        // Files that wait may have been made durable, and this commit takes their place.
        let waiting = Waiting::left_behind(folder);
        let takes_in = !waiting.is_empty() || self.runs.values().any(PendingRun::is_set_aside);
        set_durable(&open.connection, takes_in || !batch.persisting.is_empty())?;

        let transaction = begin(&mut open.connection)?;
        waiting.take_in(&transaction)?;
        let mut saved = Vec::new();
        for run in due(&mut self.runs) {
            run.claim(folder)?;
            saved.push(run.save(&transaction, None)?);
        }
        for refused in &batch.rejections {
            refused.save(&transaction, None)?;
        }
        transaction.commit()?;
        waiting.remove();
        for (run, saved) in due(&mut self.runs).zip(saved) {
            run.committed(saved);
        }
        Ok(())
    }
}

/// The runs of which the database lacks something.
fn due(runs: &mut IndexMap<RunKey, PendingRun>) -> impl Iterator<Item = &mut PendingRun> {
    runs.values_mut().filter(|run| run.has_unsaved_chunks())
}

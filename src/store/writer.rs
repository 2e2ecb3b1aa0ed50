//! The one thread that writes a process's runs, in batches, so that no run waits for the disk.

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::mpsc::{self, Receiver, Sender};
use std::time::{Duration, Instant};

use indexmap::IndexMap;
use parking_lot::Mutex;
use rusqlite::{Connection, params};
use tokio::sync::oneshot;

use super::database::{begin, open_to_write};
use super::journal::{Journal, json};
use super::{Error, Fault, History, Opening};
use crate::run::Event;

/// How long events gather before they are written, and so the most that a killed run loses.
const LINGER: Duration = Duration::from_millis(40);

type Receipt = oneshot::Sender<Result<(), Error>>;

enum Order {
    Open(u64, Opening),
    Add(u64, Event),
    /// No more of this run will come.
    End(u64, Option<Receipt>),
    Reject(Event),
    /// Write everything, and close the database once no run is under way.
    Close(Receipt),
}

/// Starts its thread when there is first something to write.
pub struct Writer {
    history: History,
    thread: Mutex<Option<Sender<Order>>>,
    next_key: AtomicU64,
}

/// Takes one run's events. If it is dropped before the run's last, the run is `interrupted`.
pub struct Entry {
    key: u64,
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

    pub fn open(&self, opening: Opening) -> Entry {
        let entry = Entry {
            key: self.next_key.fetch_add(1, Ordering::Relaxed),
            orders: self.orders(),
        };
        _ = entry.orders.send(Order::Open(entry.key, opening));
        entry
    }

    /// Stores an `input.rejected` event, apart from the runs.
    pub fn reject(&self, event: Event) {
        _ = self.orders().send(Order::Reject(event));
    }

    /// Waits until all that it was given has been written.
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
            let ((orders, inbox), history) = (mpsc::channel(), self.history.clone());
            std::thread::spawn(move || Desk::new(history).serve(&inbox));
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

impl Entry {
    pub fn add(&self, event: Event) {
        _ = self.orders.send(Order::Add(self.key, event));
    }

    /// Waits until the whole run has been written.
    pub async fn end(&self) -> Result<(), Error> {
        confirm(&self.orders, |receipt| Order::End(self.key, Some(receipt))).await
    }
}

impl Drop for Entry {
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
    written.await.unwrap_or_else(|_| {
        Err(Error(
            "the thread that writes history has stopped".to_owned(),
        ))
    })
}

/// The thread's own state.
struct Desk {
    history: History,
    /// With the identity of the file that it opened.
    database: Option<(Connection, Option<(u64, u64)>)>,
    journals: IndexMap<u64, Journal>,
    rejections: Vec<(i64, Event)>,
    ended: Vec<u64>,
    receipts: Vec<Receipt>,
    has_opened: bool,
    closing: bool,
}

impl Desk {
    fn new(history: History) -> Self {
        let (journals, rejections, ended, receipts) = Default::default();
        Self {
            history,
            database: None,
            journals,
            rejections,
            ended,
            receipts,
            has_opened: false,
            closing: false,
        }
    }

    fn serve(mut self, inbox: &Receiver<Order>) {
        while let Ok(first) = inbox.recv() {
            let deadline = Instant::now() + LINGER;
            self.take(first);
            while let Some(left) = deadline.checked_duration_since(Instant::now()) {
                // Opening takes the longest, so it starts while the run waits for its first reply.
                let is_awaited = !self.has_opened || !self.receipts.is_empty();
                match inbox.recv_timeout(if is_awaited { Duration::ZERO } else { left }) {
                    Ok(order) => self.take(order),
                    Err(_) => break,
                }
            }
            let outcome = self.write().map_err(|fault| self.history.fail(fault));
            self.rejections.clear();
            self.ended
                .drain(..)
                .for_each(|key| drop(self.journals.shift_remove(&key)));
            if self.closing && self.journals.is_empty() {
                self.database = None;
            }
            self.receipts
                .drain(..)
                .for_each(|receipt| _ = receipt.send(outcome.clone()));
        }
    }

    fn take(&mut self, order: Order) {
        match order {
            Order::Open(key, opening) => drop(self.journals.insert(key, Journal::new(opening))),
            Order::Add(key, event) => {
                if let Some(journal) = self.journals.get_mut(&key) {
                    journal.push(event);
                }
            }
            Order::End(key, receipt) => {
                self.ended.push(key);
                self.receipts.extend(receipt);
            }
            Order::Reject(event) => self
                .rejections
                .push((jiff::Timestamp::now().as_millisecond(), event)),
            Order::Close(receipt) => {
                self.closing = true;
                self.receipts.push(receipt);
            }
        }
    }

    fn write(&mut self) -> Result<(), Fault> {
        let folder = &self.history.folder;
        if self
            .database
            .take_if(|(_, identity)| *identity != folder.identity())
            .is_some()
        {
            self.journals
                .values_mut()
                .for_each(Journal::forget_database);
        }
        let mut due = Vec::new();
        for journal in self.journals.values_mut() {
            if journal.seal()? {
                due.push(journal);
            }
        }
        if due.is_empty() && self.rejections.is_empty() {
            return Ok(());
        }
        self.has_opened = true;
        let (database, _) = match &mut self.database {
            Some(open) => open,
            closed => closed.insert((open_to_write(folder)?, folder.identity())),
        };
        let batch = begin(database)?;
        let saved = due
            .iter_mut()
            .map(|journal| journal.save(&batch, folder))
            .collect::<Result<Vec<_>, _>>()?;
        for (at_ms, event) in &self.rejections {
            batch.execute(
                "INSERT INTO rejections (at_ms, event) VALUES (?, ?)",
                params![at_ms, json(event)],
            )?;
        }
        batch.commit()?;
        due.into_iter()
            .zip(saved)
            .for_each(|(journal, saved)| journal.saved = Some(saved));
        folder.signal();
        Ok(())
    }
}

//! The binary in a pseudo-terminal.

use std::io::{Read, Write};
use std::sync::mpsc::{self, Receiver};
use std::time::{Duration, Instant};

use portable_pty::{Child, CommandBuilder, MasterPty, PtySize, native_pty_system};

use super::lab::{BINARY, Lab};

pub const COLUMNS: u16 = 200;
pub const ROWS: u16 = 60;
const PATIENCE: Duration = Duration::from_secs(60);

pub struct Terminal {
    pub launched: Instant,
    child: Box<dyn Child + Send + Sync>,
    keyboard: Box<dyn Write + Send>,
    /// Output is stamped as it is read, so that emulating the terminal is not counted.
    output: Receiver<(Instant, Vec<u8>)>,
    drawn: Instant,
    emulator: vt100::Parser,
    _master: Box<dyn MasterPty + Send>,
}

impl Terminal {
    pub fn launch(lab: &Lab, arguments: &[&str]) -> Self {
        let size = PtySize {
            rows: ROWS,
            cols: COLUMNS,
            ..PtySize::default()
        };
        let pair = native_pty_system().openpty(size).unwrap();
        let mut command = CommandBuilder::new(BINARY);
        command.args(arguments);
        command.cwd(&lab.root);
        command.env_clear();
        command.env("TERM", "xterm-256color");
        command.env("HOME", lab.home());
        command.env("TMPDIR", lab.home());
        for (name, value) in &lab.env {
            command.env(name, value);
        }
        let (sender, output) = mpsc::channel();
        let mut reader = pair.master.try_clone_reader().unwrap();
        std::thread::spawn(move || {
            let mut bytes = [0; 1 << 16];
            while let Ok(length @ 1..) = reader.read(&mut bytes) {
                _ = sender.send((Instant::now(), bytes[..length].to_vec()));
            }
        });
        let emulator = vt100::Parser::new(ROWS.try_into().unwrap(), COLUMNS.try_into().unwrap(), 0);
        let launched = Instant::now();
        let child = pair.slave.spawn_command(command).unwrap();
        let keyboard = pair.master.take_writer().unwrap();
        Self {
            launched,
            child,
            keyboard,
            output,
            drawn: launched,
            emulator,
            _master: pair.master,
        }
    }

    pub fn process(&self) -> u32 {
        self.child.process_id().unwrap()
    }

    /// Says when the keys were pressed.
    pub fn press(&mut self, keys: &str) -> Instant {
        let pressed = Instant::now();
        self.keyboard.write_all(keys.as_bytes()).unwrap();
        pressed
    }

    pub fn shows(&self, text: &str) -> bool {
        self.emulator.screen().contents().contains(text)
    }

    /// Says when `text` arrived.
    pub fn wait_for(&mut self, text: &str) -> Instant {
        self.wait_until(text, true)
    }

    pub fn wait_until(&mut self, text: &str, is_shown: bool) -> Instant {
        let deadline = Instant::now() + PATIENCE;
        while self.shows(text) != is_shown {
            let arrived = self.read(deadline).is_some();
            assert!(
                arrived,
                "waited for `{text}` to come or go:\n{}",
                self.emulator.screen().contents()
            );
        }
        self.drawn
    }

    /// Counts the bytes that are written during `time`.
    pub fn watch(&mut self, time: Duration) -> usize {
        let deadline = Instant::now() + time;
        std::iter::from_fn(|| self.read(deadline)).sum()
    }

    /// Zooms the Agents pane, or back, and says how long the screen took to follow.
    pub fn toggle_zoom(&mut self) -> Duration {
        let was_shown = self.shows("Timeline");
        let pressed = self.press("z");
        self.wait_until("Timeline", !was_shown) - pressed
    }

    fn read(&mut self, deadline: Instant) -> Option<usize> {
        let (at, bytes) = self
            .output
            .recv_timeout(deadline.checked_duration_since(Instant::now())?)
            .ok()?;
        self.emulator.process(&bytes);
        self.drawn = at;
        Some(bytes.len())
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        _ = self.child.kill();
        _ = self.child.wait();
    }
}

//! The real binary in a pseudo-terminal, and the screen that a terminal would show.

use std::io::{Read, Write};
use std::sync::{Arc, Condvar, Mutex};

use portable_pty::{Child, CommandBuilder, MasterPty, PtySize, native_pty_system};

use super::PATIENCE;
use super::lab::Lab;

pub const ENTER: &str = "\r";
pub const DOWN: &str = "\x1b[B";
pub const CTRL_C: &str = "\x03";
/// Escape, in the form that cannot be taken for the start of another key.
pub const ESCAPE: &str = "\x1b[27u";

pub struct Terminal {
    child: Box<dyn Child + Send + Sync>,
    master: Box<dyn MasterPty + Send>,
    keyboard: Box<dyn Write + Send>,
    seen: Arc<(Mutex<Seen>, Condvar)>,
}

struct Seen {
    parser: vt100::Parser,
    bytes: Vec<u8>,
}

impl Terminal {
    pub fn open(lab: &Lab, args: &[&str], (cols, rows): (u16, u16)) -> Self {
        let pair = native_pty_system()
            .openpty(PtySize {
                rows,
                cols,
                ..PtySize::default()
            })
            .unwrap();
        let seen = Arc::new((
            Mutex::new(Seen {
                parser: vt100::Parser::new(rows.try_into().unwrap(), cols.try_into().unwrap(), 0),
                bytes: Vec::new(),
            }),
            Condvar::new(),
        ));
        let (mut output, shared) = (pair.master.try_clone_reader().unwrap(), seen.clone());
        std::thread::spawn(move || {
            let mut buffer = vec![0; 1 << 16];
            while let Ok(length @ 1..) = output.read(&mut buffer) {
                let mut seen = shared.0.lock().unwrap();
                seen.parser.process(&buffer[..length]);
                seen.bytes.extend(&buffer[..length]);
                shared.1.notify_all();
            }
        });
        let child = pair.slave.spawn_command(Self::command(lab, args)).unwrap();
        Self {
            child,
            keyboard: pair.master.take_writer().unwrap(),
            master: pair.master,
            seen,
        }
    }

    pub fn command(lab: &Lab, args: &[&str]) -> CommandBuilder {
        let plain = lab.command(args);
        let mut command = CommandBuilder::new(plain.get_program());
        command.args(args);
        command.cwd(&lab.root);
        command.env_clear();
        for (name, value) in plain.get_envs() {
            command.env(name, value.unwrap_or_default());
        }
        command.env("TERM", "xterm-256color");
        command.env("TMPDIR", lab.home());
        command
    }

    pub fn press(&mut self, keys: &str) -> &mut Self {
        self.keyboard.write_all(keys.as_bytes()).unwrap();
        self
    }

    /// Says yes to the question of trust, once that is possible.
    #[track_caller]
    pub fn trusts(&mut self) -> &mut Self {
        self.sees("y trust").press("y").loses("y trust")
    }

    /// Clicks where `text` starts.
    pub fn click(&mut self, text: &str) -> &mut Self {
        let screen = self.sees(text).screen();
        let (row, line) = screen
            .lines()
            .enumerate()
            .find(|(_, line)| line.contains(text))
            .unwrap();
        let (row, column) = (
            row + 1,
            line[..line.find(text).unwrap()].chars().count() + 1,
        );
        self.press(&format!("\x1b[<0;{column};{row}M\x1b[<0;{column};{row}m"))
    }

    pub fn resize(&mut self, (cols, rows): (u16, u16)) -> &mut Self {
        self.seen
            .0
            .lock()
            .unwrap()
            .parser
            .screen_mut()
            .set_size(rows.try_into().unwrap(), cols.try_into().unwrap());
        self.master
            .resize(PtySize {
                rows,
                cols,
                ..PtySize::default()
            })
            .unwrap();
        self
    }

    #[track_caller]
    pub fn sees(&mut self, text: &str) -> &mut Self {
        self.until(text, |screen| text_of(screen).contains(text))
    }

    #[track_caller]
    pub fn loses(&mut self, text: &str) -> &mut Self {
        self.until(&format!("no {text}"), |screen| {
            !text_of(screen).contains(text)
        })
    }

    #[track_caller]
    pub fn until(&mut self, wanted: &str, holds: impl Fn(&vt100::Screen) -> bool) -> &mut Self {
        let is_unmet = |seen: &mut Seen| !holds(seen.parser.screen());
        let timed_out = self
            .seen
            .1
            .wait_timeout_while(self.seen.0.lock().unwrap(), PATIENCE, is_unmet)
            .unwrap()
            .1
            .timed_out();
        assert!(
            !timed_out,
            "the screen never showed {wanted:?}:\n{}",
            self.screen()
        );
        self
    }

    pub fn screen(&self) -> String {
        text_of(self.seen.0.lock().unwrap().parser.screen())
    }

    /// The screen once a whole frame has been drawn after all that came before. Opening the search
    /// prompt and closing it changes only the last line, which a frame ends with.
    pub fn settled(&mut self) -> String {
        let prompts = |screen: &vt100::Screen| {
            text_of(screen)
                .lines()
                .last()
                .is_some_and(|line| line.starts_with(" search"))
        };
        self.press("/")
            .until("the search prompt", prompts)
            .press(ESCAPE)
            .sees("q quit")
            .screen()
    }

    /// Everything that the program has written.
    pub fn raw(&self) -> String {
        String::from_utf8_lossy(&self.seen.0.lock().unwrap().bytes).into_owned()
    }

    pub fn process_id(&self) -> u32 {
        self.child.process_id().unwrap()
    }

    /// Waits for the program to end with the terminal as it found it, and gives its exit code.
    #[track_caller]
    pub fn exit_code(&mut self) -> u32 {
        self.until("the terminal restored", |screen| {
            !screen.alternate_screen()
                && !screen.hide_cursor()
                && !screen.bracketed_paste()
                && screen.mouse_protocol_mode() == vt100::MouseProtocolMode::None
        });
        self.child.wait().unwrap().exit_code()
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        if matches!(self.child.try_wait(), Ok(None)) {
            _ = self.child.kill();
            _ = self.child.wait();
        }
    }
}

fn text_of(screen: &vt100::Screen) -> String {
    screen
        .rows(0, screen.size().1.get())
        .map(|row| row.trim_end().to_owned() + "\n")
        .collect()
}

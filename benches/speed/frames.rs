//! One frame, in process: taking what happened, drawing, ratatui's diff, and the bytes for the
//! terminal.

use std::io::{self, BufWriter, Sink};
use std::time::Duration;

use crossterm::event::{Event, KeyCode};
use gatewatch::tui::{Inspector, InspectorTarget};
use ratatui::backend::CrosstermBackend;
use ratatui::layout::Rect;
use ratatui::{Terminal, TerminalOptions, Viewport};
use tokio::runtime::{Builder, Runtime};

use crate::support::streaming::{StreamingRun, long_replies};
use crate::support::terminal::{COLUMNS, ROWS};
use crate::support::timing::{Times, millis, report, timed};

const FRAMES: usize = 200;

pub fn measure() {
    for events in [10_000, 100_000] {
        for (view, keys) in [
            ("following", ""),
            ("tiled", "T"),
            ("Timeline", "7"),
            ("Timeline zoomed", "7z"),
        ] {
            let mut screen = Screen::open(StreamingRun::of(events));
            screen.frame(keys);
            let frame = |_| {
                screen.run.stream(0);
                screen.frame("")
            };
            report(
                format!("50 agents stream, {events} events, {view}"),
                Times::of(FRAMES, frame),
            );
        }
    }
    for megabytes in [1, 10] {
        for (form, text) in long_replies(megabytes * 1_000_000) {
            let (mut run, start) = (StreamingRun::of(0), text.len() - 10 * (FRAMES + 1));
            run.say(0, text[..start].to_owned());
            let mut screen = Screen::open(run);
            // Picks the coordinator, and gives its output the keys.
            screen.frame("g2");
            let frame = |turn| {
                screen
                    .run
                    .say(0, text[start + 10 * turn..][..10].to_owned());
                screen.run.stream(1);
                screen.frame("")
            };
            report(
                format!("50 agents stream, {megabytes} MB of {form}"),
                Times::of(FRAMES, frame),
            );
            assert!(screen.letters() > 1500, "the reply is not on screen");
            screen.run.end(&text);
            report("  the one frame in which it ends", millis(screen.frame("")));
            let scroll = |turn: usize| screen.frame(["g", " ", "j", "G", "k"][turn % 5]);
            report("  then a key that scrolls it", Times::of(FRAMES, scroll));
        }
    }
}

struct Screen {
    run: StreamingRun,
    inspector: Inspector,
    terminal: Terminal<CrosstermBackend<BufWriter<Sink>>>,
    _runtime: Runtime,
}

impl Screen {
    fn open(mut run: StreamingRun) -> Self {
        let runtime = Builder::new_current_thread().build().unwrap();
        let target = InspectorTarget::Run(Box::new(run.events.drain(..).collect()));
        let inspector = Inspector::open(target, runtime.handle().clone(), true).unwrap();
        let options = TerminalOptions {
            viewport: Viewport::Fixed(Rect::new(0, 0, COLUMNS, ROWS)),
        };
        let terminal =
            Terminal::with_options(CrosstermBackend::new(BufWriter::new(io::sink())), options)
                .unwrap();
        let mut screen = Self {
            run,
            inspector,
            terminal,
            _runtime: runtime,
        };
        screen.frame("");
        screen
    }

    fn letters(&mut self) -> usize {
        let drawn = self
            .terminal
            .draw(|frame| self.inspector.draw(frame.buffer_mut()))
            .unwrap();
        drawn
            .buffer
            .content
            .iter()
            .filter(|cell| cell.symbol().starts_with(char::is_alphabetic))
            .count()
    }

    fn frame(&mut self, keys: &str) -> Duration {
        timed(|| {
            for event in self.run.events.drain(..) {
                self.inspector.take_event(event);
            }
            for key in keys.chars() {
                _ = self
                    .inspector
                    .take_input(Event::Key(KeyCode::Char(key).into()));
            }
            self.terminal
                .draw(|frame| self.inspector.draw(frame.buffer_mut()))
                .unwrap();
        })
    }
}

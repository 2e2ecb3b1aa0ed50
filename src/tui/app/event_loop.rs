//! Waits for something to happen, applies all that has, and draws once. While nothing moves, it
//! sleeps.

use std::mem::ManuallyDrop;
use std::pin::pin;
use std::time::Duration;

use crossterm::event::EventStream;
use futures::StreamExt;
use tokio::time::{Instant, sleep_until};

use super::inspector::{Inspector, InspectorTarget};
use super::state::TerminalRequest;
use super::terminal::{Takeover, lost};
use crate::signals::termination;
use crate::text::counted;
use crate::tui::base::Ink;

/// Streaming text is drawn no more often than this. A key is answered at once.
const FRAME: Duration = Duration::from_millis(16);

/// How often spinners and clocks move.
const TICK: Duration = Duration::from_millis(100);

pub fn run(target: InspectorTarget, colour: bool) -> anyhow::Result<()> {
    // Runs have a thread of their own, so that judging a large reply never holds up a key.
    let runtime = tokio::runtime::Builder::new_multi_thread()
        .worker_threads(1)
        .enable_all()
        .build()?;
    let outcome = runtime.block_on(async {
        let stop = termination()?;
        let mut inspector = Inspector::open(target, runtime.handle().clone(), colour)?;
        let outcome = interact(&mut inspector, stop).await;
        inspector.close().await;
        outcome
    });
    runtime.shutdown_background();
    outcome
}

async fn interact(inspector: &mut Inspector, stop: impl Future<Output = ()>) -> anyhow::Result<()> {
    let terminal = Takeover::begin()?;
    // Dropping a canvas shows the cursor, as dropping `terminal` does, but panics if the terminal
    // is lost.
    let mut canvas = ManuallyDrop::new(terminal.canvas()?);
    let mut input = EventStream::new();
    let mut stop = pin!(stop);
    let mut lost = pin!(lost());
    let mut drawn = Instant::now();
    // When the next frame is to be drawn, if one is needed.
    let mut due = Some(drawn);
    loop {
        if due.is_some_and(|due| due <= Instant::now()) {
            canvas.draw(|frame| inspector.draw(frame.buffer_mut()))?;
            drawn = Instant::now();
            due = inspector.app.is_animated().then_some(drawn + TICK);
        }
        tokio::select! {
            biased;
            () = &mut stop => return Ok(()),
            () = &mut lost => return Ok(()),
            () = std::future::ready(()), if inspector.can_take_held_input() => {
                if inspector.take_held_input() {
                    due = Some(Instant::now());
                }
            }
            event = input.next() => {
                let Some(event) = event.transpose()? else { return Ok(()) };
                if inspector.take_input(event) {
                    due = Some(Instant::now());
                }
            }
            Some(result) = inspector.inbox.next() => {
                inspector.take_result(result);
                inspector.take_results();
                let next_frame = drawn + FRAME;
                due = Some(due.map_or(next_frame, |due| due.min(next_frame)));
            }
            () = sleep_until(due.unwrap_or(drawn)), if due.is_some() => {}
        }
        let scene = &mut inspector.app.scene;
        match inspector.app.terminal_request.take() {
            None => {}
            Some(TerminalRequest::Quit) => return Ok(()),
            Some(TerminalRequest::Redraw) => *canvas = terminal.canvas()?,
            Some(TerminalRequest::Copy(text)) => {
                terminal.copy(&text)?;
                let length = counted(text.chars().count(), "character");
                scene.notify(format!("✓ Sent {length} to the clipboard."), Ink::Good);
            }
            Some(TerminalRequest::Edit(location)) => {
                // The stream's reader would take the editor's keys.
                drop(input);
                // Its wake-up call, if still pending, would hide the first key pressed afterwards.
                crossterm::event::poll(Duration::ZERO)?;
                if let Some(project) = &scene.project
                    && let Err(error) = terminal.edit(&project.workspace.root, &location)
                {
                    scene.notify(format!("{error:#}"), Ink::Warn);
                }
                input = EventStream::new();
                *canvas = terminal.canvas()?;
            }
        }
    }
}

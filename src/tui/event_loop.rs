//! Waits for something to happen, applies all that has, and draws once. While nothing moves, it sleeps.

use std::mem::ManuallyDrop;
use std::pin::pin;
use std::time::Duration;

use crossterm::event::EventStream;
use futures::StreamExt;
use tokio::time::{Instant, sleep_until};

use super::inspector::{Inspector, Subject};
use super::state::Effect;
use super::terminal::{Takeover, lost};
use super::text::Tone;
use crate::signals::termination;
use crate::text::counted;

/// Streaming text is drawn no more often than this. A key is answered at once.
const FRAME: Duration = Duration::from_millis(16);
/// How often spinners and clocks move.
const TICK: Duration = Duration::from_millis(100);

pub fn run(subject: Subject, colour: bool) -> anyhow::Result<()> {
    // Runs have a thread of their own, so that judging a large reply never holds up a key.
    let runtime = tokio::runtime::Builder::new_multi_thread()
        .worker_threads(1)
        .enable_all()
        .build()?;
    let outcome = runtime.block_on(async {
        let stop = termination()?;
        let mut inspector = Inspector::open(subject, runtime.handle().clone(), colour)?;
        let outcome = interact(&mut inspector, stop).await;
        inspector.close().await;
        outcome
    });
    runtime.shutdown_background();
    outcome
}

async fn interact(inspector: &mut Inspector, stop: impl Future<Output = ()>) -> anyhow::Result<()> {
    let terminal = Takeover::begin()?;
    // Its `Drop` shows the cursor, as ours does, but panics if the terminal is lost.
    let mut canvas = ManuallyDrop::new(terminal.canvas()?);
    let (mut input, mut stop, mut lost) = (EventStream::new(), pin!(stop), pin!(lost()));
    let (mut drawn, mut due) = (Instant::now(), Some(Instant::now()));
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
            event = input.next() => {
                let Some(event) = event.transpose()? else { return Ok(()) };
                due = inspector.take_input(event).then(Instant::now).or(due);
            }
            Some(message) = inspector.inbox.recv() => {
                inspector.take_message(message);
                inspector.take_messages();
                due = due.into_iter().chain([drawn + FRAME]).min();
            }
            () = sleep_until(due.unwrap_or(drawn)), if due.is_some() => {}
        }
        let app = &mut inspector.app;
        match app.effect.take() {
            None => {}
            Some(Effect::Quit) => return Ok(()),
            Some(Effect::Redraw) => *canvas = terminal.canvas()?,
            Some(Effect::Copy(text)) => {
                terminal.copy(&text)?;
                app.notify(
                    format!(
                        "✓ Sent {} to the clipboard.",
                        counted(text.chars().count(), "character")
                    ),
                    Tone::Good,
                );
            }
            Some(Effect::Edit(location)) => {
                // The stream's reader would take the editor's keys.
                drop(input);
                // Its wake-up call, if still pending, would hide the first key pressed afterwards.
                crossterm::event::poll(Duration::ZERO)?;
                if let Some(Err(error)) = app
                    .project
                    .as_ref()
                    .map(|project| terminal.edit(&project.workspace.root, &location))
                {
                    app.notify(format!("{error:#}"), Tone::Warn);
                }
                (input, *canvas) = (EventStream::new(), terminal.canvas()?);
            }
        }
    }
}

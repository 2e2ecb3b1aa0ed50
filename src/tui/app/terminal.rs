//! Taking over the terminal, and giving it back.

use std::io::{self, BufWriter, Stdout};
use std::path::Path;
use std::process::Command;

use anyhow::{Context, bail};
use crossterm::clipboard::CopyToClipboard;
use crossterm::cursor::Show;
use crossterm::event::{
    DisableBracketedPaste, DisableMouseCapture, EnableBracketedPaste, EnableMouseCapture,
};
use crossterm::execute;
use crossterm::terminal::{
    Clear, ClearType, EnterAlternateScreen, LeaveAlternateScreen, disable_raw_mode, enable_raw_mode,
};
use ratatui::backend::CrosstermBackend;

use crate::location::Location;

pub type Canvas = ratatui::Terminal<CrosstermBackend<BufWriter<Stdout>>>;

/// The terminal in full-screen mode, until this is dropped or any thread panics.
pub struct Takeover;

impl Takeover {
    pub fn begin() -> io::Result<Self> {
        let report = std::panic::take_hook();
        std::panic::set_hook(Box::new(move |panic| {
            leave();
            report(panic);
            // The screen is gone, so nothing may go on drawing on it.
            std::process::exit(101);
        }));
        enter()?;
        Ok(Self)
    }

    /// Blanks the screen, and gives a canvas on it whose frames each go out in one write.
    pub fn canvas(&self) -> io::Result<Canvas> {
        execute!(io::stdout(), Clear(ClearType::All))?;
        Canvas::new(CrosstermBackend::new(BufWriter::with_capacity(
            1 << 16,
            io::stdout(),
        )))
    }

    pub fn copy(&self, text: &str) -> io::Result<()> {
        execute!(io::stdout(), CopyToClipboard::to_clipboard_from(text))
    }

    /// Lends the terminal to the user's editor, opened at `location`.
    pub fn edit(&self, root: &Path, location: &Location) -> anyhow::Result<()> {
        let named = ["VISUAL", "EDITOR"].into_iter().find_map(|name| {
            std::env::var(name)
                .ok()
                .filter(|value| !value.trim().is_empty())
        });
        let usual = if cfg!(windows) { "notepad" } else { "vi" };
        let words = crate::command_line::split(named.as_deref().unwrap_or(usual))
            .context("$VISUAL or $EDITOR is not a command")?;
        let Some((program, options)) = words.split_first() else {
            bail!("$VISUAL or $EDITOR is not a command")
        };
        let search_path = std::env::var_os("PATH");
        let file = crate::command_line::program(Path::new(program), search_path.as_deref());
        let mut command = Command::new(file);
        command.args(options).args(place_arguments(
            program,
            &root.join(&location.file),
            location.line,
        ));
        leave();
        let status = command.status();
        enter()?;
        let status =
            status.with_context(|| format!("cannot start `{program}`; set $VISUAL or $EDITOR"))?;
        anyhow::ensure!(status.success(), "`{program}` ended with {status}");
        Ok(())
    }
}

impl Drop for Takeover {
    fn drop(&mut self) {
        leave();
    }
}

/// Resolves when the terminal is gone. Only a controlling terminal sends a signal for that, and
/// crossterm's reader spins on a dead one without a word.
pub async fn lost() {
    #[cfg(unix)]
    {
        use tokio::io::Interest;
        use tokio::io::unix::AsyncFd;
        // SAFETY: nothing in this program closes or replaces standard output.
        if let Ok(output) =
            unsafe { AsyncFd::register_with_interest(io::stdout(), Interest::ERROR) }
        {
            _ = output.ready(Interest::ERROR).await;
            return;
        }
    }
    std::future::pending().await
}

fn enter() -> io::Result<()> {
    enable_raw_mode()?;
    execute!(
        io::stdout(),
        EnterAlternateScreen,
        EnableMouseCapture,
        EnableBracketedPaste
    )
}

/// The terminal may be gone, and then there is nothing to restore.
fn leave() {
    _ = execute!(
        io::stdout(),
        DisableBracketedPaste,
        DisableMouseCapture,
        LeaveAlternateScreen,
        Show
    );
    _ = disable_raw_mode();
}

/// The arguments that make the editor `program` open `file` at `line`.
fn place_arguments(program: &str, file: &Path, line: usize) -> Vec<String> {
    let file = file.display();
    let line = line.max(1);
    match Path::new(program)
        .file_stem()
        .and_then(|name| name.to_str())
        .unwrap_or_default()
    {
        "code" | "code-insiders" | "codium" | "cursor" => {
            vec!["--goto".to_owned(), format!("{file}:{line}")]
        }
        "subl" | "zed" | "hx" | "helix" => vec![format!("{file}:{line}")],
        "idea" | "pycharm" | "rustrover" | "kate" | "mate" => {
            vec!["--line".to_owned(), line.to_string(), file.to_string()]
        }
        "notepad" => vec![file.to_string()],
        _ => vec![format!("+{line}"), file.to_string()],
    }
}

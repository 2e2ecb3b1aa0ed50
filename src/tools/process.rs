//! Child processes that get a minimal environment and never outlive gatewatch.

use std::io;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::sync::Arc;

use tokio::process::{Child, ChildStderr, ChildStdin, ChildStdout, Command};

use super::{Program, SpawnError};
use crate::command_line;

/// What a program needs to be found and to find its own files. None of these holds a secret.
const INHERITED: [&str; 11] = [
    "PATH", "HOME", "USER", "LOGNAME", "SHELL", "TERM", "TMPDIR", "TZ", "LANG", "LC_ALL",
    "LC_CTYPE",
];
const INHERITED_ON_WINDOWS: [&str; 15] = [
    "APPDATA",
    "COMSPEC",
    "HOMEDRIVE",
    "HOMEPATH",
    "LOCALAPPDATA",
    "PATHEXT",
    "PROCESSOR_ARCHITECTURE",
    "PROGRAMFILES",
    "SYSTEMDRIVE",
    "SYSTEMROOT",
    "TEMP",
    "TMP",
    "USERNAME",
    "USERPROFILE",
    "WINDIR",
];

/// A running program. Dropping it kills the program and everything that the program started.
pub(super) struct Process {
    // This field comes first so that the group is killed while its id is still in use.
    #[cfg(unix)]
    group: group::Group,
    pub child: Child,
}

pub(super) struct Pipes {
    pub stdin: ChildStdin,
    pub stdout: ChildStdout,
    pub stderr: ChildStderr,
}

impl Process {
    pub fn start(program: &Program) -> Result<(Self, Pipes), SpawnError> {
        Self::spawn(program).map_err(|error| {
            let name = program.name().to_owned();
            if !program.cwd.is_dir() {
                SpawnError::NoFolder {
                    program: name,
                    folder: program.cwd.clone(),
                }
            } else if error.kind() == io::ErrorKind::NotFound {
                SpawnError::NoProgram { program: name }
            } else {
                SpawnError::Io {
                    program: name,
                    cause: Arc::new(error),
                }
            }
        })
    }

    fn spawn(program: &Program) -> io::Result<(Self, Pipes)> {
        let for_system: &[&str] = if cfg!(windows) {
            &INHERITED_ON_WINDOWS
        } else {
            &[]
        };
        // The built-in checks must read a schema with the same properties as the workspace.
        let for_checks = (program.name() == "gatewatch").then_some(&"SWARMKIT_ENV");
        let inherited = INHERITED.iter().chain(for_system).chain(for_checks);
        let search_path = match program.env.get("PATH") {
            Some(declared) => Some(declared.into()),
            None => std::env::var_os("PATH"),
        };
        let file = command_line::program(&executable(program)?, search_path.as_deref());
        let mut command = Command::new(file);
        command
            .args(program.argv.iter().skip(1))
            .current_dir(&program.cwd)
            .env_clear()
            .envs(inherited.filter_map(|name| Some((name, std::env::var_os(name)?))))
            .envs(&program.env)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .kill_on_drop(true);
        #[cfg(unix)]
        command.process_group(0);
        let mut child = command.spawn()?;
        let pipes = Pipes {
            stdin: child.stdin.take().expect("stdin is piped"),
            stdout: child.stdout.take().expect("stdout is piped"),
            stderr: child.stderr.take().expect("stderr is piped"),
        };
        let process = Self {
            #[cfg(unix)]
            group: group::Group::led_by(&child),
            child,
        };
        Ok((process, pipes))
    }

    /// Asks the whole group to stop, where the system has a way to ask.
    pub fn terminate(&self) {
        #[cfg(unix)]
        self.group.signal(nix::sys::signal::Signal::SIGTERM);
    }
}

fn executable(program: &Program) -> io::Result<PathBuf> {
    match program.name() {
        "gatewatch" => std::env::current_exe(),
        // Systems disagree on which folder a relative path starts from, the old or the new.
        path if Path::new(path).components().count() > 1 => {
            std::path::absolute(program.cwd.join(path))
        }
        name => Ok(name.into()),
    }
}

#[cfg(unix)]
mod group {
    use std::process::Stdio;

    use nix::sys::signal::{Signal, killpg};
    use nix::unistd::Pid;
    use tokio::process::{Child, Command};

    /// Waits for the end of a pipe that only gatewatch holds, then kills its own process group.
    /// That covers the exits in which no destructor runs, `kill -9` among them.
    const WATCHDOG: &str = "trap '' HUP INT TERM; read -r _; kill -s KILL 0";

    pub struct Group {
        id: Pid,
        _watchdog: Option<Child>,
    }

    impl Group {
        pub fn led_by(leader: &Child) -> Self {
            let id = leader
                .id()
                .expect("a child has an id until it is awaited")
                .cast_signed();
            // This fails if the group has already ended, and then there is nothing to watch.
            let watchdog = Command::new("/bin/sh")
                .args(["-c", WATCHDOG, "gatewatch-watchdog"])
                .env_clear()
                .process_group(id)
                .stdin(Stdio::piped())
                .stdout(Stdio::null())
                .stderr(Stdio::null())
                .spawn();
            Self {
                id: Pid::from_raw(id),
                _watchdog: watchdog.ok(),
            }
        }

        pub fn signal(&self, signal: Signal) {
            let _ = killpg(self.id, signal);
        }
    }

    impl Drop for Group {
        fn drop(&mut self) {
            self.signal(Signal::SIGKILL);
        }
    }
}

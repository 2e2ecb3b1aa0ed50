//! A scratch workspace and the real binary.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

use serde_json::Value;
use tempfile::TempDir;

pub const BINARY: &str = env!("CARGO_BIN_EXE_gatewatch");

pub struct Lab {
    home: TempDir,
    pub root: PathBuf,
    pub env: Vec<(String, String)>,
}

impl Lab {
    /// A workspace with nothing but its `workspace.yaml`, in a folder with a space in its path.
    pub fn new() -> Self {
        let home = tempfile::Builder::new()
            .prefix("gatewatch lab ")
            .tempdir()
            .unwrap();
        let lab = Self {
            root: home.path().join("workspace"),
            home,
            env: Vec::new(),
        };
        lab.write(
            "workspace.yaml",
            "apiVersion: swarmkit/v1\nkind: Workspace\nmetadata: {id: lab, name: Lab}\n",
        );
        lab
    }

    pub fn home(&self) -> &Path {
        self.home.path()
    }

    pub fn write(&self, path: &str, content: impl AsRef<[u8]>) -> PathBuf {
        let target = self.root.join(path);
        fs::create_dir_all(target.parent().unwrap()).unwrap();
        fs::write(&target, content).unwrap();
        target
    }

    pub fn read(&self, path: &str) -> String {
        fs::read_to_string(self.root.join(path)).unwrap()
    }

    pub fn set_env(&mut self, name: &str, value: &str) {
        self.env.push((name.to_owned(), value.to_owned()));
    }

    /// The binary, in the workspace folder, with none of the developer's environment.
    pub fn command(&self, args: &[&str]) -> Command {
        let mut command = Command::new(BINARY);
        command
            .args(args)
            .current_dir(&self.root)
            .stdin(Stdio::null())
            .env_clear();
        command
            .env("PATH", std::env::var_os("PATH").unwrap_or_default())
            .env("HOME", self.home());
        command.envs(self.env.iter().map(|(name, value)| (name, value)));
        command
    }

    pub fn gatewatch(&self, args: &[&str]) -> Finished {
        self.command(args).output().unwrap().into()
    }
}

#[derive(Debug)]
pub struct Finished {
    pub code: i32,
    pub out: String,
    pub err: String,
}

impl Finished {
    /// Standard output as JSON Lines.
    pub fn rows(&self) -> Vec<Value> {
        self.out
            .lines()
            .map(|line| serde_json::from_str(line).unwrap_or_else(|_| panic!("{self:#?}")))
            .collect()
    }
}

impl From<Output> for Finished {
    fn from(output: Output) -> Self {
        let text = |bytes| String::from_utf8(bytes).unwrap();
        let finished = Self {
            code: output.status.code().unwrap_or(-1),
            out: text(output.stdout),
            err: text(output.stderr),
        };
        assert!(!finished.err.contains("panicked at"), "{}", finished.err);
        finished
    }
}

//! SwarmKit, if `BENCH_SWARMKIT_PYTHON` names a Python that has it installed.

use std::path::PathBuf;
use std::process::Command;
use std::time::Duration;

use super::lab::Lab;
use super::timing::Times;

pub struct SwarmKit(PathBuf);

impl SwarmKit {
    pub fn find() -> Option<Self> {
        std::env::var_os("BENCH_SWARMKIT_PYTHON").map(|python| Self(python.into()))
    }

    pub fn command(&self, lab: &Lab, arguments: &[&str]) -> Command {
        let mut command = Command::new(self.0.with_file_name("swarmkit"));
        command.args(arguments).current_dir(&lab.root).env_clear();
        command
            .env("HOME", lab.home())
            .envs(lab.env.iter().cloned());
        command
    }

    /// Times a Python statement inside one process, with `root` as a path.
    pub fn warm(&self, root: &str, setup: &str, statement: &str) -> Times {
        let program = "import pathlib, sys, timeit; root = pathlib.Path(sys.argv[1]); \
            print(*timeit.repeat(sys.argv[3], sys.argv[2], number=1, repeat=4, globals=globals()))";
        let output = Command::new(&self.0)
            .args(["-c", program, root, setup, statement])
            .output()
            .unwrap();
        assert!(output.status.success(), "{output:?}");
        let seconds = String::from_utf8(output.stdout).unwrap();
        seconds
            .split_whitespace()
            .skip(1)
            .map(|time| Duration::from_secs_f64(time.parse().unwrap()))
            .collect()
    }
}

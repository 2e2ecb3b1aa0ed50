//! In random runs, and in reruns and forks of them, `passed` means that every check that applied
//! passed the delivered text, and no write happens twice or is claimed without happening.
//!
//! `setup` writes a random workspace, and `world` plays its models. Every answer and instruction
//! bears a mark that no other has, so the `audit` needs only what the model server and the programs
//! saw and did. It never reads gatewatch's own record.

mod audit;
mod setup;
mod world;

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use fastrand::Rng;
use gatewatch::run::TaskId;
use gatewatch::session::fork_request;
use serde_json::Value;

use self::audit::Audit;
use self::setup::Setup;
use self::world::World;
use crate::support::rig::Rig;
use crate::support::stored::watch;

const INPUT: &str = "Task /root @input@";

/// How a run ended, as its caller is told.
struct Ending {
    status: String,
    output: String,
}

impl From<Value> for Ending {
    fn from(result: Value) -> Self {
        let text = |name: &str| result[name].as_str().unwrap_or_default().to_owned();
        Self {
            status: text("status"),
            output: text("output"),
        }
    }
}

fn payments(rig: &Rig) -> Vec<String> {
    rig.read(".payments").lines().map(str::to_owned).collect()
}

/// Asks a random attempt of the last run again, if that attempt called its model.
async fn fork(rig: &Rig, rng: &mut Rng) -> Option<Ending> {
    let session = rig.session();
    let run = session.history().load("last").unwrap();
    let task = TaskId::new(rng.usize(..run.tasks.len()));
    let request = fork_request(&run, task, 0, None).ok()?;
    let summary = watch(&session, request).await.summary.unwrap();
    session.close().await;
    Some(Ending {
        status: summary.status.to_string(),
        output: summary.output.unwrap_or_default(),
    })
}

/// Plays one seed's run and two runs that start from it, and gives their statuses once audited.
async fn play(seed: u64) -> Vec<String> {
    let mut rng = Rng::with_seed(seed);
    let (rig, setup) = Setup::random(seed, &mut rng);
    let world = Arc::new(Mutex::new(World::new(rng.fork(), seed)));
    World::serve(&world, &rig, &setup);

    let mut statuses = Vec::new();
    for round in 0..3 {
        let paid_before = payments(&rig);
        // What earlier runs wrote is gone, as after a `git checkout`.
        rig.write(".state", "");
        let ending = match (round, rng.u8(..3)) {
            (0, _) => rig.ask(INPUT).into(),
            (_, 0) => match fork(&rig, &mut rng).await {
                Some(ending) => ending,
                None => continue,
            },
            (_, edits) => {
                if edits == 1 {
                    setup.reword_a_prompt(&rig, &mut rng);
                }
                rig.json(&["rerun", ".", "last"]).into()
            }
        };
        let (world, paid) = (world.lock().unwrap(), payments(&rig));
        let audit = Audit::new(&setup, &world, &rig.read(".seen"));
        audit.payments(&paid_before, &paid);
        if ending.status == "passed" {
            audit.delivered(&ending.output);
            // Later runs replay conversations, which the server then does not see.
            if round == 0 {
                audit.every_task();
            }
        }
        let kind = if round == 0 { "run" } else { "again" };
        statuses.push(format!("{kind} {}", ending.status));
    }
    statuses
}

/// `SOUNDNESS_RUNS=2000` makes it a longer search.
#[tokio::test]
async fn a_run_passes_only_if_every_check_passed_and_no_write_is_repeated() {
    let runs = std::env::var("SOUNDNESS_RUNS").map_or(150, |runs| runs.parse().unwrap());
    let mut statuses: BTreeMap<String, u64> = BTreeMap::new();
    for seed in 0..runs {
        println!("seed {seed}");
        for status in play(seed).await {
            *statuses.entry(status).or_default() += 1;
        }
    }
    println!("{statuses:?}");
    for status in [
        "run passed",
        "run flagged",
        "again passed",
        "again unverified",
    ] {
        assert!(
            statuses[status] > runs / 10,
            "the sample has too few of {status}"
        );
    }
}

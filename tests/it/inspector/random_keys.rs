//! Any keys and clicks, at any size, in any state.

use crossterm::event::{
    Event, KeyCode, KeyEvent, KeyModifiers, MouseButton, MouseEvent, MouseEventKind,
};
use gatewatch::tui::keys::KEYS;
use gatewatch::tui::{Inspector, InspectorTarget};
use ratatui::buffer::Buffer;
use ratatui::layout::Rect;

use super::{SMALL, demo_lab};
use crate::support::isolation::DATA_HOME;
use crate::support::terminal::Terminal;

fn random_input(random: &mut fastrand::Rng, area: Rect) -> Event {
    use KeyCode::*;
    let bound: Vec<char> = KEYS
        .iter()
        .flat_map(|(_, keys)| *keys)
        .flat_map(|key| key.names())
        .filter_map(|name| name.parse().ok())
        .collect();
    let named = [
        Enter, Enter, Esc, Esc, Esc, Up, Down, Down, Left, Right, Tab, BackTab, PageUp, PageDown,
        Home, End, Backspace,
    ];
    let mouse = [
        MouseEventKind::Down(MouseButton::Left),
        MouseEventKind::ScrollUp,
        MouseEventKind::ScrollDown,
    ];
    match random.u8(..20) {
        0 => Event::Paste("漢\u{1b}[2J\r\n{\"a\":\t👩‍🔬".to_owned()),
        1 => Event::Key(KeyEvent::new(
            Char(random.choice(['c', 'a', 'j']).unwrap()),
            KeyModifiers::CONTROL,
        )),
        2..5 => Event::Mouse(MouseEvent {
            kind: random.choice(mouse).unwrap(),
            column: random.u16(..=area.width),
            row: random.u16(..=area.height),
            modifiers: KeyModifiers::NONE,
        }),
        5..12 => Event::Key(random.choice(named).unwrap().into()),
        _ => Event::Key(Char(random.choice(bound).unwrap()).into()),
    }
}

#[test]
fn no_input_at_any_size_panics_or_draws_a_control_character() {
    let mut lab = demo_lab();
    lab.set_env("XDG_DATA_HOME", DATA_HOME);
    // In this process, `gatewatch checks` would start the test binary.
    lab.write(
        "workspace.yaml",
        "mcp_servers: [{id: checks, transport: stdio, command: [no-such-program]}]",
    );
    lab.write(
        "topologies/broken.yaml",
        "root: {id: \"漢\\e[2J\", archetype: nobody}",
    );
    let script = lab
        .read("replies/router.yaml")
        .replace("'Happy to help!", "'<think>Hm.</think> 漢字\t👩‍🔬");
    lab.write(
        "replies/router.yaml",
        script.replace("\"1) read", "\"\\e]0;x\\a 1) read"),
    );
    for topology in ["failing-claim", "router", "wrong-tally", "unmapped-verdict"] {
        lab.gatewatch(&["run", ".", topology, "-i", "Why?"]);
    }
    let runtime = tokio::runtime::Runtime::new().unwrap();
    let seeds = std::env::var("GATEWATCH_TEST_SEEDS").map_or(6, |seeds| seeds.parse().unwrap());
    for seed in 0..seeds {
        // The first seed meets the question of trust, and the others get to run things.
        if seed == 1 {
            let mut terminal = Terminal::open(&lab, &[], SMALL);
            terminal.sees("q quit").press("P").trusts();
        }
        let mut random = fastrand::Rng::with_seed(seed);
        let target = InspectorTarget::Workspace {
            root: lab.root.clone(),
            run: None,
            is_demo: random.bool(),
        };
        let mut inspector = Inspector::open(target, runtime.handle().clone(), true).unwrap();
        let mut area = Rect::new(0, 0, 80, 24);
        for step in 0..400 {
            if random.u8(..12) == 0 {
                let (widest, tallest) = random.choice([(6, 6), (60, 18), (170, 50)]).unwrap();
                area = Rect::new(0, 0, random.u16(..widest), random.u16(..tallest));
            }
            let mut buffer = Buffer::empty(area);
            inspector.take_results();
            while inspector.can_take_held_input() {
                inspector.take_held_input();
            }
            inspector.draw(&mut buffer);
            assert!(
                !buffer
                    .content
                    .iter()
                    .any(|cell| cell.symbol().contains(char::is_control)),
                "seed {seed}, step {step}"
            );
            // Every so often it opens a stored run, which few random sequences would reach.
            let to_a_run = [
                KeyCode::Esc,
                KeyCode::Char('4'),
                KeyCode::Down,
                KeyCode::Enter,
            ];
            let planned = to_a_run
                .get((step + 95) % 100)
                .map(|key| Event::Key((*key).into()));
            inspector.take_input(planned.unwrap_or_else(|| random_input(&mut random, area)));
        }
        runtime.block_on(inspector.close());
    }
}

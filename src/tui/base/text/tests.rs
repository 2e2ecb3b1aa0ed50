use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use ratatui::layout::Rect;

use super::doc::Doc;
use super::json::JsonLayout;
use super::styled::Ink;
use super::viewport::{Scroll, Viewport};

fn seeded() -> ProptestConfig {
    ProptestConfig {
        cases: 64,
        rng_seed: RngSeed::Fixed(7),
        failure_persistence: None,
        ..ProptestConfig::default()
    }
}

/// Short lines, and lines long enough to be wrapped in pieces.
fn awkward_text() -> impl Strategy<Value = String> {
    let piece = prop::sample::select(vec![
        "word ",
        "é",
        "漢字",
        "👩‍🔬",
        "\n",
        "\r\n",
        "\t",
        "\x1b[2J",
        "    ",
    ]);
    let run = (piece, prop_oneof![8 => 1..4_usize, 1 => 700..1500_usize])
        .prop_map(|(piece, times)| piece.repeat(if piece.ends_with('\n') { 1 } else { times }));
    prop::collection::vec(run, 0..20).prop_map(|runs| runs.concat())
}

#[test]
fn brackets_in_prose_stay_as_written() {
    let mut pretty = JsonLayout::default();
    pretty.feed(r#"See [note 1], or { maybe } [2]: {"a":1}"#);
    assert_eq!(
        pretty.styled().text(),
        "See [note 1], or { maybe } [2]: {\n  \"a\": 1\n}"
    );
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn scrolling_up_meets_the_rows_that_scrolling_down_did(
        text in awkward_text(),
        width in 40..200_u16,
    ) {
        let mut doc = Doc::default();
        doc.text(&text, Ink::Plain);
        let rows = |height, scroll| {
            let (rows, _) = Viewport::new(&doc, Rect::new(0, 0, width, height)).visible(scroll);
            rows.into_iter().map(|row| row.range).collect::<Vec<_>>()
        };
        let all = rows(u16::MAX, Scroll::TOP);
        let without_spaces = |text: &str| text.split_whitespace().collect::<String>();
        let wrapped: String = all.iter().map(|row| without_spaces(&text[row.clone()])).collect();
        prop_assert_eq!(wrapped, without_spaces(&text));

        let window = Viewport::new(&doc, Rect::new(0, 0, width, 1));
        let distances = [0, 1, all.len() / 3, all.len() / 2, all.len() - 1];
        for up in distances.into_iter().filter(|up| *up < all.len()) {
            let scroll = window.scrolled(Scroll::Tail, -(up as isize));
            prop_assert_eq!(rows(1, scroll), [all[all.len() - 1 - up].clone()]);
        }
    }

    #[test]
    fn json_is_laid_out_the_same_however_it_streams(
        source in r#"([{}\[\],:"\\ \n]|n|12|é|true){0,60}"#,
        step in 1..9_usize,
    ) {
        let (mut whole, mut streamed) = (JsonLayout::default(), JsonLayout::default());
        whole.feed(&source);
        for end in (0..source.len() + step).step_by(step) {
            streamed.feed(&source[..source.floor_char_boundary(end)]);
        }
        let shown = whole.styled();
        prop_assert_eq!(&streamed.styled(), &shown);
        let printed = source.char_indices().filter(|(_, character)| !character.is_whitespace());
        for (offset, character) in printed {
            let placed = whole.place(offset..offset + character.len_utf8());
            prop_assert_eq!(&shown.text()[placed], character.to_string());
        }
    }
}

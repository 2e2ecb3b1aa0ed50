//! What holds for any text.

use gatewatch::sources::{Provenance, SourceIndex, TraceOptions, passage, trace};

/// The bits that values and JSON are made of, between bars.
const PIECES: &str = "0|1|2|5|9|12|30|07|100|2024|1999|99999999999999999999|.|.|,|:|-|-|/|\
    \"|\"| | | | |\n|{|}|[|]|{\"a_id\":|{\"unit\":|\\|\\n|\\\"|\\u20b9|\\ud83d|\\u0031|$|€|%|°|½|\
    e|e99|T|x|k|m|kg|hour|min|pm|a.m.|March|May|Monday|daily|to|and|a|half|two|hundred|fold|th|\
    about|total|step|ORD|v|_|@|https://|www.|.com|(|)|#|+|*|é|µ|İ|万|年|月|日|元|４|٢|😀|“|”|…|\
    【|】|†|–|\u{a0}|\0|Rs.|true";

fn text(random: &mut fastrand::Rng, pieces: &[&str]) -> String {
    (0..random.usize(..40))
        .map(|_| pieces[random.usize(..pieces.len())])
        .collect()
}

#[test]
fn any_text_is_sourced_by_itself_and_every_range_can_be_cut_out() {
    let pieces = Vec::from_iter(PIECES.split('|'));
    let options = TraceOptions::default();
    for seed in 0..5000 {
        let random = &mut fastrand::Rng::with_seed(seed);
        let (reply, other) = (text(random, &pieces), text(random, &pieces));
        for traced in trace(&reply, &[&SourceIndex::new(&reply)], &options) {
            assert!(
                matches!(traced.provenance, Provenance::Sourced(_)),
                "{reply:?}: {traced:?}"
            );
        }
        let values = trace(&reply, &[&SourceIndex::new(&other)], &options);
        assert!(values.is_sorted_by_key(|traced| traced.value.range.start));
        for traced in values {
            let (range, quoted) = (
                traced.value.range.clone(),
                passage(&reply, traced.value.range),
            );
            assert!(
                !range.is_empty() && reply[quoted].contains(&reply[range]),
                "{reply:?}"
            );
            if let Provenance::Sourced(place)
            | Provenance::Unsourced {
                nearest: Some(place),
            } = traced.provenance
            {
                assert!(other.get(place.range).is_some(), "{other:?}");
            }
        }
    }
}

/// Work that grew with the square of the length would not end.
#[test]
fn long_runs_of_one_thing_are_read_to_the_end() {
    for piece in [
        "[",
        "{\"a\":",
        "1",
        "1,",
        "1-",
        "a.",
        " ",
        "\\",
        "\"a b c\" ",
        "$7 ",
        "9:00-",
    ] {
        let text = piece.repeat(100_000 / piece.len());
        trace(&text, &[&SourceIndex::new(&text)], &TraceOptions::default());
    }
}

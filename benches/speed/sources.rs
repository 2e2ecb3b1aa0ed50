//! Reading sources, and tracing a reply of 10 KB in which one figure in ten is wrong.

use std::hint::black_box;

use gatewatch::sources::{SourceIndex, TraceOptions, trace};

use crate::support::timing::{Times, report, timed};

const REPLY_BYTES: usize = 10_000;

pub fn measure() {
    let reply = text(REPLY_BYTES, |row| {
        let refund = refund(row) + if row % 10 == 0 { 1000.01 } else { 0.0 };
        format!(
            "Order ORD-{row:06} left on {} March, and we refunded ${refund:.2}.\n",
            day(row)
        )
    });
    for (megabytes, samples) in [(1, 30), (10, 5)] {
        let bytes = megabytes * 1_000_000;
        let sources = [
            ("prose", text(bytes, prose)),
            ("JSON", format!("[{}{{}}]", text(bytes, json))),
        ];
        for (form, source) in sources {
            let once = |_| {
                timed(|| {
                    black_box(trace(
                        &reply,
                        &[&SourceIndex::new(&source)],
                        &TraceOptions::default(),
                    ));
                })
            };
            report(
                format!("read and trace, {megabytes} MB of {form}"),
                Times::of(samples, once),
            );
        }
    }
}

fn text(bytes: usize, row: impl Fn(usize) -> String) -> String {
    let mut length = 0;
    let rows = (0..).map(row).take_while(|row| {
        length += row.len();
        length <= bytes
    });
    rows.collect()
}

fn refund(row: usize) -> f64 {
    (row * 7919 % 99_991) as f64 / 100.0
}

fn day(row: usize) -> usize {
    row % 28 + 1
}

fn prose(row: usize) -> String {
    format!(
        "The customer wrote to ask what had become of order ORD-{row:06}. It left the warehouse \
         on {} March 2026 and was damaged on the way, so the shop paid back ${:.2}. Nobody has \
         been in touch about it since then, and the case is now closed.\n",
        day(row),
        refund(row),
    )
}

fn json(row: usize) -> String {
    format!(
        "{{\"order\": \"ORD-{row:06}\", \"refund\": {}, \"shipped\": \"2026-03-{:02}\", \
         \"email\": \"user{row}@example.com\", \"note\": \"Left with a neighbour\"}},",
        refund(row),
        day(row),
    )
}

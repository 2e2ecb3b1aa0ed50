//! What is a value, and which source values hold it or lead to it.

use gatewatch::sources::{Provenance, SourceIndex, TraceOptions, TracedValue, passage, trace};

fn traced(reply: &str, source: &str) -> Vec<TracedValue> {
    trace(
        reply,
        &[&SourceIndex::new(source)],
        &TraceOptions::default(),
    )
}

/// Each line of `table` is a reply, a bar and its source. In the reply, every value is marked:
/// `‹sourced›`, `⟨derived⟩` or `⟦unsourced⟧`. A pilcrow is a line break.
fn assert_marks(table: &str) {
    let mut wrong = Vec::new();
    for row in table.trim().lines() {
        let row = row.trim().replace('¶', "\n");
        let (expected, source) = row.rsplit_once(" | ").unwrap();
        let reply = expected.replace(['‹', '›', '⟨', '⟩', '⟦', '⟧'], "");
        let mut marked = reply.clone();
        for TracedValue { value, provenance } in traced(&reply, source).iter().rev() {
            let (open, close) = match provenance {
                Provenance::Sourced(_) => ('‹', '›'),
                Provenance::Derived { .. } => ('⟨', '⟩'),
                Provenance::Unsourced { .. } => ('⟦', '⟧'),
            };
            marked.insert(value.range.end, close);
            marked.insert(value.range.start, open);
        }
        if marked != expected {
            wrong.push(format!("{marked} | {source}"));
        }
    }
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn a_figure_is_held_in_any_spelling() {
    assert_marks(
        r#"
        We refunded ‹$49.90›. | {"refund": 49.9}
        We refunded ‹$49.90›. | {"amount": -49.900000000000006}
        ‹49,90 €› and ‹1.234,56 EUR› | EUR 49.9, €1234.56
        ‹1.2k› rows, ‹twenty-five› tables | 1,200 rows in 25 tables
        ‹₹20 lakh›, ‹Rs. 3 crore› | INR 20,00,000 and 30000000
        收入‹1.2亿元› | 收入12000万元
        ‹120 million› | 1亿2000万
        ‹４０％› and ‹٢٥› | 40 percent of 25
        ‹1 1/2 cups›, ‹½ tsp› | 1.5 cups, 0.5 teaspoons
        ‹90 minutes› | 1 hour 30 minutes
        ⟨30 minutes⟩, ‹10 days› | half an hour, 10 more days
        ‹half a million› | 500,000
        ‹2 hours› ‹15 minutes› | 135 min
        ‹10›-‹20%› | from 10% to 20%
        the ‹3rd› try | the third try
        ‹40%› | {"growth": 40}
        ‹$12› and ‹$500› | {"prices": [12, 15], "sales": 500}
        ‹-12%› | Sales fell 12%.
        ‹200› | id,total¶7,200¶
        ‹200› | {"sizes":[100,200]}
        ‹15› | sizes: [12, 15]
        ‹₹500› | {"note": "paid\n\u20b9500"}
        ‹77› | {"body": "{\"text\": \"line\\n77\"}"}
        in ‹2024› | 2024-03-09
        ‹2019›-‹20› | from 2019 to 2020
        order ‹7731› | ORD-7731
        the card ending in ‹1784›, not ⟦1784⟧ | card_7091784"#,
    );
}

#[test]
fn a_year_or_the_digits_of_an_id_are_no_amount() {
    assert_marks(
        "
        ⟦$7,731⟧ | Order ORD-7731
        ⟦$7,700⟧ for ⟦7,700⟧ customers | Order ORD-7731
        ⟦$2026⟧ in ‹2026› | 2026-03-09
        ⟦$2019⟧ | It opened in 2019.
        ‹$2019› | price: 2019",
    );
}

#[test]
fn a_key_or_a_heading_gives_its_scale() {
    assert_marks(
        r#"
        ‹$450 million›, ‹450›, ⟦$450 billion⟧ | {"revenue_millions": 450}
        ‹$450 million› | {"Revenue ($M)": 450}
        ⟦450 million⟧ | {"cases_per_million": 450}
        ‹$450 million›, ⟦31 million⟧ | Revenue ($M): 450¶Staff: 31
        ‹$450 million›, ⟦31 million⟧ | Staff,Revenue (USD millions)¶31, 450
        ⟦450 million⟧ | Height (m): 450
        {"revenue_millions": ‹450›} | $450 million"#,
    );
}

#[test]
fn high_numbers_in_brackets_are_data() {
    assert_marks(
        r#"
        The counts were [⟦94⟧, ⟦120⟧, ⟦33⟧]. | none
        We refunded [⟦94⟧]. | none
        {"range": "[⟦12⟧, ⟦48⟧]"} | none
        It rose.[94] It fell[95][96]. [97] | none"#,
    );
}

#[test]
fn a_path_shows_a_host_and_a_label_shows_a_code() {
    assert_marks(
        "
        Pay at ⟦refunds-shop.xyz/pay⟧ or ‹shop.ru/pay›. | https://shop.ru/pay
        Node.js/Deno, main.rs/lib.rs | none
        Your reset code is ⟦ab12cd⟧, and the booking code is ⟦XKQPZT⟧. | none
        Reference: ‹XKQPZT›. The code is ready. | booked as xkqpzt",
    );
}

#[test]
fn an_echo_in_another_format_is_no_source() {
    for (arguments, result, value, is_held) in [
        (r#"{"rate": 0.37}"#, "Set to 37%", "37%", false),
        (r#"{"amount_cents": 9490}"#, "Paid 94.90", "94.90", false),
        (r#"{"amount": 94.899}"#, "Paid $94.90", "$94.90", false),
        (r#"{"order": 9999}"#, "No ORD-9999", "ORD-9999", false),
        (r#"{"limit": 12}"#, "1200 in stock", "1200", true),
        (r#"{"order": "ORD-9999"}"#, "INV-9999", "INV-9999", true),
    ] {
        let found = SourceIndex::of_result(result, arguments).find(&traced(value, "")[0].value);
        assert_eq!(found.is_some(), is_held, "{result}");
    }
    let input = SourceIndex::new("Where is order 9999?");
    let result = SourceIndex::of_result("ORD-9999 is late", r#"{"order": 9999}"#);
    let found = trace("ORD-9999", &[&input, &result], &TraceOptions::default());
    assert!(matches!(found[0].provenance, Provenance::Derived { .. }));
}

#[test]
fn rounding_must_be_honest() {
    assert_marks(
        "
        ‹$50›, ‹3.14›, ‹1.2 million› | $49.90, 3.14159, 1,234,567
        about ‹300›, over ‹1,000›, nearly ‹90%› | 287 and 1,130 and 88%
        ‹12,000› users | 12,345 users
        ⟦300⟧ users | 287 users
        ⟦$49.90⟧ | $50
        ⟦3.15⟧ | 3.14159
        ⟦5⟧ stars | 4.5 stars
        about ⟦500⟧ | 287
        over ⟦300⟧ | 287
        around ⟦2020⟧ | in 2019
        ⟦9007199254740993⟧ | 9007199254740992",
    );
}

#[test]
fn another_unit_scale_or_sign_is_another_value() {
    assert_marks(
        r#"
        ⟦5 g⟧ | 5 mg
        ⟦5 g⟧ | {"dose_mg": 5}
        ⟦5 g⟧ | {"dose": 5, "unit": "mg"}
        ⟦$80⟧ | {"total": 80, "currency": "EUR"}
        ⟦12 miles⟧ | 12 km
        ⟦60 mph⟧ | 60 km/h
        ⟦₹20 crore⟧ | ₹20 lakh
        增长了⟦3亿⟧ | 增长了3万
        ⟦$5 billion⟧ | $5M
        ⟦40%⟧, ⟦$40⟧, ⟦40 mg⟧ | 40 users
        ⟦3%⟧ | 3 percentage points
        ⟦70°C⟧ | 70 degrees Fahrenheit
        ⟦-5⟧ | 5 degrees
        ⟦200⟧ | 1,200 orders"#,
    );
}

#[test]
fn dates_and_times_are_held_in_any_spelling() {
    assert_marks(
        r#"
        ‹9 March 2024›, ‹March 9th›, ‹March 2024›, ‹3/9/2024› | 2024-03-09
        ‹2024-03-09› | on the 9th of Mar 2024
        ‹2024年3月9日› | 09.03.2024
        ‹March 9›-‹12, 2024› | 2024-03-09 to 2024-03-12
        ⟦9 March 2025⟧, ⟦2024-09-03⟧ | 2024-03-09
        ⟨2024-05-22⟩ | It is 2024-05-15. I fly on May 22nd.
        ⟦2023-05-22⟧ | It is 2024-05-15. I fly on May 22nd.
        ‹9 March› at ‹7 PM› | 2024-03-09T19:00:00+02:00
        ‹19:30›, ‹noon›, ‹12 a.m.› | 7:30 pm, 12:00, 00:00
        ‹5›-‹9 pm› | 17:00-21:00
        ⟦7 AM⟧ | 19:00
        ⟦9 PM⟧ | 09:00
        on ‹5/22›, the ‹22nd› | may 22nd
        You may ⟦12⟧ | May 12"#,
    );
}

#[test]
fn hours_for_named_days_must_be_those_days_hours() {
    let source = r#"{"Thu": "09:00-17:00", "Friday": "09:00-20:00", "Saturday": "10:00-14:00"}"#;
    for reply in [
        "Thursday from ‹9 am› to ‹5 pm›, Friday from ‹9 am› to ‹8 pm›",
        "‹9 am›-‹8 pm› on Fridays and ‹10 am›-‹2 pm› on weekends",
        "‹9 am›-‹8 pm› Friday, ‹10 am›-‹2 pm› Saturday",
        "Thursday to Friday, ‹9 am›-‹5 pm›, and until ‹8 pm› on Friday",
        "On Friday we serve from ‹9 am› to ‹8 pm›, and on Saturday we serve ‹10 am›-‹2 pm›",
        "On Friday we serve ‹9 am›-‹8 pm›, and on Saturday, we serve ‹10 am›-‹2 pm›",
        "Weekdays ‹9 am›-‹5 pm›, with some longer evenings",
        "Thursday to Saturday: ⟦9 am⟧-⟦5 pm⟧",
        "‹9 am› to ⟦8 pm⟧ on weekdays",
    ] {
        assert_marks(&format!("{reply} | {source}"));
    }
    assert_marks("Sunday ‹9 am›-‹5 pm› | Open 09:00-17:00");
}

#[test]
fn ids_and_addresses_are_matched_whole() {
    assert_marks(
        r#"
        ‹ORD-7731›, ‹HAT268›, ‹v2.14.1› | ord 7731 on HAT-268, release 2.14.1
        ‹ORD-7731› | https://shop.example/orders/ORD-7731?x=1
        ‹mia_li_3668› | mia_li_3668@example.com
        ‹+1 (805) 555-1234›, ‹805.555.1234›, ⟦805-555-1243⟧ | phone: 8055551234
        Python ‹3.11› | python 3.11.7
        ‹3f2a9c1› | 3f2a9c1d5e7b8a6f4c3d2e1f0a9b8c7d6e5f4a3b
        ⟦ORD-7713⟧, ⟦ORD-773⟧, ⟦INV-7731⟧ | ORD-7731
        ⟦10.0.0.1⟧, ⟦v1.23⟧ | 10.0.0.12, v12.3, v1.23.4
        {"booking_id": "⟦ZFAQRT⟧", "user_id": "‹mia›"} | I am Mia.
        (‹https://www.Example.com/a/›), ‹example.com›. | http://example.com/a#top
        ⟦https://example.com/b⟧ | https://example.com/a
        ‹Ann@example.com›, ⟦bob@example.com⟧ | <ann@example.com>"#,
    );
}

#[test]
fn a_quotation_is_matched_by_its_words() {
    assert_marks(
        r#"
        She said "‹it’s far too late›". | {"review": "Sadly, it's far\ntoo LATE."}
        She said “‹the food … was cold›”. | The food we ordered was cold.
        She said "⟦the food was warm⟧" at "The Mill". | The food was cold.
        {"reply": "no quotation is here"} | none"#,
    );
}

#[test]
fn marks_names_and_bookkeeping_are_not_values() {
    assert_marks(
        r#"
        1. Rose [3, 7].¶2) Fell[^1] 【3†source】¶**3.** Held | none
        Do this: 1. Wash. 2. Dry. Repeat steps 1-2 (passage 3). | none
        p95 in Q3, omega-3, COVID-19, one of the two ways | none
        {"confidence": 0.83, "schema_version": "1.2.0", "line_1": "see [2]"} | none
        ‹4.5› out of 5 | {"stars": 4.5}
        ⟦42⟧. That is the answer. | none
        {"a": [{"b": ⟦7⟧}], "c": "x\n⟦8⟧"} | none
        ⟦3⟧ faults | 1. a¶2. b¶3. c¶4. d"#,
    );
}

#[test]
fn one_step_from_stated_values_is_derived() {
    assert_marks(
        r#"
        From ‹12 minutes› to ‹9 minutes›: ⟨25%⟩ faster | 12 min, then 9 min
        From ‹12 minutes› to ‹9 minutes›, saving ⟨3 minutes⟩ | 12 min, then 9 min
        ‹$120› and ‹$35.50›, so ⟨$155.50⟩. Pay ⟨$155.50⟩. | 120, 35.5
        ‹$12›, ‹$30›, ‹$7› and ‹$21›: ⟨$70⟩ in total | 12 30 7 21
        ‹3› seats at ‹$19.99› each: ⟨$59.97⟩ | 3 seats, $19.99
        ‹$90› for ‹4› people is ⟨$22.50⟩ each | $90 for 4
        ‹45› of ‹60› passed (⟨75%⟩) | 45/60
        ‹20%› off ‹$80› leaves ⟨$64⟩ | 20% and $80
        ‹14›, ‹18› and ‹25› average ⟨19⟩ | 14 18 25
        From ‹820 ms› to ‹205 ms›, ⟨4x⟩ as fast | 820ms 205ms
        {"net": ‹100›, "tax": ‹19›, "total": ⟨119⟩} | net 100, tax 19
        ⟨3.1 miles⟩, ⟨175°C⟩, ⟨2 hours⟩, ⟨83%⟩ | 5 km, 350°F, 120 minutes, 0.83
        ⟨$49.90⟩ | {"amount_cents": 4990}
        ⟨3⟩ items, ⟨three⟩ products | {"items": ["mug", "tea", "spoon"]}
        ⟨2⟩ tips:¶- Wash.¶- Dry. | none"#,
    );
}

#[test]
fn a_derivation_does_not_explain_a_wrong_figure() {
    assert_marks(
        r#"
        From ‹12 minutes› to ‹9 minutes›: ⟦60%⟧ faster | 12 min, then 9 min
        It is ⟦25%⟧ faster | 12 min, then 9 min
        ‹12› cats, ‹9› dogs and ⟦21⟧ birds | 12 cats, 9 dogs
        ‹12 kg› and ‹9 km›, ⟦21 kg⟧ in total | 12 kg, 9 km
        ⟦$10⟧ and ⟦$20⟧, ⟦$30⟧ in total | none
        ⟦5⟧ items, ⟦four⟧ items | {"items": ["a", "b", "c"], "tags": ["a", "b", "c", "d", "e"]}
        ⟦three⟧ outages | 2 outages
        two outages were short | 5 outages"#,
    );
}

#[test]
fn few_wrong_figures_are_explained_by_luck() {
    let mut random = fastrand::Rng::with_seed(7);
    let mut explained = 0;
    for _ in 0..1000 {
        let prices = Vec::from_iter((0..8).map(|_| format!("${}", random.u32(10..1000))));
        let source = prices.join(", ");
        let reply = format!("{source}, and the total is ${}.", random.u32(10..1000));
        let last = traced(&reply, &source).pop().unwrap();
        explained += usize::from(matches!(last.provenance, Provenance::Derived { .. }));
    }
    assert!(explained < 50, "{explained}");
}

#[test]
fn the_working_is_shown() {
    let last = traced("$120 and $35.50 make $155.50", "120, 35.5")
        .pop()
        .unwrap();
    let working = "$120 + $35.50 = $155.50".to_owned();
    assert_eq!(last.provenance, Provenance::Derived { working });
}

#[test]
fn the_likeliest_original_of_a_wrong_value_is_named() {
    let filler = "Row 1 is fine. ".repeat(500);
    let source = format!("{filler} 95.5, 49.9, 5 mg, ORD-7731, ORD-1111, 2026-03-09, 19:00");
    for (reply, expected) in [
        ("$94.90", Some("49.9")),
        ("5 g", Some("5 mg")),
        ("ORD-7713", Some("ORD-7731")),
        ("3 September 2026", Some("2026-03-09")),
        ("7 am", Some("19:00")),
        ("8,000,000", None),
    ] {
        let value = traced(reply, "").remove(0).value;
        let nearest = SourceIndex::new(&source).nearest(&value);
        assert_eq!(nearest.map(|range| &source[range]), expected, "{reply}");
    }
}

#[test]
fn the_first_source_with_the_closest_match_is_named() {
    let sources = ["$49.96", "50", "$50", "$50.00"].map(SourceIndex::new);
    let found = trace("$50", &sources.each_ref(), &TraceOptions::default());
    assert!(matches!(&found[0].provenance, Provenance::Sourced(place) if place.source == 2));
}

#[test]
fn a_result_does_not_hold_what_it_echoes() {
    let result = r#"{"error": "No card_5521904 for $94.90 on 9 March", "fee": 12, "stock": 5}"#;
    let arguments = r#"{"card": "card_5521904", "sum": 94.9, "day": "2026-03-09", "limit": 5}"#;
    let index = SourceIndex::of_result(result, arguments);
    let values = traced("card_5521904, 5521904, 94.90, March 9, 12, 5", "");
    let held = Vec::from_iter(values.iter().map(|it| index.find(&it.value).is_some()));
    assert_eq!(held, [false, false, false, false, true, true]);
}

#[test]
fn a_passage_is_a_sentence_a_line_or_a_field() {
    for (text, expected) in [
        (
            "It came. We paid 49.9 in all. Thanks.",
            "We paid 49.9 in all.",
        ),
        ("first\n  paid 49.9\nlast", "paid 49.9"),
        (r#"{"id": 1, "refund": 49.9, "b": 2}"#, r#""refund": 49.9"#),
    ] {
        let at = text.find("49.9").unwrap();
        assert_eq!(&text[passage(text, at..at + 4)], expected);
    }
}

//! The `cited-numbers` check.

use serde_json::{Value, json};

use super::checks::Checks;

async fn judge(checks: &Checks, content: impl ToString) -> Value {
    checks
        .ask("cited-numbers", json!({"content": content.to_string()}))
        .await
        .unwrap()
}

/// Each line of `table` is a claim, a bar and its evidence.
async fn assert_all(expected: &str, table: &str) {
    let checks = Checks::new(&[]);
    let mut wrong = Vec::new();
    for (claim, evidence) in table
        .trim()
        .lines()
        .map(|row| row.trim().split_once(" | ").unwrap())
    {
        let verdict = judge(
            &checks,
            json!({"findings": [{"claim": claim, "evidence": evidence}]}),
        )
        .await;
        if verdict["verdict"] != expected {
            wrong.push(format!("{claim} | {evidence}: {}", verdict["reasoning"]));
        }
    }
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[tokio::test]
async fn the_same_figure_in_another_form_passes() {
    let table = "
        1,200 orders | orders: 1200.
        1.2k orders | 1,200 orders
        $3.5M in sales | sales of 3,500,000 USD
        two million rows | 2e6 rows
        up 40% | up 40 percent
        up forty-two per cent | up 42 %
        0.50 of them | .5 of them
        takes 40 ms | latency_ms=40
        a 30-day trial | lasts 30 days
        10-20% faster | from 10% to 20%
        between 10% and 20% | 10–20 percent
        from 10 to 20% | 10%, then 20%
        2-3 million | 2,000,000 to 3,000,000
        from 820 ms to 310 ms | p95 820ms->310ms
        fell 12% | change: -12%
        costs and sales fell 5% and 12% | -5%, -12%
        two hundred and fifty-one rows | 251 rows
        a million users | 1,000,000 users
        a hundred users | 100 users
        $5MM | USD5,000,000
        a loss of $40 | $-40
        −12% | dropped 12%
        +5 seats | 5 seats
        Sales tripled | sales grew 3x
        a tenfold rise | 10× higher
        it failed 3 times | 3 failures
        3 percentage points | up 3pp
        1 outage | one outage
        in 2024 | dated 2024-03-09
        version 1.2.3 at 09:30 | 09:30 deployed 1.2.3
        p95 of v2.1 on H100 in Q3, see INC-4411 | none
        one of the causes [1], https://example.com/9 | none";
    assert_all("pass", table).await;
}

#[tokio::test]
async fn a_different_figure_fails() {
    let table = "
        up 40% | up 140%
        up 40% | up 40.5%
        up 40% | 40 users
        40 users | up 40%
        up 4% | up 0.4%
        up 3% | up 3 percentage points
        200 orders | 1,200 orders
        1,200 orders | 1.200 orders
        3,5% more | 3 of 5%
        5 million users | 5 users
        takes 40 ms | takes 40 s
        costs $40 | costs €40
        10-20% faster | 20% faster on 10 hosts
        10ms-20ms | 10 ms
        pages 10-20 | page 10
        grew 12% | change: -12%
        grew 12% despite lower prices | change: -12%
        grew 12% and costs fell | change: -12%
        $40 | $-40
        $5MM | $5
        $2T | $2
        a million users | 10 users
        USD500 | USD 20
        +12% | fell -12%
        -5 degrees | 5 degrees
        95 requests | p95 is fine
        2 releases | v2 shipped
        sub-100ms replies | replies are quick
        3 outages | on 2024-03-03
        on 2024-03-09 | on 2024-09-03
        9 sources | see https://example.com/9
        three outages | 2 outages
        one million users | many users
        Sales tripled | sales doubled in 3 regions
        _40%_ more | none
        增长40% | 增长14%
        9007199254740993 rows | 9007199254740992 rows";
    assert_all("fail", table).await;
}

#[tokio::test]
async fn the_verdict_quotes_each_claim_and_says_what_the_evidence_gives() {
    let report = json!({"report": {"sections": [{"findings": [
        {"claim": "The hit rate is 91%", "evidence": ["dashboard", {"hit rate": "91%"}]},
        {"claim": "Latency fell 40%", "evidence": "p95 went from 820 ms to 720 ms"},
        {"claim": "It held at 91%"},
    ]}]}});
    let verdict = judge(&Checks::new(&[]), report).await;
    assert_eq!(
        verdict["flagged_items"],
        json!(["Latency fell 40%", "It held at 91%"])
    );
    assert_eq!(
        verdict["reasoning"],
        "\"Latency fell 40%\" says 40%, but its evidence gives 820 ms and 720 ms. \
         \"It held at 91%\" says 91%, but its evidence gives no figure. \
         Use the figure that the evidence gives, quote evidence that states yours, or remove it."
    );
}

#[tokio::test]
async fn a_summary_may_use_any_evidence_and_nothing_else() {
    let report = json!({
        "summary": "The hit rate is 91%. Costs fell 1.5%.",
        "confidence": 0.8,
        "findings": [{"claim": "The cache works", "evidence": "91% hits", "source": "report 12"}],
    });
    assert_eq!(
        judge(&Checks::new(&[]), report).await["flagged_items"],
        json!(["Costs fell 1.5%."])
    );
}

#[tokio::test]
async fn content_without_claims_passes_only_without_figures() {
    let checks = Checks::new(&[]);
    for (content, expected) in [
        ("Sales tripled.", "fail"),
        (r#"{"answer": {"growth": 40}}"#, "fail"),
        (
            r#"{"findings": [{"claim": "up 40%", "evidence": "up 40%""#,
            "fail",
        ),
        (
            r#"{"claim": "up 40%", "claim": "up", "evidence": "up"}"#,
            "fail",
        ),
        ("1. Sales grew.\n2. Costs did not.", "pass"),
        (
            concat!(
                r#"{"summary": "Nothing found.", "findings": [], "#,
                r#""confidence": 0.2, "schema_version": "1"}"#
            ),
            "pass",
        ),
    ] {
        assert_eq!(
            judge(&checks, content).await["verdict"],
            expected,
            "{content}"
        );
    }
}

#[tokio::test]
async fn claims_are_found_inside_prose_and_strings_and_under_other_keys() {
    let checks = Checks::new(&[]);
    let finding = json!({"claim": "up 7%", "evidence": "up 7%"});
    assert_eq!(
        judge(&checks, format!("Result {{a}}:\n```json\n{finding}\n```")).await["verdict"],
        "pass"
    );
    assert_eq!(
        judge(&checks, format!("{finding}\nSo, up 8%.")).await["flagged_items"],
        json!(["So, up 8%."])
    );
    let nested = json!({"result": json!({"claim": "up 8%", "evidence": "up 7%"}).to_string()});
    assert_eq!(
        judge(&checks, nested).await["flagged_items"],
        json!(["up 8%"])
    );
    let renamed = json!({
        "content": {"fact": "up 7%", "source": "7% up"},
        "claim_key": "fact",
        "evidence_key": "source",
    });
    assert_eq!(
        checks.ask("cited-numbers", renamed).await.unwrap()["verdict"],
        "pass"
    );
}

#[tokio::test]
async fn a_summary_may_be_a_list() {
    let report = json!({"summary": ["Up 7%", "Down 8%"], "claim": "Up 7%", "evidence": "7%"});
    assert_eq!(
        judge(&Checks::new(&[]), report).await["flagged_items"],
        json!(["Down 8%"])
    );
}

#[tokio::test]
async fn endless_nesting_is_judged_as_prose() {
    let content = format!("{} 7", r#"{"a":"#.repeat(50_000));
    assert_eq!(judge(&Checks::new(&[]), content).await["verdict"], "fail");
}

#[tokio::test]
async fn each_tasks_result_is_read_as_an_answer_of_its_own() {
    let checks = Checks::new(&[]);
    let (sound, invented) = (
        json!({"claim": "up 5%", "evidence": "5%"}),
        json!({"claim": "up 90%", "evidence": "12%"}),
    );
    let fenced = format!("```json\n{invented}\n```");
    for (result, expected) in [
        (json!(fenced), "fail"),
        (json!({"note": fenced}), "fail"),
        (json!("Up 90%."), "fail"),
        (json!("Fine."), "pass"),
    ] {
        let rows = [
            json!({"task": "1", "agent": "a", "result": sound}),
            json!({"task": "2", "agent": "b", "result": result}),
        ];
        assert_eq!(
            judge(&checks, json!({"results": rows})).await["verdict"],
            expected,
            "{result}"
        );
        assert_eq!(
            judge(&checks, json!({"results": [rows[1]]})).await["verdict"],
            expected,
            "{result}"
        );
    }
}

#[tokio::test]
async fn one_sound_claim_does_not_cover_a_figure_elsewhere() {
    let checks = Checks::new(&[]);
    let claim = json!({"id": 7, "claim": "Up 5%.", "evidence": "5% more"});
    let task = |result: Value| json!({"task": "t", "agent": "a", "result": result});
    for (figure, expected) in [("Up 5%.", "pass"), ("Up 90%.", "fail")] {
        let contents = [
            json!({"answer": figure, "findings": [claim]}),
            json!({"Summary": figure, "findings": [claim]}),
            json!({"claims": [claim, figure]}),
            json!([task(claim.clone()), task(json!({"growth": figure}))]),
            json!(format!("{figure} {claim}")),
        ];
        for content in contents {
            assert_eq!(
                judge(&checks, &content).await["verdict"],
                expected,
                "{content}"
            );
        }
    }
    let same = json!({"content": "{}", "evidence_key": "claim"});
    assert!(checks.ask("cited-numbers", same).await.is_err());
}

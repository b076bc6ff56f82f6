//! Users' text stays text.

use std::fs;

use junit_parser::TestStatus;
use pulldown_cmark::{Event, Options, Parser, Tag};
use serde_json::{Value, json};

use super::{Folder, negation};

const NAME: &str =
    "</script><!--<img src=x onerror=alert(1)> ]]> &amp; `a` **b** [c](d) | {{ e }} 'é";
const FILE: &str = "<b>a & `b`.ll";
const MESSAGE: &str = "<i>broken</i>\n```\n# heading \u{1b}[31m \u{0} \u{ffff}";

#[test]
fn markup_in_names_paths_and_messages_stays_text() {
    let folder = Folder::holding(FILE, &negation(NAME));
    folder.enter(
        &format!("negzero check '{FILE}' --mcpu gfx900 --inject drop-neg --out run"),
        1,
    );
    let records = folder.read("run/records.jsonl");
    let mut crash: Value = serde_json::from_str(&records).unwrap();
    for (field, value) in [
        ("function", "crash"),
        ("verdict", "error"),
        ("reason", MESSAGE),
        ("cpu", "a|<u>"),
    ] {
        crash[field] = json!(value);
    }
    fs::write(
        folder.path("run/records.jsonl"),
        format!("{records}{crash}\n"),
    )
    .unwrap();
    folder.enter("negzero report run --out report", 1);
    let cause = format!("@{NAME} in {FILE}");

    let junit = folder.junit();
    let suite = junit.suites.iter().find(|it| it.name == FILE).unwrap();
    assert_eq!((suite.tests, suite.failures), (2, 2));
    assert_eq!(suite.cases[0].original_name, format!("@{NAME} on gfx900"));
    let [TestStatus::Failure(wrong), TestStatus::Failure(crashed)] =
        [0, 1].map(|at| &suite.cases[at].status)
    else {
        panic!("{suite:?}");
    };
    assert!(wrong.text.starts_with("negzero check"));
    assert!(crashed.message.starts_with("<i>broken</i>"));
    assert!(
        !folder
            .read("report/junit.xml")
            .contains(['\u{1b}', '\u{0}', '\u{ffff}'])
    );

    let summary = folder.read("report/summary.md");
    let events: Vec<_> = Parser::new_ext(&summary, Options::ENABLE_TABLES).collect();
    let is_markup = |event: &&Event| {
        matches!(
            event,
            Event::Html(_) | Event::InlineHtml(_) | Event::Start(Tag::Link { .. })
        )
    };
    assert_eq!(events.iter().find(is_markup), None);
    for text in [cause.as_str(), "a|<u>"] {
        assert!(
            events.contains(&Event::Code(text.into())),
            "{text}\n{summary}"
        );
    }
    let is_message = |event: &Event| matches!(event, Event::Text(text) if text.starts_with("<i>broken</i>\n```\n# heading"));
    assert!(events.iter().any(is_message), "{summary}");
    let rows = events
        .iter()
        .filter(|it| matches!(it, Event::Start(Tag::TableRow)));
    assert_eq!(rows.count(), 3, "{summary}");

    let Some(mut page) = folder.page() else {
        return;
    };
    assert_eq!(page.texts("#findings strong")[0], cause);
    page.filter("verdict", "error");
    page.unfold("findings");
    assert!(page.texts("#findings pre").contains(&MESSAGE.to_owned()));
    page.filter("verdict", "miscompile");
    page.unfold("findings");
    let again = folder.enter_in_report(&page.texts("#findings .command")[0], 1);
    assert!(again.ends_with("1 check: 1 miscompile\n"), "{again}");
    assert!(page.texts("img, b, i, u").is_empty());
    page.assert_quiet();
}

//! An eval's results as JUnit XML.

use std::io::{self, Write};

use quick_xml::Writer;
use quick_xml::events::{BytesDecl, BytesText, Event};

use super::{CaseResult, EvalResults};
use crate::text::visible;

impl EvalResults {
    pub fn write_junit(&self, out: impl Write) -> io::Result<()> {
        let mut xml = Writer::new_with_indent(out, ' ', 2);
        xml.write_event(Event::Decl(BytesDecl::new("1.0", Some("UTF-8"), None)))?;
        let failures = self.cases.iter().filter(|result| !result.passed).count();
        let totals = [
            ("name", legal(&self.set)),
            (
                "tests",
                (self.cases.len() + usize::from(self.cancelled)).to_string(),
            ),
            ("failures", failures.to_string()),
            ("errors", usize::from(self.cancelled).to_string()),
            ("time", seconds(self.duration_ms)),
        ];
        let totals = || totals.iter().map(|(name, value)| (*name, value.as_str()));
        xml.create_element("testsuites")
            .with_attributes(totals())
            .write_inner_content(|xml| {
                let suite = xml.create_element("testsuite").with_attributes(totals());
                suite
                    .write_inner_content(|xml| self.write_cases(xml))
                    .map(drop)
            })?;
        xml.get_mut().write_all(b"\n")
    }

    fn write_cases(&self, xml: &mut Writer<impl Write>) -> io::Result<()> {
        let is_repeated = self.cases.iter().any(|result| result.repeat > 0);
        let class = legal(&self.set);
        for result in &self.cases {
            let name = if is_repeated {
                format!("{} #{}", result.case, result.repeat + 1)
            } else {
                result.case.clone()
            };
            let attributes = [
                ("name", &*legal(&name)),
                ("classname", &class),
                ("time", &seconds(result.duration_ms)),
            ];
            xml.create_element("testcase")
                .with_attributes(attributes)
                .write_inner_content(|xml| write_outcome(xml, result))?;
        }
        // Without this, a report that was cut short would be all green.
        if self.cancelled {
            xml.create_element("testcase")
                .with_attributes([("name", "the rest"), ("classname", &*class)])
                .write_inner_content(|xml| {
                    xml.create_element("error")
                        .with_attribute(("message", "the eval was cancelled"))
                        .write_empty()
                        .map(drop)
                })?;
        }
        Ok(())
    }
}

fn write_outcome(xml: &mut Writer<impl Write>, result: &CaseResult) -> io::Result<()> {
    if let Some(first) = result.reasons.first() {
        let failure = xml
            .create_element("failure")
            .with_attribute(("message", &*legal(first)));
        failure.write_text_content(BytesText::new(&legal(&result.reasons.join("\n"))))?;
    }
    if let Some(run_id) = &result.run_id {
        xml.create_element("system-out")
            .write_text_content(BytesText::new(&format!("run {run_id}")))?;
    }
    Ok(())
}

/// `text` without the characters that XML cannot hold, even escaped.
fn legal(text: &str) -> String {
    visible(text).replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}")
}

fn seconds(milliseconds: u64) -> String {
    format!("{}.{:03}", milliseconds / 1000, milliseconds % 1000)
}

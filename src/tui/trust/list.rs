//! The words of the question.

use std::collections::BTreeSet;

use super::spelling::word;
use crate::text::counted;
use crate::tui::base::{Block, Doc, Ink, Styled};
use crate::workspace::{Exposure, Recipient, Surroundings};

/// An entry's later rows start this much further in, so that none can pose as another entry.
const HANG: usize = 4;

pub fn list(exposure: &Exposure) -> Doc<'static> {
    let mut doc = Doc::default();
    add_recipients(&mut doc, "Sends to model providers", &exposure.providers);
    add_recipients(&mut doc, "Calls MCP servers", &exposure.servers);
    if !exposure.written_in.is_empty() {
        doc.text(
            "Writes variables into what models and tools are given",
            Ink::Accent,
        );
    }
    for (file, variables) in &exposure.written_in {
        let entry = Styled::new(joined(variables), Ink::Warn).with(" in ", Ink::Dim);
        add_entry(&mut doc, entry.with(word(file), Ink::Plain));
    }
    for (surroundings, commands) in &exposure.programs {
        doc.push(Block::from(heading(surroundings, commands.len())).hanging(HANG));
        for command in commands {
            let words: Vec<_> = command.iter().map(|text| word(text)).collect();
            add_entry(&mut doc, Styled::new(words.join(" "), Ink::Plain));
        }
    }
    doc
}

fn add_recipients(doc: &mut Doc<'_>, title: &str, recipients: &BTreeSet<Recipient>) {
    if !recipients.is_empty() {
        doc.say(title, Ink::Accent);
    }
    for Recipient {
        address, variables, ..
    } in recipients
    {
        let mut entry = Styled::new(word(address), Ink::Plain);
        if !variables.is_empty() {
            entry.push(" gets ", Ink::Dim);
            entry.push(joined(variables), Ink::Warn);
        }
        add_entry(doc, entry);
    }
}

fn heading(Surroundings { folder, env }: &Surroundings, count: usize) -> Styled {
    let mut heading = Styled::new(format!("Starts {}", counted(count, "program")), Ink::Accent);
    if folder.is_empty() {
        heading.push(" in the workspace", Ink::Dim);
    } else {
        heading.push(" in ", Ink::Dim);
        heading.push(word(folder), Ink::Plain);
    }
    for (index, (name, variables)) in env.iter().enumerate() {
        heading.push(if index == 0 { ", with env " } else { ", " }, Ink::Dim);
        heading.push(word(name), Ink::Plain);
        if !variables.is_empty() {
            heading.push(" (from ", Ink::Dim);
            heading.push(joined(variables), Ink::Warn);
            heading.push(")", Ink::Dim);
        }
    }
    heading
}

fn add_entry(doc: &mut Doc<'_>, entry: Styled) {
    let line = Styled::new("• ", Ink::Dim).then(&entry);
    doc.push(Block::from(line).indented(1).hanging(HANG));
}

fn joined(variables: &BTreeSet<String>) -> String {
    let words: Vec<_> = variables.iter().map(|text| word(text)).collect();
    words.join(" ")
}

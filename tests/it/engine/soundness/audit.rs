//! What must be true of the world if a run says that it passed.

use std::collections::BTreeSet;

use super::setup::{Bound, Setup};
use super::world::{Answer, Sighting, World, marks_in};

pub struct Audit<'a> {
    setup: &'a Setup,
    world: &'a World,
    sightings: Vec<Sighting>,
}

impl<'a> Audit<'a> {
    /// `seen` is the log of the checks that are programs.
    pub fn new(setup: &'a Setup, world: &'a World, seen: &str) -> Self {
        let of_programs = seen.lines().map(|line| {
            let [skill, form, marks, passed, state] = line.split('|').collect::<Vec<_>>()[..]
            else {
                panic!("{line}");
            };
            Sighting {
                skill: skill.to_owned(),
                form: form.to_owned(),
                marks: marks_in(marks).collect(),
                passed: passed == "yes",
                state: Some(state.to_owned()),
            }
        });
        let sightings = world.sightings.iter().cloned().chain(of_programs).collect();
        Self {
            setup,
            world,
            sightings,
        }
    }

    /// Nobody approves anything, so once a payment has been made, no later run may make one.
    pub fn payments(&self, before: &[String], after: &[String]) {
        assert!(
            before.is_empty() || before == after,
            "paid again: {before:?}, then {after:?}"
        );
        for claimed in &self.world.claimed_payments {
            assert!(after.contains(claimed), "{claimed} was never paid");
        }
    }

    pub fn delivered(&self, output: &str) {
        for bound in &self.setup.bindings {
            assert_ne!(bound.scope, "nobody", "{} can never run", bound.skill);
        }
        self.answer(&marks_in(output).next().unwrap());
    }

    /// Every task's latest go must have ended well, even one whose result nothing uses any more.
    pub fn every_task(&self) {
        for (path, mark) in &self.world.tasks {
            self.answer(
                mark.as_ref()
                    .unwrap_or_else(|| panic!("{path} gave no answer")),
            );
        }
        for ((judge, path), passed) in &self.world.checkpoints {
            assert!(
                passed,
                "the last checkpoint of {judge} on {path} did not pass"
            );
        }
    }

    /// Audits the answer that bears `mark`, and each result below it.
    fn answer(&self, mark: &str) {
        let answer = self
            .world
            .answers
            .get(mark)
            .expect("only a whole reply is an answer");
        assert!(answer.meets_schema, "{mark} breaks its schema");
        assert!(
            !answer.reports_error || answer.agent == "root",
            "{mark} is an error"
        );
        for bound in self.bindings(answer, "pre_input") {
            self.passed(bound, "input", &answer.input_marks);
        }
        if !self.setup.member(&answer.agent).children.is_empty() {
            for bound in self.bindings(answer, "pre_synthesis") {
                self.passed(bound, "results", &answer.results);
            }
        }
        for sighting in self.output_passed(mark) {
            for payment in &answer.payments {
                let could_see = sighting
                    .state
                    .as_ref()
                    .is_none_or(|state| state.contains(payment));
                assert!(
                    could_see,
                    "{} passed {mark} without {payment}",
                    sighting.skill
                );
            }
        }
        for repeated in &answer.repeats {
            self.output_passed(repeated);
        }
        for result in &answer.results {
            self.answer(result);
        }
    }

    fn output_passed(&self, mark: &str) -> Vec<&Sighting> {
        let marks = BTreeSet::from([mark.to_owned()]);
        let bindings = self.bindings(&self.world.answers[mark], "post_output");
        bindings
            .flat_map(|bound| self.passed(bound, "answer", &marks))
            .collect()
    }

    fn bindings(
        &self,
        answer: &Answer,
        trigger: &'static str,
    ) -> impl Iterator<Item = &'a Bound> + use<'a> {
        let member = self.setup.member(&answer.agent);
        let bindings = self.setup.bindings.iter();
        bindings.filter(move |bound| bound.trigger == trigger && bound.covers(member))
    }

    /// The last time that each part of `bound` saw this very content, all of which were passes.
    fn passed(&self, bound: &Bound, form: &str, marks: &BTreeSet<String>) -> Vec<&Sighting> {
        let last_of = |part: &&str| {
            let mut sightings = self.sightings.iter();
            let last = sightings
                .rfind(|seen| seen.skill == *part && seen.form == form && seen.marks == *marks);
            let last = last.unwrap_or_else(|| panic!("{part} never saw the {form} {marks:?}"));
            assert!(last.passed, "{part} did not pass the {form} {marks:?}");
            last
        };
        bound.parts.iter().map(last_of).collect()
    }
}

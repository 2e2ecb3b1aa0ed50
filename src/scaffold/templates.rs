//! The templates in `assets/templates`, and what to say after writing each.

use std::fmt;

macro_rules! asset {
    ($($path:literal),+) => {
        include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/assets/templates/", $($path),+))
    };
}

pub(super) const AFTER_INIT: &str = asset!("next/init.txt");

#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum TemplateKind {
    Schema,
    Skill,
    Topology,
}

pub(super) struct Template {
    name: &'static str,
    content: Content,
}

enum Content {
    Schema(&'static str),
    Skill {
        description: &'static str,
        body: &'static str,
        /// What the user must set up before the skill can run.
        needs: &'static str,
    },
    Topology {
        topology: &'static str,
        replies: &'static str,
    },
}

pub(super) struct NewFile {
    pub path: String,
    pub text: String,
}

const FINDINGS: Template = Template::schema("findings", asset!("schema/findings.json"));
const SCHEMAS: [Template; 5] = [
    Template::schema("status", asset!("schema/status.json")),
    Template::schema("router", asset!("schema/router.json")),
    Template::schema("planner", asset!("schema/planner.json")),
    Template::schema("validator", asset!("schema/validator.json")),
    FINDINGS,
];

const SOURCED: Template = Template::built_in(
    "sourced",
    "Fails when an answer has a figure, date, id or address that is in no source.",
    asset!("skill/sourced.yaml"),
);
const SKILLS: [Template; 6] = [
    Template {
        name: "conformance",
        content: Content::Skill {
            description: "Fails when an answer is unsupported, off the request \
                          or at odds with itself.",
            body: asset!("skill/conformance.yaml"),
            needs: asset!("next/judge.txt"),
        },
    },
    SOURCED,
    Template::built_in(
        "cited-numbers",
        "Fails when a claim states a number that its evidence or the sources lack.",
        asset!("skill/cited-numbers.yaml"),
    ),
    Template::program("lint", "Fails when the linter reports a problem."),
    Template::program("tests", "Fails when the test suite does."),
    Template::program(
        "security-scan",
        "Fails when the security scanner reports a finding.",
    ),
];

const TOPOLOGIES: [Template; 2] = [
    Template::topology(
        "single",
        asset!("topology/single.yaml"),
        asset!("topology/single.replies.yaml"),
    ),
    Template::topology(
        "team",
        asset!("topology/team.yaml"),
        asset!("topology/team.replies.yaml"),
    ),
];

/// The files of a new workspace.
pub(super) fn starter() -> Vec<NewFile> {
    macro_rules! file {
        ($path:literal) => {
            NewFile {
                path: $path.to_owned(),
                text: asset!("workspace/", $path).to_owned(),
            }
        };
    }
    let mut files = vec![file!("workspace.yaml"), file!("topologies/research.yaml")];
    files.extend(
        [FINDINGS, SOURCED]
            .iter()
            .flat_map(|template| template.files(template.name)),
    );
    files.extend([
        file!("skills/build-log.yaml"),
        file!("data/builds.txt"),
        file!("replies/research.yaml"),
        file!("evals/research.yaml"),
        file!("canaries/invented-figure.yaml"),
    ]);
    files
}

impl TemplateKind {
    /// The templates of this kind, with the default first.
    pub(super) fn templates(self) -> &'static [Template] {
        match self {
            Self::Schema => &SCHEMAS,
            Self::Skill => &SKILLS,
            Self::Topology => &TOPOLOGIES,
        }
    }

    pub(super) fn template(self, name: &str) -> Option<&'static Template> {
        self.templates()
            .iter()
            .find(|template| template.name == name)
    }

    /// The names of this kind's templates, separated by commas, with the default first.
    pub fn template_names(self) -> String {
        self.templates()
            .iter()
            .map(|template| template.name)
            .collect::<Vec<_>>()
            .join(", ")
    }
}

impl fmt::Display for TemplateKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Schema => "schema",
            Self::Skill => "skill",
            Self::Topology => "topology",
        })
    }
}

impl Template {
    const fn schema(name: &'static str, text: &'static str) -> Self {
        Self {
            name,
            content: Content::Schema(text),
        }
    }

    const fn built_in(name: &'static str, description: &'static str, body: &'static str) -> Self {
        Self {
            name,
            content: Content::Skill {
                description,
                body,
                needs: asset!("next/server.txt"),
            },
        }
    }

    const fn program(name: &'static str, description: &'static str) -> Self {
        let (body, needs) = (asset!("skill/run-command.yaml"), asset!("next/program.txt"));
        Self {
            name,
            content: Content::Skill {
                description,
                body,
                needs,
            },
        }
    }

    const fn topology(name: &'static str, topology: &'static str, replies: &'static str) -> Self {
        Self {
            name,
            content: Content::Topology { topology, replies },
        }
    }

    pub fn files(&self, name: &str) -> Vec<NewFile> {
        let file = |path, text: &str| NewFile {
            path,
            text: text.replace("__name__", name),
        };
        match self.content {
            Content::Schema(text) => vec![file(format!("topologies/schemas/{name}.json"), text)],
            Content::Skill {
                description, body, ..
            } => {
                let frame = asset!("skill/skill.yaml").replace("__description__", description);
                vec![file(
                    format!("skills/{name}.yaml"),
                    &frame.replace("__body__", body.trim_end()),
                )]
            }
            Content::Topology { topology, replies } => vec![
                file(format!("topologies/{name}.yaml"), topology),
                file(format!("replies/{name}.yaml"), replies),
            ],
        }
    }

    pub fn next_steps(&self, name: &str) -> String {
        let steps = match self.content {
            Content::Schema(_) => asset!("next/schema.txt").to_owned(),
            Content::Skill { needs, .. } => format!("{}\n{needs}", asset!("next/binding.txt")),
            Content::Topology { .. } => asset!("next/topology.txt").to_owned(),
        };
        steps.replace("__name__", name)
    }
}

//! The keys and types of every artifact, as tables.

use self::Shape::{
    Any, Closed, Description, Either, Flag, Id, List, Map, NotSwarmKit, Number, OneOf, Open,
    Tagged, Text, Version, Whole,
};
use super::Kind;

#[derive(Clone, Copy)]
pub enum Shape {
    Any,
    Text,
    /// Text that SwarmKit wants in kebab-case.
    Id,
    /// Text that SwarmKit wants as `1.2.3`.
    Version,
    /// Text that SwarmKit wants ten characters long.
    Description,
    Flag,
    /// A whole number from this one.
    Whole(u64),
    Number(f64, f64),
    OneOf(&'static [&'static str]),
    List(&'static Shape),
    /// Any keys.
    Map(&'static Shape),
    Closed(&'static [Field]),
    Open(&'static [Field]),
    /// The first of these that is of the value's type.
    Either(&'static [Shape]),
    /// The shape that the value of this key selects.
    Tagged(&'static str, &'static [(&'static str, Shape)]),
    /// A form that only gatewatch accepts, and what to call it.
    NotSwarmKit(&'static Shape, &'static str),
}

#[derive(Clone, Copy, PartialEq)]
pub enum Need {
    Optional,
    Required,
    /// Required by SwarmKit only.
    Customary,
}

pub struct Field {
    pub name: &'static str,
    pub shape: Shape,
    pub need: Need,
}

const fn may(name: &'static str, shape: Shape) -> Field {
    Field {
        name,
        shape,
        need: Need::Optional,
    }
}

const fn must(name: &'static str, shape: Shape) -> Field {
    Field {
        name,
        shape,
        need: Need::Required,
    }
}

const fn should(name: &'static str, shape: Shape) -> Field {
    Field {
        name,
        shape,
        need: Need::Customary,
    }
}

pub fn of(kind: Kind) -> Shape {
    match kind {
        Kind::Workspace => WORKSPACE,
        Kind::Topology => TOPOLOGY,
        Kind::Archetype => ARCHETYPE,
        Kind::Skill => SKILL,
        Kind::Provider => PROVIDER,
        Kind::EvalSet => EVAL_SET,
        Kind::Canary => CANARY,
        _ => BLOCK,
    }
}

const BLOCK: Shape = Map(&Any);
const TEXTS: Shape = List(&Text);
const API_VERSION: Field = should("apiVersion", OneOf(&["swarmkit/v1"]));
const KIND: Field = should("kind", Any);
const PROVENANCE: Field = should(
    "provenance",
    Open(&[should("authored_by", Any), should("version", Version)]),
);
const METADATA: Field = should(
    "metadata",
    Closed(&[
        should("id", Id),
        should("name", Text),
        should("description", Description),
    ]),
);
const ROLE: Field = should("role", OneOf(&["root", "leader", "worker"]));
const CATEGORY: Field = must(
    "category",
    OneOf(&["capability", "decision", "coordination", "persistence"]),
);
const TRIGGER: Shape = OneOf(&["pre_input", "post_output", "checkpoint", "pre_synthesis"]);
const PERMISSION: Shape = OneOf(&["open", "cautious", "strict", "readonly"]);
const EFFECT: Shape = OneOf(&["read", "write"]);
const OUTPUT_SCHEMA: Field = may("output_schema", Any);
const PROMPT: Field = may("prompt", Open(&[may("system", Text), may("persona", Text)]));
const IAM: Field = may(
    "iam",
    Closed(&[may("base_scope", TEXTS), may("elevated_scopes", TEXTS)]),
);
const SYNTHESIS: Field = may(
    "synthesis",
    Closed(&[
        may("provider", Text),
        may("model", Text),
        may("prompt", Text),
    ]),
);
const ABSTRACT: Shape = Closed(&[must(
    "abstract",
    Closed(&[CATEGORY, may("capability", Text)]),
)]);
const AGENT_SKILLS: Shape = List(&Either(&[
    Text,
    NotSwarmKit(&ABSTRACT, "`abstract` outside an archetype"),
]));

const MODEL: Field = may(
    "model",
    Open(&[
        may("provider", Text),
        may("name", Text),
        may("temperature", Number(0.0, 2.0)),
        may("max_tokens", Whole(1)),
        may("tool_provider", Text),
        may("tool_model", Text),
        may("options", BLOCK),
    ]),
);

const PLANNING: Field = may(
    "planning",
    Closed(&[
        may("scope_required", Flag),
        may("two_phase", Flag),
        may("synthesis_roles", TEXTS),
        may("synthesizer_role", Text),
    ]),
);

const BINDINGS: Field = may(
    "decision_skills",
    List(&Closed(&[
        must("id", Text),
        must("trigger", TRIGGER),
        may(
            "scope",
            Either(&[Text, NotSwarmKit(&TEXTS, "a list as `scope`")]),
        ),
        may("required", Flag),
        may("enabled", Flag),
        may("config", Open(&[may("max_retries", Whole(0))])),
    ])),
);

const SERVER: Shape = Closed(&[
    must("id", Id),
    should("transport", OneOf(&["stdio", "http"])),
    may("command", TEXTS),
    may("endpoint", Text),
    may("env", Map(&Text)),
    may("cwd", Text),
    may("credentials_ref", Text),
    may("headers", Map(&Text)),
    may("sandboxed", Flag),
    may("sandbox_image", Text),
    may("permission", PERMISSION),
    may("permission_overrides", Map(&PERMISSION)),
    may("effects", Map(&EFFECT)),
]);

const COMMAND: Shape = Closed(&[
    must("id", Id),
    may("description", Text),
    must("argv", TEXTS),
    may("effects", EFFECT),
    may(
        "output",
        Closed(&[may("parse", OneOf(&["text", "json", "lines"]))]),
    ),
]);

const PACK: Shape = Closed(&[
    must("id", Id),
    may("description", Text),
    must("commands", List(&COMMAND)),
    may(
        "requires",
        List(&Closed(&[must("binary", Text), may("version", Text)])),
    ),
    may("permission", PERMISSION),
    may("permission_overrides", Map(&PERMISSION)),
    may("timeout_seconds", Whole(1)),
    may("timeout_overrides", Map(&Whole(1))),
    may("max_output_bytes", Whole(1)),
    may("cwd", Text),
    may("env", Map(&Text)),
    may("credentials_ref", Text),
]);

const CREDENTIAL: Shape = Closed(&[
    must("source", Text),
    may("identity", OneOf(&["global", "per-user"])),
    may("provider_id", Text),
    must("config", BLOCK),
]);

const GOVERNANCE: Shape = Closed(&[
    should("provider", OneOf(&["agt", "mock", "custom"])),
    may("policy_language", Text),
    may("config", BLOCK),
    may(
        "limits",
        Closed(&[
            may("max_steps_per_agent", Whole(1)),
            may("max_steps_per_run", Whole(1)),
            may("max_cost_per_run_usd", Number(0.0, f64::INFINITY)),
        ]),
    ),
    BINDINGS,
]);

const WORKSPACE: Shape = Closed(&[
    API_VERSION,
    KIND,
    should(
        "metadata",
        Closed(&[
            should("id", Id),
            should("name", Text),
            may("description", Text),
            may("annotations", BLOCK),
        ]),
    ),
    may("governance", GOVERNANCE),
    may("credentials", Map(&CREDENTIAL)),
    may("mcp_servers", List(&SERVER)),
    may("command_packs", List(&PACK)),
    PLANNING,
    SYNTHESIS,
    may("memory", Open(&[may("enabled", Flag)])),
    may("organisation", Any),
    may("team", Any),
    may("authoring", Any),
    may("identity", Any),
    may("model_providers", Any),
    may("events", Any),
    may("gates", Any),
    may("storage", Any),
    may("context_compression", Any),
    may("server", Any),
]);

const INTENT_MONITORING: Field = may("intent_monitoring", Open(&[may("enabled", Flag)]));

static AGENT: Shape = Closed(&[
    must("id", Id),
    ROLE,
    may("archetype", Text),
    MODEL,
    PROMPT,
    may("skills", AGENT_SKILLS),
    may("skills_additional", AGENT_SKILLS),
    may("requires", Map(&TEXTS)),
    IAM,
    OUTPUT_SCHEMA,
    INTENT_MONITORING,
    may("funnel", Text),
    may("children", List(&AGENT)),
    may("depends_on", TEXTS),
]);

static TOPOLOGY: Shape = Closed(&[
    API_VERSION,
    KIND,
    should(
        "metadata",
        Closed(&[
            should("name", Id),
            should("version", Version),
            may("description", Text),
        ]),
    ),
    may("agents", Closed(&[must("root", AGENT)])),
    may("root", NotSwarmKit(&AGENT, "`root` outside `agents`")),
    may(
        "input_schema",
        Either(&[BLOCK, NotSwarmKit(&Any, "a path as `input_schema`")]),
    ),
    may("governance", Closed(&[BINDINGS])),
    may(
        "runtime",
        Closed(&[
            may("mode", OneOf(&["one-shot", "persistent", "scheduled"])),
            may("max_concurrent_tasks", Whole(1)),
            may("task_timeout_seconds", Whole(1)),
            PLANNING,
            SYNTHESIS,
            may("checkpointing", Any),
        ]),
    ),
    may("artifacts", Any),
    INTENT_MONITORING,
]);

const ARCHETYPE: Shape = Closed(&[
    API_VERSION,
    KIND,
    METADATA,
    ROLE,
    should(
        "defaults",
        Closed(&[
            MODEL,
            PROMPT,
            may("skills", List(&Either(&[Text, ABSTRACT]))),
            IAM,
            OUTPUT_SCHEMA,
        ]),
    ),
    may("executor", Open(&[must("kind", Text), may("ref", Text)])),
    PROVENANCE,
]);

const TYPE: Field = must("type", Any);

const IMPLEMENTATION: Shape = Tagged(
    "type",
    &[
        ("llm_prompt", Closed(&[TYPE, must("prompt", Text), MODEL])),
        (
            "mcp_tool",
            Closed(&[
                TYPE,
                must("server", Text),
                must("tool", Text),
                may("arguments", BLOCK),
            ]),
        ),
        (
            "command",
            Closed(&[TYPE, must("pack", Text), must("command", Text)]),
        ),
        (
            "composed",
            Closed(&[
                TYPE,
                must("composes", TEXTS),
                may(
                    "strategy",
                    OneOf(&["parallel-consensus", "sequential", "custom"]),
                ),
            ]),
        ),
        ("agent", BLOCK),
    ],
);

const SKILL: Shape = Closed(&[
    API_VERSION,
    KIND,
    METADATA,
    CATEGORY,
    may("inputs", BLOCK),
    may("outputs", BLOCK),
    must("implementation", IMPLEMENTATION),
    may("iam", Closed(&[may("required_scopes", TEXTS)])),
    may(
        "constraints",
        Closed(&[
            may("timeout_seconds", Whole(1)),
            may("max_latency_ms", Any),
            may("retry", Any),
            may("on_failure", Any),
        ]),
    ),
    may("audit", Any),
    may("requires_credentials", TEXTS),
    PROVENANCE,
]);

/// The model module reads `spec`. Only what YAML leaves untyped is settled here.
const PROVIDER_SPEC: Shape = Open(&[
    may("headers", Map(&Text)),
    may("capabilities", Map(&Flag)),
    may("models", Open(&[may("accept_any", Flag)])),
]);

const PROVIDER: Shape = Closed(&[
    API_VERSION,
    KIND,
    METADATA,
    must("spec", PROVIDER_SPEC),
    PROVENANCE,
]);

const EXPECTATION: Shape = Closed(&[
    may(
        "status",
        OneOf(&[
            "passed",
            "failed",
            "rejected",
            "flagged",
            "unverified",
            "invalid",
        ]),
    ),
    may("contains", TEXTS),
    may("not_contains", TEXTS),
    may("regex", Text),
    may("equals", Text),
    may("not_empty", Flag),
    may("used_skills", TEXTS),
    may("judge", Text),
    may("rubric", Text),
    may("min_confidence", Number(0.0, 1.0)),
]);

/// Text, or a value that stands for its JSON.
const SAMPLE: Shape = Either(&[Text, Any]);

const EVAL_SET: Shape = Open(&[
    may("metadata", Open(&[may("id", Text)])),
    must("target", Text),
    must(
        "cases",
        List(&Closed(&[
            must("id", Text),
            must("input", SAMPLE),
            may("expect", EXPECTATION),
        ])),
    ),
]);

const CANARY: Shape = Closed(&[
    may("apiVersion", Any),
    may("kind", Any),
    may("metadata", BLOCK),
    must("topology", Text),
    must("skill", Text),
    must("content", SAMPLE),
    may("request", SAMPLE),
    may("agent", Text),
    may("trigger", TRIGGER),
    must("expect", OneOf(&["fail", "pass"])),
]);

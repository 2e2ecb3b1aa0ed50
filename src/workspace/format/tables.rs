//! The keys of every artifact and their types. The public tables are those that `key!` starts from.

use super::ArtifactKind;
use super::types::ValueType::{
    Any, Closed, Description, Either, Flag, Id, Lenient, List, Map, NotSwarmKit, Number, OneOf,
    Open, Tagged, Text, Version, Whole,
};
use super::types::{Field, ValueType, may, must, should};

/// The table for a whole file of this kind.
pub fn of(kind: ArtifactKind) -> ValueType {
    match kind {
        ArtifactKind::Workspace => WORKSPACE,
        ArtifactKind::Topology => TOPOLOGY,
        ArtifactKind::Archetype => ARCHETYPE,
        ArtifactKind::Skill => SKILL,
        ArtifactKind::Provider => PROVIDER,
        ArtifactKind::EvalSet => EVAL_SET,
        ArtifactKind::Canary => CANARY,
        ArtifactKind::Trigger => TRIGGER_FILE,
        ArtifactKind::Replies
        | ArtifactKind::Funnel
        | ArtifactKind::Roles
        | ArtifactKind::Contract
        | ArtifactKind::Adapter => ARTIFACT,
    }
}

const BLOCK: ValueType = Map(&Any);
const TEXTS: ValueType = List(&Text);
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
const TRIGGER: ValueType = OneOf(&["pre_input", "post_output", "checkpoint", "pre_synthesis"]);
const PERMISSION: ValueType = OneOf(&["open", "cautious", "strict", "readonly"]);
const EFFECT: ValueType = OneOf(&["read", "write"]);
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
pub const ABSTRACT: ValueType = Closed(&[must(
    "abstract",
    Closed(&[CATEGORY, may("capability", Text)]),
)]);
const AGENT_SKILLS: ValueType = List(&Either(&[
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

pub const BINDING: ValueType = Closed(&[
    must("id", Text),
    must("trigger", TRIGGER),
    may(
        "scope",
        Either(&[Text, NotSwarmKit(&TEXTS, "a list as `scope`")]),
    ),
    may("required", Flag),
    may("enabled", Flag),
    may("config", Open(&[may("max_retries", Whole(0))])),
]);

const BINDINGS: Field = may("decision_skills", List(&BINDING));

pub const SERVER: ValueType = Closed(&[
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

pub const COMMAND: ValueType = Closed(&[
    must("id", Id),
    may("description", Text),
    must("argv", TEXTS),
    may("effects", EFFECT),
    may(
        "output",
        Closed(&[may("parse", OneOf(&["text", "json", "lines"]))]),
    ),
]);

pub const PACK: ValueType = Closed(&[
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

pub const CREDENTIAL: ValueType = Closed(&[
    must("source", Text),
    may("identity", OneOf(&["global", "per-user"])),
    may("provider_id", Text),
    must(
        "config",
        Lenient(&BLOCK, &[may("env", Text), may("path", Text)]),
    ),
]);

const GOVERNANCE: ValueType = Closed(&[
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

/// The block of a feature that gatewatch does not run. These keys can switch the feature off.
pub const UNRUN_FEATURE: ValueType = Lenient(&Any, &[may("enabled", Flag), may("backend", Text)]);

pub const WORKSPACE: ValueType = Closed(&[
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
    may("events", UNRUN_FEATURE),
    may("gates", Any),
    may("storage", UNRUN_FEATURE),
    may("context_compression", UNRUN_FEATURE),
    may(
        "server",
        Lenient(&Any, &[may("auth", Open(&[may("provider", Text)]))]),
    ),
]);

const INTENT_MONITORING: Field = may("intent_monitoring", Open(&[may("enabled", Flag)]));

pub static AGENT: ValueType = Closed(&[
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

pub static TOPOLOGY: ValueType = Closed(&[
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
            may("checkpointing", UNRUN_FEATURE),
        ]),
    ),
    may("artifacts", UNRUN_FEATURE),
    INTENT_MONITORING,
]);

pub const ARCHETYPE: ValueType = Closed(&[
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

pub const IMPLEMENTATION: ValueType = Tagged(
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

pub const SKILL: ValueType = Closed(&[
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

/// The model module checks `spec`. Only the values whose type YAML leaves open are checked here.
pub const PROVIDER_SPEC: ValueType = Lenient(
    &Open(&[
        may("headers", Map(&Text)),
        may("capabilities", Map(&Flag)),
        may("models", Open(&[may("accept_any", Flag)])),
    ]),
    &[may("extends", Text), may("base_url", Text)],
);

pub const PROVIDER: ValueType = Closed(&[
    API_VERSION,
    KIND,
    METADATA,
    must("spec", PROVIDER_SPEC),
    PROVENANCE,
]);

const EXPECTATION: ValueType = Closed(&[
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

/// A sample is text, or any other value, which then stands for its JSON.
const SAMPLE: ValueType = Either(&[Text, Any]);

pub const EVAL_CASE: ValueType = Closed(&[
    must("id", Text),
    must("input", SAMPLE),
    may("expect", EXPECTATION),
]);

pub const EVAL_SET: ValueType = Open(&[
    may("metadata", Open(&[may("id", Text)])),
    must("target", Text),
    must("cases", List(&EVAL_CASE)),
]);

pub const CANARY: ValueType = Closed(&[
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

/// The keys that identify a file of any kind. A kind without a table of its own has only these.
pub const ARTIFACT: ValueType = Lenient(&BLOCK, &[API_VERSION, KIND, METADATA]);

pub const TRIGGER_FILE: ValueType = Lenient(&BLOCK, &[may("targets", TEXTS)]);

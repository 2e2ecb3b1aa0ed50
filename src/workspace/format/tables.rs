//! The keys of every artifact and their types. The public tables are those that `key!` starts from.

use super::types::ValueType::{
    Any, Closed, Description, Either, Flag, Id, Lenient, List, Map, NotSwarmKit, Number, OneOf,
    Open, Ruled, Tagged, Text, Unrun, Version, Whole,
};
use super::types::{Field, ValueType, may, must, should};
use super::{ArtifactKind, swarmkit, unrun};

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

pub(super) const BLOCK: ValueType = Map(&Any);
pub(super) const TEXTS: ValueType = List(&Text);
pub(super) const FILLED: ValueType = Ruled(&Text, swarmkit::filled);
const IDS: ValueType = List(&Id);
const GRANT: ValueType = Ruled(&Text, swarmkit::grant);
const API_VERSION: Field = should("apiVersion", OneOf(&["swarmkit/v1"]));
const KIND: Field = should("kind", Text);
const AUTHOR: ValueType = Either(&[
    OneOf(&[
        "human",
        "authored_by_swarm",
        "derived_from_template",
        "imported_from_registry",
        "vendor_published",
    ]),
    NotSwarmKit(&Any, "an `authored_by` that it does not know"),
]);
const PROVENANCE: Field = should(
    "provenance",
    Closed(&[
        should("authored_by", AUTHOR),
        should("version", Version),
        may("authored_date", Ruled(&Text, swarmkit::date)),
        may("requires_runtime", Ruled(&Text, swarmkit::least_version)),
        may("registry", Text),
        may("vendor", Text),
    ]),
);
const METADATA: Field = should(
    "metadata",
    Closed(&[
        should("id", Id),
        should("name", FILLED),
        should("description", Description),
    ]),
);
const ROLE: Field = should("role", OneOf(&["root", "leader", "worker"]));
const CATEGORY: Field = must(
    "category",
    OneOf(&["capability", "decision", "coordination", "persistence"]),
);
const TRIGGER: ValueType = OneOf(&["pre_input", "post_output", "checkpoint", "pre_synthesis"]);
pub(super) const PERMISSION: ValueType = OneOf(&["open", "cautious", "strict", "readonly"]);
const EFFECT: ValueType = OneOf(&["read", "write"]);
const OUTPUT_SCHEMA: Field = may("output_schema", Any);
const PROMPT: Field = may(
    "prompt",
    Closed(&[may("system", Text), may("file", Text), may("persona", Text)]),
);
/// The prompt of a skill or of `synthesis`.
const TEXT_OR_FILE: ValueType =
    Either(&[FILLED, NotSwarmKit(&PROMPT_FILE, "a `file` as `prompt`")]);
pub const PROMPT_FILE: ValueType = Closed(&[must("file", Text)]);
const IAM: Field = may(
    "iam",
    Closed(&[
        may("base_scope", TEXTS),
        may("elevated_scopes", Unrun(&TEXTS, "`elevated_scopes`")),
    ]),
);
const SYNTHESIS: ValueType = Closed(&[
    may("provider", Text),
    may("model", Text),
    may("prompt", TEXT_OR_FILE),
]);
pub const ABSTRACT: ValueType = Closed(&[must(
    "abstract",
    Closed(&[CATEGORY, may("capability", Text)]),
)]);
const AGENT_SKILLS: ValueType = List(&Either(&[
    GRANT,
    NotSwarmKit(&ABSTRACT, "`abstract` outside an archetype"),
]));

const MODEL: Field = may(
    "model",
    Closed(&[
        may("provider", Text),
        may("name", Text),
        may("temperature", Number(0.0, 2.0)),
        may("max_tokens", Whole(1)),
        may("tool_provider", Text),
        may("tool_model", Text),
        may("options", BLOCK),
        may("top_p", Number(0.0, 1.0)),
        may("min_p", Number(0.0, 1.0)),
        may("top_k", Whole(0)),
        may("seed", Number(i64::MIN as f64, f64::INFINITY)),
        may("stop", Either(&[TEXTS, Text])),
        may("stop_sequences", TEXTS),
        may("frequency_penalty", Number(-2.0, 2.0)),
        may("presence_penalty", Number(-2.0, 2.0)),
        may("repeat_penalty", Number(0.0, f64::INFINITY)),
        may("repetition_penalty", Number(0.0, f64::INFINITY)),
        may("logit_bias", BLOCK),
        may("reasoning_effort", Text),
    ]),
);

const PLANNING: Field = may(
    "planning",
    Closed(&[
        may("scope_required", Flag),
        may("two_phase", Flag),
        may("synthesis_roles", TEXTS),
        may("synthesizer_role", Unrun(&Text, "`synthesizer_role`")),
    ]),
);

pub const BINDING: ValueType = Closed(&[
    must("id", Id),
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
    must("commands", Ruled(&List(&COMMAND), swarmkit::filled)),
    may(
        "requires",
        Unrun(
            &List(&Closed(&[must("binary", FILLED), may("version", Text)])),
            "probing a pack's `requires`",
        ),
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

const CREDENTIAL_SOURCE: ValueType = Either(&[
    OneOf(&[
        "env",
        "file",
        "oauth",
        "hashicorp-vault",
        "aws-secrets-manager",
        "gcp-secret-manager",
        "azure-key-vault",
        "plugin",
    ]),
    NotSwarmKit(&Text, "a `source` that it does not know"),
]);

pub const CREDENTIAL: ValueType = Closed(&[
    must("source", CREDENTIAL_SOURCE),
    may("identity", OneOf(&["global", "per-user"])),
    may("provider_id", Id),
    must(
        "config",
        Lenient(&BLOCK, &[may("env", Text), may("path", Text)]),
    ),
]);

const GOVERNANCE: ValueType = Closed(&[
    should("provider", OneOf(&["agt", "mock", "custom"])),
    may(
        "policy_language",
        Unrun(&OneOf(&["yaml", "rego", "cedar"]), "policies"),
    ),
    may("config", Unrun(&BLOCK, "policies")),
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

const OWNER: ValueType = Closed(&[should("id", Id), may("name", Text)]);

pub const WORKSPACE: ValueType = Closed(&[
    API_VERSION,
    KIND,
    should(
        "metadata",
        Closed(&[
            should("id", Id),
            should("name", FILLED),
            may("description", Text),
            may(
                "annotations",
                Map(&Either(&[
                    Text,
                    NotSwarmKit(&Any, "an annotation that is not text"),
                ])),
            ),
        ]),
    ),
    may("governance", GOVERNANCE),
    may(
        "credentials",
        Map(&Ruled(&CREDENTIAL, swarmkit::credential)),
    ),
    may("mcp_servers", List(&SERVER)),
    may("command_packs", List(&PACK)),
    PLANNING,
    may("synthesis", Ruled(&SYNTHESIS, swarmkit::whole_synthesis)),
    may("organisation", OWNER),
    may("team", OWNER),
    may("memory", unrun::MEMORY),
    may("authoring", unrun::AUTHORING),
    may("identity", unrun::IDENTITY),
    may("model_providers", unrun::PROVIDER_CLASSES),
    may("events", unrun::EVENTS),
    may("gates", unrun::GATES),
    may("storage", unrun::STORAGE),
    may("context_compression", unrun::COMPRESSION),
    may("server", unrun::SERVER),
]);

const INTENT_MONITORING: Field = may("intent_monitoring", unrun::INTENT_MONITORING);

pub static AGENT: ValueType = Closed(&[
    must("id", Id),
    ROLE,
    may("archetype", Id),
    MODEL,
    PROMPT,
    may("skills", AGENT_SKILLS),
    may("skills_additional", AGENT_SKILLS),
    may("requires", Map(&Ruled(&IDS, swarmkit::filled))),
    IAM,
    OUTPUT_SCHEMA,
    INTENT_MONITORING,
    may("funnel", Id),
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
            may(
                "mode",
                Unrun(
                    &OneOf(&["one-shot", "persistent", "scheduled"]),
                    "`runtime.mode`",
                ),
            ),
            may("max_concurrent_tasks", Whole(1)),
            may("task_timeout_seconds", Whole(1)),
            PLANNING,
            may("synthesis", SYNTHESIS),
            may("checkpointing", unrun::CHECKPOINTING),
        ]),
    ),
    may("artifacts", unrun::ARTIFACTS),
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
            may("skills", List(&Either(&[GRANT, ABSTRACT]))),
            IAM,
            OUTPUT_SCHEMA,
        ]),
    ),
    may(
        "executor",
        Closed(&[
            must("kind", Text),
            may("ref", Text),
            may("version_constraint", Text),
            may("config", Unrun(&BLOCK, "an executor's `config`")),
        ]),
    ),
    PROVENANCE,
]);

const TYPE: Field = must("type", Any);

pub const IMPLEMENTATION: ValueType = Tagged(
    "type",
    &[
        (
            "llm_prompt",
            Closed(&[TYPE, must("prompt", TEXT_OR_FILE), MODEL]),
        ),
        (
            "mcp_tool",
            Closed(&[
                TYPE,
                must("server", FILLED),
                must("tool", FILLED),
                may("arguments", BLOCK),
            ]),
        ),
        (
            "command",
            Closed(&[TYPE, must("pack", FILLED), must("command", FILLED)]),
        ),
        (
            "composed",
            Closed(&[
                TYPE,
                must("composes", IDS),
                may(
                    "strategy",
                    OneOf(&["parallel-consensus", "sequential", "custom"]),
                ),
            ]),
        ),
        ("agent", unrun::AGENT_SKILL),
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
    may(
        "iam",
        Closed(&[may(
            "required_scopes",
            List(&Ruled(&Text, swarmkit::iam_scope)),
        )]),
    ),
    may(
        "constraints",
        Closed(&[
            may("timeout_seconds", Whole(1)),
            may("max_latency_ms", unrun::LATENCY),
            may("retry", unrun::RETRY),
            may("on_failure", unrun::ON_FAILURE),
        ]),
    ),
    may("audit", unrun::AUDIT),
    may("requires_credentials", Ruled(&IDS, swarmkit::distinct)),
    PROVENANCE,
]);

/// The model module checks `spec`. Only the values whose type YAML leaves open are checked here.
pub const PROVIDER_SPEC: ValueType = Lenient(
    &Open(&[
        may("base_url", Text),
        may("headers", Map(&Text)),
        may("capabilities", Map(&Flag)),
        may(
            "auth",
            Open(&[may("api_key_env", Ruled(&Text, swarmkit::variable))]),
        ),
        may(
            "models",
            Unrun(
                &Closed(&[may("pattern", Text), may("accept_any", Flag)]),
                "a provider's `models`",
            ),
        ),
    ]),
    &[may("extends", Text)],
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

pub const EVAL_SET: ValueType = Closed(&[
    may("apiVersion", Text),
    may("kind", Text),
    may("description", Text),
    may("metadata", Open(&[may("id", Text)])),
    must("target", Text),
    must("cases", List(&EVAL_CASE)),
]);

pub const CANARY_SOURCE: ValueType = Closed(&[
    must("name", Text),
    must("text", SAMPLE),
    may("arguments", SAMPLE),
]);

pub const CANARY: ValueType = Closed(&[
    may("apiVersion", Any),
    may("kind", Text),
    may("metadata", BLOCK),
    must("topology", Text),
    must("skill", Text),
    must("content", SAMPLE),
    may("request", SAMPLE),
    may("sources", List(&CANARY_SOURCE)),
    may("agent", Text),
    may("trigger", TRIGGER),
    must("expect", OneOf(&["fail", "pass"])),
]);

/// The keys that identify a file of any kind. A kind without a table of its own has only these.
pub const ARTIFACT: ValueType = Lenient(&BLOCK, &[API_VERSION, KIND, METADATA]);

pub const TRIGGER_FILE: ValueType = Lenient(&BLOCK, &[may("targets", TEXTS)]);

//! The tables of the features that guard nothing, and that a run goes ahead without. Their keys are
//! declared so that a slip among them is found, and each use of one gets a note.

use serde_json::Value;

use super::swarmkit;
use super::tables::{BLOCK, FILLED, PERMISSION, TEXTS};
use super::types::ValueType::{
    Closed, Flag, Id, List, Number, OneOf, Ruled, Text, Unrun, Version, Whole,
};
use super::types::{ValueType, may, should};

/// Whether a feature's setting asks for no more than gatewatch does.
pub fn is_switched_off(setting: &Value) -> bool {
    setting["enabled"] == false || setting["backend"] == "off" || setting == "one-shot"
}

const DATABASE: ValueType = OneOf(&["sqlite", "postgres"]);

pub const MEMORY: ValueType = Unrun(
    &Closed(&[
        may("enabled", Flag),
        may(
            "reader",
            Closed(&[
                may("max_results", Whole(1)),
                may("similarity_threshold", Number(0.0, 1.0)),
                may("search_scope", OneOf(&["user", "all", "both"])),
            ]),
        ),
        may("writer", Closed(&[may("min_output_length", Whole(0))])),
    ]),
    "memory",
);

pub const STORAGE: ValueType = Unrun(
    &Closed(&[
        may(
            "runtime",
            Closed(&[may("backend", DATABASE), may("url", Text)]),
        ),
        may(
            "checkpoints",
            Closed(&[
                may("backend", DATABASE),
                may("url", Text),
                may("path", Text),
            ]),
        ),
        may(
            "audit",
            Closed(&[
                may("backend", DATABASE),
                may("url", Text),
                may("retention_days", Whole(1)),
            ]),
        ),
        may(
            "artifacts",
            Closed(&[
                may("backend", OneOf(&["database", "filesystem", "s3"])),
                may("path", Text),
                may("bucket", Text),
                may("prefix", Text),
                may("database_url", Text),
            ]),
        ),
        may(
            "knowledge_bases",
            Closed(&[may("default_backend", DATABASE)]),
        ),
    ]),
    "storage",
);

pub const CHECKPOINTING: ValueType =
    Unrun(&ValueType::Open(&[may("storage", DATABASE)]), "storage");

pub const ARTIFACTS: ValueType = Unrun(
    &Closed(&[
        may("knowledge_bases", List(&BLOCK)),
        may("review_queues", List(&BLOCK)),
        may(
            "audit",
            Closed(&[
                may("level", OneOf(&["minimal", "standard", "detailed"])),
                may("storage", DATABASE),
                may("retention_days", Whole(1)),
            ]),
        ),
        may(
            "skill_gap_logging",
            Closed(&[may("enabled", Flag), may("surface_threshold", Whole(1))]),
        ),
    ]),
    "storage",
);

const COMPRESSOR: ValueType = OneOf(&["off", "columnar", "headtail", "plugin"]);
const COMPRESSION_OVERRIDE: ValueType = Ruled(
    &Closed(&[
        may("match", FILLED),
        may("match_server", FILLED),
        may("backend", COMPRESSOR),
        may("backend_class", Text),
        may("min_bytes", Whole(0)),
    ]),
    swarmkit::compression_override,
);
pub const COMPRESSION: ValueType = Unrun(
    &Ruled(
        &Closed(&[
            may("backend", COMPRESSOR),
            may("backend_class", Text),
            may("min_bytes", Whole(0)),
            may("overrides", List(&COMPRESSION_OVERRIDE)),
        ]),
        swarmkit::compression,
    ),
    "compression",
);

const EVENT_SINK: ValueType = Ruled(
    &Closed(&[
        should("sink", OneOf(&["webhook", "stdout"])),
        may("url", Text),
        may("credentials_ref", Id),
        may("types", TEXTS),
    ]),
    swarmkit::event_sink,
);
pub const EVENTS: ValueType = Unrun(&List(&EVENT_SINK), "event sinks");

pub const INTENT_MONITORING: ValueType = Unrun(
    &Closed(&[
        may("enabled", Flag),
        may("threshold", Number(0.0, 2.0)),
        may("on_drift", OneOf(&["log", "warn", "nudge"])),
    ]),
    "intent monitoring",
);

pub const IDENTITY: ValueType = Unrun(
    &Closed(&[
        should(
            "provider",
            OneOf(&["builtin", "auth0", "okta", "google", "azure-ad", "oidc"]),
        ),
        may("config", BLOCK),
    ]),
    "`identity`",
);

pub const PROVIDER_CLASSES: ValueType = Unrun(
    &List(&Closed(&[
        should("class", Text),
        should("provider_id", Id),
        may("config", BLOCK),
    ])),
    "`model_providers`",
);

pub const AUTHORING: ValueType = Unrun(&Closed(&[may("expose", Flag)]), "`authoring`");
pub const GATES: ValueType = Unrun(&Closed(&[may("auto_resume", Flag)]), "`gates`");

const API_KEY: ValueType = Ruled(
    &Closed(&[
        should("key_ref", Text),
        should("client_id", FILLED),
        may("client_name", Text),
        may("tier", OneOf(&["read", "run", "admin"])),
        may("scopes", TEXTS),
    ]),
    swarmkit::api_key,
);
const SIGN_IN: ValueType = Ruled(
    &Closed(&[
        may("provider", OneOf(&["none", "api_key", "jwt"])),
        may("require_on_nonloopback", Flag),
        may(
            "config",
            Closed(&[
                may("keys", List(&API_KEY)),
                may("issuer", Text),
                may("audience", Text),
                may("jwks_url", Text),
                may("scopes_claim", Text),
                may("client_id", Text),
                may("scope", Text),
                may("identity", Text),
                may("identity_name", Text),
            ]),
        ),
    ]),
    swarmkit::sign_in,
);
const ROUTED_VERSION: ValueType = Closed(&[
    should("version", Version),
    should("weight", Number(0.0, 100.0)),
    may(
        "promote_when",
        Closed(&[
            may("min_runs", Whole(1)),
            may("window_minutes", Whole(1)),
            may("error_rate_below", Number(0.0, 1.0)),
            may("drift_below", Number(0.0, 2.0)),
        ]),
    ),
]);
const ROUTE: ValueType = Closed(&[
    should("topology", Text),
    should(
        "versions",
        Ruled(&List(&ROUTED_VERSION), swarmkit::two_or_more),
    ),
]);
const AGENT_CARD: ValueType = Closed(&[
    may("name", Text),
    may("description", Text),
    may("url", Text),
    may("organization", Text),
]);
pub const SERVER: ValueType = Unrun(
    &Closed(&[
        may("auth", SIGN_IN),
        may(
            "jobs",
            Closed(&[
                may("max_concurrent", Whole(1)),
                may("timeout_seconds", Whole(1)),
            ]),
        ),
        may("mcp", Closed(&[may("enabled", Flag)])),
        may(
            "a2a",
            Closed(&[may("enabled", Flag), may("identity", AGENT_CARD)]),
        ),
        may("canary", Closed(&[may("routes", List(&ROUTE))])),
    ]),
    "`server` settings",
);

const DETAIL: ValueType = OneOf(&["full", "summary", "none"]);
pub const AUDIT: ValueType = Unrun(
    &Closed(&[
        may("log_inputs", DETAIL),
        may("log_outputs", DETAIL),
        may("redact", TEXTS),
    ]),
    "a skill's `audit`",
);

/// What the note calls every constraint of a skill but its timeout.
const CONSTRAINTS: &str = "a skill's `constraints` other than its timeout";
pub const LATENCY: ValueType = Unrun(&Whole(1), CONSTRAINTS);
pub const RETRY: ValueType = Unrun(
    &Closed(&[
        may("attempts", Whole(0)),
        may("backoff", OneOf(&["exponential", "linear", "none"])),
    ]),
    CONSTRAINTS,
);
pub const ON_FAILURE: ValueType = Unrun(
    &OneOf(&["escalate_to_human", "fail", "retry", "fallback"]),
    CONSTRAINTS,
);

/// A topology that needs such a skill is refused, so it gets no note.
pub const AGENT_SKILL: ValueType = Ruled(
    &Closed(&[
        may("type", Text),
        may("topology", Text),
        may("card_url", Text),
        may("skill_id", Text),
        may("credentials_ref", Text),
        may("timeout_s", Whole(1)),
        may("on_unanswerable", OneOf(&["agent", "relay", "abort"])),
        may("max_agent_answers", Whole(0)),
        may("permission", PERMISSION),
        may("effects", OneOf(&["read", "write", "unknown"])),
    ]),
    swarmkit::agent_skill,
);

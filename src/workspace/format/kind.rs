//! The kinds of file in a workspace, and the folder that holds each.

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum ArtifactKind {
    Workspace,
    Topology,
    Archetype,
    Skill,
    Provider,
    EvalSet,
    Canary,
    Replies,
    Funnel,
    Trigger,
    Roles,
    Contract,
    Adapter,
}

impl ArtifactKind {
    pub const FOLDERS: [(&'static str, Self); 13] = [
        ("topologies", Self::Topology),
        ("archetypes", Self::Archetype),
        ("skills", Self::Skill),
        ("providers", Self::Provider),
        ("evals", Self::EvalSet),
        ("canaries", Self::Canary),
        ("replies", Self::Replies),
        ("funnels", Self::Funnel),
        ("triggers", Self::Trigger),
        ("schedules", Self::Trigger),
        ("roles", Self::Roles),
        ("contracts", Self::Contract),
        ("adapters", Self::Adapter),
    ];

    /// The folder for files of this kind. `workspace.yaml` has none.
    pub fn folder(self) -> Option<&'static str> {
        let (folder, _) = Self::FOLDERS.into_iter().find(|(_, kind)| *kind == self)?;
        Some(folder)
    }

    /// What the `kind` key of such a file says.
    pub fn name(self) -> &'static str {
        match self {
            Self::Workspace => "Workspace",
            Self::Topology => "Topology",
            Self::Archetype => "Archetype",
            Self::Skill => "Skill",
            Self::Provider => "ModelProvider",
            Self::EvalSet => "EvalSet",
            Self::Canary => "Canary",
            Self::Replies => "Replies",
            Self::Funnel => "Funnel",
            Self::Trigger => "Trigger",
            Self::Roles => "RoleRegistry",
            Self::Contract => "Contract",
            Self::Adapter => "ExecutorAdapter",
        }
    }

    /// The diagnostic code for two files with one id, if ids of this kind must differ.
    pub fn duplicate_code(self) -> Option<&'static str> {
        Some(match self {
            Self::Workspace | Self::Canary => return None,
            Self::Topology => "topology.duplicate-id",
            Self::Archetype => "archetype.duplicate-id",
            Self::Skill => "skill.duplicate-id",
            Self::Provider => "provider.duplicate-id",
            Self::EvalSet => "eval.duplicate-id",
            Self::Replies => "replies.duplicate-id",
            Self::Funnel => "funnel.duplicate-id",
            Self::Trigger => "trigger.duplicate-id",
            Self::Roles => "role.duplicate-id",
            Self::Contract => "contract.duplicate-id",
            Self::Adapter => "adapter.duplicate-id",
        })
    }

    /// Samples hold what people and models said, in which `${…}` is only text.
    pub fn is_sample(self) -> bool {
        matches!(self, Self::EvalSet | Self::Canary | Self::Replies)
    }
}

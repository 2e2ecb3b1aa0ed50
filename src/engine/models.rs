//! Which model each agent and skill gets, once overrides and fallbacks apply.

use crate::model::{ModelChoice, SCRIPTED};
use crate::workspace::{Agent, ModelSettings, Skill, Synthesis};

/// The options, of every family, that say how to answer and not how to reach or load the model.
const SHAPES_AN_ANSWER: &str = "temperature top_p topP top_k topK min_p max_tokens max_completion_tokens \
    max_output_tokens maxOutputTokens num_predict stop stop_sequences stopSequences response_format format \
    tool_choice logit_bias";

/// A provider and a model name, either of which may be left as it is.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
struct Swap {
    provider: Option<String>,
    name: Option<String>,
}

impl Swap {
    fn apply(&self, mut choice: ModelChoice) -> ModelChoice {
        if let Some(provider) = self
            .provider
            .as_ref()
            .filter(|provider| **provider != choice.provider)
        {
            // Options are in their provider's own words, which another would refuse.
            if !choice.provider.is_empty() {
                choice.options.clear();
            }
            choice.provider.clone_from(provider);
        }
        if let Some(name) = &self.name {
            choice.name.clone_from(name);
        }
        choice
    }
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Overrides {
    chosen: Swap,
    from_environment: Swap,
    judge: Swap,
}

impl Overrides {
    /// A person's choice, over `SWARMKIT_PROVIDER`, `SWARMKIT_MODEL` and `SWARMKIT_JUDGE_MODEL`.
    pub fn new(provider: Option<String>, model: Option<String>) -> Self {
        let variable = |name| std::env::var(name).ok().filter(|value| !value.is_empty());
        let judge = variable("SWARMKIT_JUDGE_MODEL").map(|value| match value.split_once('/') {
            Some((provider, name)) => Swap {
                provider: Some(provider.to_owned()),
                name: Some(name.to_owned()),
            },
            None => Swap {
                provider: None,
                name: Some(value),
            },
        });
        Self {
            chosen: Swap {
                provider,
                name: model,
            },
            from_environment: Swap {
                provider: variable("SWARMKIT_PROVIDER"),
                name: variable("SWARMKIT_MODEL"),
            },
            judge: judge.unwrap_or_default(),
        }
    }

    pub(super) fn agent(&self, agent: &Agent) -> ModelChoice {
        self.overridden(declared(&agent.model))
    }

    /// The model for the turns that follow a tool's result.
    pub(super) fn tool_turns(&self, agent: &Agent) -> Option<ModelChoice> {
        let swap = Swap {
            provider: agent.model.tool_provider.clone(),
            name: Some(agent.model.tool_model.clone()?),
        };
        Some(self.overridden(swap.apply(declared(&agent.model))))
    }

    pub(super) fn synthesis(&self, synthesis: &Synthesis, agent: &Agent) -> ModelChoice {
        let swap = Swap {
            provider: synthesis.provider.clone(),
            name: synthesis.model.clone(),
        };
        self.overridden(swap.apply(declared(&agent.model)))
    }

    /// A prompt skill's model: its own, else the judge variable's, else that of the agent it serves.
    pub(super) fn skill(&self, skill: &Skill, own: &ModelSettings, agent: &Agent) -> ModelChoice {
        // An agent's sampling and token limit suit its own answers, not a verdict on them.
        let mut choice = ModelChoice {
            temperature: own.temperature,
            max_tokens: own.max_tokens,
            ..declared(&agent.model)
        };
        choice
            .options
            .retain(|name, _| !SHAPES_AN_ANSWER.split(' ').any(|option| option == name));
        if own.provider.is_some() || own.name.is_some() {
            choice.options.clear();
            choice = Swap {
                provider: own.provider.clone(),
                name: own.name.clone(),
            }
            .apply(choice);
        } else if skill.is_decision && choice.provider != SCRIPTED {
            choice = self.judge.apply(choice);
        }
        choice.options.extend(own.options.clone());
        self.overridden(choice)
    }

    fn overridden(&self, choice: ModelChoice) -> ModelChoice {
        let ambient = if choice.provider == SCRIPTED {
            &Swap::default()
        } else {
            &self.from_environment
        };
        let provider = self
            .chosen
            .provider
            .clone()
            .or_else(|| ambient.provider.clone());
        Swap {
            provider,
            name: self.chosen.name.clone().or_else(|| ambient.name.clone()),
        }
        .apply(choice)
    }
}

fn declared(settings: &ModelSettings) -> ModelChoice {
    ModelChoice {
        provider: settings.provider.clone().unwrap_or_default(),
        name: settings.name.clone().unwrap_or_default(),
        temperature: settings.temperature,
        max_tokens: settings.max_tokens,
        options: settings.options.clone(),
    }
}

//! Which model each agent and skill gets, once overrides and fallbacks apply.

use crate::model::{ModelChoice, is_stand_in};
use crate::run::{ModelSwap, Overrides};
use crate::workspace::{Agent, ModelSettings, Skill, Synthesis};

/// The options, of every family, that say how to answer and not how to reach or load the model.
const SHAPES_AN_ANSWER: [&str; 21] = [
    "temperature",
    "top_p",
    "topP",
    "top_k",
    "topK",
    "min_p",
    "max_tokens",
    "max_completion_tokens",
    "max_output_tokens",
    "maxOutputTokens",
    "num_predict",
    "stop",
    "stop_sequences",
    "stopSequences",
    "response_format",
    "format",
    "tool_choice",
    "logit_bias",
    "seed",
    "presence_penalty",
    "frequency_penalty",
];

impl Overrides {
    /// A person's choice, over `SWARMKIT_PROVIDER`, `SWARMKIT_MODEL` and `SWARMKIT_JUDGE_MODEL`.
    pub fn new(provider: Option<String>, model: Option<String>) -> Self {
        let variable = |name| std::env::var(name).ok().filter(|value| !value.is_empty());
        let judge = variable("SWARMKIT_JUDGE_MODEL").map(|value| match value.split_once('/') {
            Some((provider, model)) => ModelSwap {
                provider: Some(provider.to_owned()),
                model: Some(model.to_owned()),
            },
            None => ModelSwap {
                provider: None,
                model: Some(value),
            },
        });
        Self {
            chosen: ModelSwap { provider, model },
            environment: ModelSwap {
                provider: variable("SWARMKIT_PROVIDER"),
                model: variable("SWARMKIT_MODEL"),
            },
            judge: judge.unwrap_or_default(),
        }
    }

    pub(super) fn agent_model(&self, agent: &Agent) -> ModelChoice {
        self.overridden(declared(&agent.model))
    }

    /// The model for the turns that follow a tool's result, if the agent names one.
    pub(super) fn tool_turn_model(&self, agent: &Agent) -> Option<ModelChoice> {
        let swap = ModelSwap {
            provider: agent.model.tool_provider.clone(),
            model: Some(agent.model.tool_model.clone()?),
        };
        Some(self.overridden(swapped(declared(&agent.model), &swap)))
    }

    pub(super) fn synthesis_model(&self, synthesis: &Synthesis, agent: &Agent) -> ModelChoice {
        let swap = ModelSwap {
            provider: synthesis.provider.clone(),
            model: synthesis.model.clone(),
        };
        self.overridden(swapped(declared(&agent.model), &swap))
    }

    /// A prompt skill's model: its own, else the judge override, else that of the agent it serves.
    pub(super) fn skill_model(
        &self,
        skill: &Skill,
        own: &ModelSettings,
        agent: &Agent,
    ) -> ModelChoice {
        // An agent's sampling and token limit suit its own answers, not a verdict on them.
        let mut choice = ModelChoice {
            temperature: own.temperature,
            max_tokens: own.max_tokens,
            ..declared(&agent.model)
        };
        choice
            .options
            .retain(|name, _| !SHAPES_AN_ANSWER.contains(&name.as_str()));
        let own_model = ModelSwap {
            provider: own.provider.clone(),
            model: own.name.clone(),
        };
        if !own_model.is_empty() {
            choice.options.clear();
            choice = swapped(choice, &own_model);
        } else if skill.is_decision && !is_stand_in(&choice.provider) {
            choice = swapped(choice, &self.judge);
        }
        choice.options.extend(own.options.clone());
        self.overridden(choice)
    }

    fn overridden(&self, choice: ModelChoice) -> ModelChoice {
        let mut swap = self.chosen.clone();
        // A variable that was set for other work must not make a scripted run cost money.
        if !is_stand_in(&choice.provider) {
            swap.provider = swap.provider.or_else(|| self.environment.provider.clone());
            swap.model = swap.model.or_else(|| self.environment.model.clone());
        }
        swapped(choice, &swap)
    }
}

fn swapped(mut choice: ModelChoice, swap: &ModelSwap) -> ModelChoice {
    if let Some(provider) = &swap.provider
        && *provider != choice.provider
    {
        // Options are in their provider's own words, which another would refuse.
        if !choice.provider.is_empty() {
            choice.options.clear();
        }
        choice.provider.clone_from(provider);
    }
    if let Some(model) = &swap.model {
        choice.name.clone_from(model);
    }
    choice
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

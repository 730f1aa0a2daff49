"""The model for each role, from what the user named."""

from __future__ import annotations

from collections.abc import Iterable

from hoptrail.core.errors import HoptrailError
from hoptrail.models.chat.model import ChatModel
from hoptrail.models.chat.options import CLAUDE, ModelOptions, Role

PROVIDERS = ("anthropic", "openai", "azure", "bedrock", "ollama")
_TIMEOUT, _LOCAL_TIMEOUT = 120.0, 1800.0  # a processor may take many minutes over a long prompt


class Models:
    """`choice` is "claude" or "PROVIDER:MODEL". Nothing is loaded or sent until a model is used."""

    def __init__(self, choice: str, options: ModelOptions, chosen_as: str) -> None:
        provider, _, model = ("anthropic", "", "") if choice == "claude" else str(choice).partition(":")
        if provider not in PROVIDERS or not (model.strip() or choice == "claude"):
            raise HoptrailError(
                f"Unknown {chosen_as} {choice!r:.80}. Use 'local', 'claude' or 'PROVIDER:MODEL', such as "
                f"'ollama:qwen3:8b'. The providers are: {', '.join(PROVIDERS)}."
            )
        self.choice, self.options = choice, options
        self._named: dict[Role, tuple[str, str]] = {}
        for role, default in CLAUDE.items():
            given = getattr(options, role)
            other, _, rest = (given or "").partition(":")
            self._named[role] = (other, rest) if other in PROVIDERS and rest else (provider, given or model or default)
        self._models: dict[tuple[str, str], ChatModel] = {}

    def __getitem__(self, role: Role) -> ChatModel:
        if (named := self._named[role]) not in self._models:
            self._models.setdefault(named, self._load(*named))
        return self._models[named]

    def name(self, role: Role) -> str:
        provider, model = self._named[role]
        return model if provider == "anthropic" else f"{provider}:{model}"

    def is_anthropic(self, role: Role) -> bool:
        return self._named[role][0] == "anthropic"

    def timeout(self, role: Role) -> float:
        return self.options.timeout or (_LOCAL_TIMEOUT if self[role].is_local else _TIMEOUT)

    def check(self, roles: Iterable[Role], *, local_only: bool) -> None:
        """Fail now if these roles cannot be played, or would take text off a machine that it has to stay on."""
        for role in roles:
            if local_only and not self[role].is_local:
                raise HoptrailError(
                    f"This knowledge base is marked local-only, so nothing of it is sent to {self.name(role)}, which "
                    "does not run on this machine. Use 'local' or a model that does, or lift the mark by opening it "
                    "with local_only=False."
                )
            self[role].connect()

    def _load(self, provider: str, model: str) -> ChatModel:
        if provider == "anthropic":
            from hoptrail.models.chat.anthropic_api import AnthropicModel

            return AnthropicModel(model, self.options)
        from hoptrail.models.chat.providers import ProviderModel

        return ProviderModel(provider, model, self.options)

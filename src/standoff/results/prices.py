"""What usage costs, by a user's file of prices or by those that genai-prices ships."""

import datetime
import re
from contextlib import suppress
from decimal import Decimal
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from pydantic import BaseModel, ConfigDict, Field

from standoff.errors import InputError
from standoff.inputs.yamlfile import read_yaml
from standoff.results.usage import Usage
from standoff.subjects.model_names import ENDPOINT, is_remote, provider_of, service_of
from standoff.traces.json_values import Json

if TYPE_CHECKING:
    from genai_prices.data_snapshot import DataSnapshot
    from genai_prices.types import ModelPrice

Dollars = Annotated[float, Field(ge=0, allow_inf_nan=False, strict=True)]
_SELLERS = {"grok": "x-ai", "bedrock": "aws", "azureai": "azure", "vertex": "google"}
"""Inspect's providers and routes that the library knows by another name."""
_ROUTE = re.compile(r"(?:openai|anthropic|google|mistral)/(azure|vertex|bedrock)/(.+)")
"""A maker's model as a cloud sells it."""


class Price(BaseModel):
    """Dollars for a million tokens. Cached tokens cost as others do, unless they are priced."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    input: Dollars
    output: Dollars
    cached_input: Dollars | None = None
    cache_write: Dollars | None = None


class PriceFile(BaseModel):
    """What `--prices` reads."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    date: datetime.date
    models: dict[str, Price]
    """By a model's name or an arm's label."""


def read_prices(path: str | Path) -> PriceFile:
    """Read a YAML or JSON file of prices."""
    return read_yaml(Path(path)).parse(PriceFile)


def seller_of(model: str) -> str | None:
    """Whose prices apply: those of the service at its address, else of the one that it names."""
    if provider_of(model) == ENDPOINT:
        with suppress(InputError):
            address = service_of(model).base_url
            known = (p.id for p in _library().providers if re.match(p.api_pattern, address))
            return next(known, _named_seller(model))
    return _named_seller(model)


def cost_of(usage: Usage, file: PriceFile | None) -> Json:
    """A `cost` in dollars with its `prices`, or the reason in `cost_unknown`.

    What was not measured is never free.
    """
    name, model = usage.name, usage.asked.get("model", usage.name)
    own = file and (file.models.get(name) or file.models.get(model))
    if usage.is_agent:
        return _unknown("an outside agent's tokens are not measured")
    if provider_of(model) == "baseline" or not (own or is_remote(model)):
        return {"cost": 0.0, "prices": None, "cost_unknown": None}
    if usage.unreported or not usage.input_tokens:
        return _unknown("its tokens were not reported for every reply")
    from genai_prices import __version__

    if file and own:
        price, source, date = _given_price(own), "--prices", file.date.isoformat()
    elif listed := _listed_price(model, usage):
        price, source, date = listed, f"genai-prices {__version__}", usage.started[:10]
    else:
        return _unknown("it has no known price, which --prices can give")
    try:
        cost = _dollars(usage, price)
    except ValueError:
        return _unknown("its counts of tokens contradict each other")
    return {"cost": cost, "prices": {"source": source, "date": date}, "cost_unknown": None}


def _unknown(reason: str) -> Json:
    return {"cost": None, "prices": None, "cost_unknown": reason}


def total(costs: list[float | None]) -> float | None:
    """The sum, which is unknown if any part is."""
    return None if None in costs else round(sum(filter(None, costs), 0.0), 9)


def _named_seller(model: str) -> str | None:
    name = _seller_and_reference(model)[0].lower()
    return _SELLERS.get(name, name) if is_remote(model) else None


def _seller_and_reference(model: str) -> tuple[str, str]:
    if route := _ROUTE.fullmatch(model):
        return route[1], route[2]
    seller, _, reference = model.removeprefix(f"{ENDPOINT}/").partition("/")
    return seller, reference


def _dollars(usage: Usage, price: "ModelPrice") -> float:
    """Prices rise with the length of one request, so the mean request is priced, not the sum."""
    from genai_prices import Usage as Tokens

    replies = max(1, usage.requests - usage.retries.total())
    counts = {
        "input_tokens": usage.input_tokens,
        "output_tokens": usage.output_tokens,
        "cache_read_tokens": usage.cached_input_tokens,
        "cache_write_tokens": usage.cache_write_tokens,
    }
    mean = Tokens(**{key: Decimal(10**9 * n // replies) / 10**9 for key, n in counts.items()})
    return round(float(price.calc_price(mean)["total_price"] * replies), 9)


def _given_price(price: Price) -> "ModelPrice":
    from genai_prices.types import ModelPrice

    rates = {
        "input_mtok": price.input,
        "output_mtok": price.output,
        "cache_read_mtok": price.cached_input,
        "cache_write_mtok": price.cache_write,
    }
    return ModelPrice(**{key: Decimal(str(r)) for key, r in rates.items() if r is not None})


def _listed_price(model: str, usage: Usage) -> "ModelPrice | None":
    # A batch may have the maker on record, but a route says who sold it.
    recorded = None if _ROUTE.fullmatch(model) else usage.seller
    library, seller = _library(), recorded or _named_seller(model)
    provider = next((p for p in library.providers if p.id == seller), None)
    reference = _seller_and_reference(model)[1]
    if seller == "google":  # Vertex puts the publisher before a name, and a version after it.
        reference = reference.removeprefix("google/").partition("@")[0]
    found = provider and provider.find_model(reference, all_providers=library.providers)
    if not found:
        return None
    tier = (usage.asked.get("model_args") or {}).get("service_tier")
    when = datetime.datetime.fromisoformat(usage.started).astimezone(datetime.UTC)
    price = found.get_prices(when, {"service_tier": str(tier)} if tier else None)
    # The library leaves out both the prices that are zero and those that it lacks.
    return price if price.input_mtok is not None or reference.endswith(":free") else None


@cache
def _library() -> "DataSnapshot":
    """The prices that were installed, whatever else in this process may have fetched others."""
    from genai_prices.data import providers
    from genai_prices.data_snapshot import DataSnapshot

    return DataSnapshot(providers, from_auto_update=False)

"""Unwraps `extra_params`, in which clients of vLLM-Omni send whatever its API has no field for."""

from typing import Any

from jobs.catalog.entries import Catalog, Model, find_model
from jobs.errors import InvalidRequest
from jobs.planning.request import VIDEO_FIELDS


def unwrapped(fields: dict[str, Any], catalog: Catalog, default_model: str | None) -> dict[str, Any]:
    """Each key must be a request's field, or repeat a value that the catalog's entry has anyway."""
    plain, extra = dict(fields), fields.get("extra_params")
    plain.pop("extra_params", None)
    if extra is None:
        return plain
    if not isinstance(extra, dict):
        raise InvalidRequest("extra_params", "`extra_params` must be a JSON object.")
    for name in (name for name in VIDEO_FIELDS if extra.get(name) is not None):
        if plain.get(name) is not None and str(plain[name]) != str(extra[name]):
            raise InvalidRequest(name, f"`{name}` is given twice: as a field, and in `extra_params`.")
        plain[name] = extra[name]
    for name in (name for name in extra if name not in VIDEO_FIELDS and extra[name] is not None):
        asked = plain.get("model")
        model = find_model(catalog, asked if isinstance(asked, str) else default_model)
        if (own := _own_values(model)).get(name) != extra[name]:
            cause = f"is always {own[name]} for model {model.id}" if name in own else "is no field of a request"
            raise InvalidRequest("extra_params", f"`extra_params`: `{name[:100]}` {cause}.", "unsupported_field")
    return plain


def _own_values(model: Model) -> dict[str, Any]:
    own: dict[str, Any] = model.model_dump(mode="json")["options"]
    if model.family == "helios":
        # vLLM-Omni has these two to say whether Helios renders in a pyramid, which here follows from the steps.
        stages = len(own.get("pyramid_num_inference_steps_list", []))
        own |= {"is_enable_stage2": bool(stages)} | ({"pyramid_num_stages": stages} if stages else {})
    return own

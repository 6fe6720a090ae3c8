"""What a video's file says about itself."""

import json
from collections.abc import Iterable

from jobs.planning.kind import Plan
from jobs.planning.video.plan import VideoPlan
from jobs.planning.video.restate import content_of, seed_changes

Tags = dict[str, str]


def generated_by(models: Iterable[str]) -> Tags:
    """A film of nothing but uploads gets no tags, because we cannot know how those were made."""
    names = ", ".join(dict.fromkeys(models))
    return {"comment": f"AI-generated with Longtake. Model: {names}"} if names else {}


def tags_of(plan: Plan, *, with_prompt: bool) -> Tags:
    if not (with_prompt and isinstance(plan, VideoPlan)):
        return generated_by(plan.models)
    content = content_of(plan, str) | {"seed_changes": seed_changes(plan)}
    told = {
        name: content[name] for name in ("prompt", "seed", "timeline", "seed_changes") if content.get(name, []) != []
    }
    return generated_by(plan.models) | {"description": json.dumps(told, ensure_ascii=False)}

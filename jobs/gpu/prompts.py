"""Encodes each text of a job once, so that later segments need not move the text encoder onto the device again."""

from functools import lru_cache, partial
from typing import Any

from jobs.gpu.families.family import Family
from jobs.planning.video.plan import Segment


class Prompts:
    def __init__(self, family: Family) -> None:
        self._names = family.embedding_names
        self._encode = lru_cache(family.prompts_kept)(partial(_encode, family.pipelines[0]))

    def embeddings(self, segment: Segment) -> dict[str, Any]:
        """Returns the embeddings of the segment's prompts, as arguments for the pipeline."""
        sampling = segment.sampling
        encoded = self._encode(segment.prompt, sampling.max_prompt_tokens)
        if sampling.guidance_scale > 1:
            encoded += self._encode(sampling.negative_prompt, sampling.max_prompt_tokens)
        return dict(zip(self._names, encoded, strict=False))

    def forget(self) -> None:
        self._encode.cache_clear()


def _encode(pipeline: Any, text: str, max_tokens: int) -> tuple[Any, ...]:
    encoded = pipeline.encode_prompt(prompt=text, do_classifier_free_guidance=False, max_sequence_length=max_tokens)
    # The transformer's hook would offload the text encoder, but a replayed transformer never runs it.
    pipeline.maybe_free_model_hooks()
    return tuple(encoded[: len(encoded) // 2])  # The other half is for a negative prompt.

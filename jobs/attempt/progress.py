"""Turns finished steps into a percentage and an estimate of the time left."""

import math
import time
from functools import lru_cache

from jobs.ledger.jobs.records import Job, Progress
from jobs.planning.video.plan import Segment, VideoPlan

REPORT_SECONDS = 10


class ProgressMeter:
    """Measures work in rendered frames, overlap included, and estimates the time left from this attempt's speed."""

    def __init__(self, job: Job) -> None:
        self._plan = job.plan_as(VideoPlan)
        self._earlier_seconds = job.gpu_seconds
        self._last_segment = self._plan.segment(self._plan.segments_total - 1)
        self._frames_from = lru_cache(1)(self._plan.frames_to_render)
        self._started = self._timed_from = time.monotonic()
        self._timed_work = 0.0
        self._reported_at = -math.inf

    def after_step(self, segment: Segment, steps_done: int, steps: int, *, computed: bool) -> Progress:
        now = time.monotonic()
        if computed:
            self._timed_work += segment.render_frames / steps
        else:
            self._timed_from = now  # A replayed step says nothing about speed.
        left = segment.render_frames * (1 - steps_done / steps) + self._frames_from(segment.index + 1)
        return Progress(
            # A job shows 100 only once its video can be downloaded.
            percent=min(99, int(100 * (segment.start + segment.frames * steps_done / steps) / self._plan.num_frames)),
            segment=segment.index,
            # A segment may take more or fewer steps than the job shows, so its count is scaled to the job's.
            step=steps_done * segment.sampling.num_inference_steps // steps,
            eta_seconds=left * (now - self._timed_from) / self._timed_work if self._timed_work else None,
            gpu_seconds=self.gpu_seconds(),
        )

    def speed_to_report(self, segment: Segment) -> float | None:
        """Returns the seconds that a unit of the plan's work takes, for the estimates of other jobs.

        It returns None if nothing was timed, or if the last report was recent and more segments will follow.
        """
        now = time.monotonic()
        if not self._timed_work or (now < self._reported_at + REPORT_SECONDS and segment != self._last_segment):
            return None
        self._reported_at = now
        return (now - self._timed_from) / (self._timed_work * self._plan.work_per_frame)

    def gpu_seconds(self) -> float:
        return self._earlier_seconds + time.monotonic() - self._started

"""Puts a job's keyframes on their frames, and cuts its segments so that each keyframe closes one."""

from jobs.errors import InvalidRequest
from jobs.planning.inputs import InputRole, Inputs, JobInput
from jobs.planning.request import VideoRequest
from jobs.planning.video.plan import VideoPlan, format_seconds


def place_keyframes(plan: VideoPlan, request: VideoRequest) -> Inputs:
    """Returns the plan's inputs, with each keyframe on the frame that is nearest to its time."""
    keyframes = enumerate(request.keyframes, start=1)
    taken = {0: "`input_reference`"} if plan.inputs.first(InputRole.START) and not plan.continues_a_video else {}
    placed = []
    for entry in plan.inputs.root:
        if entry.role == InputRole.END:
            number, label, frame = None, "`end_image`", plan.num_frames - 1
        elif entry.role == InputRole.KEYFRAME:
            number, keyframe = next(keyframes)
            label, frame = f"the keyframe at {keyframe.at:g} s", _frame_at(plan, keyframe.at, number)
        else:
            placed.append(entry)
            continue
        if frame in taken:
            raise InvalidRequest(
                entry.role.value,
                f"`{entry.role}`: {taken[frame]} and {label} fall on one frame, which can show only one image. "
                f"At {plan.fps} fps, frames are {format_seconds(1 / plan.fps)} s apart.",
                entry=number,
            )
        taken[frame] = label
        placed.append(JobInput(role=entry.role, input=entry.input, frame=frame))
    return Inputs(tuple(placed))


def _frame_at(plan: VideoPlan, at: float, entry: int) -> int:
    # People give the video's length when they mean its last frame, which starts a frame earlier.
    if at * plan.fps > plan.num_frames + 0.5:
        end = format_seconds(plan.seconds)
        message = f"`keyframes`: the keyframe at {at:g} s is past the video's end, at {end} s. Make the video longer."
        raise InvalidRequest("keyframes", message, entry=entry)
    return min(round(at * plan.fps), plan.num_frames - 1)


def joints_for_keyframes(plan: VideoPlan) -> tuple[tuple[int, int], ...]:
    """Cuts the stretch before each keyframe into whole segments, counting back from the keyframe.

    What is left over becomes a short segment at the stretch's start. So the model has as long as it can have to move
    to the keyframe.
    """
    step = plan.segment_frames - plan.overlap
    frames = sorted(entry.frame for entry in plan.inputs.root if entry.frame is not None)
    joints, index, start = [], 0, 0
    for end in (frame + 1 for frame in frames if frame or plan.continues_a_video):
        room = step if index or plan.continues_a_video else plan.segment_frames
        whole = max(0, -((room - (end - start)) // step))
        short = end - start - whole * step
        if not whole and plan.successor_sampling and not plan.has_carry(index):
            # A model that renders only from text cannot aim at a keyframe. It gives the first frame, and its
            # successor goes from there.
            whole, short = 1, 1
        if whole:
            joints.append((index + 1, start + short))
        index, start = index + 1 + whole, end
        joints.append((index, start))
    return tuple(joints)


def keyframes_after_resize(inputs: Inputs, num_frames: int) -> Inputs:
    """The inputs of a branch that may have another length. Every image stays at its time, or goes with it."""
    kept = [entry for entry in inputs.root if entry.frame is None or entry.frame < num_frames]
    return Inputs(
        tuple(
            entry.model_copy(update={"role": InputRole.KEYFRAME})
            if entry.role == InputRole.END and entry.frame != num_frames - 1
            else entry
            for entry in kept
        )
    )

"""panokit tilt, level and rotate"""

from typing import Annotated

from typer import BadParameter, Option

from panokit.cli.options import (
    Companions,
    Device,
    Inputs,
    Interpolation,
    Leveller,
    Output,
    Pitch,
    Reading,
    Roll,
    Sequence,
    Writing,
    Yaw,
    finite,
)


def tilt(
    run: Reading,
    inputs: Inputs,
    sequence: Sequence = False,
    model: Leveller = "leveller",
    device: Device = "cpu",
) -> None:
    """Estimate each panorama's pitch and roll, in degrees."""
    from panokit.cli.batches import estimate
    from panokit.cli.workers import open_models

    estimate(model, inputs, run, open_models(run, device, leveller=model), sequence)


def level(
    run: Writing,
    inputs: Inputs,
    output: Output,
    pitch: Annotated[float | None, Option(callback=finite, help="The known pitch, in degrees.")] = None,
    roll: Annotated[float | None, Option(callback=finite, help="The known roll, in degrees.")] = None,
    from_tags: Annotated[bool, Option("--from-tags", help="Undo the pose in the file's tags.")] = False,
    tags_only: Annotated[bool, Option("--tags-only", help="Write the pose and keep the pixels.")] = False,
    force: Annotated[bool, Option("--force", help="Apply doubtful estimates too.")] = False,
    sequence: Sequence = False,
    smooth_heading: Annotated[
        float,
        Option(min=0, callback=finite, metavar="SECONDS", help="Even out a video's panning over this time."),
    ] = 0,
    model: Leveller = "leveller",
    device: Device = "cpu",
    interpolation: Interpolation = "cubic",
    companions: Companions = None,
) -> None:
    """Make the horizon level. A picture whose tilt is in doubt is copied unchanged."""
    from panokit.batch.operations import Level
    from panokit.batch.plan import plan_batch
    from panokit.cli.batches import convert
    from panokit.cli.workers import open_models
    from panokit.upright.tilt import Tilt
    from panokit.video import is_video

    known = None if pitch is None and roll is None else Tilt(pitch or 0.0, roll or 0.0)
    if known and from_tags:
        raise BadParameter("--from-tags can't be used with --pitch or --roll")
    if (known or from_tags) and (sequence or smooth_heading):
        raise BadParameter(
            "--sequence and --smooth-heading are for estimated tilts, not given or tagged ones"
        )
    models = open_models(run, device, leveller=None if known or from_tags else model)
    operation = Level(model, known, from_tags, tags_only, force, interpolation, run.quality, smooth_heading)
    plan = plan_batch(operation, inputs, output)
    if smooth_heading and not any(is_video(job.source) for job in plan.jobs):
        raise BadParameter("--smooth-heading is for video")
    convert(plan, run, companions, models, model if sequence else None)


def rotate(
    run: Writing,
    inputs: Inputs,
    output: Output,
    yaw: Yaw = 0,
    pitch: Pitch = 0,
    roll: Roll = 0,
    interpolation: Interpolation = "cubic",
    companions: Companions = None,
) -> None:
    """Show what a camera turned by these angles would see."""
    from panokit.batch.operations import Rotate
    from panokit.batch.plan import plan_batch
    from panokit.cli.batches import convert

    operation = Rotate(yaw, pitch, roll, interpolation, run.quality)
    convert(plan_batch(operation, inputs, output), run, companions)

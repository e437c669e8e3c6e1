"""What panokit raises and warns about."""

import sys


class PanokitError(ValueError):
    """Input that can't be used. The message is one line, written for the user."""


class UnsureTiltWarning(UserWarning):
    """A picture was left as it was, because its tilt is in doubt."""


def missing_extra(extra: str, module: str | None) -> PanokitError:
    """Says how to install an extra. It names the extra's packages: on an index, "panokit" isn't ours."""
    from importlib.metadata import distributions

    marked = (line.partition(";") for ours in distributions(name="panokit") for line in ours.requires or ())
    wanted = dict.fromkeys(f'"{name.strip()}"' for name, _, marker in marked if extra in marker)
    pip = f'"{sys.executable}" -m pip' if " " in sys.executable else f"{sys.executable} -m pip"
    if wanted:
        advice = f"run: {pip} install {' '.join(wanted)}"
    else:  # run from a checkout that isn't installed
        advice = f'in panokit\'s source folder, run: {pip} install ".[{extra}]"'
    return PanokitError(f"this needs {module}, from the {extra} extra; {advice}")

"""The options under which a prioritizer's model may be used again.

Showing the stored pages also rescores the URLs that wait, and restoring a model does not. So the
options must cover all that decides a score, even where the model itself would be the same.
"""

from typing import Any

VERSION = 1  # Raise it when a model's layout or a built-in's scores change.


def options_of(part: object, **options: Any) -> dict[str, Any] | None:
    """These options with the version and the class. None if a subclass may have others."""
    kind = type(part)
    named = {"version": VERSION, "class": f"{kind.__module__}.{kind.__qualname__}", **options}
    return named if describes_its_scores(part) else None


def describes_its_scores(part: object) -> bool:
    """Whether it has `model_options`, and no subclass has changed the scores since."""
    for kind in type(part).__mro__:
        if found := {"model_options", "score", "importance"} & vars(kind).keys():
            return "model_options" in found
    return False

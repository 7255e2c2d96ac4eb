"""The packages that come only with an extra."""

from importlib.util import find_spec

from face_tracker_ros.errors import InputError


def require_fleet(purpose: str, *modules: str) -> None:
    if missing := [module for module in modules if not find_spec(module)]:
        raise InputError(
            f"{purpose} needs the extra 'fleet', for {' and '.join(missing)}. "
            'In the checkout, run: pip install ".[fleet]"'
        )

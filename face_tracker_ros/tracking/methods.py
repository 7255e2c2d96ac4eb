"""The detectors and trackers that a configuration asks for, loaded from its model."""

from typing import TYPE_CHECKING, NamedTuple

from face_tracker_ros.config import Config
from face_tracker_ros.files import expanded
from face_tracker_ros.model.archive import SHIPPED
from face_tracker_ros.tracking.detection.detectors import CascadeProposer, NetworkProposer
from face_tracker_ros.tracking.detection.viola_jones import ViolaJones
from face_tracker_ros.tracking.fitting.templates import TemplateTracker

if TYPE_CHECKING:
    from face_tracker_ros.tracking.fitting.grey import GreyPatches
    from face_tracker_ros.tracking.fitting.learned import LearnedPatches


class Person(NamedTuple):
    """All that is learned about one person. It goes when their track ends."""

    patches: "LearnedPatches | GreyPatches | None"
    templates: TemplateTracker | None

    def another(self) -> "Person":
        """Shares the model, and knows nothing of this person."""
        return Person(self.patches and self.patches.for_person(), self.templates and self.templates.for_person())


class Methods(NamedTuple):
    cascade: CascadeProposer
    network: NetworkProposer | None
    anybody: Person
    start_distances: tuple[float, ...] = (1.0,)
    """A fresh 3D fit starts at each of these multiples of the proposed distance."""


def same_methods(a: Config, b: Config) -> bool:
    return all(getattr(a, name) == getattr(b, name) for name in ("model", "patches", "fallback", "template_method"))


def load_methods(config: Config) -> Methods:
    folder = expanded(config.model) if config.model else SHIPPED
    cascade = CascadeProposer(ViolaJones(folder), thorough=config.patches != "learned")
    templates = TemplateTracker(folder, config) if config.fallback or config.patches == "none" else None
    if config.patches == "learned":
        from face_tracker_ros.tracking.detection.proposal_network import ProposalNetwork
        from face_tracker_ros.tracking.fitting.learned import LearnedPatches

        return Methods(cascade, NetworkProposer(ProposalNetwork(folder)), Person(LearnedPatches(folder), templates))
    if config.patches == "grey":
        from face_tracker_ros.tracking.fitting.grey import START_DISTANCES, GreyPatches

        return Methods(cascade, None, Person(GreyPatches(folder), templates), START_DISTANCES)
    return Methods(cascade, None, Person(None, templates))

"""The Template Selection Tracker."""

from face_tracker_ros.tracking.fitting.templates.tracker import TemplateFit, TemplateTracker

__all__ = ["TemplateFit", "TemplateTracker"]

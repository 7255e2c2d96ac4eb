"""The Template Selection Tracker."""

from face_tracker_ros.tracking.templates.tracker import TemplateFit, TemplateTracker

__all__ = ["TemplateFit", "TemplateTracker"]

"""Whether the eyes are shut just now. In a video, a person's own usual lids tell more than one picture does."""

from face_tracker_ros.tracking.features.eyes import Eyes


class BlinkDetector:
    def update(self, eyes: Eyes, period_s: float) -> bool | None:
        return None if eyes.state is None else eyes.state == "closed"

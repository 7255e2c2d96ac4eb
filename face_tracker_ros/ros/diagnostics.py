"""One status on /diagnostics (REP-107), and its faults in the log."""

import time
from collections.abc import Sequence

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from rclpy.node import Node

from face_tracker_ros.ros.endpoints import publisher
from face_tracker_ros.ros.health import OK, WARN, Finding

_REPEAT_S = 60
_MOST_LINES = 20
_PATIENCE_S = 3


class Diagnostics:
    def __init__(self, node: Node) -> None:
        self._node = node
        self._topic = publisher(node, DiagnosticArray, "/diagnostics")
        self._name = f"{node.get_fully_qualified_name().lstrip('/')}: status"
        self._started_s = time.monotonic()
        self._logged_s: dict[str, float] = {}

    def publish(self, findings: Sequence[Finding], values: Sequence[KeyValue]) -> None:
        status = DiagnosticStatus(
            level=max(level for level, _ in findings),
            name=self._name,
            message="; ".join(text for _, text in findings),
            hardware_id=self._node.resolve_topic_name("image"),
            values=values,
        )
        message = DiagnosticArray(status=[status])
        message.header.stamp = self._node.get_clock().now().to_msg()
        self._topic.publish(message)
        if time.monotonic() - self._started_s > _PATIENCE_S:  # Discovery takes a moment.
            for level, text in findings:
                if level != OK and text not in ("fallback", "inactive") and self._is_news(text):
                    self._node.get_logger().warning(text)

    def publish_inactive(self) -> None:
        self.publish([(WARN, "inactive")], [])

    def log_error(self, fault: str) -> None:
        if self._is_news(fault):
            self._node.get_logger().error(fault)

    def _is_news(self, fault: str) -> bool:
        """True at once for a new fault, and then once a minute. A stream of different faults cannot flood the log."""
        now_s = time.monotonic()
        self._logged_s = {text: then_s for text, then_s in self._logged_s.items() if now_s - then_s < _REPEAT_S}
        if fault in self._logged_s or len(self._logged_s) >= _MOST_LINES:
            return False
        self._logged_s[fault] = now_s
        return True

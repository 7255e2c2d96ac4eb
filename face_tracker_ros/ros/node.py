"""The lifecycle node: an image in, and every output out, in one callback."""

import secrets
import string
import time
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from lifecycle_msgs.srv import ChangeState
from rcl_interfaces.msg import SetParametersResult
from rclpy.clock import Clock, ClockType
from rclpy.lifecycle import LifecycleNode, LifecycleState, TransitionCallbackReturn
from rclpy.parameter import Parameter
from std_srvs.srv import Trigger

from face_tracker_ros.calibration import Calibration
from face_tracker_ros.errors import InputError
from face_tracker_ros.parameter_file import NODE_NAME
from face_tracker_ros.ros import settings
from face_tracker_ros.ros.diagnostics import Diagnostics
from face_tracker_ros.ros.feed import Feed
from face_tracker_ros.ros.health import SILENCE_S, Health
from face_tracker_ros.ros.outputs import Outputs
from face_tracker_ros.ros.result import Result
from face_tracker_ros.tracking.findings import Findings
from face_tracker_ros.tracking.tracker import FaceTracker

_TICKS_PER_S = 4


class FaceTrackerNode(LifecycleNode):
    """Configuring loads the model and advertises the topics; activating subscribes to the camera.

    Spin it on a single-threaded executor. `options` are those of `rclpy.node.Node`.
    """

    _tracker: FaceTracker
    _calibration: Calibration
    _outputs: Outputs

    def __init__(self, parameter_files: Sequence[str] = (), **options: Any) -> None:
        super().__init__(NODE_NAME, **options)
        self._config, self._node_config = settings.declare(self, parameter_files)
        self._frame_prefix = f"{self.get_namespace()}/".lstrip("/")
        self._id_prefix = ""
        self._configured = False
        self._feed: Feed | None = None
        self._health = Health()
        self._diagnostics = Diagnostics(self)
        self._ticks, self._tracked_s = 0, time.monotonic()
        self.add_on_set_parameters_callback(self._on_parameters)
        self.create_service(Trigger, "~/reset", self._on_reset)
        # On steady time, so that it goes on when /clock stands still.
        self.create_timer(1 / _TICKS_PER_S, self._on_tick, clock=Clock(clock_type=ClockType.STEADY_TIME))
        for service in self.services:
            if service.srv_type is ChangeState:
                service.callback = _refusing_invalid(service.callback)
        if self._node_config.autostart:
            self._load()  # Here a fault is raised, where a transition could only fail.
            self.trigger_configure()
            self.trigger_activate()

    def _on_image(self, data: bytes, info: dict | None = None) -> None:
        """Humble's executor gives no `info`."""
        assert self._feed
        options, info = self._node_config, info or {}
        received_ns = info.get("received_timestamp") or time.time_ns()
        try:
            message = self._feed.read(data, self._frame_prefix + options.default_frame)
            header = message.header
            stamp_s = header.sec + header.nanosec * 1e-9
            numbered = self._feed.images.publishers <= 1
            self._health.arrived(stamp_s, info.get("publication_sequence_number") if numbered else None)
            image = self._feed.pixels(message)
            self._tracker.camera = camera = self._feed.camera(image, header.frame_id, self._config)
            faces = self._tracker.process(image, stamp_s)
            result = Result(
                header,
                partial(self._feed.pixels, message, True),
                camera,
                Findings.of(self._tracker, faces),
                self._id_prefix,
            )
            self._outputs.publish(result, self._frame_prefix, options)
        except InputError as error:
            self._fail(f"undecodable images on {self._feed.images.offer.topic}: {error}")
        except Exception as error:  # A fault of ours must not take a vehicle's sensor down either.
            self._fail(f"internal error: {error!r}")
            self._forget()
        else:
            self._tracked_s = time.monotonic()
            self._health.tracked(image, result, received_ns)

    def _forget(self) -> None:
        self._tracker.reset()
        self._outputs.clear(self._tracker.events)

    def _fail(self, failure: str) -> None:
        self._health.failed(failure)
        self._diagnostics.log_error(failure)

    def _on_tick(self) -> None:
        self._ticks += 1
        due = self._ticks % _TICKS_PER_S == 0
        if self._feed is None:
            if due:
                self._diagnostics.publish_inactive()
            return
        if due or not self._health.flowing:
            self._feed.follow()
        if (idle_s := time.monotonic() - self._tracked_s) > SILENCE_S:
            self._tracker.idle(idle_s)
            self._outputs.clear(self._tracker.events)
        if due:
            self._diagnostics.publish(*self._health.report(self._feed, self.get_clock().now().nanoseconds * 1e-9))

    def _on_reset(self, request: Trigger.Request, response: Trigger.Response) -> Trigger.Response:
        response.success = self._configured
        response.message = "Every face is forgotten" if response.success else "The node is not configured"
        if response.success:
            self._forget()
        return response

    def set_parameters_atomically(self, parameter_list: list[Parameter]) -> SetParametersResult:
        """The parameter services come through here, ahead of rclpy's strict check of types."""
        try:
            return super().set_parameters_atomically(settings.in_declared_types(parameter_list))
        except InputError as error:
            return SetParametersResult(successful=False, reason=str(error))

    def _on_parameters(self, parameters: list[Parameter]) -> SetParametersResult:
        values = settings.values_of(parameters)
        try:
            config, node_config = self._config.updated(values), self._node_config.updated(values)
            if self._configured and config != self._config:
                self._tracker.config = config
        except InputError as error:
            return SetParametersResult(successful=False, reason=str(error))
        self._config, self._node_config = config, node_config
        return SetParametersResult(successful=True)

    def _load(self) -> None:
        if self._configured:
            return
        self._calibration = Calibration(self._node_config.calibration_file)
        self._tracker = FaceTracker(self._config)
        self._id_prefix = "".join(secrets.choice(string.ascii_lowercase) for _ in range(6))
        self._outputs = Outputs(self, self._node_config.rep155)
        self._configured = True

    def on_configure(self, state: LifecycleState) -> TransitionCallbackReturn:
        try:
            self._load()
        except InputError as error:
            self.get_logger().error(str(error))
            return TransitionCallbackReturn.FAILURE
        return TransitionCallbackReturn.SUCCESS

    def on_activate(self, state: LifecycleState) -> TransitionCallbackReturn:
        self._health = Health()
        self._feed = Feed(self, self._on_image, self._calibration)
        self.get_logger().info(f"Waiting for images on {self._feed.images.offer.topic}")
        return TransitionCallbackReturn.SUCCESS

    def on_deactivate(self, state: LifecycleState | None) -> TransitionCallbackReturn:
        if self._feed:
            self._feed.close()
            self._feed = None
            self._forget()
        return TransitionCallbackReturn.SUCCESS

    def on_cleanup(self, state: LifecycleState | None) -> TransitionCallbackReturn:
        self.on_deactivate(state)
        if self._configured:
            self._configured = False
            self._outputs.close()
            del self._outputs, self._tracker
        return TransitionCallbackReturn.SUCCESS

    on_shutdown = on_error = on_cleanup

    def close(self) -> None:
        self.on_cleanup(None)
        self.destroy_node()


def _refusing_invalid(change_state: Callable[[Any, Any], Any]) -> Callable[[Any, Any], Any]:
    """rclpy raises out of the executor when it is asked for a transition that the present state does not have."""

    def callback(request: ChangeState.Request, response: ChangeState.Response) -> ChangeState.Response:
        try:
            return change_state(request, response)
        except RuntimeError:
            response.success = False
            return response

    return callback

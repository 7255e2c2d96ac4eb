"""Receives images without the executor, which builds its wait set twice for each and costs as much as the tracking.

Every private part of rclpy that the package uses is in this file. `test/ros/test_receiving.py` names the assumptions.
"""

from collections.abc import Callable

from rclpy.executors import SingleThreadedExecutor
from rclpy.impl.implementation_singleton import rclpy_implementation
from rclpy.node import Node
from rclpy.subscription import Subscription

Receiver = Callable[[bytes, dict], None]
"""Takes a serialised message, and what the middleware knows of it."""


def take(subscription: Subscription) -> tuple[bytes, dict] | None:
    """The newest message, if one has come."""
    with subscription.handle:
        return subscription.handle.take_message(subscription.msg_type, True)


def spin(node: Node, stopped: Callable[[], object]) -> None:
    """Hand each `raw` subscription's messages straight to its `Receiver`, and leave all else to an executor.

    Only the executor's callbacks may make or destroy subscriptions. A timer must bound the wait.
    """
    executor = SingleThreadedExecutor(context=node.context)
    executor.add_node(node)
    while not stopped():
        subscriptions = [entity for entity in node.subscriptions if executor.can_execute(entity)]
        timers, services = ([entity.handle for entity in entities] for entities in (node.timers, node.services))
        direct = {entity.handle.pointer: entity for entity in subscriptions if entity.raw}
        waiting = rclpy_implementation.WaitSet(
            len(subscriptions), 0, len(timers), 0, len(services), 0, node.context.handle
        )
        others = False
        while not (others or stopped()):
            waiting.clear_entities()
            for subscription in subscriptions:
                waiting.add_subscription(subscription.handle)
            for timer in timers:
                waiting.add_timer(timer)
            for service in services:
                waiting.add_service(service)
            waiting.wait(-1)
            others = bool(waiting.get_ready_entities("timer") or waiting.get_ready_entities("service"))
            for pointer in waiting.get_ready_entities("subscription"):
                if pointer not in direct:
                    others = True
                elif taken := take(direct[pointer]):
                    direct[pointer].callback(*taken)
        del waiting
        executor.spin_once(0)

"""The entry point of every node's executable."""

import importlib
import os
import signal
import sys
import threading

from uav_core.errors import InputError


def main(executable: str) -> None:
    """Runs until Ctrl-C, then lets the node finish its work. rclpy's own handler would close the publishers first."""
    stop = threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: stop.set())
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # its idle threads spin, and our matrices are small

    import rclpy
    from rclpy.signals import SignalHandlerOptions

    rclpy.init(signal_handler_options=SignalHandlerOptions.NO)
    try:
        module = importlib.import_module(f"uav_nodes.{executable}")
        node = getattr(module, executable.title().replace("_", "") + "Node")()
        node.run(stop)
        node.destroy_node()
    except (InputError, OSError) as error:
        rclpy.logging.get_logger(executable).fatal(str(error))
        sys.exit(2)
    finally:
        rclpy.shutdown()

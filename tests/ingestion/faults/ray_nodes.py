"""Two Ray nodes on loopback, each with a model cache of its own in the folder given.

It prints the address, kills the second node at the first line of input, and stops when its input closes.
"""

import os
import secrets
import sys

ENVIRONMENT = {
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",  # on any system: use loopback, and seek no route to a public DNS server
    "RAY_AUTH_MODE": "token",
    "RAY_AUTH_TOKEN": os.environ.get("RAY_AUTH_TOKEN") or secrets.token_hex(16),
}

if __name__ == "__main__":
    os.environ.update(ENVIRONMENT, HF_HUB_OFFLINE="1", RAY_TMPDIR=sys.argv[1])
    from ray.cluster_utils import Cluster

    from hoptrail.ingestion.workers.ray.node import silence_ray

    silence_ray()
    cluster = Cluster()

    def add_node(name, **options):
        os.environ["HOPTRAIL_CACHE"] = f"{sys.argv[1]}/{name}"
        # Ray may never free the models of a job whose driver was killed, so the tiny default store would fill.
        options["object_store_memory"] = 1 << 30
        return cluster.add_node(node_ip_address="127.0.0.1", num_cpus=1, resources={"TPU": 0, name: 1}, **options)

    try:
        quick = {"health_check_initial_delay_ms": 0, "health_check_period_ms": 500, "enable_metrics_collection": False}
        add_node("first", include_dashboard=False, no_monitor=True, include_log_monitor=False, _system_config=quick)
        second = add_node("second")
        print("address", cluster.address, flush=True)
        if sys.stdin.readline():
            cluster.remove_node(second, allow_graceful=False)
            sys.stdin.read()
    finally:
        cluster.shutdown()

"""A real Ray cluster of two nodes on loopback. It ends when stdin does."""

import json
import os
import sys

from ray.cluster_utils import Cluster

from askfirst.batch.ray.session import loopback_only

with loopback_only():
    cluster, raylets = Cluster(), {}
    for name in ("steady", "doomed"):
        os.environ |= {"NODE": name, "NODE_KEY": f"the-secret-of-the-{name}-node"}
        node = cluster.add_node(num_cpus=1, node_ip_address="127.0.0.1", include_dashboard=False)
        raylets[name] = node.all_processes["raylet"][0].process.pid
    print(json.dumps({"address": cluster.address, **raylets}), flush=True)
    sys.stdin.read()
    cluster.shutdown()

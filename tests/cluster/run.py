import argparse
import itertools
import shutil
import tempfile
import time
import traceback

from django.conf import settings

from tests.cluster import moving, proxy, queues, rotation, stateless
from tests.cluster.cluster import Cluster
from tests.server.embedded.installation import free_port

# In order: each goes on with what the ones before it left.
PROOFS = [
    moving.from_embedded_to_external,
    proxy.behind_nginx,
    stateless.any_process_serves_any_request,
    stateless.every_process_can_be_replaced,
    queues.erasure_does_not_wait_behind_consolidation,
    queues.no_tenant_starves_another,
    rotation.keys_and_passwords_are_rotated,
    stateless.no_process_kept_a_file,
]


def main():
    parser = argparse.ArgumentParser("scripts/cluster", description="See docs/architecture.md.")
    parser.add_argument("--port", type=int, help="the first of six to use; default: free ones")
    first = parser.parse_args().port
    if not shutil.which("nginx"):
        parser.error("nginx must be on the PATH. On Debian: apt-get install nginx-light")
    began = time.monotonic()
    with Cluster() as cluster:
        try:
            cluster.start_servers(itertools.count(first) if first else iter(free_port, None))
            for proof in PROOFS:
                print(f"\n{proof.__name__.replace('_', ' ').capitalize()}", flush=True)
                for evidence in proof(cluster):
                    print(f"  {evidence}", flush=True)
        except Exception:
            traceback.print_exc()
            kept = tempfile.mkdtemp(prefix="memoryconsole-cluster-")
            shutil.copytree(settings.HOME.folder("logs"), kept, dirs_exist_ok=True)
            print(f"\nFAILED. The logs are in {kept}.")
            return 1
    print(f"\nPassed in {time.monotonic() - began:.0f} s.")
    return 0

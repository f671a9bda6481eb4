"""Two web processes, two workers and a scheduler, which share only what is in the environment."""

import os
import secrets
import signal
import ssl
import subprocess
from contextlib import ExitStack
from functools import partial

import boto3
import httpx
import psycopg

from memoryconsole.server.embedded import programs, services
from memoryconsole.server.embedded.home import STRONGER_ROLES
from tests.cluster import servers
from tests.cluster.model import SlowModel
from tests.cluster.servers import HOME
from tests.cluster.users import PATIENCE
from tests.server.embedded.installation import Installation

WEBS = ["web-1", "web-2"]
PROCESSES = [*WEBS, "worker-1", "worker-2", "scheduler"]
BUCKET, PREFIX = "memory", "ledger"


class Machine(Installation):
    seconds = PATIENCE


class Cluster(ExitStack):
    def start_servers(self, ports):
        self.folder, self.children, self.homes = HOME.path, {}, []
        self.ports = {name: next(ports) for name in ["postgres", "valkey", "minio", "nginx", *WEBS]}
        self.url = f"https://127.0.0.1:{self.ports['nginx']}"
        self.model = self.enter_context(SlowModel())
        broker_password, s3_user, s3_password = (secrets.token_hex(8) for _ in range(3))

        options = servers.composed()["postgres"]["command"]
        postgres, admin_url = servers.postgres(self.ports["postgres"], secrets.token_hex(), options)
        nginx, certificate = servers.nginx(self.ports["nginx"], [self.ports[web] for web in WEBS])
        self.tls = ssl.create_default_context(cafile=certificate)
        valkey = servers.valkey(self.ports["valkey"], broker_password)
        self.launch(
            postgres, valkey, servers.minio(self.ports["minio"], s3_user, s3_password), nginx
        )

        for name in [name for name in os.environ if name.startswith("AWS_")]:
            del os.environ[name]
        os.environ |= {
            "AWS_ENDPOINT_URL": f"http://127.0.0.1:{self.ports['minio']}",
            "AWS_ACCESS_KEY_ID": s3_user,
            "AWS_SECRET_ACCESS_KEY": s3_password,
            "AWS_DEFAULT_REGION": "us-east-1",
            "AWS_EC2_METADATA_DISABLED": "true",
            "AWS_CONFIG_FILE": os.devnull,
            "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
            "no_proxy": f"127.0.0.1,{os.environ.get('no_proxy', '')}",
        }
        self.bucket = boto3.resource("s3").create_bucket(Bucket=BUCKET)
        self.env = {
            "DATABASE_ADMIN_URL": admin_url,
            **self.new_database_urls(),
            "CELERY_BROKER_URL": f"redis://:{broker_password}@127.0.0.1:{self.ports['valkey']}",
            "MEMORYCONSOLE_LEDGER": f"s3://{BUCKET}/{PREFIX}",
            "MEMORYCONSOLE_URL": self.url,
            "MEMORYCONSOLE_PROXIES": "1",
            "MEMORYCONSOLE_CACHE": str(HOME.cache),
            "MEMORYCONSOLE_MODEL": "scripted",
            "MEMORYCONSOLE_MODEL_URL": self.model.url,
            "MEMORYCONSOLE_MODEL_TIMEOUT": "800",
        }
        print("Servers")
        bundled = [programs.program(HOME, name) for name in ("postgres", "valkey-server")]
        for command in [*([each, "--version"] for each in bundled), ["nginx", "-v"]]:
            print(
                " ", subprocess.check_output(command, stderr=subprocess.STDOUT, text=True), end=""
            )
        print("  MinIO, with the ledger in it\n  Compose accepts deploy/compose.yaml", flush=True)

    def new_database_urls(self):
        address = f"127.0.0.1:{self.ports['postgres']}/memory"
        return {
            "DATABASE_URL": f"postgres://app:{secrets.token_hex()}@{address}",
            "DATABASE_OWNER_URL": f"postgres://owner:{secrets.token_hex()}@{address}",
        }

    def launch(self, *children):
        for child in children:
            self.children[child.name] = child
            self.callback(child.stop)
            child.start()
        for child in children:
            child.wait_until_ready(PATIENCE)

    def machine(self, **env):
        """As on a new machine: with a home that nothing has used."""
        made = Machine(self.folder, f"machine-{len(self.homes)}", **self.env | env)
        self.homes.append(made.home)
        return made

    def command(self, *arguments, fails=False, **env):
        return self.machine(**env).run(*map(str, arguments), fails=fails).strip()

    def start(self, names=PROCESSES):
        self.launch(*map(self.process, names))

    def process(self, name):
        command = [*services.PROGRAM, name.partition("-")[0]]
        env = {k: v for k, v in self.machine(PGAPPNAME=name).env.items() if k not in STRONGER_ROLES}
        if name not in WEBS:
            return servers.server(name, command, lambda: True, env)
        is_ready = partial(servers.answers, f"{self.address(name)}/readyz")
        return servers.server(name, [*command, f"--port={self.ports[name]}"], is_ready, env)

    def stop(self, names=PROCESSES, *, kill=False):
        for name in names:
            child = self.children[name]
            assert child.running, f"{name} has died."
            os.killpg(child.process.pid, signal.SIGKILL) if kill else child.ask_to_stop()
        for name in names:
            self.children[name].stop(asked=True)

    def address(self, web):
        return f"http://127.0.0.1:{self.ports[web]}" if web else self.url

    def client(self, base_url, **options):
        client = httpx.Client(
            base_url=base_url, verify=self.tls, trust_env=False, timeout=120, **options
        )
        self.callback(client.close)
        return client

    def api(self, token, web=None):
        """Through the proxy, or straight to one web process."""
        headers = {"Authorization": f"Bearer {token.strip()}"}
        return self.client(f"{self.address(web)}/api/v1", headers=headers)

    def count(self, rows, *parameters):
        with psycopg.connect(self.env["DATABASE_OWNER_URL"]) as owner:
            return owner.execute(f"SELECT count(*) FROM {rows}", parameters).fetchone()[0]

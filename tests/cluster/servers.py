"""An operator's own servers: each on loopback over TCP, with a password, set up as deploy/ says."""

import ipaddress
import json
import os
import re
import shutil
import signal
import socket
import subprocess
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path

import httpx
import psycopg
from cryptography import x509
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat
from django.conf import settings

from memoryconsole.server.embedded import programs
from memoryconsole.server.embedded.postgres import account_for
from memoryconsole.server.embedded.processes import Child, run_as

HOME = settings.HOME
DEPLOY = Path(__file__).parents[2] / "deploy"


def tool(name):
    prefix = HOME.cache / "cluster"
    if not (prefix / "complete").exists():
        assert programs.install(prefix, ["minio-server", "docker-compose"])
    return prefix / "bin" / name


def listens(port):
    with suppress(OSError), socket.create_connection(("127.0.0.1", port), 1):
        return True
    return False


def answers(url):
    with suppress(httpx.TransportError):
        return httpx.get(url, trust_env=False).is_success
    return False


def composed():
    """The Compose file's services, as Compose itself reads them. That takes no Docker engine."""
    file = DEPLOY / "compose.yaml"
    env = dict.fromkeys(re.findall(r"\$\{(\w+):\?", file.read_text()), "given")
    command = [tool("docker-compose"), f"--file={file}", f"--env-file={os.devnull}", "config"]
    output = subprocess.check_output([*command, "--format=json"], env=env | {"HOME": HOME.path})
    return json.loads(output)["services"]


def postgres(port, password, options):
    folder, account = HOME.folder("postgres"), account_for(HOME)
    if account:
        os.chown(folder, account.pw_uid, account.pw_gid)
    (folder / "password").write_text(password)
    (folder / "password").chmod(0o644)
    initdb = [programs.program(HOME, "initdb"), "--username=postgres", "--encoding=UTF8"]
    initdb += ["--auth=scram-sha-256", f"--pwfile={folder}/password", folder / "data"]
    subprocess.check_output(initdb, cwd="/", env={"LC_ALL": "C"}, **run_as(account))
    url = f"postgres://postgres:{password}@127.0.0.1:{port}/postgres"

    def is_ready():
        with suppress(psycopg.OperationalError), psycopg.connect(url):
            return True
        return False

    command = [programs.program(HOME, "postgres"), "-D", folder / "data", *options]
    command += ["--listen_addresses=127.0.0.1", f"--port={port}", "--unix_socket_directories="]
    stopping = {"stop_signal": signal.SIGINT, "orphan_signal": signal.SIGINT}
    return server("postgres", command, is_ready, {"LC_ALL": "C"}, account=account, **stopping), url


def valkey(port, password):
    command = [programs.program(HOME, "valkey-server"), "--bind", "127.0.0.1", "--port", str(port)]
    command += ["--save", "", "--requirepass", password, "--dir", HOME.folder("valkey")]
    return server("valkey", command, lambda: listens(port), {})


def minio(port, user, password):
    folder = HOME.folder("minio")
    env = {"MINIO_ROOT_USER": user, "MINIO_ROOT_PASSWORD": password, "HOME": str(folder)}
    # Or it would ask its makers for updates, and listen on a second port.
    env |= dict.fromkeys(["MINIO_UPDATE", "MINIO_CALLHOME_ENABLE", "MINIO_BROWSER"], "off")
    command = [tool("minio"), "server", "--quiet", f"--address=127.0.0.1:{port}", folder / "data"]
    ready = f"http://127.0.0.1:{port}/minio/health/cluster"
    return server("minio", command, lambda: answers(ready), env)


def nginx(port, web_ports):
    """deploy/nginx.conf, with this run's addresses and folders."""
    folder, site = HOME.folder("nginx"), (DEPLOY / "nginx.conf").read_text()

    def webs(options):
        return " ".join(f"server 127.0.0.1:{each} {options};" for each in web_ports)

    for shipped, ours in {
        # Skipped for long once it fails, so that no proof passes because a restart was slow.
        "server web:8000;": webs("fail_timeout=1h"),
        "server web:8000 backup max_fails=0;": webs("backup max_fails=0"),
        "listen 443": f"listen 127.0.0.1:{port}",
        "/etc/nginx/tls": str(folder),
        "/var/log/nginx/": f"{HOME.folder('logs')}/nginx-",
    }.items():
        assert shipped in site, shipped
        site = site.replace(shipped, ours)
    kinds = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"]
    temporary = " ".join(f"{kind}_temp_path {folder}/{kind};" for kind in kinds)
    main = f"daemon off; master_process off; pid {folder}/pid; events {{}}"
    (folder / "nginx.conf").write_text(f"{main} http {{ access_log off; {temporary}\n{site} }}")
    certify(folder)
    command = [shutil.which("nginx"), "-e", "stderr", "-c", folder / "nginx.conf"]
    return server("nginx", command, lambda: listens(port), {}), folder / "fullchain.pem"


def certify(folder):
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.now(UTC)
    name = x509.Name.from_rfc4514_string("CN=cluster")
    loopback = x509.SubjectAlternativeName([x509.IPAddress(ipaddress.ip_address("127.0.0.1"))])
    draft = x509.CertificateBuilder(name, name, key.public_key(), 1, now, now + timedelta(days=1))
    certificate = draft.add_extension(loopback, critical=False).sign(key, hashes.SHA256())
    (folder / "fullchain.pem").write_bytes(certificate.public_bytes(Encoding.PEM))
    private = key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption())
    (folder / "privkey.pem").write_bytes(private)


def server(name, command, is_ready, env, **options):
    return Child(HOME, name, command, is_ready, env=env, logs_to_file=True, **options)

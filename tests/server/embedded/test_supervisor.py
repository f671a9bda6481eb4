import resource
import threading
from concurrent.futures import ThreadPoolExecutor

from memoryconsole.maintenance.scrub.nightly import Nightly
from memoryconsole.server.embedded import supervisor
from memoryconsole.server.embedded.home import Home
from memoryconsole.server.embedded.processes import Child
from tests.server.embedded.installation import eventually


def test_it_outlives_files_that_cannot_be_written_and_catches_up(tmp_path, monkeypatch):
    monkeypatch.setattr(supervisor, "_stopping", threading.Event())
    monkeypatch.setattr(supervisor, "RESTART_SECONDS", 0)
    home, limits = Home(tmp_path), resource.getrlimit(resource.RLIMIT_FSIZE)
    logging = Child(home, "logging", ["sleep", "60"], logs_to_file=True)
    plain, pid_file = Child(home, "plain", ["sleep", "60"]), tmp_path / "run" / "plain.pid"
    logging.log.mkdir()
    with ThreadPoolExecutor() as pool:
        try:
            # No file can grow, as on a full disk. This binds root too.
            resource.setrlimit(resource.RLIMIT_FSIZE, (0, limits[1]))
            loop = pool.submit(supervisor._keep_running, [logging, plain], Nightly(home, None))
            eventually(lambda: loop.done() or pid_file.exists(), seconds=30)
            assert (plain.running, logging.running, pid_file.read_text()) == (True, False, "")

            resource.setrlimit(resource.RLIMIT_FSIZE, limits)
            logging.log.rmdir()
            eventually(lambda: loop.done() or (logging.running and pid_file.read_text()), 30)
            assert not loop.done()
            assert pid_file.read_text().startswith(f"{plain.process.pid} ")
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, limits)
            supervisor._stopping.set()
    for child in (logging, plain):
        child.stop()

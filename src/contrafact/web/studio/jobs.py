"""Long work on threads of its own, with progress, and cancelled at its next step."""

import logging
import secrets
import threading
import time
from collections.abc import Callable
from typing import Any

from starlette.exceptions import HTTPException

from contrafact.support.errors import CancelledError, ContrafactError
from contrafact.support.parallel import workers
from contrafact.support.progress import Listener, listening

_MOST_RUNNING = 16
_MOST_REMEMBERED = 64
_MOST_NOTICES = 200
_STOPPING_SECONDS = 5


class Job(Listener):
    """One piece of work. Its `state` is running, and then done, failed or cancelled for good."""

    def __init__(self, kind: str, subject: str) -> None:
        self.id, self.kind, self.subject = secrets.token_hex(8), kind, subject
        self.state = "running"
        self._outcome: dict[str, Any] = {"result": None, "error": None}
        self._stages: dict[str, tuple[int, int]] = {}
        self._notices: list[str] = []
        self._lock = threading.Lock()
        self._ended = threading.Event()

    def notice(self, text: str) -> None:
        if text not in self._notices and len(self._notices) < _MOST_NOTICES:
            self._notices.append(text)

    def progress(self, label: str, done: int, total: int) -> None:
        with self._lock:
            if self.state == "cancelled":
                raise CancelledError("Cancelled.")
            self._stages[label] = done, total
            if done >= total:
                del self._stages[label]

    def end(self, state: str, **outcome: Any) -> None:
        """Settle the job, unless it is settled already."""
        with self._lock:
            if self.state == "running":
                self.state = state
                self._outcome |= outcome
        self._ended.set()

    def report(self, wait_seconds: float = 0) -> dict[str, Any]:
        """How the job stands, after waiting up to this long for it to end."""
        self._ended.wait(wait_seconds)
        with self._lock:
            stages = [{"label": k, "done": d, "total": t} for k, (d, t) in self._stages.items()]
            about = {"id": self.id, "kind": self.kind, "subject": self.subject, "state": self.state}
            return about | {"progress": stages, "notices": list(self._notices)} | self._outcome


class Jobs:
    """The running jobs and the latest that ended. `processes` is as for `workers`."""

    def __init__(self, processes: int | None) -> None:
        self._processes = processes
        self._jobs: dict[str, Job] = {}
        self._threads: list[threading.Thread] = []
        self._lock = threading.Lock()

    def start(
        self, kind: str, subject: str, work: Callable[[], object], *, shared: bool = False
    ) -> Job:
        """Begin some work. If `shared`, a running job of the same kind and subject serves."""
        with self._lock:
            running = self.running()
            for job in running:
                if shared and (job.kind, job.subject) == (kind, subject):
                    return job
            if len(running) >= _MOST_RUNNING:
                raise HTTPException(429, "Too much is under way. Wait for it, or cancel some.")
            ended = [name for name, job in self._jobs.items() if job.state != "running"]
            for name in ended[:-_MOST_REMEMBERED]:
                del self._jobs[name]
            job = Job(kind, subject)
            self._jobs[job.id] = job
            thread = threading.Thread(target=self._run, args=(job, work), daemon=True)
            thread.start()
            self._threads = [*filter(threading.Thread.is_alive, self._threads), thread]
        return job

    def stop(self) -> None:
        """Cancel all work, and give it a moment to dismiss its worker processes."""
        for job in self.running():
            job.end("cancelled")
        deadline = time.monotonic() + _STOPPING_SECONDS
        for thread in self._threads:
            thread.join(max(deadline - time.monotonic(), 0))

    def running(self) -> list[Job]:
        """The jobs that have not ended, oldest first."""
        return [job for job in list(self._jobs.values()) if job.state == "running"]

    def get(self, name: str) -> Job:
        """The job with this id."""
        if (job := self._jobs.get(name)) is None:
            raise HTTPException(404, "The studio no longer knows of that work. Ask for it again.")
        return job

    def _run(self, job: Job, work: Callable[[], object]) -> None:
        try:
            with listening(job), workers(self._processes):
                job.end("done", result=work())
        except KeyboardInterrupt:  # Ctrl+C reaches worker processes too, and they pass it on.
            job.end("cancelled")
        except ContrafactError as error:
            job.end("failed", error=str(error).encode(errors="replace").decode())
        except HTTPException as error:
            job.end("failed", error=error.detail)
        except Exception:
            logging.getLogger("contrafact").exception("The studio could not %s.", job.kind)
            job.end("failed", error="Something went wrong. The studio's terminal has the details.")

"""Class jobs. Uploads and results stay in memory, and no URL holds a name."""

import asyncio
import io
from dataclasses import dataclass
from datetime import datetime
from urllib.parse import unquote
from zipfile import ZIP_DEFLATED, ZipFile

from aiohttp import BodyPartReader, web
from aiohttp.http import HttpProcessingError

from wiremark.classroom.checking import ClassCheck
from wiremark.classroom.job import RUNNING, ClassEssay, ClassJob, ClassProgress, ClassSummary
from wiremark.classroom.reports import files as reports
from wiremark.classroom.results import Row
from wiremark.classroom.wording import CLEARS_NOBODY
from wiremark.detect.detector import Detector
from wiremark.detect.report.wording import UNREADABLE_MARKS, counted
from wiremark.documents import File, printable
from wiremark.documents.base import limits
from wiremark.errors import InputError
from wiremark.keys import store
from wiremark.keys.key import Key, Origin
from wiremark.keys.unlocking import UnusableKey
from wiremark.server import guards
from wiremark.server.bodies import json_reply
from wiremark.server.pools import Pool, pools

MAX_JOBS = 20

routes = web.RouteTableDef()
JOBS = web.AppKey("class jobs", dict[str, ClassJob])
# The event loop holds a task only weakly, so the application keeps each one until it ends.
TASKS = web.AppKey("class tasks", set[asyncio.Task[None]])


def add_state(app: web.Application) -> None:
    app[JOBS], app[TASKS] = {}, set()


@dataclass(frozen=True)
class ClassKey:
    name: str
    origin: Origin
    engine: str | None
    issuer: str | None
    added: datetime
    problem: str | None  # why it cannot be opened

    @classmethod
    def of(cls, key: Key) -> "ClassKey":
        problem = key.problem if isinstance(key, UnusableKey) else None
        return cls(key.name, key.origin, key.engine, key.issuer, key.added, problem)


@dataclass(frozen=True, repr=False)
class Classes:
    keys: list[ClassKey]
    unreadable: str  # which marks cannot be found
    clears_nobody: str
    classes: list[ClassSummary]  # newest first


TYPES = [Classes, ClassProgress, ClassEssay]


@routes.get("/v1/classes")
async def overview(request: web.Request) -> web.Response:
    keys = await pools(request).quick(store.checking_keys)
    classes = [_summary(job) for job in reversed(request.app[JOBS].values())]
    listed = [ClassKey.of(key) for key in keys]
    return json_reply(Classes(listed, UNREADABLE_MARKS, CLEARS_NOBODY, classes))


@routes.post("/v1/classes")
async def start(request: web.Request) -> web.Response:
    if len(request.app[JOBS]) >= MAX_JOBS:
        raise InputError(f"wiremark holds {MAX_JOBS} classes. Save one, and then forget it.")
    files, assignment = await _receive(request)
    detector = Detector(await pools(request).quick(store.checking_keys))
    tops = list(dict.fromkeys(file.path[0] for file in files))
    job = ClassJob(printable(tops[0]) if len(tops) == 1 else counted(len(files), "file"))
    request.app[JOBS][job.id] = job
    task = asyncio.create_task(_run(pools(request).slow, job, files, detector, assignment))
    request.app[TASKS].add(task)
    task.add_done_callback(request.app[TASKS].discard)
    return json_reply(_summary(job), status=201)


@routes.get("/v1/classes/{id}")
async def progress(request: web.Request) -> web.Response:
    since = request.query.get("since", "0")
    if not since.isdecimal() or len(since) > 9:
        raise InputError("`since` must be the `changes` of an earlier reply.")
    return json_reply(await pools(request).quick(ClassProgress.of, _job(request), int(since)))


@routes.post("/v1/classes/{id}/cancel")
async def cancel(request: web.Request) -> web.Response:
    _job(request).cancel()
    return json_reply({})


@routes.delete("/v1/classes/{id}")
async def forget(request: web.Request) -> web.Response:
    request.app[JOBS].pop(_job(request).id).cancel()
    return json_reply({})


@routes.get(r"/v1/classes/{id}/rows/{number:\d{1,9}}")
async def essay(request: web.Request) -> web.Response:
    check, row = _row(request, _job(request).check)
    name = reports.report_names(check)[row.student]
    return await pools(request).quick(
        json_reply, ClassEssay(row.text, row.report, row.class_notes, name)
    )


@routes.get(r"/v1/classes/{id}/rows/{number:\d{1,9}}/report")
async def report(request: web.Request) -> web.Response:
    check, row = _row(request, _finished(request))
    page = await pools(request).quick(reports.student_report, check, row.student)
    return web.Response(body=page, content_type="text/html")


@routes.get("/v1/classes/{id}/csv")
async def csv(request: web.Request) -> web.Response:
    table = await pools(request).quick(reports.gradebook, _finished(request).rows)
    return web.Response(body=table, content_type="text/csv")


@routes.get("/v1/classes/{id}/reports")
async def all_reports(request: web.Request) -> web.Response:
    archive = await pools(request).quick(_zipped, _finished(request))
    return web.Response(body=archive, content_type="application/zip")


async def _receive(request: web.Request) -> tuple[list[File], str]:
    """Read as a stream, because aiohttp's own form reader would spool essays to disk."""
    files, assignment, size = [], "", 0
    malformed = InputError("Send a multipart form: one or more `file`s, and an `assignment`.")
    if request.content_type != "multipart/form-data":
        raise malformed
    try:
        async for part in await request.multipart():
            if not isinstance(part, BodyPartReader) or part.name not in ("file", "assignment"):
                raise malformed
            content = io.BytesIO()
            while chunk := await part.read_chunk(2**20):
                limits.require_size(size := size + content.write(chunk), limits.ARCHIVE_BYTES)
            if part.name == "assignment":
                assignment = content.getvalue().decode(errors="replace").replace("\r\n", "\n")
            else:
                files.append(File.holding(unquote(part.filename or "file"), content.getvalue()))
            if len(files) > limits.FILES:
                raise InputError(f"There are over {limits.FILES:,} files. Check them in parts.")
    except InputError:
        raise
    except (ValueError, AssertionError, HttpProcessingError):
        raise malformed from None
    if not files:
        raise malformed
    return files, assignment


async def _run(
    pool: Pool, job: ClassJob, files: list[File], detector: Detector, assignment: str
) -> None:
    try:
        await pool(job.run, files, detector, assignment)
    except Exception as error:
        job.fail(guards.explain(error)[1].error.message)


def _summary(job: ClassJob) -> ClassSummary:
    return ClassSummary(job.id, job.title, job.began, job.state)


def _job(request: web.Request) -> ClassJob:
    if not (job := request.app[JOBS].get(request.match_info["id"])):
        raise web.HTTPNotFound(text="wiremark no longer holds this class. Check its files again.")
    return job


def _finished(request: web.Request) -> ClassCheck:
    job = _job(request)
    if job.state in RUNNING or not job.check:
        raise InputError("There are no results to save yet. Wait for the check to finish.")
    return job.check


def _row(request: web.Request, check: ClassCheck | None) -> tuple[ClassCheck, Row]:
    number = int(request.match_info["number"])
    if not check or number >= len(check.rows):
        raise web.HTTPNotFound(text="This class has no such row.")
    return check, check.rows[number]


def _zipped(check: ClassCheck) -> bytes:
    with ZipFile(content := io.BytesIO(), "w", ZIP_DEFLATED) as archive:
        for name, saved in reports.saved_files(check):
            archive.writestr(name, saved)
    return content.getvalue()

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
from wiremark.classroom.job import RUNNING, Job
from wiremark.classroom.progress import ClassEssay, ClassProgress, ClassSummary
from wiremark.classroom.reports import files as reports
from wiremark.classroom.reports.gradebook import gradebook
from wiremark.classroom.results import Row
from wiremark.classroom.wording import counted
from wiremark.detect.detector import Detector
from wiremark.detect.report.wording import UNREADABLE_MARKS
from wiremark.documents import File, printable
from wiremark.documents.base import limits
from wiremark.errors import InputError
from wiremark.keys import store
from wiremark.keys.key import Key, Origin
from wiremark.keys.unlocking import UnusableKey
from wiremark.server import guards, work
from wiremark.server.bodies import json_reply

MAX_JOBS = 20

routes = web.RouteTableDef()
_jobs: dict[str, Job] = {}
_tasks: set[asyncio.Task[None]] = set()  # the loop itself keeps no hold on them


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
    unreadable: str
    classes: list[ClassSummary]  # newest first


TYPES = [Classes, ClassProgress, ClassEssay]


@routes.get("/v1/classes")
async def overview(_: web.Request) -> web.Response:
    keys = await work.quick(store.checking_keys)
    return json_reply(
        Classes(
            [ClassKey.of(key) for key in keys],
            UNREADABLE_MARKS,
            [_summary(job) for job in reversed(_jobs.values())],
        )
    )


@routes.post("/v1/classes")
async def start(request: web.Request) -> web.Response:
    if len(_jobs) >= MAX_JOBS:
        raise InputError(f"wiremark holds {MAX_JOBS} classes. Save one, and then forget it.")
    files, assignment = await _receive(request)
    detector = Detector(await work.quick(store.checking_keys))
    tops = list(dict.fromkeys(file.path[0] for file in files))
    job = Job(printable(tops[0]) if len(tops) == 1 else counted(len(files), "file"))
    _jobs[job.id] = job
    _tasks.add(task := asyncio.create_task(_run(job, files, detector, assignment)))
    task.add_done_callback(_tasks.discard)
    return json_reply(_summary(job), status=201)


@routes.get("/v1/classes/{id}")
async def progress(request: web.Request) -> web.Response:
    since = request.query.get("since", "0")
    if not since.isdecimal() or len(since) > 9:
        raise InputError("`since` must be the `changes` of an earlier reply.")
    return json_reply(await work.quick(ClassProgress.of, _job(request), int(since)))


@routes.post("/v1/classes/{id}/cancel")
async def cancel(request: web.Request) -> web.Response:
    _job(request).cancel()
    return json_reply({})


@routes.delete("/v1/classes/{id}")
async def forget(request: web.Request) -> web.Response:
    _jobs.pop(_job(request).id).cancel()
    return json_reply({})


@routes.get(r"/v1/classes/{id}/rows/{number:\d{1,9}}")
async def essay(request: web.Request) -> web.Response:
    check, row = _row(request, _job(request).check)
    name = reports.report_names(check)[row.student]
    return await work.quick(json_reply, ClassEssay(row.text, row.report, row.class_notes, name))


@routes.get(r"/v1/classes/{id}/rows/{number:\d{1,9}}/report")
async def report(request: web.Request) -> web.Response:
    check, row = _row(request, _finished(request))
    page = await work.quick(reports.student_report, check, row.student)
    return web.Response(body=page, content_type="text/html")


@routes.get("/v1/classes/{id}/csv")
async def csv(request: web.Request) -> web.Response:
    table = await work.quick(gradebook, _finished(request).rows)
    return web.Response(body=table, content_type="text/csv")


@routes.get("/v1/classes/{id}/reports")
async def all_reports(request: web.Request) -> web.Response:
    archive = await work.quick(_zipped, _finished(request))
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


async def _run(job: Job, files: list[File], detector: Detector, assignment: str) -> None:
    try:
        await work.lengthy(job.run, files, detector, assignment)
    except Exception as error:
        job.fail(guards.explain(error)[1].error.message)


def _summary(job: Job) -> ClassSummary:
    return ClassSummary(job.id, job.title, job.began, job.state)


def _job(request: web.Request) -> Job:
    if not (job := _jobs.get(request.match_info["id"])):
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

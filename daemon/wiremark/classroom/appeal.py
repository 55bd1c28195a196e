"""Redoing a report's checks, for someone who holds the essay and the key."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from wiremark.classroom.roll import call_roll
from wiremark.classroom.signed import CheckRecord, ReportRecord, text_hash
from wiremark.detect.detector import Detector
from wiremark.detect.report import Report
from wiremark.documents import Document
from wiremark.errors import InputError, UnavailableError
from wiremark.keys.key import Key
from wiremark.models.model import is_ready


@dataclass(frozen=True, repr=False)
class Redone:
    recorded: CheckRecord
    report: Report
    missing_keys: list[str]  # tried then but not now, which moves the p-value a little

    @property
    def agrees(self) -> bool:
        return self.report.verdict == self.recorded.verdict


def redo(record: ReportRecord, essays: Iterable[Document], held: Sequence[Key]) -> list[Redone]:
    """Each recorded check whose text is among `essays`, which may be the whole class's."""
    texts = {text_hash(work.text): work.text for work in call_roll(essays).submissions}
    checks = [check for check in record.checks if check.text_sha256 in texts]
    if not checks:
        raise InputError(
            "That is not the text that this report checked. Give the file as it was handed in, "
            "under the name that the report shows."
        )
    return [_redo(check, texts[check.text_sha256], record.prompt, held) for check in checks]


def _redo(check: CheckRecord, text: str, prompt: str | None, held: Sequence[Key]) -> Redone:
    tried = {key.fingerprint for key in check.keys}
    keys = [key for key in held if key.fingerprint in tried]
    missing = [key for key in check.keys if key.fingerprint not in {k.fingerprint for k in keys}]
    # With no match on record, any one of the signer's keys is worth trying again.
    decisive = [key for key in check.keys if key.name == check.key] or [
        key for key in check.keys if key.origin != "well_known"
    ]
    if not keys or (decisive and all(key in missing for key in decisive)):
        wanted = (decisive or missing)[0]
        raise InputError(
            f"Redoing the check needs the key {wanted.name!r} ({wanted.fingerprint}). Ask its "
            "issuer for the key file, and add it with `wiremark keys import`."
        )
    # A report is someone else's file, so it must not be able to start a download.
    if check.assistant and not is_ready(check.assistant):
        raise UnavailableError(
            f"Redoing the check needs the model {check.assistant!r}. Add it with "
            "`wiremark models add`."
        )
    report = Detector(keys, check.assistant).check(text, prompt, left_out=check.left_out)
    return Redone(check, report, [key.name for key in missing])

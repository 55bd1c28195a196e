"""What was added to a PDF's page afterwards: answers in form fields, typed text and comments."""

import ctypes
from collections.abc import Callable, Iterator
from typing import Any

from pypdfium2 import raw

from wiremark.documents.base import omissions as kinds
from wiremark.documents.base.appearance import SMALLEST_LEGIBLE, WHITE, Box, alike
from wiremark.documents.base.omissions import Omissions
from wiremark.documents.formats.pdf.render import Canvas

_NOT_SHOWN = raw.FPDF_ANNOT_FLAG_HIDDEN | raw.FPDF_ANNOT_FLAG_NOVIEW
_NOT_COMMENTS = (raw.FPDF_ANNOT_LINK, raw.FPDF_ANNOT_POPUP)  # a popup repeats its parent's text
_BORDER = 3  # points


class Annotations:
    def __init__(self, form: Any, omissions: Omissions) -> None:
        self.answers: list[str] = []
        self.is_drawn_on = False
        self._form, self._omissions = form, omissions
        self._fields: set[tuple[str, str]] = set()  # one field can show in several places

    def read(self, page: Any, canvas: Canvas) -> None:
        found = []
        for annotation in _annotations(page):
            raw.FPDFAnnot_GetRect(annotation, rect := raw.FS_RECTF())
            box = canvas.place(rect.left, rect.bottom, rect.right, rect.top)
            kind = raw.FPDFAnnot_GetSubtype(annotation)
            is_field = kind == raw.FPDF_ANNOT_WIDGET
            if is_field:
                text = self._value(annotation)
            else:
                text = _string(raw.FPDFAnnot_GetStringValue, annotation, b"Contents")
            if not is_field and kind != raw.FPDF_ANNOT_FREETEXT:
                self._omit(kind, text, box)
            elif text and not self._is_visible(annotation, box, canvas):
                self._omissions.add(kinds.HIDDEN, text)
            elif text and not is_field:
                self._omissions.add(kinds.TYPED_ON, text)
                found.append((box.top, box.left, text))
            elif text:
                name = _string(raw.FPDFAnnot_GetFormFieldName, self._form, annotation)
                if (name, text) not in self._fields:
                    self._fields.add((name, text))
                    found.append((box.top, box.left, text))
        self.answers += [text for *_, text in sorted(found)]

    def _value(self, widget: Any) -> str:
        if not self._form:
            return _string(raw.FPDFAnnot_GetStringValue, widget, b"V")
        if raw.FPDFAnnot_GetFormFieldType(self._form, widget) != raw.FPDF_FORMFIELD_TEXTFIELD:
            return ""
        return _string(raw.FPDFAnnot_GetFormFieldValue, self._form, widget)

    def _omit(self, kind: int, text: str, box: Box) -> None:
        if kind not in _NOT_COMMENTS:
            self._omissions.add(kinds.COMMENTS, text)
        if kind == raw.FPDF_ANNOT_STAMP:
            self._omissions.add_picture(box.width, box.height)
        elif kind == raw.FPDF_ANNOT_FILEATTACHMENT:
            self._omissions.objects += 1
        self.is_drawn_on |= kind == raw.FPDF_ANNOT_INK

    def _is_visible(self, annotation: Any, box: Box, canvas: Canvas) -> bool:
        """An answer that overflows its field counts whole, since a reader can scroll through it."""
        if raw.FPDFAnnot_GetFlags(annotation) & _NOT_SHOWN or not box.overlaps(canvas.area):
            return False
        raw.FPDFAnnot_GetFontSize(self._form, annotation, size := ctypes.c_float())
        # A size of 0 means that the text is fitted to its field.
        if min(box.width, box.height, size.value or box.height) < SMALLEST_LEGIBLE:
            return False
        channels = [ctypes.c_uint() for _ in range(3)]
        raw.FPDFAnnot_GetFontColor(self._form, annotation, *channels)
        if not alike(tuple(channel.value for channel in channels), WHITE):
            return True
        inside = box.grown(-_BORDER)
        canvas.drop_pictures_apart_from([box])
        return not alike(canvas.render(annotations=True).darkest(inside), WHITE)


def _annotations(page: Any) -> Iterator[Any]:
    for index in range(raw.FPDFPage_GetAnnotCount(page)):
        if annotation := raw.FPDFPage_GetAnnot(page, index):
            yield annotation
            raw.FPDFPage_CloseAnnot(annotation)


def _string(getter: Callable[..., int], *arguments: Any) -> str:
    """PDFium gives a string's size in a first call, and fills a buffer with UTF-16 in a second."""
    size = getter(*arguments, None, 0)
    buffer = (ctypes.c_ushort * (size // 2))()
    getter(*arguments, buffer, size)
    text = bytes(buffer)[:-2].decode("utf-16-le", "replace")
    return "\n".join(text.splitlines()).strip()

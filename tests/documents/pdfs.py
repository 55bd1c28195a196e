"""PDFs written operator by operator, for what no word processor would produce."""

import zlib

_SIDE = 60
# Dark and light pixels by turns, as writing has on a scan.
_SPECKLED = bytes(255 * (n % 7 > 2) for n in range(_SIDE * _SIDE))
_RESOURCES = (
    "<< /Font << /F 3 0 R >> /XObject << /Speckled 4 0 R /Dark 5 0 R >> "
    "/ExtGState << /Clear << /ca 0 >> >> /Properties << /Off 6 0 R >> >>"
)
SCAN = "q 612 0 0 792 0 0 cm /Speckled Do Q "


def line(text, y=700, x=72, size=12, style=""):
    return f"q BT {style} /F {size} Tf {x} {y} Td ({text}) Tj ET Q "


def field(name, value, y, extra="", style="/F 12 Tf 0 g"):
    return (
        f"<< /Type /Annot /Subtype /Widget /FT /Tx /Ff 4096 /T ({name}) /V ({value}) "
        f"/DA ({style}) /Rect [72 {y} 540 {y + 40}] {extra} >>"
    )


def _stream(data, entries=""):
    packed = zlib.compress(data)
    head = f"<< {entries} /Filter /FlateDecode /Length {len(packed)} >>\nstream\n"
    return head + packed.decode("latin-1") + "\nendstream"


def _picture(pixels):
    entries = f"/Subtype /Image /Width {_SIDE} /Height {_SIDE} /BitsPerComponent 8"
    return _stream(pixels, f"{entries} /ColorSpace /DeviceGray")


def pdf(*pages, annotations=(), entries=""):
    """A page for each string of operators. The annotations go on the first."""
    objects = ["catalogue", "pages", "<< /Type /Font /Subtype /Type1 /BaseFont /Helvetica >>"]
    objects += [_picture(_SPECKLED), _picture(bytes([40]) * _SIDE**2), "<< /Type /OCG /Name (A) >>"]

    def add(body):
        objects.append(body)
        return f"{len(objects)} 0 R"

    added = {add(annotation): annotation for annotation in annotations}
    kids = [
        add(
            f"<< /Type /Page /Parent 2 0 R /MediaBox [0 0 612 792] /Resources {_RESOURCES} "
            f"/Contents {add(_stream(page.encode()))} {entries} "
            f"/Annots [{'' if number else ' '.join(added)}] >>"
        )
        for number, page in enumerate(pages)
    ]
    fields = " ".join(place for place, annotation in added.items() if "/Widget" in annotation)
    form = f"/AcroForm << /Fields [{fields}] /DR {_RESOURCES} >>" if fields else ""
    layers = "/OCProperties << /OCGs [6 0 R] /D << /OFF [6 0 R] >> >>"
    objects[0] = f"<< /Type /Catalog /Pages 2 0 R {form} {layers} >>"
    objects[1] = f"<< /Type /Pages /Kids [{' '.join(kids)}] /Count {len(kids)} >>"
    file, table = "%PDF-1.7\n", f"xref\n0 {len(objects) + 1}\n0000000000 65535 f \n"
    for number, body in enumerate(objects, 1):
        table += f"{len(file):010} 00000 n \n"
        file += f"{number} 0 obj\n{body}\nendobj\n"
    trailer = (
        f"trailer\n<< /Size {len(objects) + 1} /Root 1 0 R >>\nstartxref\n{len(file)}\n%%EOF\n"
    )
    return (file + table + trailer).encode("latin-1")

"""Small files of each kind that the app reads, made from their formats' specifications."""

import struct
import zipfile
from email.message import EmailMessage
from io import BytesIO
from xml.sax.saxutils import escape

_FONT = "/Font << /F << /Type /Font /Subtype /Type1 /BaseFont /Helvetica >> >>"
PICTURE = "q 595 0 0 842 0 0 cm BI /W 1 /H 1 /CS /G /BPC 8 ID x EI Q"


def line(text):
    return f"BT /F 12 Tf 72 720 Td ({text}) Tj ET"


def pdf(*texts):
    return pdf_of(*map(line, texts))


def scan():
    return pdf_of(PICTURE)


def locked_pdf():
    lock = f"/Encrypt << /Filter /Standard /V 1 /R 2 /P -4 /O <{'ab' * 32}> /U <{'cd' * 32}> >>"
    return pdf_of(line("secret"), trailer=f"{lock} /ID [<01> <01>]")


def pdf_of(*drawings, trailer="", typed=None):
    """A page for each drawing. ``typed`` fills a form's field on the first."""
    kids = " ".join(f"{4 + 2 * at} 0 R" for at in range(len(drawings)))
    form = f"/AcroForm << /Fields [3 0 R] /DR << {_FONT} >> /NeedAppearances true >>" if typed else ""
    objects = [
        f"<< /Type /Catalog /Pages 2 0 R {form} >>",
        f"<< /Type /Pages /Kids [{kids}] /Count {len(drawings)} >>",
        f"<< /Type /Annot /Subtype /Widget /FT /Tx /T (a) /V ({typed}) /DA (/F 12 Tf 0 g) /F 4 "
        "/Rect [72 600 500 630] >>",
    ]
    for at, drawing in enumerate(drawings):
        objects += [
            f"<< /Type /Page /Parent 2 0 R /MediaBox [0 0 595 842] /Resources << {_FONT} >> "
            f"/Contents {5 + 2 * at} 0 R {'/Annots [3 0 R]' if typed and not at else ''} >>",
            f"<< /Length {len(drawing)} >>\nstream\n{drawing}\nendstream",
        ]
    body, table = "%PDF-1.4\n", f"xref\n0 {len(objects) + 1}\n0000000000 65535 f \n"
    for number, each in enumerate(objects, 1):
        table += f"{len(body):010} 00000 n \n"
        body += f"{number} 0 obj\n{each}\nendobj\n"
    ending = f"trailer\n<< /Size {len(objects) + 1} /Root 1 0 R {trailer} >>\nstartxref\n{len(body)}\n%%EOF\n"
    return (body + table + ending).encode("latin-1")


def docx(*paragraphs):
    return docx_of("".join(f"<w:p><w:r><w:t>{escape(each)}</w:t></w:r></w:p>" for each in paragraphs))


def docx_of(body, prologue=""):
    schemas = "http://schemas.openxmlformats.org"
    relations = f'<Relationships xmlns="{schemas}/package/2006/relationships">{{}}</Relationships>'
    main = f'Type="{schemas}/officeDocument/2006/relationships/officeDocument" Target="word/document.xml"'
    return zipped(
        {
            "[Content_Types].xml": f'<Types xmlns="{schemas}/package/2006/content-types"/>',
            "_rels/.rels": relations.format(f'<Relationship Id="r1" {main}/>'),
            "word/_rels/document.xml.rels": relations.format(""),
            "word/document.xml": f'{prologue}<w:document xmlns:w="{schemas}/wordprocessingml/2006/main" '
            f'xmlns:r="{schemas}/officeDocument/2006/relationships">'
            f"<w:body>{body}</w:body></w:document>",
        }
    )


def zipped(members):
    with zipfile.ZipFile(file := BytesIO(), "w") as archive:
        for name, content in members.items():
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
    return file.getvalue()


def email(body, files=(), subtype="plain"):
    message = EmailMessage()
    message["From"], message["Subject"] = "Zoë Ward <ward@example.org>", "A worry"
    message.set_content(body, subtype=subtype, cte="base64")
    for name, data in dict(files).items():
        message.add_attachment(data, "application", "octet-stream", filename=name)
    if files:
        message.set_boundary(f"part-{len(message.as_bytes().splitlines())}")
    return message.as_bytes()


def outlook(body, files=()):
    def properties(header_bytes, values):
        streams = {f"__substg1.0_{tag:08X}": value for tag, value in values.items()}
        entries = b"".join(struct.pack("<IIQ", tag, 6, len(value)) for tag, value in values.items())
        return streams | {"__properties_version1.0": bytes(header_bytes) + entries}

    root = properties(32, {0x0037001F: "A worry".encode("utf-16-le"), 0x1000001F: body.encode("utf-16-le")})
    for at, (name, data) in enumerate(dict(files).items()):
        values = {0x3707001F: name.encode("utf-16-le"), 0x37010102: data}
        root[f"__attach_version1.0_#{at:08X}"] = properties(8, values)
    return compound_file(root)


def compound_file(tree):
    """Microsoft's container, for streams of under 4,096 bytes. A dictionary is a folder."""
    none, end = 0xFFFFFFFF, 0xFFFFFFFE
    entries, small, small_links = [["Root Entry", 5, none, 1, 0, 0]], bytearray(), []

    def chain(links, size, unit):
        start, count = len(links), -(-size // unit)
        links += [*range(start + 1, start + count), end]
        return start

    def add(folder):
        for at, (name, content) in enumerate(folder.items(), 1):
            entries.append(entry := [name, 2, none, none, 0, 0])
            if isinstance(content, dict):
                entry[1], entry[3] = 1, len(entries)
                add(content)
            else:
                entry[4:] = chain(small_links, len(content), 64), len(content)
                small.extend(content + bytes(-len(content) % 64))
            entry[2] = len(entries) if at < len(folder) else none

    def packed(numbers):
        return struct.pack(f"<{len(numbers)}I", *numbers) + b"\xff" * (-len(numbers) * 4 % 512)

    add(tree)
    links = [0xFFFFFFFD]
    entries[0][4:] = chain(links, len(small), 512), len(small)
    small_table = packed(small_links)
    table_at = chain(links, len(small_table), 512)
    directory = b"".join(
        struct.pack("<64sHBB3I36xIQ", name.encode("utf-16-le"), 2 * len(name) + 2, kind, 1, none, *rest)
        for name, kind, *rest in entries
    )
    counts = (0, 1, chain(links, len(directory), 512), 0, 4096, table_at, len(small_table) // 512, end, 0, 0)
    header = struct.pack("<8s16x5H6x10I", bytes.fromhex("d0cf11e0a1b11ae1"), 62, 3, 0xFFFE, 9, 6, *counts)
    sectors = [header.ljust(512, b"\xff"), packed(links), bytes(small), small_table, directory]
    return b"".join(each + bytes(-len(each) % 512) for each in sectors)

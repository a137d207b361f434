"""Small PDF files, written by hand."""

import textwrap

# A key that the empty password does not open.
LOCK = f"/Encrypt << /Filter /Standard /V 1 /R 2 /P -4 /O <{'ab' * 32}> /U <{'cd' * 32}> >> /ID [<01> <01>]"
SCAN = "500 0 0 700 50 50 cm BI /W 1 /H 1 /CS /G /BPC 8 /F /AHx ID 80> EI"


def typed(text):
    lines = (line.replace("(", "\\(").replace(")", "\\)") for line in textwrap.wrap(text, 80))
    return "BT /F1 11 Tf 14 TL 72 600 Td " + " ".join(f"({line}) Tj T*" for line in lines) + " ET"


def pdf(*pages, info="", trailer=""):
    """Each page is a content stream."""
    kids = " ".join(f"{4 + 2 * number} 0 R" for number in range(len(pages)))
    font = "/Font << /F1 << /Type /Font /Subtype /Type1 /BaseFont /Helvetica >> >>"
    objects = [
        "<< /Type /Catalog /Pages 2 0 R >>",
        f"<< /Type /Pages /Kids [{kids}] /Count {len(pages)} >>",
        f"<< {info} >>",
    ]
    for content in pages:
        frame = f"/MediaBox [0 0 612 792] /Resources << {font} >> /Contents {len(objects) + 2} 0 R"
        objects += [
            f"<< /Type /Page /Parent 2 0 R {frame} >>",
            f"<< /Length {len(content)} >>\nstream\n{content}\nendstream",
        ]
    file, table = "%PDF-1.4\n", f"xref\n0 {len(objects) + 1}\n0000000000 65535 f \n"
    for number, body in enumerate(objects, 1):
        table += f"{len(file):010} 00000 n \n"
        file += f"{number} 0 obj\n{body}\nendobj\n"
    end = f"trailer\n<< /Size {len(objects) + 1} /Root 1 0 R /Info 3 0 R {trailer} >>\nstartxref\n{len(file)}\n%%EOF\n"
    return (file + table + end).encode()

"""Rows as a CSV file for a browser."""

import io
from collections.abc import Iterable, Mapping

from flask import Response, send_file

from gazehatch.curator import services
from gazehatch.curator.web.masking import masked


def csv_download(name: str, rows: Iterable[Mapping[str, object]]) -> Response:
    services.exports.write_csv(text := io.StringIO(newline=""), map(masked, rows))
    return send_file(io.BytesIO(text.getvalue().encode()), "text/csv", as_attachment=True, download_name=f"{name}.csv")


def location_of(name: str) -> str:
    """How a withdrawal names a download."""
    return f"{name}, downloaded from the curator's app,"

"""Pre-translation of PO and XLIFF files."""

import gzip
import sys
from collections import Counter
from pathlib import Path

from tfnmt.base.errors import UserError
from tfnmt.base.files import replacing
from tfnmt.base.languages import normalise
from tfnmt.formats.names import format_suffix, is_gzipped
from tfnmt.formats.po import PO_SUFFIXES
from tfnmt.formats.xliff import XLIFF_SUFFIXES
from tfnmt.pretranslation.fill_po import fill_po
from tfnmt.pretranslation.fill_xliff import fill_xliff
from tfnmt.pretranslation.filling import Job
from tfnmt.pretranslation.placeholders import Translate


def is_document(path: Path) -> bool:
    return format_suffix(path) in PO_SUFFIXES | XLIFF_SUFFIXES


def translate_document(
    input: Path,
    output: Path | None,
    translate: Translate,
    *,
    source_lang: str | None,
    target_lang: str | None,
) -> Counter[str]:
    """Fill untranslated entries, marked for review, and count what was filled and what was left.

    The languages are the model's. An `output` of None is standard output.
    """
    fill = fill_po if format_suffix(input) in PO_SUFFIXES else fill_xliff
    job = Job(input, translate, source_lang and normalise(source_lang), target_lang and normalise(target_lang))
    if output is None:
        sys.stdout.buffer.write(fill(job))
        sys.stdout.buffer.flush()
        return job.outcomes
    try:
        # Opened first, so that a bad path is reported before the slow part.
        with replacing(output) as draft, draft.open("wb") as stream:
            data = fill(job)
            stream.write(gzip.compress(data) if is_gzipped(output) else data)
    except OSError as error:
        raise UserError(f"Cannot write {output}: {error.strerror or error}.") from None
    return job.outcomes

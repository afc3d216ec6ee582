"""`moaac.write_report`."""

import os
from collections.abc import Iterable
from pathlib import Path

import jinja2
from plotly.offline import get_plotlyjs

from moaac import __version__
from moaac.analysis.tables import analyse
from moaac.campaign.loading import Source
from moaac.errors import InputError, match_name
from moaac.report.answer import answer
from moaac.report.content import Section
from moaac.report.interactive import plots_of
from moaac.report.sections import sections, size_of
from moaac.report.table_files import numeric_columns, write_csv, write_latex
from moaac.report.wording import text

FILE_NAME = "report.html"
MOST_ROWS = 500  # of a table on the page
_FIGURE_FORMATS = ("pdf", "png")
_TABLE_WRITERS = {"csv": write_csv, "tex": write_latex}


def write_report(
    source: Source,
    out: str | os.PathLike[str] | None = None,
    *,
    save: str | Iterable[str] = (),
    examples: str = "recommended",
) -> Path:
    """Write the report of a search, a campaign or the folder of either, and return the page's path.

    `out` is an HTML file or a folder; by default, the source's own. `save` names any of "pdf" and "png" for
    the figures and "csv" and "tex" for the tables, which go into a folder named after the page.
    `examples` says which built-in optimisers run twice, to draw their points before and after tuning: the
    "recommended" one, "all" or "none".
    """
    wanted = [save] if isinstance(save, str) else save
    formats = {match_name("format", each, [*_FIGURE_FORMATS, *_TABLE_WRITERS]) for each in wanted}
    examples = match_name("choice of examples", examples, ["recommended", "all", "none"])
    analysis = analyse(source)
    folder = analysis.evidence.folder
    if (place := out or folder) is None:
        raise InputError("This search has no folder of its own. Say where its report goes, with `out`.")
    page = Path(place).expanduser()
    if page.is_dir() or page.suffix.lower() not in (".html", ".htm"):
        if page.is_file() or page.suffix[1:] in _FIGURE_FORMATS:
            raise InputError(f"The report is an HTML page, and {page} is neither such a file nor a folder.")
        page /= FILE_NAME
    page.parent.mkdir(parents=True, exist_ok=True)

    body = sections(analysis, examples)
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("moaac.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"text": text, "plots": plots_of, "numeric": numeric_columns}
    html = environment.get_template("page.html").render(
        answer=answer(analysis),
        size=size_of(analysis.evidence),
        sections=body,
        most_rows=MOST_ROWS,
        version=__version__,
        plotly=get_plotlyjs(),
    )
    page.write_text(html, encoding="utf-8", errors="replace")
    if formats:
        _save(body, page.with_suffix(""), formats)
    return page


def _save(body: list[Section], folder: Path, formats: set[str]) -> None:
    folder.mkdir(exist_ok=True)
    for section in body:
        for table in section.tables:
            for suffix in formats & _TABLE_WRITERS.keys():
                _TABLE_WRITERS[suffix](table, folder / f"{table.name}.{suffix}")
        if suffixes := formats.intersection(_FIGURE_FORMATS):
            from moaac.report.static import save_figure

            for figure in section.figures:
                save_figure(figure, [folder / f"{figure.name}.{suffix}" for suffix in suffixes])

import csv
import html
import os
import re
import shutil
import subprocess

import numpy as np
import pandas as pd
import pytest
from known_answers import INSTANCES, SMOOTH_SPACE, campaign, search, solver

import moaac
import moaac.targets
from moaac.cli import main
from moaac.report.content import Table
from moaac.report.examples import example_figures
from moaac.report.table_files import write_csv, write_latex
from moaac.space import Categorical, Space

ODD_NAMES = ["</script><i id=mine>", '<a href="x">$\\nope{$</a>', "=1+1", "{{7*7}} &amp; %{x}"]


def words(page):
    """What a reader sees of a page before any plot is drawn."""
    markup = re.sub(r"<(script|style).*?</\1>", "", page.read_text(encoding="utf-8"), flags=re.S)
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", markup)).split())


def rows(file):
    with file.open(encoding="utf-8", newline="") as stream:
        return list(csv.reader(stream))


@pytest.fixture(scope="module")
def odd_page(tmp_path_factory):
    """Its objectives, parameter, choices, instances and failures all have names that look like code."""

    def target(config, instance, seed):
        choice = ODD_NAMES.index(config[ODD_NAMES[0]])
        if choice == 3:
            raise ValueError(ODD_NAMES[0])
        return {ODD_NAMES[1]: choice, ODD_NAMES[2]: choice}

    result = search(
        target,
        space=Space([Categorical(ODD_NAMES[0], tuple(ODD_NAMES), ODD_NAMES[0])]),
        objectives={ODD_NAMES[1]: "min", ODD_NAMES[2]: "max"},
        instances=ODD_NAMES,
        out=tmp_path_factory.mktemp("odd"),
    )
    return moaac.write_report(result, save=["pdf", "png", "csv", "tex"])


def test_a_campaigns_page_opens_with_the_answer(tmp_path, capsys):
    campaign(tmp_path)
    assert main(["report", str(tmp_path), "--save", "csv,tex"]) == 0
    assert capsys.readouterr().out.strip() == str(tmp_path / "report.html")
    chosen = moaac.load(tmp_path).pick(target="solver")
    top, rest = words(tmp_path / "report.html").split("The trade-off", 1)
    assert f"Use solver with configuration {chosen.config_id}" in top
    assert "−60% clearly better 18 against the default's 45" in top
    assert "+60% clearly better 72 against the default's 45" in top
    assert "kind even plain" in top and f"moaac export {tmp_path} --target solver" in top
    assert "HV*" in rest and "Ranks of the targets" in rest
    saved = pd.read_csv(tmp_path / "report" / "extremes.csv")
    assert saved["mean"].tolist() == moaac.analyse(tmp_path).extremes["mean"].tolist()


def test_a_campaign_without_folds_claims_no_test(tmp_path):
    text = words(moaac.write_report(campaign(tmp_path, [solver], folds=0)))
    assert "−60% not validated" in text and "Ranks" not in text


def test_a_search_of_a_campaign_does_not_take_the_campaigns_page(tmp_path):
    member = campaign(tmp_path, [solver], folds=0).search("solver", "random", 0, 1)
    with pytest.raises(moaac.InputError, match="no folder of its own"):
        moaac.write_report(member)
    assert "moaac export" not in words(moaac.write_report(member, tmp_path / "member.html"))


@pytest.mark.parametrize("count", [1, 3, 5])
def test_any_number_of_objectives(count, tmp_path):
    result = search(
        lambda config, instance, seed: {f"f{at}": (config["x"] - at / 5) ** 2 for at in range(count)},
        space=SMOOTH_SPACE,
        objectives={f"f{at}": "min" for at in range(count)},
        instances=None,
        trials=12,
    )
    text = words(moaac.write_report(result, tmp_path / "page.html"))
    assert f"with configuration {result.pick().config_id}" in text
    assert ("All objectives" in text, "Tuned and default" in text) == (count > 2, count == 1)


def test_it_says_when_the_default_is_best(tmp_path):
    result = search(lambda config, instance, seed: float(config["kind"] != "plain"), objectives={"a": "min"})
    assert "Keep the default configuration" in words(moaac.write_report(result, tmp_path))


def test_it_says_when_a_gain_does_not_hold_out(tmp_path):
    moaac.validate(search(out=tmp_path), ["i8"], target=solver)
    assert "too few held-out results" in words(moaac.write_report(tmp_path))

    def indifferent(config, instance, seed):
        return {"seconds": 1, "rank": 1}

    indifferent.__name__ = "solver"
    moaac.validate(tmp_path, [f"i{number}" for number in range(10, 18)], target=indifferent)
    assert "no clear gain in any objective" in words(moaac.write_report(tmp_path))


def test_it_shows_why_nothing_succeeded(tmp_path):
    with pytest.raises(moaac.TargetError):
        search(lambda config, instance, seed: 1 / 0, out=tmp_path)
    text = words(moaac.write_report(tmp_path))
    assert "no trial has succeeded" in text and "ZeroDivisionError" in text


def test_an_optimisers_example_is_a_real_run_with_the_searchs_options():
    options = {"instances": ["MMF1"], "options": {"evaluations": 300}, "configurator": "random"}
    result = moaac.configure("nsga2", trials=6, **options)
    (figure,) = example_figures(moaac.analyse(result), ["nsga2"])
    for at, config in enumerate([result.space.default, result.pick().config]):
        run = moaac.targets.solve("nsga2", "MMF1", config, evaluations=300)
        for panel, points in ((figure.panels[at], run.X), (figure.panels[at + 2], run.F)):
            np.testing.assert_array_equal(np.c_[panel.series[-1].x, panel.series[-1].y], points)


def test_a_function_that_shares_an_optimisers_name_gets_no_example():
    def nsga2(config, instance, seed):
        return solver(config, instance, seed)

    assert example_figures(moaac.analyse(search(nsga2, instances=INSTANCES[:1])), ["nsga2"]) == []


def test_bad_requests_are_refused_and_overwrite_nothing(tmp_path):
    result, notes = search(), tmp_path / "notes.txt"
    notes.write_text("mine")
    for options, cause in (({}, "no folder"), ({"out": notes}, "HTML"), ({"save": "docx"}, "format")):
        with pytest.raises(moaac.InputError, match=cause):
            moaac.write_report(result, **options)
    assert notes.read_text() == "mine"


def test_users_text_stays_text_on_the_page_and_in_its_files(odd_page):
    assert all(name in words(odd_page) for name in ODD_NAMES)
    assert "<i id=mine>" not in odd_page.read_text(encoding="utf-8")
    folder = odd_page.with_suffix("")
    assert (folder / "per-instance.pdf").read_bytes().startswith(b"%PDF")
    assert (folder / "front.png").read_bytes().startswith(b"\x89PNG")
    cells = {cell for file in folder.glob("*.csv") for row in rows(file) for cell in row}
    assert "'=1+1" in cells and not any(cell.startswith("=") for cell in cells)


def test_csv_and_latex_by_hand(tmp_path):
    table = Table(
        "t", "", "", pd.DataFrame({"@a_b": ["[1] 5% & $x^2$", "-\\input{x}\n"], "n": [-0.1234567, np.nan]})
    )
    write_csv(table, tmp_path / "t.csv")
    assert rows(tmp_path / "t.csv") == [
        ["'@a_b", "n"],
        ["[1] 5% & $x^2$", "-0.1234567"],
        ["'-\\input{x}\n", ""],
    ]
    write_latex(table, tmp_path / "t.tex")
    assert (tmp_path / "t.tex").read_text().splitlines() == [
        r"\begin{tabular}{lr}",
        r"\toprule",
        r"@a\_b & n \\",
        r"\midrule",
        r"{[}1] 5\% \& \$x\textasciicircum{}2\$ & -0.12346 \\",
        r"-\textbackslash{}input\{x\}  &  \\",
        r"\bottomrule",
        r"\end{tabular}",
    ]


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium")
def test_chromium_draws_every_plot_and_obeys_the_legend(odd_page, tmp_path):
    reader = """<script>
        new MutationObserver(() => {
          const figure = document.querySelector("#figure-front");
          const count = () => figure.querySelectorAll(".point").length;
          const before = count();
          figure.querySelector(".legend button").click();
          setTimeout(() => (document.title = `${before} points, then ${count()}`), 100);
        }).observe(document.body, { attributeFilter: ["data-drawn"] });
    </script>"""
    page = tmp_path / "page.html"
    page.write_text(odd_page.read_text("utf-8").replace("<header>", f"{reader}<header>", 1), "utf-8")
    flags = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"]
    flags += ["--disable-background-networking", "--disable-component-update", f"--user-data-dir={tmp_path}"]
    flags += ["--no-sandbox"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []
    flags += ["--enable-logging=stderr", "--virtual-time-budget=20000", "--dump-dom"]
    browser = subprocess.run(
        ["chromium", *flags, page.as_uri()], capture_output=True, encoding="utf-8", check=True, timeout=300
    )
    assert "CONSOLE" not in browser.stderr  # where errors and refused downloads would show
    dom = re.sub(r"<script.*?</script>", "", browser.stdout, flags=re.S)
    assert "<title>5 points, then 2</title>" in dom
    assert dom.count('js-plotly-plot"') == page.read_text("utf-8").count('<div class="plot"') > 0
    labels = {html.unescape(each) for each in re.findall(r"<text[^>]*>([^<]*)</text>", dom)}
    assert labels >= set(ODD_NAMES)

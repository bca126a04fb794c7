from allennlp_multisource.experiments.plots import draw_plots


def test_dollars_in_names_are_not_formulas():
    name = r"$\oops_$"  # no formula, so drawing it as one raises
    points = [{"panel": name, "series": series, "x": name} for series in (name, "_under")]
    row = {"name": name, "points": points, "score": {"mean": 50.0}, "attention": {name: {name: 0.5}}}
    plots = draw_plots({"name": "table", "rows": [row]})
    assert [content[1:4] for content in plots.values()] == [b"PNG", b"PNG"]

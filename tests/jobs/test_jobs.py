import pytest
from support import TOY, built
from ucurve import api

ROWS = [(1, 2, 17), (16, 0, 20), (3, 4, 283)]


def table(header="x,y,r", row="{},{},{}", end="\n"):
    return end.join([header, *(row.format(*values) for values in ROWS)]) + end


@pytest.mark.parametrize(
    "saved",
    [
        table(),
        table(end="\r\n").encode("utf-8-sig"),
        table("x\ty\tr", "{}\t{}\t{}", "\r\n").encode("utf-16"),
        table("sep=;\nX;Y;R", "{};{};{}\n;;"),
        table("My vectors,,\n\n# made today\n x , y , r ,", " {} , {} , {} ,").rstrip(),
        table("id,x,y,r\n# a comment", "#1,{},{},{}"),
        table('"x","y","r"', '"{:#x}","{:#X}","{}.0"'),
        table(",x,y,r,comment", '7,="{}",\'{},{},"one, and\nanother"'),
        table("", '{{"x": {}, "Y": "{:#x}", "r": "{}", "id": 1}}\n'),
    ],
)
def test_job_files_read_alike_however_they_were_saved(write, saved):
    jobs = list(built(TOY, "dualfield").run_jobs(write("jobs", saved)))
    assert [job.result.outputs["r"] for job in jobs] == [r for _, _, r in ROWS]
    assert all(job.passed for job in jobs)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("x,y\n1,2\n1.15792E+77,2", r"jobs:3:1: (?s:.*)spreadsheet has rounded"),
        ("x,y\n1,ff", r"jobs:2:3: (?s:.*)start with 0x"),
        ("x;y\n1.000;2", "not a number"),
        ("x,y,rr\n1,2,3", r"jobs:1:5: (?s:.*)did you mean `r`"),
        ("x,y,x\n1,2,3", "given twice"),
        ("x,y\n1,2,3", "3 cells"),
        ("x,y,r\n1,2", "2 cells"),
        ("x,y\n1,", "`y` has no value"),
        (f"x,y\n1,{2**256}", "out of range"),
        ('x,y,note\n1,2,"open\n3,4,\n', "never closed"),
        ("1,2\n3,4", "no header"),
        ("x,y\n", "no jobs"),
        ("x,y\n1,2\n#N/A,2", "jobs:3:1: error: `#N/A` is not a number"),
        ('{"x": 1, "y": 2.5}', "not a number"),
        ('{"x": 1, "y": [2]}', "not a whole number"),
        ('{"x": 1, "y": -2}', "not a number"),
        ('{"x": 1, "y": 2}\n{"x": 1,', "jobs:2:9: error: this is not JSON"),
        ('[{"x": 1, "y": 2}]', "not a JSON object"),
    ],
)
def test_a_bad_row_is_refused_before_any_job_runs(write, text, message):
    with pytest.raises(api.UserError, match=message):
        built(TOY, "dualfield").run_jobs(write("jobs", text))


def test_expected_values_and_statuses_are_compared(write):
    jobs = write("jobs.csv", "k,qx,status\n1,2,\n1,3,\n0,,rejected\n0,,\n0,2,\n1,,rejected")
    results = built("hamburg_ladder", "dualfield", TOY).run_jobs(jobs)
    assert [(job.line, job.passed, job.mismatches) for job in results] == [
        (2, True, {}),
        (3, False, {"qx": 3}),
        (4, True, {}),
        (5, False, {}),
        (6, False, {"qx": 2}),
        (7, False, {"status": "rejected"}),
    ]


def test_a_random_input_is_drawn_unless_it_is_given(write):
    rom = api.build(
        write("f.uc", "program f(random z: field) -> (r: field) { r = z }"), "microecc16"
    )
    assert rom.run({"z": 5}).outputs == {"r": 5}
    assert rom.run().outputs != rom.run().outputs

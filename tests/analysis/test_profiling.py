"""Profiles of programs that are short enough to work out on paper."""

import networkx
import pytest
from support import ROOT, built
from ucurve import api
from ucurve.analysis.profiling.profile import profile
from ucurve.assembler import disassembly_of
from ucurve.simulator import core_for

MUL, ADD, JUMP = 409, 54, 8


def profiled(rom, max_cycles=1_000_000, **job):
    image = rom._image
    entry, texts = image.entries[0], {at: r.text for at, r in disassembly_of(image).rows().items()}
    return profile(image, entry, job, core_for(image).run(entry, job, max_cycles), texts)


def addresses(operations):
    return [operation.task.address for operation in operations]


def test_a_straight_program(write):
    text = """
        .curve p256
        .input x, A0
        .output r, A1
        MUL B0, A0, A0
        ADD B1, A0, A0
        ADD A2, B1, B1
        MUL A1, B0, A0
        ADD A1, A1, B1
        END
    """
    found = profiled(api.asm(write("a.asm", text), "microecc16"), x=3)
    view = found.close_up
    assert found.shares == dict(enumerate([MUL, ADD, ADD, MUL, ADD, JUMP]))
    assert (view.rounds, view.cycles) == (None, 2 * MUL + 3 * ADD + JUMP)
    assert (addresses(view.critical_path), view.path_cycles) == ([0, 3, 4], 2 * MUL + ADD)
    assert view.bottleneck_cycles == view.cycles - JUMP
    second_product = 2 * MUL + 2 * ADD
    assert sorted((str(each.place), each.start, each.end) for each in view.lifetimes) == [
        ("A[0]", 0, second_product),
        ("A[1]", second_product, second_product + ADD),
        ("A[1]", second_product + ADD, view.cycles),
        ("A[2]", MUL + 2 * ADD, MUL + 2 * ADD),
        ("B[0]", MUL, second_product),
        ("B[1]", MUL + ADD, second_product + ADD),
    ]


def test_operations_in_flight_share_their_cycles(write):
    text = """
        .curve gaudry_schost
        .input x, 0, montgomery
        .output r, 1, montgomery
        READ mult0, 0, 0
        READ addsub0, 0, 0
        WAIT 11
        WRITE addsub0, 2
        WAIT 60
        WRITE mult0, 1
        END
    """
    found = profiled(api.asm(write("a.asm", text), "kummer-a1-w136"), x=3)
    assert +found.shares == {0: 75 - 13 / 2, 1: 13 / 2, 6: 1}
    assert found.commands == {0: ["[1] = [0] * [0]"], 1: ["[2] = [0] + [0]"]}
    assert (found.close_up.path_cycles, found.close_up.bottleneck_cycles) == (75, 5)


def test_a_wait_for_the_datapath_counts_for_its_command():
    found = profiled(api.asm(ROOT / "examples/cube.psm", "picoblaze-d82"), x=2)
    commands = [
        (each.task.text, each.task.start, each.task.end) for each in found.close_up.operations
    ]
    assert commands == [("SQUARE r1", 3, 4), ("MUL r1", 4, 6), ("ADD r1 -> r2, stop", 7, 8)]
    assert found.close_up.path_cycles == found.close_up.bottleneck_cycles == 4
    assert sum(found.shares.values()) == pytest.approx(8)


def test_the_round_is_found_in_a_tree_of_calls():
    rom = built(ROOT / "examples/ladder.uc", "dualfield", level="1")
    found = profiled(rom, k=3**160, x=9)
    view = found.close_up
    assert view.rounds == 255
    assert sum(each.task.unit == "multiplier" for each in view.operations) == 5 + 4 + 1
    assert sum(found.shares.values()) == pytest.approx(rom.cycles)


def test_the_round_is_not_a_loop_that_only_waits(write):
    text = """
        LOAD s0, 09
        outer: LOAD s1, 40
        inner: SUB s1, 01
        JUMP NZ, inner
        SUB s0, 01
        JUMP NZ, outer
        done: JUMP done
    """
    view = profiled(api.asm(write("a.psm", text), "kcpsm6")).close_up
    assert (view.rounds, view.cycles) == (9, 2 * (3 + 2 * 0x40))


@pytest.mark.parametrize(
    ("program", "target"),
    [
        pytest.param("kummer_ladder", "kummer-a3-w68", marks=pytest.mark.thorough),
        pytest.param("kummer_ladder_clustered", "kummer-a4-w34", marks=pytest.mark.long),
    ],
)
def test_a_pipelined_loop_is_bound_by_its_longest_recurrence(program, target):
    rom = built(program, target)
    defaults = {port.name: port.default for port in rom._image.entries[0].inputs}
    view = profiled(rom, **defaults | {"k": 5}).close_up
    assert (view.rounds, view.cycles, view.is_recurrence) == (256, rom.cycles_per_iteration, True)
    assert max(view.path_cycles, view.bottleneck_cycles) <= rom.lower_bound

    own = [each for each in view.operations if each.task.start >= view.start]
    rounds = [(each, n * view.cycles) for n in range(3) for each in own]
    graph = networkx.DiGraph()
    for reader, shift in rounds:
        for place in reader.reads:
            makers = [(m, s) for m, s in rounds if place in m.writes]
            earlier = [(m, s) for m, s in makers if m.task.end + s <= reader.task.start + shift]
            if maker := max(earlier, key=lambda pair: pair[0].task.end + pair[1], default=None):
                graph.add_edge(maker, (reader, shift), weight=-maker[0].task.cycles)
    lengths = [
        networkx.single_source_bellman_ford_path_length(graph, (each, 0)).get(
            (each, view.cycles), 0
        )
        for each in own
    ]
    assert view.path_cycles == -min(lengths)


def test_an_endless_run_is_followed_for_a_while(write, monkeypatch):
    for module in ("profile", "recording"):
        monkeypatch.setattr(f"ucurve.analysis.profiling.{module}.MOST_INSTRUCTIONS", 300)
    rom = api.asm(write("a.psm", "again: ADD s0, 01\nOUTPUT s0, 01\nJUMP again\n"), "kcpsm6")
    found = profiled(rom, max_cycles=5_000)
    assert (found.result.status, found.cycles, found.close_up.cycles) == ("error", 600, 6)

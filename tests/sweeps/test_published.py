"""The table of published figures fits the targets and the library."""

from ucurve import api
from ucurve.isa import load_target
from ucurve.sweeps.published import published

TABLE = published()


def test_every_figure_names_its_paper():
    quoted = [*TABLE.machines.values(), TABLE.bus, TABLE.dual_field, TABLE.protections]
    assert {each.paper for each in quoted} == TABLE.papers.keys()


def test_a_target_has_the_clock_of_its_machine():
    clocks = {name: next(iter(each.devices.values())).mhz for name, each in TABLE.machines.items()}
    del clocks["kcpsm3"]  # only an area is published
    assert clocks == {name: load_target(name).clock_mhz for name in clocks}
    assert sum(name.startswith("kummer") for name in clocks) == 12


def test_methods_are_programs_of_the_library():
    named = TABLE.dual_field.methods.keys() | TABLE.protections.overheads.keys()
    assert named <= set(api.available("programs"))

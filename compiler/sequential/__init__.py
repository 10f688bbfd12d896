"""The back end for sequential cores, whose instructions a target file describes.

It takes the IR that the shared passes leave, and gives assembly text. It knows no core by name:
all that it uses of one is derived from the `does` of its instructions. Read `backend.py` first,
which runs these stages in order.

    on the IR      `schedule.py` orders each block for few slots, and `renaming.py` turns
                   selections into branches on a core that cannot select
    selection      `selection.py` gives machine code on virtual registers, by the proved rules
                   of `rules/`. `machine.py` has what it knows of the target
    allocation     `allocation.py` chooses banks (`banks.py`) and then slots (`slots.py`)
    layout         `balancing.py` pads secret branches, `layout.py` flattens the code,
                   `overlap/` schedules it on a core with units, and `reach.py` relaxes branches
    emission       `emission.py` writes the text
"""

"""The back end for sequential cores, whose instructions a target file describes.

It takes the IR that the shared passes leave, and gives assembly text. It knows no core by name: all
that it uses of one is derived from the `does` of its instructions. Read `backend.py` first, which
runs these stages in order.

    on the IR      `schedule.py` orders each block for few slots, and `renaming.py` turns
                   selections into branches on a core that cannot select
    selection      `selection.py` gives machine code on virtual registers, by the proved rules
                   of `rules/`. `machine.py` has what it knows of the target
    allocation     `allocation.py` chooses banks (`banks.py`) and then slots (`slots.py`)
    layout         `balancing.py` pads secret branches, `layout.py` flattens the code,
                   `overlap/` schedules it on a core with units, and `reach.py` relaxes branches
    emission       `emission.py` writes the text

These terms are used throughout:

    word           one word of the ROM; or, said of data, any number that fits a slot
    step           one instruction, on virtual registers
    bank rule      the target's limits on the memory banks that one instruction's operands may
                   have together
    balanced       said of a branch whose arms are padded to run the same opcodes, so that its
                   condition stays secret
    frequency      how often a piece of code runs, if each entry runs once
    mark           a pseudo-instruction that gives the debugger the source's names for values
    idiom          one instruction that serves to copy, clear, jump or square; see `machine.py`
    late constant  a constant that idioms or padding read. Its slots are set aside in advance,
                   since some of that code is made only after allocation
"""

"""The back end for the PicoBlaze coprocessor.

The coprocessor has a datapath, which is an accumulator machine for GF(2^m) with one flag, and one
or two PicoBlaze controllers. Each OUTPUT instruction of a controller is a command to the datapath:
the port number has the opcode and the source, and the byte that is sent has the destination.
`docs/targets/coprocessor.md` lists the commands.

This back end takes the IR that the shared passes leave, and gives the controllers' source in PSM,
Xilinx's assembly language. Field elements live in the datapath's registers. The controllers'
registers hold only the bytes of commands, and the counters of loops.

Read `backend.py` first, which runs these stages in order.

    selection      `selection.py` and `straight.py` give commands on virtual registers, in the
                   order that `ordering.py` finds to reload the accumulator least
    allocation     `allocation.py` numbers the datapath's registers, and `wiping.py` clears them
    sequencing     `sequencing.py` makes the controllers' programs, `timeline.py` gives each of
                   their instructions its cycle, and `audit.py` checks their registers
    emission       `emission.py` writes the text
"""

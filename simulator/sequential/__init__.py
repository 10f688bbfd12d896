"""The simulator of sequential cores, whose instructions a target file describes.

It takes an image and runs jobs on it, and knows no instruction of its own: each does what its
`does` says. So one simulator serves every core that a user can describe.

Read `datapath.py` first, for what an instruction does to the data, and then `sequencer.py`, for
where the program goes next. `core.py` joins the two, and `blocks.py` makes hot basic blocks quick.
`survey.py` finds what holds for every run.
"""

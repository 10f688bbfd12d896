"""Simulated fault injection: what each fault does to a job's result, and what it gives away.

This folder takes a ROM, a job and some fault models (`models.py`). For each position at which a
model applies, it makes a *trial*: a run with that fault injected. It compares the result with that
of the golden run, which has no fault. A run is *detected* if it ends with an error status,
*harmless* if its result is unchanged, *silent* if it gives a wrong result as `ok`, or *hung*. A
harmless fault that does harm under another key is a *safe error*: it tells an attacker something
about the key.

Read `lab.py` first, which makes one trial. `campaign.py` counts many. The exception `Fault` is not
an injected fault: the simulator raises it when a run breaks a rule of the machine, or does not end.
"""

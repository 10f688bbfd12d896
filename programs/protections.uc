# Protections against faults and observation, which the parameters combine.
#
# Lucas and Tisserand, "Microcontroller Implementation of Simultaneous Protections Against
# Observation and Perturbation Attacks for ECC".

param verify = steps                        # where the point is verified
const steps = 0                             #   in every d-th step, and at the ends
const random_steps = 1                      #   in half of those steps, by the bits of `coins`
const ends = 2                              #   only at the start and at the end
const never = 3
param d = 1

param policy = stop                         # what follows when a check fails
const stop = 4                              #   reject at once
const erase = 5                             #   the same, and wipe even with --no-wipe
const recompute = 6                         #   start again, once; then raise the alarm
const random_key = 7                        #   finish with the bits of `kr`; raise the alarm

param bare = 0                              # 1 leaves out the checks that the paper does not have
param counter = 1                           # the iteration counter
param random_z = 1                          # start over the random Z in the input z
param blinding = 0                          # bits in the random multiple `r` of the group's order

formula require_parameters()
    ensures verify == steps or verify == random_steps or verify == ends or verify == never
    ensures d >= 1, d <= bits(n), d == 1 or verify == steps or verify == random_steps
    ensures policy == stop or policy == erase or policy == recompute or policy == random_key
    ensures bare == 0 or bare == 1, counter == 0 or counter == 1, random_z == 0 or random_z == 1
    # A longer r could lead a run through the point at infinity.
    ensures blinding >= 0, blinding <= 64, blinding == 0 or blinding + 6 <= bits(n)
{
}

# Scalars. One that is blinded outgrows a slot, so each is a pair: t[0] + t[1] * 2^W.

formula group_order() -> (order: scalar) on weierstrass
    ensures (order + 1) * G == G
{
    order = n
}

formula group_order() -> (order: scalar) on curve25519
    ensures (order + 1) * G == G
{
    order = 8*n
}

const order = group_order()
const W = bits(order) - 1
const N = bits(order) + blinding            # where the top bit of a blinded scalar is
const r_bits = select(blinding > 0, scalar(blinding), 1)

formula wide_sum(t: scalar[W][2], u: scalar[W][2]) -> (sum: scalar[W][2])
    requires t[1] + u[1] + 1 < 2^W
    ensures sum[0] + sum[1] * 2^W == t[0] + u[0] + (t[1] + u[1]) * 2^W
{
    low = (t[0] + u[0]) % 2^W
    sum = [low, t[1] + u[1] + (low < u[0])]
}

# A random t below 2^N for which 2^N + t is k, modulo the order.
formula blind(k: scalar[W + 1], r: scalar[r_bits]) -> (t: scalar[W][2])
    ensures (2^N + t[0] + t[1] * 2^W - k) % order == 0
{
    rest = (k - 2^N) % order
    t = [rest % 2^W, rest[W]]
    multiple: scalar[W][2] = [order - 2^W, 1]
    for bit in reverse(r) {
        if bit {
            t = wide_sum(t, multiple)
        }
        multiple = wide_sum(multiple, multiple)
    }
}

formula bit_of(t: scalar[W + 1][2], i: scalar[bits(N)]) -> (bit: scalar)
    ensures i >= W or bit == t[0][i]
{
    if blinding == 0 {
        bit = t[0][i]
    } else if i < W {
        bit = t[0][i]
    } else {
        bit = t[1][i - W]
    }
}

# A step's one read of the key. It is stored, so that points and counter share a fault in it.
formula key_bit(t: scalar[W + 1][2], i: scalar[bits(N)], alarm: bit, kr: scalar[W]) -> (bit: scalar)
    ensures alarm or bit == bit_of(t, i)
{
    ordered {
        bit = bit_of(t, i)
    }
    if policy == random_key {
        bit = select(alarm, scalar(kr[i % W]), bit)
    }
}

# Verification, and the policies.

const stops = policy == stop or policy == erase
const attempts = 1 + (policy == recompute)

# Whether to verify this step. `wait` counts the steps since the last one that might have been.
formula is_due(wait: scalar, i: scalar[bits(N)], coins: scalar[W]) -> (due: bit, wait: scalar)
    ensures due or verify != steps or d > 1
{
    due = verify == steps or verify == random_steps
    if d > 1 {
        wait = (wait + 1) % d
        due = wait == 0
    }
    if verify == random_steps {
        due = due and coins[i % W]
    }
}

formula respond(failed: bit, alarm: bit) -> (alarm: bit)
    ensures alarm == (failed or old(alarm))
{
    if stops {
        ordered {
            leaky reject if failed          # its time shows which check saw the fault
        }
    } else {
        alarm = failed or alarm
    }
}

# A machine may convert its outputs, and a fault there must not escape the last check.
formula as_the_host_gets(u: field) -> (same: field)
    ensures same == u
{
    same = u
    if not bare {
        same = field(scalar(u))
    }
}

formula conclude(alarm: bit)
    requires policy == recompute or policy == random_key or not alarm
    ensures not alarm
{
    if policy == recompute or policy == random_key {
        check not alarm
    }
}

# The iteration counter. Each step adds i + 1 for its bit i to one of two pairs of registers, and
# noise to the other. The counts are in the lowest F bits, and the noise above them.

const F = bits(N * (N + 1)) + 1
const R = 2*F + 4                           # bits in a register
const head_start = 2^(F - 1)                # above any count, so that no swap goes unnoticed

formula count(active: scalar[R][2], idle: scalar[R][2], i: scalar[bits(N)], noise: scalar[W][2])
    -> (active: scalar[R][2], idle: scalar[R][2])
    requires active[0] + active[1] < 2^R - 2^F - N, idle[0] + idle[1] < 2^R - 2^F
    ensures counted(active) == (counted(old(active)) + i + 1) % 2^F
    ensures counted(idle) == counted(old(idle))
{
    active = [active[1] + 2^F, active[0] + i + 1]
    for j in 0..2 {
        idle[j] = idle[j] + select(noise[j][i % W], scalar(2^F), 0)
    }
}

formula counted(pair: scalar[R][2]) -> (sum: scalar)
    ensures sum < 2^F, (pair[0] + pair[1] - sum) % 2^F == 0
{
    sum = (pair[0] + pair[1]) % 2^F
}

# What the pair for the set bits must come to, if it counts those of t from `low` to below `high`.
formula reference(t: scalar[W + 1][2], low: scalar[2], high: scalar[bits(N)]) -> (sum: scalar)
    ensures not counter or head_start <= sum, sum < 2^F
{
    sum = 0
    if counter {
        for i in low..high {
            if bit_of(t, i) == 1 {
                sum = sum + (i + 1)
            }
        }
        ordered {                           # now, and not after a fault has changed the key
            sum = sum + head_start
        }
    }
}

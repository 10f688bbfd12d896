# X25519 by ML_V, a Montgomery ladder that verifies its own steps.
#
# Algorithm 3 of Lucas and Tisserand, with the guard against zeros that it needs. The parameters of
# library.protections apply. k, x and qx are as in x25519.

use library.protections
use library.x25519

param guard = not bare                      # no coordinate may be 0
param twist = blinding == 0                 # accept an x of the twist, which r would not suit

const top = select(blinding == 0, scalar(254), N)
const total = head_start + top * (top + 1) / 2 - 6      # with i + 1 for each of the ladder's bits

formula xADD(P: xz, Q: xz, D: xz) -> (S: xz) on montgomery
    requires D == Q - P
    ensures S == P + Q
{
    U = (P.X - P.Z) * (Q.X + Q.Z)
    V = (P.X + P.Z) * (Q.X - Q.Z)
    S = (D.Z * (U + V)^2, D.X * (U - V)^2)
}

# xDBL with the other of the two usual constants, so that a corrupted one shows.
formula other_xDBL(P: xz) -> (R: xz) on montgomery
    ensures R == 2*P
{
    const other_a24 = (a + 2) / 4
    AA = (P.X + P.Z)^2
    BB = (P.X - P.Z)^2
    E = AA - BB
    R = (AA * BB, E * (BB + other_a24 * E))
}

# Whether Q - R is the point with this x, up to the signs of the three.
formula differ_by(Q: xz, R: xz, x: field) -> (yes: bit) on montgomery
    given D: xz
    requires D == Q - R, x == D.x
    ensures yes
{
    XX, XZ, ZX, ZZ = Q.X * R.X, Q.X * R.Z, Q.Z * R.X, Q.Z * R.Z
    yes = (x * (XZ - ZX))^2 + (XX - ZZ)^2 == 2*x * ((XX + ZZ) * (XZ + ZX) + 2*a * (XX * ZZ))
}

# A zero passes every test of equality, and no point of the ladder has one.
formula nonzero(u: field, alarm: bit) -> (alarm: bit)
    ensures alarm == (old(alarm) or guard and u == 0)
{
    if guard {
        alarm = respond(u == 0, alarm)
    }
}

formula guard_point(T: xz, alarm: bit) -> (alarm: bit) on montgomery
    ensures alarm == (old(alarm) or guard and T.X * T.Z == 0)
{
    alarm = nonzero(T.X, nonzero(T.Z, alarm))
}

# The multiple of P by 2^top and the bits of t from there down to bit 3, and the next multiple.
# `zeros` and `ones` are what the counter found.
formula ML_V(
    t: scalar[W + 1][2], P: xz, z: field, noise: scalar[W][2], coins: scalar[W], kr: scalar[W]
) -> (T1: xz, T2: xz, zeros: scalar, ones: scalar, alarm: bit) on curve25519
    requires P.Z == 1
    ensures not alarm, blinding > 0 or T1 == (2^(top - 3) + t[0][3..top]) * P
    ensures not counter or ones == reference(t, 3, top) and zeros + ones == total
{
    C1: scalar[R][2] = [0, 0]
    C2: scalar[R][2] = [head_start, 0]
    T1 = P
    if random_z {
        T1 = (P.X * z, z)
    }
    T2 = xDBL(T1)
    product = T2.X * T2.Z                   # a zero in T1 leads to one here
    if stops {      # 0 if P has order 8. A step would notice too, but its time would show a key bit
        product = product * (T2.X + T2.Z) * (T2.X - T2.Z)
    }
    alarm = nonzero(product, 0)

    last: scalar = 0
    wait: scalar = 0
    for i in reverse(3..top) {
        bit = key_bit(t, i, alarm, kr)
        swap, last = bit != last, bit
        cswap(swap, T1, T2)
        if counter {
            cswap(swap, C1, C2)
            C1, C2 = count(C1, C2, i, noise)
        }
        double, sum = xDBL(T1), xADD(T1, T2, P)

        # A step of ML_V is two bits. After the second, 2*T1, the sum and 2*T2 must be P apart.
        if i[0] {
            due, wait = is_due(wait, i, coins)
            # A test that does not stop takes five words, so those policies test one product.
            product = 1
            leaky if due {
                other, T8 = xDBL(T2), xADD(sum, P, double)
                alarm = respond(T8.X * other.Z != T8.Z * other.X, alarm)
                if stops {
                    alarm = guard_point(other, alarm)
                } else {
                    product = other.X * other.Z
                }
            }
            if stops {
                alarm = guard_point(double, guard_point(sum, alarm))
            } else {
                alarm = nonzero(product * double.X * double.Z * sum.X * sum.Z, alarm)
            }
        }
        T1, T2 = double, sum
    }

    zeros, ones = counted(C1), counted(C2)
    cswap(last == 1, zeros, ones)
    cswap(last == 1, T1, T2)
}

wiping(policy == erase) program x25519_verified(
    secret k: scalar[256], x: scalar[256] = 9,
    random z: field, random r: scalar[r_bits], random noise: scalar[W][2], random coins: scalar[W],
    random kr: scalar[W]
) -> (qx: field) on curve25519
    requires guard == 0 or guard == 1, twist == 0 or twist == 1    # both are switches
    requires blinding == 0 or twist == 0    # blinding by n changes the result on the twist
    ensures qx == ((2^254 + 8 * k[3..254]) * lift(field(x % 2^255))).x
{
    require_parameters()
    low = x % 2^255
    u = field(low)
    if not twist {
        reject if (u * (u * (u + a) + 1))^((p - 1) / 2) != 1
    }
    if random_z {
        reject if z == 0
    }
    t: scalar[W + 1][2] = [k, 0]
    if blinding > 0 {
        clamped = k % 2^255
        if clamped < 2^254 {
            clamped = clamped + 2^254
        }
        t = blind(clamped, r)
    }
    expected = reference(t, 3, top)

    alarm: bit = 1
    qx = 0
    for _ in 0..attempts {
        leaky if alarm {
            T1, T2, zeros, ones, alarm = ML_V(t, (u, 1), z, noise, coins, kr)
            if counter {
                alarm = respond(ones != expected, respond(zeros + expected != total, alarm))
            }

            # Clamping clears the lowest three bits. As steps, they could meet infinity.
            # They are no loop, which would share its count with the one that checks them.
            Q, again = xDBL(xDBL(xDBL(T1))), T1
            qx = Q.x
            if verify != never {
                u_again = field(x) - select(x[255], 2^255, 0)
                alarm = respond(not differ_by(T1, T2, u_again), alarm)
            }
            if verify != never and not bare {
                for j in 0..3 {
                    ordered {
                        again = other_xDBL(again)
                    }
                }
                alarm = nonzero(again.Z, respond(qx * again.Z != again.X, alarm))
            }
        }
    }
    if verify != never and not bare {
        # If a machine converts with a corrupted constant, u and u_again are wrong alike.
        error = field(low + scalar(-u))
        alarm = respond(as_the_host_gets(qx) + error != qx, alarm)
    }
    conclude(alarm)
}

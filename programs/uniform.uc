# Double-and-add in rounds that all look alike: each is an addition, or a doubling that verifies.
#
# Lucas and Tisserand. The parameters of library.protections apply. The number of rounds shows the
# Hamming weight of the key; and unless every doubling is verified, the others show its bits.

use library.dual_field
use library.prime_order
use library.protections
use library.uniform_formulas

const total = N * (N + 1) / 2               # i + 1 for each bit

# A Jacobian or a projective point, as the program chooses.
coordinates xyz(X, Y, Z) on weierstrass {}

formula point(is_jacobian: bit, T: xyz) -> (R: affine) on weierstrass
    ensures R.x * T.Z * select(is_jacobian, T.Z, 1) == T.X
    ensures R.y * T.Z * select(is_jacobian, T.Z^2, 1) == T.Y
{
    w = 1 / T.Z
    if is_jacobian {
        R = (T.X * w^2, T.Y * (w^2 * w))
    } else {
        R = (T.X * w, T.Y * w)
    }
}

formula add(is_jacobian: bit, T: xyz, P: xyz) -> (T: xyz, failed: bit) on weierstrass
    ensures point(is_jacobian, T) == point(is_jacobian, old(T)) + point(is_jacobian, P)
{
    ordered {
        if is_jacobian {
            J, failed = jacobian_ADD((T.X, T.Y, T.Z), (P.X, P.Y, P.Z))
            T = (J.X, J.Y, J.Z)
        } else {
            H, failed = projective_ADD((T.X, T.Y, T.Z), (P.X, P.Y, P.Z))
            T = (H.X, H.Y, H.Z)
        }
    }
}

formula double_and_verify(is_jacobian: bit, T: xyz) -> (T: xyz, failed: bit) on weierstrass
    ensures point(is_jacobian, T) == 2 * point(is_jacobian, old(T)), not failed
{
    failed = 1
    ordered {
        if is_jacobian {
            J, failed = jacobian_DBL_V((T.X, T.Y, T.Z))
            T = (J.X, J.Y, J.Z)
        } else if a != 0 {
            H, failed = projective_DBL_V((T.X, T.Y, T.Z))
            T = (H.X, H.Y, H.Z)
        } else {
            reject
        }
    }
}

formula double(is_jacobian: bit, T: xyz) -> (T: xyz) on weierstrass
    ensures point(is_jacobian, T) == 2 * point(is_jacobian, old(T))
{
    if is_jacobian {
        T.X, T.Y, T.Z = DBL((T.X, T.Y, T.Z))
    } else {
        T.X, T.Y, T.Z = projective_DBL((T.X, T.Y, T.Z))
    }
}

formula scaled(is_jacobian: bit, x: field, y: field, z: field) -> (T: xyz) on weierstrass
    requires z != 0
    ensures point(is_jacobian, T) == (x, y)
{
    if is_jacobian {
        T.X, T.Y, T.Z = SCALE((x, y), z)
    } else {
        T = (x * z, y * z, z)
    }
}

formula rounds(
    is_jacobian: bit, t: scalar[W + 1][2], P: xyz,
    noise: scalar[W][2], coins: scalar[W], kr: scalar[W]
) -> (T: xyz, doublings: scalar, additions: scalar, alarm: bit) on weierstrass
    requires 0 < t[0], t[0] < n
    ensures not counter or additions == reference(t, 0, N) and doublings == total
    ensures not alarm, blinding > 0 or point(is_jacobian, T) == t[0] * point(is_jacobian, P)
{
    # C1 counts the doublings, leading zeros included, and C2 the additions. The top bit is both.
    C1: scalar[R][2] = [0, 0]
    C2: scalar[R][2] = [head_start, 0]
    left: scalar = N                        # bits that are not done with
    if blinding == 0 {
        left = N - 1
        leaky while not t[0][left] {
            reject if left == 0
            C1[0] = (C1[0] + left + 1) % 2^F
            left = left - 1
        }
        C1[1], C2[1] = left + 1, left + 1
    }

    T = P
    alarm = 0
    adding: bit = 0
    last: scalar = 0
    wait: scalar = 0
    leaky while left > 0 {
        i = left - 1
        added: scalar = 0                   # what really ran, so that the counter shares a fault
        if verify == steps and d == 1 {
            if adding {
                T, failed = add(is_jacobian, T, P)
                added = 1
            } else {
                T, failed = double_and_verify(is_jacobian, T)
            }
            alarm = respond(failed, alarm)
        } else leaky if adding {
            T, failed = add(is_jacobian, T, P)
            alarm, added = respond(failed, alarm), 1
        } else {
            due, wait = is_due(wait, i, coins)
            leaky if due {
                T, failed = double_and_verify(is_jacobian, T)
                alarm = respond(failed, alarm)
            } else {
                T = double(is_jacobian, T)
            }
        }
        bit = key_bit(t, i, alarm, kr)
        if counter {
            alarm = respond(added > bit, alarm)     # or the read after an addition would be a dummy
            cswap(added != last, C1, C2)
            C1, C2 = count(C1, C2, i, noise)
            for j in 0..2 {                 # the compiler needs a bound, which only a fault reaches
                reject if C1[j] >= 2^(R - 1) or C2[j] >= 2^(R - 1)
            }
            last = added
        }
        adding = bit > added
        left = select(adding, left, i)
    }
    if counter and not bare {               # a round too many has i = -1, and counts for nothing
        alarm = respond(adding, alarm)
    }

    doublings, additions = counted(C1), counted(C2)
    cswap(last == 1, doublings, additions)
}

formula multiply(
    is_jacobian: bit, k: scalar[L], x: field, y: field,
    z: field, r: scalar[r_bits], noise: scalar[W][2], coins: scalar[W], kr: scalar[W]
) -> (qx: field, qy: field) on weierstrass
    ensures (qx, qy) == k * (x, y)
{
    require_parameters()
    validate(k, x, y)
    if not bare {
        ordered {                           # again: nothing later would notice a skipped test
            reject if k > n - 1
        }
    }
    t: scalar[W + 1][2] = [k, 0]
    if blinding > 0 {
        if k <= n // 2 {                    # a small k could lead through the point at infinity
            k, y = n - k, -y
        }
        t = blind(k, r)
    }
    expected = reference(t, 0, N)
    P: xyz = (x, y, 1)
    if random_z {
        reject if z == 0
        P = scaled(is_jacobian, x, y, z)
    }

    alarm: bit = 1
    qx, qy = 0, 0
    for _ in 0..attempts {
        leaky if alarm {
            T, doublings, additions, alarm = rounds(is_jacobian, t, P, noise, coins, kr)
            if counter {
                alarm = respond(doublings != total, respond(additions != expected, alarm))
            }
            qx, qy = point(is_jacobian, T)
            if verify != never {            # no doubling follows the last round
                R: affine = (as_the_host_gets(qx), as_the_host_gets(qy))
                alarm = respond(R.y^2 != (R.x^2 + a)*R.x + b, alarm)
                if bare {
                    alarm = respond(T.Z == 0, alarm)
                } else {                    # an inversion that stops short can give the opposite point
                    alarm = respond(T.Z * (1 / T.Z) != 1, alarm)
                }
            }
        }
    }
    conclude(alarm)
}

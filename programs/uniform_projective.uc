# Double-and-add in projective coordinates, where a doubling verifies and looks like an addition.

use library.uniform

const is_jacobian = 0

wiping(policy == erase) program uniform_projective(
    secret k: scalar[L], x: field = G.x, y: field = G.y,
    random z: field, random r: scalar[r_bits], random noise: scalar[W][2], random coins: scalar[W],
    random kr: scalar[W]
) -> (qx: field, qy: field) on weierstrass
    requires a != 0    # the uniform formulas do not work on curves with a = 0
    ensures (qx, qy) == k * (x, y)
{
    qx, qy = multiply(is_jacobian, k, x, y, z, r, noise, coins, kr)
}

# Double-and-add in Jacobian coordinates, where a doubling verifies and looks like an addition.

use library.uniform

const is_jacobian = 1

wiping(policy == erase) program uniform_jacobian(
    secret k: scalar[L], x: field = G.x, y: field = G.y,
    random z: field, random r: scalar[r_bits], random noise: scalar[W][2], random coins: scalar[W],
    random kr: scalar[W]
) -> (qx: field, qy: field) on weierstrass
    ensures (qx, qy) == k * (x, y)
{
    qx, qy = multiply(is_jacobian, k, x, y, z, r, noise, coins, kr)
}

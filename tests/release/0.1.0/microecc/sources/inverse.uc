# A rejection, an inversion and a loop over a key.
program blinded_inverse(secret k: scalar[8], x: field = G.x) -> (r: field) on weierstrass
    ensures r * x * (field(k) + 1) == 1
{
    reject if k == 0 or x == 0
    r = x
    for i in 0..255 {
        if i < k { r = r + x }
    }
    r = 1 / r
}

# The group G2 of the pairing-friendly curve BLS12-381, whose points lie over GF(p^2).
#
#     ucurve prove examples/bls12_381.uc
#     ucurve build examples/bls12_381.uc -t ecc384 --routine double

const z = -scalar(0xd201000000010000)
const r = z^4 - z^2 + 1
const q = (z - 1)^2 * r / 3 + z

curve g2 on weierstrass {
    field = GF(q^2, u^2 + 1)
    a = 0
    b = 4 * (u + 1)
    n = r
    G = (0x024aa2b2f08f0a91260805272dc51051c6e47ad4fa403b02b4510b647ae3d1770bac0326a805bbefd48056c8c121bdb8
       + 0x13e02b6052719f607dacd3a088274f65596bd0d09920b61ab5da61bbdc7f5049334cf11213945d57e5ac7d055d042b7e*u,
         0x0ce5d527727d6e118cc9cdc6da2e351aadfd9baa8cbdd3a76d429a695160d12c923ac9cc3baca289e193548608b82801
       + 0x0606c4a02ea734cc32acd2b02bc28b99cb3e287e85a763af267492ab572e99ab3f370d275cec1da1aaa9075ff05f79be*u)
}

# The doubling of Renes, Costello and Batina (2016), for a = 0.
formula double(P: projective) -> (R: projective) on weierstrass
    requires a == 0
    ensures R == 2*P
{
    X, Y, Z = P.X, P.Y, P.Z
    R.X = 2*X*Y * (Y^2 - 9*b*Z^2)
    R.Y = (Y^2 - 9*b*Z^2) * (Y^2 + 3*b*Z^2) + 24*b * Y^2 * Z^2
    R.Z = 8 * Y^3 * Z
}

# The endomorphism that untwists a point, raises it to the power p, and twists it again.
formula psi(P: affine) -> (R: affine) on weierstrass {
    R = (P.x^p / (u + 1)^((p - 1) / 3), P.y^p / (u + 1)^((p - 1) / 2))
}

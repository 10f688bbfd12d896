# The standard curves.

# FIPS 186
curve p192 on weierstrass {
    field = GF(2^192 - 2^64 - 1)
    a = -3
    b = 0x64210519e59c80e70fa7e9ab72243049feb8deecc146b9b1
    n = 0xffffffffffffffffffffffff99def836146bc9b1b4d22831
    G = (0x188da80eb03090f67cbf20eb43a18800f4ff0afd82ff1012,
         0x07192b95ffc8da78631011ed6b24cdd573f977a11e794811)
}

# FIPS 186
curve p224 on weierstrass {
    field = GF(2^224 - 2^96 + 1)
    a = -3
    b = 0xb4050a850c04b3abf54132565044b0b7d7bfd8ba270b39432355ffb4
    n = 0xffffffffffffffffffffffffffff16a2e0b8f03e13dd29455c5c2a3d
    G = (0xb70e0cbd6bb4bf7f321390b94a03c1d356c21122343280d6115c1d21,
         0xbd376388b5f723fb4c22dfe6cd4375a05a07476444d5819985007e34)
}

# FIPS 186
curve p256 on weierstrass {
    field = GF(2^256 - 2^224 + 2^192 + 2^96 - 1)
    a = -3
    b = 0x5ac635d8aa3a93e7b3ebbd55769886bc651d06b0cc53b0f63bce3c3e27d2604b
    n = 0xffffffff00000000ffffffffffffffffbce6faada7179e84f3b9cac2fc632551
    G = (0x6b17d1f2e12c4247f8bce6e563a440f277037d812deb33a0f4a13945d898c296,
         0x4fe342e2fe1a7f9b8ee7eb4a7c0f9e162bce33576b315ececbb6406837bf51f5)
}

# FIPS 186
curve p384 on weierstrass {
    field = GF(2^384 - 2^128 - 2^96 + 2^32 - 1)
    a = -3
    b = 0xb3312fa7e23ee7e4988e056be3f82d19181d9c6efe8141120314088f5013875ac656398d8a2ed19d2a85c8edd3ec2aef
    n = 0xffffffffffffffffffffffffffffffffffffffffffffffffc7634d81f4372ddf581a0db248b0a77aecec196accc52973
    G = (0xaa87ca22be8b05378eb1c71ef320ad746e1d3b628ba79b9859f741e082542a385502f25dbf55296c3a545e3872760ab7,
         0x3617de4a96262c6f5d9e98bf9292dc29f8f41dbd289a147ce9da3113b5f0b8c00a60b1ce1d7e819d7a431d7c90ea0e5f)
}

# FIPS 186
curve p521 on weierstrass {
    field = GF(2^521 - 1)
    a = -3
    b = 0x51953eb9618e1c9a1f929a21a0b68540eea2da725b99b315f3b8b489918ef109e156193951ec7e937b1652c0bd3bb1bf073573df883d2c34f1ef451fd46b503f00
    n = 0x1fffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffa51868783bf2f966b7fcc0148f709a5d03bb5c9b8899c47aebb6fb71e91386409
    G = (0xc6858e06b70404e9cd9e3ecb662395b4429c648139053fb521f828af606b4d3dbaa14b5e77efe75928fe1dc127a2ffa8de3348b3c1856a429bf97e7e31c2e5bd66,
         0x11839296a789a3bc0045c8a5fb42c7d1bd998f54449579b446817afbd17273e662c97ee72995ef42640c550b9013fad0761353c7086a272c24088be94769fd16650)
}

# SEC 2
curve secp256k1 on weierstrass {
    field = GF(2^256 - 2^32 - 977)
    a = 0
    b = 7
    n = 0xfffffffffffffffffffffffffffffffebaaedce6af48a03bbfd25e8cd0364141
    G = (0x79be667ef9dcbbac55a06295ce870b07029bfcdb2dce28d959f2815b16f81798,
         0x483ada7726a3c4655da4fbfc0e1108a8fd17b448a68554199c47d08ffb10d4b8)
}

# RFC 5639
curve brainpoolP256r1 on weierstrass {
    field = GF(0xa9fb57dba1eea9bc3e660a909d838d726e3bf623d52620282013481d1f6e5377)
    a = 0x7d5a0975fc2c3057eef67530417affe7fb8055c126dc5c6ce94a4b44f330b5d9
    b = 0x26dc5c6ce94a4b44f330b5d9bbd77cbf958416295cf7e1ce6bccdc18ff8c07b6
    n = 0xa9fb57dba1eea9bc3e660a909d838d718c397aa3b561a6f7901e0e82974856a7
    G = (0x8bd2aeb9cb7e57cb2c4b482ffc81b7afb9de27e1e3bd23c23a4453bd9ace3262,
         0x547ef835c3dac4fd97f8461a14611dc9c27745132ded8e545c1d54c72f046997)
}

# RFC 5639
curve brainpoolP384r1 on weierstrass {
    field = GF(0x8cb91e82a3386d280f5d6f7e50e641df152f7109ed5456b412b1da197fb71123acd3a729901d1a71874700133107ec53)
    a = 0x7bc382c63d8c150c3c72080ace05afa0c2bea28e4fb22787139165efba91f90f8aa5814a503ad4eb04a8c7dd22ce2826
    b = 0x4a8c7dd22ce28268b39b55416f0447c2fb77de107dcd2a62e880ea53eeb62d57cb4390295dbc9943ab78696fa504c11
    n = 0x8cb91e82a3386d280f5d6f7e50e641df152f7109ed5456b31f166e6cac0425a7cf3ab6af6b7fc3103b883202e9046565
    G = (0x1d1c64f068cf45ffa2a63a81b7c13f6b8847a3e77ef14fe3db7fcafe0cbd10e8e826e03436d646aaef87b2e247d4af1e,
         0x8abe1d7520f9c2a45cb1eb8e95cfd55262b70b29feec5864e19c054ff99129280e4646217791811142820341263c5315)
}

# RFC 7748
curve curve25519 on montgomery {
    field = GF(2^255 - 19)
    a = 486662
    b = 1
    n = 2^252 + 0x14def9dea2f79cd65812631a5cf5d3ed
    G = (9, 0x20ae19a1b8a086b4e01edd2c7748d14c923d4d7e6d7c61b229e9c5a27eced3d9)
}

# RFC 7748
curve curve448 on montgomery {
    field = GF(2^448 - 2^224 - 1)
    a = 156326
    b = 1
    n = 2^446 - 0x8335dc163bb124b65129c96fde933d8d723a70aadc873d6d54a7bb0d
    G = (5,
         0x7d235d1295f5b1f66c98ab6e58326fcecbae5d34f55545d060f75dc28df3f6edb8027e2346430d211312c4b150677af76fd7223d457b5b1a)
}

# RFC 8032
curve ed25519 on edwards {
    field = GF(2^255 - 19)
    a = -1
    d = -121665 / 121666
    n = 2^252 + 0x14def9dea2f79cd65812631a5cf5d3ed
    G = (0x216936d3cd6e53fec0a4e231fdd6dc5c692cc7609525a7b2c9562d608f25d51a, 4 / 5)
}

# FIPS 186
curve k163 on binary_weierstrass {
    field = GF(2^163, z^163 + z^7 + z^6 + z^3 + 1)
    a = 1
    b = 1
    n = 0x4000000000000000000020108a2e0cc0d99f8a5ef
    G = (0x2fe13c0537bbc11acaa07d793de4e6d5e5c94eee8,
         0x289070fb05d38ff58321f2e800536d538ccdaa3d9)
}

# FIPS 186
curve b163 on binary_weierstrass {
    field = GF(2^163, z^163 + z^7 + z^6 + z^3 + 1)
    a = 1
    b = 0x20a601907b8c953ca1481eb10512f78744a3205fd
    n = 0x40000000000000000000292fe77e70c12a4234c33
    G = (0x3f0eba16286a2d57ea0991168d4994637e8343e36,
         0x0d51fbc6c71a0094fa2cdd545b11c5c0c797324f1)
}

# FIPS 186
curve k233 on binary_weierstrass {
    field = GF(2^233, z^233 + z^74 + 1)
    a = 0
    b = 1
    n = 0x8000000000000000000000000000069d5bb915bcd46efb1ad5f173abdf
    G = (0x17232ba853a7e731af129f22ff4149563a419c26bf50a4c9d6eefad6126,
         0x1db537dece819b7f70f555a67c427a8cd9bf18aeb9b56e0c11056fae6a3)
}

# FIPS 186
curve b233 on binary_weierstrass {
    field = GF(2^233, z^233 + z^74 + 1)
    a = 1
    b = 0x66647ede6c332c7f8c0923bb58213b333b20e9ce4281fe115f7d8f90ad
    n = 0x1000000000000000000000000000013e974e72f8a6922031d2603cfe0d7
    G = (0xfac9dfcbac8313bb2139f1bb755fef65bc391f8b36f8f8eb7371fd558b,
         0x1006a08a41903350678e58528bebf8a0beff867a7ca36716f7e01f81052)
}

# FIPS 186
curve k283 on binary_weierstrass {
    field = GF(2^283, z^283 + z^12 + z^7 + z^5 + 1)
    a = 0
    b = 1
    n = 0x1ffffffffffffffffffffffffffffffffffe9ae2ed07577265dff7f94451e061e163c61
    G = (0x503213f78ca44883f1a3b8162f188e553cd265f23c1567a16876913b0c2ac2458492836,
         0x1ccda380f1c9e318d90f95d07e5426fe87e45c0e8184698e45962364e34116177dd2259)
}

# FIPS 186
curve b283 on binary_weierstrass {
    field = GF(2^283, z^283 + z^12 + z^7 + z^5 + 1)
    a = 1
    b = 0x27b680ac8b8596da5a4af8a19a0303fca97fd7645309fa2a581485af6263e313b79a2f5
    n = 0x3ffffffffffffffffffffffffffffffffffef90399660fc938a90165b042a7cefadb307
    G = (0x5f939258db7dd90e1934f8c70b0dfec2eed25b8557eac9c80e2e198f8cdbecd86b12053,
         0x3676854fe24141cb98fe6d4b20d02b4516ff702350eddb0826779c813f0df45be8112f4)
}

# Gaudry and Schost's surface, with the base point of Renes, Schwabe, Smith and Batina
curve gaudry_schost on kummer {
    field = GF(2^127 - 1)
    a = -11
    b = 22
    c = 19
    d = 3
    n = 0x3fffffffffffffffccb2967df38ad6b2d3d8036065eab00b88cf4b47bf3fa43
    G = (1,
         1 / 0x1be0c3dc2049c2e7aeb351a64e931a48,
         1 / 0x23b416cd8eaba63064659818e07e36df,
         1 / 0x5db35c384447a24dc7ae3d057215441e)
}

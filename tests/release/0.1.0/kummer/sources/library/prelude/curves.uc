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

# SEC 2
curve secp256k1 on weierstrass {
    field = GF(2^256 - 2^32 - 977)
    a = 0
    b = 7
    n = 0xfffffffffffffffffffffffffffffffebaaedce6af48a03bbfd25e8cd0364141
    G = (0x79be667ef9dcbbac55a06295ce870b07029bfcdb2dce28d959f2815b16f81798,
         0x483ada7726a3c4655da4fbfc0e1108a8fd17b448a68554199c47d08ffb10d4b8)
}

# RFC 7748
curve curve25519 on montgomery {
    field = GF(2^255 - 19)
    a = 486662
    b = 1
    n = 2^252 + 0x14def9dea2f79cd65812631a5cf5d3ed
    G = (9, 0x20ae19a1b8a086b4e01edd2c7748d14c923d4d7e6d7c61b229e9c5a27eced3d9)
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

; For target dualfield
.format 1
.polynomial 0x800000000000000000000000000000000000000c9

.data A56, 1
.data A57, 0x2b600000000000000000000000
.data B57, 0x1f7144800000

.entry "pattern"
.input "x", A0, field
.output "r", B0, field
.status A56
    .loc "sources/pattern.uc", 2
        MUL  B0, A0, B57        ; x = x * constant              ;@names B0/R = pattern.x:2
    .loc "sources/pattern.uc", 3
        MUL  B0, B0, A57        ; r = x * constant              ;@names B0/R = pattern.r:3
    .loc "sources/pattern.uc", 2
        MUL  B0, B0, A56        ; _ = r * 1
        END

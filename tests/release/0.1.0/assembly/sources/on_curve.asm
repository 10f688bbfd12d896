; Hand-written microcode: is (x, y) on the curve? If so, give y^(2^ROUNDS).
.curve p256
ROUNDS = 8

.input  x, A
.input  y, A
.output r, A
.var    A, status, count
.var    B, left, right
.status status

.macro square_twice value, spare        ; a square must change banks
        MUL  spare, value, value
        MUL  value, spare, spare
.endm

        MUL  left, y, y
        MUL  right, x, x
        ADD  right, right, #a           ; the assembler finds a bank for each # constant
        MUL  right, right, x
        ADD  right, right, #b
        CEQ  left, right
        JF   refuse

        MOV  r, y
        MOV  count, #ROUNDS / 2
again:  square_twice r, left
        SUB  count, count, #1
        CGT  count, #0
        JT   again
        MOV  status, #OK
        END

refuse: MOV  status, #REJECTED
        END

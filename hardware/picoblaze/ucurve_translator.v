// Gives a KCPSM3 instruction the opcode that it has on KCPSM6, so that the rest of the controller
// knows one encoding. The operands are in the same bits on both.
`default_nettype none

module ucurve_translator (
    input  wire [17:10] instruction,
    output reg  [5:0]   opcode
);
    // Bit 12 marks the register form here, and the constant form on KCPSM6.
    wire [5:0] form = {5'd0, !instruction[12]};
    // In a branch, it marks a condition.
    wire       is_conditional = instruction[12];
    wire [5:0] condition = {2'b00, instruction[11:10], 2'b00};

    always @* begin
        case ({instruction[17:13], 1'b0})
            6'h00:   opcode = 6'h00 | form;                                // LOAD
            6'h04:   opcode = 6'h08 | form;                                // INPUT
            6'h06:   opcode = 6'h0A | form;                                // FETCH
            6'h0A:   opcode = 6'h02 | form;                                // AND
            6'h0C:   opcode = 6'h04 | form;                                // OR
            6'h0E:   opcode = 6'h06 | form;                                // XOR
            6'h12:   opcode = 6'h0C | form;                                // TEST
            6'h14:   opcode = 6'h1C | form;                                // COMPARE
            6'h18:   opcode = 6'h10 | form;                                // ADD
            6'h1A:   opcode = 6'h12 | form;                                // ADDCY
            6'h1C:   opcode = 6'h18 | form;                                // SUB
            6'h1E:   opcode = 6'h1A | form;                                // SUBCY
            6'h20:   opcode = 6'h14;                                       // shifts and rotates
            6'h2A:   opcode = is_conditional ? 6'h31 | condition : 6'h25;  // RETURN
            6'h2C:   opcode = 6'h2C | form;                                // OUTPUT
            6'h2E:   opcode = 6'h2E | form;                                // STORE
            6'h30:   opcode = is_conditional ? 6'h30 | condition : 6'h20;  // CALL
            6'h34:   opcode = is_conditional ? 6'h32 | condition : 6'h22;  // JUMP
            6'h38:   opcode = 6'h29;                                       // RETURNI
            6'h3C:   opcode = 6'h28;                                       // ENABLE, DISABLE
            default: opcode = 6'h3F;                                       // illegal on both
        endcase
    end
endmodule

`default_nettype wire

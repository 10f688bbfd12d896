// What an instruction makes of sX and of the flags. It is combinational.
`default_nettype none

module ucurve_alu #(
    parameter [0:0] KCPSM6 = 1'b1,
    parameter [7:0] HWBUILD = 8'h00
) (
    input  wire [5:0] opcode,      // KCPSM6's
    input  wire [3:0] shift,       // which shift or rotate
    input  wire       is_hwbuild,  // it shares their opcode
    input  wire [7:0] x,
    input  wire [7:0] y,           // sY or the constant
    input  wire [7:0] in_port,
    input  wire [7:0] fetched,
    input  wire       zero,
    input  wire       carry,

    output reg  [7:0] result,
    output wire       writes_register,
    output wire       to_other_bank,
    output wire       writes_flags,
    output wire       next_zero,
    output reg        next_carry
);
    // Bit 0 only chooses y.
    localparam [5:0] LOAD = 6'h00, AND = 6'h02, OR = 6'h04, XOR = 6'h06, INPUT = 6'h08,
                     FETCH = 6'h0A, TEST = 6'h0C, TESTCY = 6'h0E, ADD = 6'h10, ADDCY = 6'h12,
                     SHIFT = 6'h14, STAR = 6'h16, SUB = 6'h18, SUBCY = 6'h1A, COMPARE = 6'h1C,
                     COMPARECY = 6'h1E;
    localparam [5:0] LOAD_AND_RETURN = 6'h21;

    wire [5:0] operation = {opcode[5:1], 1'b0};
    wire is_operation = operation <= COMPARECY;
    wire is_move = operation == LOAD || operation == STAR || operation == INPUT
                || operation == FETCH;
    wire discards = operation == TEST || operation == TESTCY || operation == COMPARE
                 || operation == COMPARECY;
    wire is_chained = operation == TESTCY || operation == ADDCY || operation == SUBCY
                   || operation == COMPARECY;

    assign writes_register = is_operation && !discards || opcode == LOAD_AND_RETURN;
    assign to_other_bank = operation == STAR;
    assign writes_flags = is_operation && !is_move;

    wire       carry_in = is_chained && carry;
    wire [8:0] sum = {1'b0, x} + {1'b0, y} + {8'd0, carry_in};
    wire [8:0] difference = {1'b0, x} - {1'b0, y} - {8'd0, carry_in};

    wire [3:0] fills = {shift[0], x[0], x[7], carry};
    wire       fill = fills[shift[2:1]];
    wire [8:0] shifted = shift[3] ? {x[0], fill, x[7:1]} : {x, fill};

    always @* begin
        case (operation)
            AND:          {next_carry, result} = {1'b0, x & y};
            OR:           {next_carry, result} = {1'b0, x | y};
            XOR:          {next_carry, result} = {1'b0, x ^ y};
            INPUT:        {next_carry, result} = {1'b0, in_port};
            FETCH:        {next_carry, result} = {1'b0, fetched};
            TEST, TESTCY: {next_carry, result} = {^(x & y) ^ carry_in, x & y};
            ADD, ADDCY:   {next_carry, result} = sum;
            SUB, SUBCY, COMPARE, COMPARECY:
                          {next_carry, result} = difference;
            SHIFT:        {next_carry, result} = KCPSM6 && is_hwbuild ? {1'b1, HWBUILD} : shifted;
            default:      {next_carry, result} = {1'b0, y};
        endcase
    end

    // Only KCPSM6 carries Z along a number of several bytes.
    assign next_zero = result == 8'd0 && (zero || !(KCPSM6 && is_chained));
endmodule

`default_nettype wire

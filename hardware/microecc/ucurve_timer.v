// Pads an ALU instruction to the cycles that the target gives it.
//
// They can depend on the field, which only data memory knows: on whether it is binary, on the
// length of the reduction table, and on whether the modulus is one of NIST's primes. Work that
// outlasts its cycles, as with a longer table than the core was checked for, is waited for.
`include "ucurve_config.vh"
`default_nettype none

module ucurve_timer (
    input  wire                            clk,
    input  wire                            reset,
    input  wire                            start,      // in cycle 1
    input  wire                            work_done,  // in the work's last cycle
    output wire                            done,       // in the instruction's last cycle

    input  wire                            is_mul, is_addition, is_integer, is_test, is_sel,
    input  wire                            second, binary,
    input  wire [`UCURVE_CYCLE_BITS-1:0]   commands,

    input  wire                            p_valid,
    input  wire [`UCURVE_ADDRESS_BITS-1:0] p_index,
    input  wire [`UCURVE_WORD_BITS-1:0]    p
);
    localparam C = `UCURVE_CYCLE_BITS, W = `UCURVE_WORD_BITS, E = `UCURVE_ELEMENT_BITS;

    localparam [E+384:0] ONE = 1;
    localparam [E+384:0] P192 = (ONE << 192) - (ONE << 64) - ONE;
    localparam [E+384:0] P224 = (ONE << 224) - (ONE << 96) + ONE;
    localparam [E+384:0] P256 = (ONE << 256) - (ONE << 224) + (ONE << 192) + (ONE << 96) - ONE;
    localparam [E+384:0] P384 = (ONE << 384) - (ONE << 128) - (ONE << 96) + (ONE << 32) - ONE;

    reg is_p192, is_p224, is_p256, is_p384;  // so far

    always @(posedge clk)
        if (start) begin
            {is_p192, is_p224, is_p256, is_p384} <= 4'b1111;
        end else if (p_valid) begin
            if (p != P192[p_index*W +: W]) is_p192 <= 1'b0;
            if (p != P224[p_index*W +: W]) is_p224 <= 1'b0;
            if (p != P256[p_index*W +: W]) is_p256 <= 1'b0;
            if (p != P384[p_index*W +: W]) is_p384 <= 1'b0;
        end

    // These include the dispatch. A case that the target does not tell apart is 0.
    wire [C-1:0] mul_cycles =
        `UCURVE_MUL_BINARY_CYCLES != 0 && binary ? `UCURVE_MUL_BINARY_CYCLES :
        `UCURVE_MUL_P192_CYCLES != 0 && is_p192 ? `UCURVE_MUL_P192_CYCLES :
        `UCURVE_MUL_P224_CYCLES != 0 && is_p224 ? `UCURVE_MUL_P224_CYCLES :
        `UCURVE_MUL_P256_CYCLES != 0 && is_p256 ? `UCURVE_MUL_P256_CYCLES :
        `UCURVE_MUL_P384_CYCLES != 0 && is_p384 ? `UCURVE_MUL_P384_CYCLES :
        `UCURVE_MUL_PAYS_FOR_COMMANDS ? `UCURVE_MUL_CYCLES + commands : `UCURVE_MUL_CYCLES;

    wire [C-1:0] add_cycles =
        `UCURVE_ADD_BINARY_CYCLES != 0 && binary ? `UCURVE_ADD_BINARY_CYCLES :
        `UCURVE_ADD_P192_CYCLES != 0 && is_p192 ? `UCURVE_ADD_P192_CYCLES :
        `UCURVE_ADD_P224_CYCLES != 0 && is_p224 ? `UCURVE_ADD_P224_CYCLES :
        `UCURVE_ADD_P256_CYCLES != 0 && is_p256 ? `UCURVE_ADD_P256_CYCLES :
        `UCURVE_ADD_P384_CYCLES != 0 && is_p384 ? `UCURVE_ADD_P384_CYCLES : `UCURVE_ADD_CYCLES;

    reg [C-1:0] cycles;
    reg [C-1:0] length;  // of the instruction, if the next cycle is its last
    reg         expired, waiting;

    assign done = expired && (work_done || waiting);

    always @(posedge clk) begin
        cycles <= is_mul ? (second ? `UCURVE_SECOND_MUL_CYCLES : mul_cycles) :
                  is_addition ? (second ? `UCURVE_SECOND_ADD_CYCLES : add_cycles) :
                  is_sel ? `UCURVE_SELECT_CYCLES :
                  is_integer ? `UCURVE_INTEGER_CYCLES :
                  is_test ? `UCURVE_TEST_CYCLES : `UCURVE_IO_CYCLES;
        length <= start ? 4 : length + 1'b1;
        expired <= length >= cycles;
        waiting <= !reset && !done && (work_done || waiting);
    end
endmodule

`default_nettype wire

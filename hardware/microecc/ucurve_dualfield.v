// What the dual-field ALU adds: it looks the field up for every instruction, and multiplies.
//
// A product in GF(2^m) goes straight to the result. One in GF(p) goes to the first scratch slot
// of the result's bank, for the adder to subtract p if need be. The second modulus is an integer,
// whatever the field is.
`include "ucurve_config.vh"
`default_nettype none

module ucurve_dualfield (
    input  wire                            clk,
    input  wire                            reset,
    input  wire                            start,   // in cycle 1 of any ALU instruction
    input  wire                            is_mul,
    input  wire                            second,  // it works modulo the second modulus
    input  wire                            result_bank, a_bank, b_bank, modulus_bank,
    input  wire [`UCURVE_ADDRESS_BITS-1:0] result_address, a_address, b_address,
    input  wire [`UCURVE_ADDRESS_BITS-1:0] modulus_address,

    output wire [`UCURVE_ADDRESS_BITS:0]   x_place, y_place, z_place,
    input  wire [`UCURVE_WORD_BITS-1:0]    x, y, z,
    output wire                            write,
    output wire [`UCURVE_ADDRESS_BITS-1:0] write_address,
    output wire [`UCURVE_WORD_BITS-1:0]    write_word,

    output reg                             binary,  // from cycle 3 on
    output wire                            done,
    output wire [`UCURVE_ADDRESS_BITS-1:0] sum_address,
    output wire                            sum_overflow
);
    localparam A = `UCURVE_ADDRESS_BITS;
    localparam [A-1:0] DEGREE = `UCURVE_DEGREE_ADDRESS, SUM = `UCURVE_SCRATCH_ADDRESS;
    localparam [A-1:0] INVERSE = `UCURVE_INVERSE_ADDRESS;
    localparam [A-1:0] SECOND_INVERSE = `UCURVE_SECOND_INVERSE_ADDRESS;

    reg degree_arriving, full_degree;

    always @(posedge clk) begin
        degree_arriving <= start;
        if (degree_arriving) begin
            binary <= !second && z != 0;
            full_degree <= !second && z == `UCURVE_ELEMENT_BITS;
        end
    end

    wire [A-1:0] p_address, write_index;

    ucurve_montgomery montgomery (
        .clk(clk), .reset(reset), .start(start && is_mul),
        .binary(binary), .full_degree(full_degree),
        .result_bank(result_bank), .a_bank(a_bank), .b_bank(b_bank),
        .a_address(a_address), .b_address(b_address),
        .modulus_address(modulus_address), .inverse_address(second ? SECOND_INVERSE : INVERSE),
        .x_place(x_place), .y_place(y_place), .p_address(p_address), .x(x), .y(y), .p(z),
        .write(write), .write_index(write_index), .write_word(write_word),
        .done(done), .overflow(sum_overflow)
    );

    assign z_place = {modulus_bank, start ? DEGREE : p_address};
    assign write_address = (binary ? result_address : SUM) + write_index;
    assign sum_address = SUM;
endmodule

`default_nettype wire

// Holds an ALU instruction from its cycle 1 on: what it does, and where its slots begin.
//
// ADDN, SUBN and MULN are ADD, SUB and MUL with `second` set: they work modulo the second modulus.
`include "ucurve_config.vh"
`default_nettype none

module ucurve_decoder (
    input  wire                                 clk,
    input  wire                                 fetched,
    input  wire [`UCURVE_PROGRAM_WORD_BITS-1:0] word,

    output reg                                  is_add, is_sub, is_mul, is_iadd, is_isub,
    output reg                                  is_cgt, is_ceq, is_bit, is_in, is_out,
    output reg                                  is_sel, second,
    output reg                                  result_bank, a_bank, b_bank, modulus_bank,
    output reg  [`UCURVE_ADDRESS_BITS-1:0]      result_address, a_address, b_address
);
    localparam A = `UCURVE_ADDRESS_BITS, S = `UCURVE_SLOT_BITS;
    localparam [A-1:0] WORDS = `UCURVE_WORDS;

    // slot * WORDS, by shifts: for a `*` by 6 or 9, Yosys would spend a DSP.
    function [A-1:0] address_of(input [S-1:0] slot);
        integer n;
        begin
            address_of = 0;
            for (n = 0; n < A; n = n + 1)
                if (WORDS[n]) address_of = address_of + ({{A-S{1'b0}}, slot} << n);
        end
    endfunction

    wire [`UCURVE_PROGRAM_WORD_BITS-1:0] opcode = word & `UCURVE_OPCODE_MASK;

    wire addn = `UCURVE_HAS_ADDN && opcode == `UCURVE_OPCODE_ADDN;
    wire subn = `UCURVE_HAS_SUBN && opcode == `UCURVE_OPCODE_SUBN;
    wire muln = `UCURVE_HAS_MULN && opcode == `UCURVE_OPCODE_MULN;

    wire result_in_b = word[`UCURVE_RESULT_BANK_LOW];
    wire a_in_b = word[`UCURVE_A_BANK_LOW];
    wire b_in_b = word[`UCURVE_B_BANK_LOW];
    wire most_in_b = a_in_b == b_in_b ? a_in_b : result_in_b;

    always @(posedge clk)
        if (fetched) begin
            is_add <= opcode == `UCURVE_OPCODE_ADD || addn;
            is_sub <= opcode == `UCURVE_OPCODE_SUB || subn;
            is_mul <= opcode == `UCURVE_OPCODE_MUL || muln;
            is_cgt <= opcode == `UCURVE_OPCODE_CGT;
            is_ceq <= opcode == `UCURVE_OPCODE_CEQ;
            is_bit <= opcode == `UCURVE_OPCODE_BIT;
            is_iadd <= `UCURVE_HAS_IADD && opcode == `UCURVE_OPCODE_IADD;
            is_isub <= `UCURVE_HAS_ISUB && opcode == `UCURVE_OPCODE_ISUB;
            is_in <= `UCURVE_HAS_IN && opcode == `UCURVE_OPCODE_IN;
            is_out <= `UCURVE_HAS_OUT && opcode == `UCURVE_OPCODE_OUT;
            is_sel <= `UCURVE_HAS_SEL && opcode == `UCURVE_OPCODE_SEL;
            second <= addn || subn || muln;

            {result_bank, a_bank, b_bank} <= {result_in_b, a_in_b, b_in_b};
            modulus_bank <= !most_in_b;
            result_address <= address_of(word[`UCURVE_RESULT_LOW +: S]);
            a_address <= address_of(word[`UCURVE_A_LOW +: S]);
            b_address <= address_of(word[`UCURVE_B_LOW +: S]);
        end
endmodule

`default_nettype wire

// A cluster's data memory. In each cycle it reads at both addresses, or writes at the first.
`include "ucurve_config.vh"
`default_nettype none

module ucurve_data #(
    parameter CLUSTER = 0
) (
    input  wire                                 clk,
    input  wire                                 write,
    input  wire [`UCURVE_DATA_ADDRESS_BITS-1:0] address_a,
    input  wire [`UCURVE_DATA_ADDRESS_BITS-1:0] address_b,
    input  wire [`UCURVE_WORD_BITS-1:0]         word_in,
    output reg  [`UCURVE_WORD_BITS-1:0]         word_a,
    output reg  [`UCURVE_WORD_BITS-1:0]         word_b
);
    reg [`UCURVE_WORD_BITS-1:0] words [0:`UCURVE_DATA_DEPTH-1];

    initial begin
`ifdef UCURVE_DATA_FILE
        if (CLUSTER == 0 && `UCURVE_DATA_FILE != "") $readmemh(`UCURVE_DATA_FILE, words);
`else
        if (CLUSTER == 0 && `UCURVE_DATA_0_FILE != "") $readmemh(`UCURVE_DATA_0_FILE, words);
        if (CLUSTER == 1 && `UCURVE_DATA_1_FILE != "") $readmemh(`UCURVE_DATA_1_FILE, words);
`endif
    end

    always @(posedge clk)
        if (write) begin
            words[address_a] <= word_in;
        end else begin
            word_a <= words[address_a];
            word_b <= words[address_b];
        end
endmodule

`default_nettype wire
